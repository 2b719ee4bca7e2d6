// RUN: %dxc -T ms_6_6 -HV 2021 -E main %s

RWBuffer<int> counts : register(u0);
struct Vertex {
  float4 position : SV_Position;
  float clip[1] : SV_ClipDistance;
};

[numthreads(1, 1, 1)]
[outputtopology("triangle")]
void main(uint id : SV_GroupIndex, out vertices Vertex corners[1]) {
  if (id) {
    int old;
    InterlockedExchange(counts[0], 0, old);
  }
  SetMeshOutputCounts(0, 0);
  if (id)
    corners[0].position = corners[0].clip[0] = 0.0f;
}
