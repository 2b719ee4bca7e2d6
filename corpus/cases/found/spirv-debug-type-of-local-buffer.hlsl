// RUN: %dxc -T cs_6_0 -Xwide -fspv-debug=vulkan -E main %s

[numthreads(1, 1, 1)]
void main() {
  StructuredBuffer<uint> local;
}
