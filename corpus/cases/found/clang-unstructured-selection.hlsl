// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);

[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex) {
  uint a = 0;
  if (id) {
    for (uint i = 0u; i < id % 4u; i++) a = ~a;
  }
  output[a & 1u] = 0u;
}
