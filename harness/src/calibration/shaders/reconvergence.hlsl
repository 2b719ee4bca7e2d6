// Lanes that leave a loop in different rounds must not meet before its end, and must meet after it.
RWByteAddressBuffer output : register(u0);
RWByteAddressBuffer laneLayout : register(u1);

[numthreads(64, 1, 1)]
void main(uint id : SV_GroupIndex) {
  laneLayout.Store3(id * 12u, uint3(WaveGetLaneCount(), WaveGetLaneIndex(), WaveReadLaneFirst(id)));
  uint inside = 0u;
  for (uint round = 0u; round < 8u; round++) {
    if (round == id % 5u) {
      inside += WaveActiveSum(id) * 3u;
      break;
    }
    if ((id + round) % 3u == 0u) continue;
    inside += WaveActiveCountBits(true);
  }
  output.Store2(id * 8u, uint2(inside, WaveActiveSum(inside)));
}
