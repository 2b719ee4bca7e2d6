// RUN: %dxc -T cs_6_0 -HV 2021 -E main %s

struct Empty { };
struct Packed {
  uint : 4;
  uint : 13;
  Empty empty;
  uint items[1];
};

[numthreads(1, 1, 1)]
void main() {
  Packed packed;
  packed.items[0] = 0u;
}
