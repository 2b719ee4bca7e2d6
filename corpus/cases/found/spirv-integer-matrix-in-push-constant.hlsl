// RUN: %dxc -T cs_6_0 -spirv -E main %s

RWByteAddressBuffer output : register(u0);
struct Constants { uint2x4 cells; };
[[vk::push_constant]] ConstantBuffer<Constants> pushed;

[numthreads(1, 1, 1)]
void main() {
  output.Store(0, pushed.cells[1][0]);
}
