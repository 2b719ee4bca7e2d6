// RUN: %dxc -T hs_6_0 -Od -Xwide -E main %s

struct Base { float first : FIRST; };
struct Point : Base { float second : SECOND; };
struct Factors { float edges[2] : SV_TessFactor; };

Factors patch(OutputPatch<Point, 2> made) {
  return (Factors)made[0].second;
}

[domain("isoline")]
[outputcontrolpoints(2)]
[partitioning("integer")]
[outputtopology("line")]
[patchconstantfunc("patch")]
Point main(uint at : SV_OutputControlPointID) {
  return (Point)0;
}
