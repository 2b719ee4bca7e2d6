// RUN: %dxc -T cs_6_0 -Xwide -E main %s

RWByteAddressBuffer output : register(u0);

[numthreads(1, 1, 1)]
void main() {
  float whole;
  modf((float4)0.5f, whole);
  output.Store(0, (uint)whole);
}
