// RUN: %dxc -T hs_6_0 -Xwide -E main %s

struct Point { bool flag : FLAG; };
struct Factors { float edges[2] : SV_TessFactor; };

Factors patch(OutputPatch<Point, 2> made) {
  return (Factors)made[0].flag;
}

[domain("isoline")]
[outputcontrolpoints(2)]
[partitioning("integer")]
[outputtopology("line")]
[patchconstantfunc("patch")]
Point main(uint at : SV_OutputControlPointID) {
  return (Point)0;
}
