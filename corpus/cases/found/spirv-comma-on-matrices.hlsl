// RUN: %dxc -T cs_6_0 -Xwide -E main %s

RWByteAddressBuffer output : register(u0);

[numthreads(1, 1, 1)]
void main() {
  uint2x2 a = 1;
  uint2x2 b = (a, a + 1);
  output.Store(0, b._m00);
}
