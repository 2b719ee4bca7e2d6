// RUN: %dxc -T cs_6_0 -E main %s

RWByteAddressBuffer output : register(u0);

[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex) {
  output.Store(0, (uint)frac(id ? 0.5 : 1.0));
}
