// RUN: %dxc -T cs_6_0 -E main %s

RWByteAddressBuffer output : register(u0);
struct Wrapped { uint3x2 cells; };
cbuffer Settings : register(b1) { Wrapped given; };

[numthreads(1, 1, 1)]
void main() {
  Wrapped copy = given;
  copy.cells[0] = 0u;
  output.Store(0, copy.cells[1].y);
}
