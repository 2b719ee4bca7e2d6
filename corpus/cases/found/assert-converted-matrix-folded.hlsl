// RUN: %dxc -T cs_6_0 -E main %s

RWByteAddressBuffer output : register(u0);

[numthreads(1, 1, 1)]
void main() {
  output.Store4(0, asuint(mul((float4x2)0.0f, (float2)0.0f)));
}
