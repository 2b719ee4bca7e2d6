// RUN: %dxc -T cs_6_0 -E main %s

groupshared int a[2];

[numthreads(1, 1, 1)]
void main(uint id : SV_GroupIndex) {
  if (id) a[1] = 0;
}
