// RUN: %dxc -T cs_6_0 -spirv -E main %s

[numthreads(1, 1, 1)]
void main() {
  vk::BufferPointer<float> floats = vk::BufferPointer<float>(16ull);
  vk::reinterpret_pointer_cast<uint, 4>(floats);
}
