// RUN: %dxc -T vs_6_0 -Xwide -E main %s

struct Output { float4 position : SV_Position; bool flags[2] : FLAGS; };

Output main() {
  return (Output)0;
}
