// RUN: %dxc -T cs_6_0 -Xwide -E main %s

RWByteAddressBuffer output : register(u0);
ByteAddressBuffer words : register(t1);

void read(out float2 value) {
  value = words.Load2(0);
}

[numthreads(1, 1, 1)]
void main() {
  uint a;
  read(a);
  output.Store(0, a);
}
