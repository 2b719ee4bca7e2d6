// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);

[numthreads(1, 1, 1)]
void main() {
  int2x4 b = output[1];
  output[0] = asuint(b[0].w);
}
