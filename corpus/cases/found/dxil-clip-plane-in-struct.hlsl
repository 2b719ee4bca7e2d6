// RUN: %dxc -T vs_6_0 -Xwide=direct3d -E main %s

struct Planes { float4 far[2]; };
cbuffer Block : register(b0) { Planes planes; };

[clipplanes(planes.far[1])]
float4 main() : SV_Position {
  return 0.0f;
}
