RWByteAddressBuffer output : register(u0);
RaytracingAccelerationStructure scene : register(t1);

[numthreads(8, 1, 1)]
void main(uint id : SV_GroupIndex) {
  RayDesc ray = { float3(float(id) + 0.25f, 0.125f, 0.5f), 0.0f, float3(0.0f, 0.0f, 1.0f), 9.0f };
  RayQuery<RAY_FLAG_FORCE_OPAQUE> query;
  query.TraceRayInline(scene, 0, 255, ray);
  query.Proceed();
  output.Store(id * 4u, query.CommittedStatus());
}
