// RUN: %dxc -T cs_6_0 -E main %s

RWByteAddressBuffer output : register(u0);
cbuffer Block : register(b1) { int2 a; float2 b; };
struct View { int2 first; float2 second; };
static const View view = { a, b };

[numthreads(1, 1, 1)]
void main() {
  View copy = view;
  output.Store(0, copy.first.x);
}
