// RUN: %dxc -T ms_6_5 -E main %s

struct Vertex {
  float4 position : SV_Position;
  float2x2 cells : CELLS;
};

[numthreads(1, 1, 1)]
[outputtopology("line")]
void main(out indices uint2 lines[1], out vertices Vertex corners[1]) {
  SetMeshOutputCounts(1, 1);
  lines[0] = 0;
  corners[0].position = 0.0f;
  corners[0].cells[0] = 0.0f;
  corners[0].cells[1] = 1.0f;
}
