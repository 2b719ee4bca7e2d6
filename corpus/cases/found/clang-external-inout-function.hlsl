// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);

void count(inout uint b) {
  b++;
}

[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex) {
  uint c = id;
  count(c);
  output[0] = c;
}
