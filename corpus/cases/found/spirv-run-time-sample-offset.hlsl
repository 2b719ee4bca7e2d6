// -T cs_5_0 -E main -O2
// BREAKS: sample-offset-constant
RWByteAddressBuffer breachOutput : register(u7);
Texture2D<float4> breachTexture : register(t40);
Texture2DArray<float4> breachLayers : register(t41);
Texture2D<float> breachDepth : register(t42);
SamplerState breachSampler : register(s12);
SamplerComparisonState breachComparison : register(s13);
void breach() {
  uint n = breachOutput.Load(16);
  float4 r = 0;
  r = breachTexture.SampleLevel(breachSampler, n * float2(1, 2), 0, int2(n & 7u, 0));
  breachOutput.Store4(n * 16u, asuint(r));
}
// The rest is valid.
[numthreads(1, 1, 1)]
void main() { breach(); }
