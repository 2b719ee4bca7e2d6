// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);

[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex) {
  bool2 pair = { ((bool)id).x, true };
  output[0] = pair.x;
}
