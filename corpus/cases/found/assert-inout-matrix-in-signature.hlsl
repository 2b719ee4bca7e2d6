// RUN: %dxc -T vs_6_0 -Xwide=direct3d -E main %s

struct Vertex { uint2x2 m : DATA; };

void main(inout Vertex vertex) {}
