// RUN: %dxc -T ps_6_0 -Xwide -E main %s

RasterizerOrderedStructuredBuffer<uint> ordered : register(u1);

void main() {
  ordered[0] = 0u;
}
