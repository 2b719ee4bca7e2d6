// RUN: %dxc -T ms_6_5 -Xwide -E main %s

struct Vertex { float4 position : SV_Position; float clip[2] : SV_ClipDistance; };

[numthreads(1, 1, 1)]
[outputtopology("line")]
void main(out indices uint2 lines[1], out vertices Vertex corners[1]) {
  SetMeshOutputCounts(1, 1);
  lines[0] = 0;
  corners[0].position = 0;
  corners[0].clip[0] = 1;
  corners[0].clip[1] = 1;
}
