// RUN: %dxc -T lib_6_3 -Xwide -E main %s

struct Payload { float value; };

[shader("closesthit")]
void main(inout Payload payload, BuiltInTriangleIntersectionAttributes hit) {
  payload.value = ObjectToWorld()._m03;
}
