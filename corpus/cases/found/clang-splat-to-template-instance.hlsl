// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);
template <typename T>
struct Box { uint m; };

[numthreads(1, 1, 1)]
void main() {
  output[0] = ((Box<uint>)0).m;
}
