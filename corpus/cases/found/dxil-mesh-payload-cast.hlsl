// RUN: %dxc -T ms_6_5 -Xwide -E main %s

RWByteAddressBuffer output : register(u0);
struct Payload { uint2 m; };

[numthreads(1, 1, 1)]
[outputtopology("line")]
void main(in payload Payload given) {
  Payload copy = given;
  output.Store(0, copy.m.x);
}
