// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);
StructuredBuffer<uint> words : register(t1);

[numthreads(1, 1, 1)]
void main() {
  output[0] = asuint((float)words[0]);
}
