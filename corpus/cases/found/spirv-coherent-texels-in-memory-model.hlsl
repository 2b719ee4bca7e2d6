// RUN: %dxc -T cs_6_0 -spirv -fspv-target-env=vulkan1.3 -fspv-use-vulkan-memory-model -Xwide -E main %s

globallycoherent RWBuffer<float> texels : register(u0);

[numthreads(1, 1, 1)]
void main() {
  texels[0] = 0.0f;
}
