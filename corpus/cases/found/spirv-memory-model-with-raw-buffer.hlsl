// RUN: %dxc -T lib_6_3 -HV 2021 -Xwide -E main %s

[shader("intersection")]
void main() {
  vk::RawBufferLoad(0);
  RayTCurrent();
}
