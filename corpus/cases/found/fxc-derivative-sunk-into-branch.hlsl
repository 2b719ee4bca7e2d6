// -T ps_5_0 -E main
RWByteAddressBuffer output : register(u1);

float4 main(float4 position : SV_Position) : SV_Target {
  float slope = ddx(position.x * position.x);
  float kept = 0.0f;
  if ((uint)position.x % 2u != 0u) {
    output.Store(0, 0u);
    kept = slope;
  }
  return kept;
}
