// RUN: %dxc -T gs_6_0 -E main %s

struct Inner { uint value; };
struct Vertex { Inner inner[1] : DATA; };

[maxvertexcount(1)]
void main(point Vertex given[1], inout PointStream<Vertex> stream) {
  stream.Append(given[0]);
}
