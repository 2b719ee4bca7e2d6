// RUN: %dxc -T ds_6_0 -Xwide -E main %s

RWByteAddressBuffer output : register(u0);
struct Inner { row_major uint2x3 m : DATA; };
struct Point { Inner inner; };

[domain("tri")]
void main(OutputPatch<Point, 4> points) {
  Inner copy = points[0].inner;
  output.Store(0, copy.m[1].y);
}
