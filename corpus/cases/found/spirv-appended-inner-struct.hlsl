// RUN: %dxc -T gs_6_0 -Xwide -E main %s

struct Inner { float a; float b; };
struct Vertex { float4 position : SV_Position; Inner inner : INNER; };

[maxvertexcount(1)]
void main(point float4 given[1] : SV_Position, inout PointStream<Vertex> stream) {
  stream.Append((Vertex)0);
}
