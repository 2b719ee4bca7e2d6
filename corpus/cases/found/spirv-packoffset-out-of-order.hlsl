// RUN: %dxc -T cs_6_0 -Xwide -E main %s

RWByteAddressBuffer output : register(u0);
cbuffer Block : register(b1) { uint first : packoffset(c1); uint second : packoffset(c0); };

[numthreads(1, 1, 1)]
void main() {
  output.Store(0, first + second);
}
