// RUN: %dxc -T cs_6_0 -fspv-target-env=vulkan1.3 -Xwide -E main %s

RWByteAddressBuffer output : register(u0);
ByteAddressBuffer words : register(t1);
struct Holder { ByteAddressBuffer held; uint extra; };

[numthreads(1, 1, 1)]
void main() {
  Holder holder = { words, 0u };
  output.Store(0, holder.held.Load(0));
}
