// Each thread stores what its neighbour in another wave has read.
RWByteAddressBuffer output : register(u0);
ByteAddressBuffer words : register(t1);
groupshared uint tile[128];

[numthreads(128, 1, 1)]
void main(uint id : SV_GroupIndex) {
  tile[id] = words.Load(id % 16u * 4u) * 7u + id;
  GroupMemoryBarrierWithGroupSync();
  output.Store(id * 4u, tile[127u - id]);
}
