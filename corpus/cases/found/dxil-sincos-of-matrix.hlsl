// RUN: %dxc -T cs_6_0 -E main %s

[numthreads(1, 1, 1)]
void main() {
  float3x3 sines;
  float3x3 cosines;
  sincos((float3x3)0.0f, sines, cosines);
}
