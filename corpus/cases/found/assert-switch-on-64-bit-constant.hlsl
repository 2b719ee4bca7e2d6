// RUN: %dxc -T cs_6_0 -E main %s

RWByteAddressBuffer output : register(u0);

[numthreads(1, 1, 1)]
void main() {
  uint count = 0u;
  switch (0ll) {
  case 1:
    count++;
  }
  output.Store(0, count);
}
