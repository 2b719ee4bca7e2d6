// RUN: %dxc -T cs_6_0 -O0 -fspv-target-env=vulkan1.3 -Xwide -E main %s

RWByteAddressBuffer output : register(u0);
struct Inner { uint m[1]; };
struct Outer { Inner inner; };
ConstantBuffer<Outer> constants : register(b1);

[numthreads(1, 1, 1)]
void main() {
  ConstantBuffer<Outer> alias = constants;
  output.Store(0u, alias.inner.m[0]);
}
