// RUN: %dxc -T hs_5_0 -Xwide -E main %s

struct Point { float a : A; float clip : SV_ClipDistance0; uint b : B; };
struct Made { float c : C; };
struct Factors { float edges[2] : SV_TessFactor; };

Factors patch(InputPatch<Point, 4> points) { return (Factors)1; }

[domain("isoline")]
[outputcontrolpoints(2)]
[partitioning("integer")]
[outputtopology("line")]
[patchconstantfunc("patch")]
Made main(InputPatch<Point, 4> points) { return (Made)0; }
