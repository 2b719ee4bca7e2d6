RWByteAddressBuffer output : register(u0);
ByteAddressBuffer words : register(t1);

[numthreads(8, 1, 1)]
void main(uint id : SV_GroupIndex) {
  uint word = words.Load(id * 4u) % 16u;
  double large = double(word) * 4294967296.0L + double(id);
  output.Store(id * 4u, uint(large - double(word) * 4294967296.0L));
}
