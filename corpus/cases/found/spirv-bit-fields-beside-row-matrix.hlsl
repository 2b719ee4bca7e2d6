// RUN: %dxc -T cs_6_0 -HV 2021 -E main %s

RWByteAddressBuffer output : register(u0);
struct Packed {
  int low : 3;
  int high : 8;
};
cbuffer Settings {
  Packed packed;
  float1x3 row;
};

[numthreads(1, 1, 1)]
void main() {
  output.Store(0, packed.low);
}
