// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);
StructuredBuffer<bool2> flags : register(t1);

[numthreads(1, 1, 1)]
void main() {
  output[0] = flags[0].y;
}
