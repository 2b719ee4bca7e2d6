// -T ps_5_0 -E main
float4 main(float4 position : SV_Position) : SV_Target {
  return step(position.x, 0.0f) * -1.0f;
}
