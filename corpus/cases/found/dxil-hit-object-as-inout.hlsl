// RUN: %dxc -T lib_6_9 -Xwide=direct3d -E main %s

RWByteAddressBuffer output : register(u0);

void retarget(inout dx::HitObject hit) { hit.SetShaderTableIndex(8u); }

[shader("raygeneration")]
void main() {
  dx::HitObject hit = dx::HitObject::MakeNop();
  retarget(hit);
  output.Store(0u, hit.IsNop());
}
