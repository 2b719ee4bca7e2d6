// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);
static int2x3 m = 1;

[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex) {
  m[0] = m[1] + id;
  output[0] = m[0].x;
}
