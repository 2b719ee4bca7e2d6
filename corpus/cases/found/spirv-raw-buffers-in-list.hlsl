// RUN: %dxc -T cs_6_0 -Xwide -E main %s

RWByteAddressBuffer output : register(u0);
ByteAddressBuffer words : register(t1);
ByteAddressBuffer others : register(t2);

[numthreads(1, 1, 1)]
void main() {
  ByteAddressBuffer both[2] = { words, others };
  output.Store(0, both[1].Load(0));
}
