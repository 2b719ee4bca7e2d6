// A small integer has the bits of a denormal.
RWByteAddressBuffer output : register(u0);
ByteAddressBuffer words : register(t1);

[numthreads(1, 1, 1)]
void main() {
  uint bits = words.Load(0u) & 0xffffu | 1u;
  output.Store2(0u, uint2(asuint(asfloat(bits) + asfloat(bits)), bits));
}
