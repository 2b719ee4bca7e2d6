// RUN: %dxc -T cs_6_6 -Xwide -E main %s

RWByteAddressBuffer output : register(u0);

[numthreads(1, 1, 1)]
void main() {
  output.InterlockedOr64(0, 1ull);
}
