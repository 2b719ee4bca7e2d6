RWByteAddressBuffer output : register(u0);
ByteAddressBuffer words : register(t1);

[numthreads(8, 1, 1)]
void main(uint id : SV_GroupIndex) {
  uint word = words.Load(id * 4u) % 16u;
  uint64_t wide = (uint64_t(word) << 37) / uint64_t(id + 3u);
  output.Store2(id * 8u, uint2(uint(wide), uint(wide >> 32)));
}
