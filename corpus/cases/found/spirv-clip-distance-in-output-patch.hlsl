// RUN: %dxc -T hs_6_0 -Xwide -E main %s

struct Point { float clip : SV_ClipDistance0; };
struct Factors { float edges[2] : SV_TessFactor; };

Factors patch(OutputPatch<Point, 2> made) {
  return (Factors)0;
}

[domain("isoline")]
[outputcontrolpoints(2)]
[partitioning("integer")]
[outputtopology("line")]
[patchconstantfunc("patch")]
Point main(uint at : SV_OutputControlPointID) {
  return (Point)0;
}
