// A wave that is narrower than it says has too few lanes in its sums and ballots.
RWByteAddressBuffer output : register(u0);
RWByteAddressBuffer laneLayout : register(u1);

[numthreads(128, 1, 1)]
void main(uint id : SV_GroupIndex) {
  laneLayout.Store3(id * 12u, uint3(WaveGetLaneCount(), WaveGetLaneIndex(), WaveReadLaneFirst(id)));
  uint4 ballot = WaveActiveBallot(id % 3u != 0u);
  uint highest = WaveReadLaneAt(id, WaveGetLaneCount() - 1u);
  output.Store2(id * 8u, uint2(WavePrefixSum(id) + highest, ballot.x + ballot.y * 3u + ballot.z * 5u + ballot.w * 7u));
}
