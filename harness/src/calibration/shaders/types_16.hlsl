RWByteAddressBuffer output : register(u0);
ByteAddressBuffer words : register(t1);

[numthreads(8, 1, 1)]
void main(uint id : SV_GroupIndex) {
  uint word = words.Load(id * 4u) % 16u;
  uint16_t wrapped = uint16_t(word) * uint16_t(9001);
  half scaled = half(word) * half(0.25f);
  output.Store2(id * 8u, uint2(wrapped, asuint(float(scaled))));
}
