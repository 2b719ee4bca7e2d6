// RUN: %dxc -T cs_6_0 -fnew-inlining-behavior -Xwide=direct3d -E main %s

AppendStructuredBuffer<uint> items : register(u0);

[numthreads(1, 1, 1)]
void main() {
  items.Append(0u);
}
