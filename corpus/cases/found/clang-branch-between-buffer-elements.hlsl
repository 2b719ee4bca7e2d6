// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);
StructuredBuffer<uint> words : register(t1);

[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex) {
  int2 a = id ? asfloat(uint2(0u, words[0])) : asfloat(uint2(0u, words[0]));
  output[a.x] = a.y;
}
