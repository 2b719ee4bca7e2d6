// RUN: %dxc -T cs_6_0 -E main %s

RWStructuredBuffer<uint> output : register(u0);
cbuffer constants : register(b1) { uint2x2 m; uint n; };

[numthreads(1, 1, 1)]
void main() {
  output[0] = n;
}
