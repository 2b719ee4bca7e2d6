// RUN: %dxc -T lib_6_3 -Od -Xwide -E main %s

RWTexture2D<float> image : register(u0);
static RWTexture2D<float> alias = image;
struct Payload { uint m; };

[shader("miss")]
void miss(inout Payload payload) {
}

[shader("raygeneration")]
void main() {
  alias[(uint2)0u] = 1.0f;
}
