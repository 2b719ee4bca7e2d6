// RUN: %dxc -T cs_6_0 -Od -Xwide -E main %s

RWByteAddressBuffer output : register(u0);

[numthreads(1, 1, 1)]
void main() {
  output.Store2(0u, (0).xx);
}
