// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);

[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex, uint thread : SV_DispatchThreadID) {
  uint a = 0u;
  switch (thread) {
    case 3: output[id * 32u] = 0u;
    case 2: a = 1u;
  }
  output[id * 32u] = a;
}
