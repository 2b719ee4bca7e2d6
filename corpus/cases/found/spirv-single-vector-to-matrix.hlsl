// RUN: %dxc -T cs_6_0 -Xwide -E main %s

RWByteAddressBuffer output : register(u0);

[numthreads(1, 1, 1)]
void main() {
  uint1x1 a = (uint1)0u;
  output.Store(0, a._m00);
}
