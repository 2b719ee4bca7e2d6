// RUN: %dxc -T cs_6_0 -spirv -fspv-use-unknown-image-format -E main %s

RWTexture2D<uint> image;

[numthreads(1, 1, 1)]
void main() {
  InterlockedAdd(image[uint2(0, 0)], 1u);
}
