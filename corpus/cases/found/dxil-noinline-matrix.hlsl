// RUN: %dxc -T lib_6_3 -Xwide=direct3d -E main %s

[noinline] uint2x2 same(uint2x2 given) {
  return given;
}

export uint main(uint value) {
  return same(value)._m01;
}
