// RUN: %dxc -T ms_6_5 -Xwide=direct3d -E main %s

struct Vertex { float4 position : SV_Position; };
struct Inner { RayDesc ray; };
struct Payload { Inner inner; };

[numthreads(1, 1, 1)]
[outputtopology("line")]
void main(in payload Payload given, out indices uint2 lines[1], out vertices Vertex corners[1]) {
  SetMeshOutputCounts(1, 1);
  lines[0] = 0;
  Payload copy = given;
  corners[0].position = copy.inner.ray.TMin;
}
