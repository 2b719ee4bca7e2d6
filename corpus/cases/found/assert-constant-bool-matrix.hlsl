// RUN: %dxc -T cs_6_0 -E main %s

[numthreads(1, 1, 1)]
void main() {
  const bool2x2 all_true = true;
}
