// RUN: %dxc -T ps_6_0 -Xwide -E main %s

float4 main(uint front : SV_IsFrontFace) : SV_Target {
  return front;
}
