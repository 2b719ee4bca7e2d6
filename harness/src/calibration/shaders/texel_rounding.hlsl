// Samples and gathers as near to the edges of texels as generated programs go.
RWByteAddressBuffer output : register(u0);
Texture2D<float4> colors : register(t1);
SamplerState nearest : register(s2);

[numthreads(16, 1, 1)]
void main(uint id : SV_GroupIndex) {
  float step = 0.03125f;
  float2 texel = float2(id % 4u, id / 4u);
  output.Store4(id * 32u, asuint(colors.SampleLevel(nearest, (texel + float2(0.25f, 0.75f)) * step, 0.0f)));
  output.Store4(id * 32u + 16u, asuint(colors.Gather(nearest, (texel + float2(0.75f, 0.25f)) * step, int2(-1, 1))));
}
