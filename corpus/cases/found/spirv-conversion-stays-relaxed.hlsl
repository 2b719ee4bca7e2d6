// -T cs_6_0 -E main -HV 2021
RWByteAddressBuffer output : register(u0);

[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex) {
  min16uint narrow = min16uint(id | 4097u);
  output.Store(0u, asuint(float(narrow)));
}
