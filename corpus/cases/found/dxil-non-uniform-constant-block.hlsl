// RUN: %dxc -T cs_6_0 -Xwide -E main %s

RWByteAddressBuffer output : register(u0);
struct Block { uint first; };
ConstantBuffer<Block> blocks[2] : register(b1);

[numthreads(1, 1, 1)]
void main() {
  output.Store(0, blocks[NonUniformResourceIndex(0u)].first);
}
