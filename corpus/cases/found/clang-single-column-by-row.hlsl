// RUN: %dxc -T cs_6_0 -Zpr -E main %s

RWStructuredBuffer<uint> output : register(u0);
StructuredBuffer<uint3x1> columns : register(t1);

[numthreads(1, 1, 1)]
void main() {
  output[0] = columns[0][0][0];
}
