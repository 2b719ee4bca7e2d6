// RUN: %dxc -T cs_6_0 -Xwide -E main %s

RWByteAddressBuffer output : register(u0);
struct Block { bool flag; };
ConstantBuffer<Block> block : register(b1);

[numthreads(1, 1, 1)]
void main() {
  ConstantBuffer<Block> alias = block;
  output.Store(0, alias.flag);
}
