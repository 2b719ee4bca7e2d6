// RUN: %dxc -T ms_6_5 -Xwide -E main %s

struct Base { float4 position : SV_Position; };
struct Vertex : Base { float value : VALUE; };

[numthreads(1, 1, 1)]
[outputtopology("line")]
void main(out indices uint2 lines[1], out vertices Vertex corners[1]) {
  SetMeshOutputCounts(1, 1);
  lines[0] = 0;
  corners[0].position = 0;
  corners[0].value = 1;
}
