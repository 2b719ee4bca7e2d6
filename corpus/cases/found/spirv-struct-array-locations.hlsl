// RUN: %dxc -T vs_6_0 -Xwide -E main %s

struct Inner { float a; };

float4 main(Inner first[2] : FIRST, float second : SECOND) : SV_Position {
  return first[1].a + second;
}
