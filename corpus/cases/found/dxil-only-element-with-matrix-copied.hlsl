// RUN: %dxc -T cs_6_0 -E main %s

RWByteAddressBuffer output : register(u0);
struct Record {
  uint first;
  uint2x2 cells;
};

[numthreads(1, 1, 1)]
void main() {
  Record all[1] = (Record[1])0;
  Record one = all[0];
  output.Store(0, one.cells._11);
}
