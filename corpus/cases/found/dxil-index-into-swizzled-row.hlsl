// RUN: %dxc -T cs_6_0 -E main %s

RWByteAddressBuffer output : register(u0);

[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex) {
  uint2x2 all[5] = (uint2x2[5])id;
  output.Store(0, all[id][0].yx[id]);
}
