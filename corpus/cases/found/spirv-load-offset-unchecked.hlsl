// -T cs_5_0 -E main -Zpr
// BREAKS: load-offset-range
RWByteAddressBuffer breachOutput : register(u7);
Texture2D<float4> breachTexture : register(t40);
Texture2DArray<float4> breachLayers : register(t41);
Texture2D<float> breachDepth : register(t42);
SamplerState breachSampler : register(s12);
SamplerComparisonState breachComparison : register(s13);
void breach() {
  uint n = breachOutput.Load(16);
  float4 r = 0;
  r = breachLayers.Load(int4(n, 1, 0, 0), int2(0, -9));
  breachOutput.Store4(n * 16u, asuint(r));
}
// The rest is valid.
[numthreads(4, 1, 1)]
void main() { breach(); }
