// -T cs_6_0 -E main -HV 2021
// BREAKS: packoffset-overlap
RWByteAddressBuffer breachOutput : register(u7);
cbuffer BreachConstants : register(b5) { float4 breachFirst : packoffset(c0); float breachSecond : packoffset(c0); };
void breach() {
  uint n = breachOutput.Load(16);
  float4 r = 0;
  r = breachFirst + breachSecond;
  breachOutput.Store4(n * 16u, asuint(r));
}
// The rest is valid.
[numthreads(8, 1, 1)]
void main() { breach(); }
