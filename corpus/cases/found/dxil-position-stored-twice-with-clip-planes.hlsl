// RUN: %dxc -T vs_6_0 -Xwide=direct3d -E main %s

float4 plane;
struct Vertex { float4 position : SV_Position; };

[clipplanes(plane)]
Vertex main(uint number : SV_VertexID) {
  if (number)
    return (Vertex)0;
  return (Vertex)1;
}
