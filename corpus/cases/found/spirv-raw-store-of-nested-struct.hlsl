// RUN: %dxc -T cs_6_0 -spirv -Xwide -E main %s

struct Inner { uint m; uint2 n; };
struct Outer { int first; Inner inner; };

[numthreads(1, 1, 1)]
void main() {
  vk::RawBufferStore<Outer>(0u, (Outer)0, 16);
}
