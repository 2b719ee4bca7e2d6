// RUN: %dxc -T as_6_6 -Xwide -E main %s

Texture2D image : register(t0);
SamplerState nearest : register(s1);
struct Payload { float4 color; };
groupshared Payload payload;

[numthreads(4, 1, 1)]
void main() {
  payload.color = image.Sample(nearest, 0.0f);
  DispatchMesh(1, 1, 1, payload);
}
