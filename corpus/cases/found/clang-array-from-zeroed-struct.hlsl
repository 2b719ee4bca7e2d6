// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);
struct S { uint m[5]; };

[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex) {
  uint a[5] = ((S)0).m;
  a[id] = 1u;
  output[0] = a[0];
}
