// RUN: %dxc -T cs_6_0 -Od -Xwide -E main %s

RWByteAddressBuffer output : register(u0);

[numthreads(1, 1, 1)]
void main() {
  double3 a = (0.5).rrr * 2.0;
  output.Store(0, (uint)a.x);
}
