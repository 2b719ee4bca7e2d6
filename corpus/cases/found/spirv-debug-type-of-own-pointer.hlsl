// RUN: %dxc -T cs_6_0 -Xwide -spirv -fspv-debug=vulkan -E main %s

struct Node { vk::BufferPointer<Node> next; };

[numthreads(1, 1, 1)]
void main() {
  vk::BufferPointer<Node> first = vk::BufferPointer<Node>(0u);
}
