// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);

static void count(inout int b) {
  b++;
}

[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex) {
  int2 c[2] = (int2[2])id;
  count(c[min(id, 1u)].y);
  output[0] = c[0].y;
}
