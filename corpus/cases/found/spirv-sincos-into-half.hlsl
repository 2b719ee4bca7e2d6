// RUN: %dxc -T cs_6_2 -enable-16bit-types -Xwide -E main %s

RWByteAddressBuffer output : register(u0);

[numthreads(1, 1, 1)]
void main() {
  float sine;
  half cosine;
  sincos(1.0f, sine, cosine);
  output.Store(0u, (uint)(1.0h + cosine));
}
