// RUN: %dxc -T cs_6_0 -spirv -fspv-use-vulkan-memory-model -Xwide -E main %s

RWByteAddressBuffer output : register(u0);

[numthreads(1, 1, 1)]
void main() {
  output.Store(0, 1);
}
