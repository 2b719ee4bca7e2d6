// RUN: %dxc -T as_6_5 -Xwide -E main %s

struct Payload { uint2x2 m; };
groupshared Payload payload;

[numthreads(1, 1, 1)]
void main() {
  payload.m[0] = 0u;
  DispatchMesh(1, 1, 1, payload);
}
