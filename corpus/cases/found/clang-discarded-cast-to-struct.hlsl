// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);
struct S { uint m; };

[numthreads(1, 1, 1)]
void main() {
  (S)0;
  output[0] = 1u;
}
