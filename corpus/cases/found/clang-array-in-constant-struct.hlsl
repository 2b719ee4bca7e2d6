// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);
struct S { uint3 m[2]; int n; };
ConstantBuffer<S> constants : register(b1);

[numthreads(1, 1, 1)]
void main() {
  output[0] = constants.m[0].z;
}
