// RUN: %dxc -T cs_6_2 -enable-16bit-types -E main %s

struct S { half m; uint n; };
RWStructuredBuffer<S> output : register(u0);

[numthreads(1, 1, 1)]
void main() {
  output[0].m = 0.0h;
}
