// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);
StructuredBuffer<uint> words : register(t1);
static uint a;

[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex) {
  for (uint i = 0u; i < id; i++) {
    for (;;) {
      if (!i) break;
      switch (words[0]) {
        case 3: return;
        case 2: a = a + 1u;
      }
    }
  }
}
