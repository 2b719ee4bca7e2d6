// RUN: %dxc -T cs_6_0 -Xwide -E main %s

RWByteAddressBuffer output : register(u0);

[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex) {
  output.Store(0, false < (bool)id);
}
