// RUN: %dxc -T cs_6_0 -Od -E main %s

RWStructuredBuffer<uint> output : register(u0);

[numthreads(1, 1, 1)]
void main() {
  output[0] = 1;
}
