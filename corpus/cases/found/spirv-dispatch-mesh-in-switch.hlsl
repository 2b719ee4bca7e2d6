// RUN: %dxc -T as_6_5 -Xwide -E main %s

struct Payload { uint m; };
groupshared Payload payload;
ByteAddressBuffer words : register(t1);

[numthreads(1, 1, 1)]
void main() {
  ByteAddressBuffer alias = words;
  switch (0u) {
    default:
      DispatchMesh(1, 1, 1, payload);
      break;
  }
}
