// Every value here is exact in a float, though Vulkan promises only about five digits.
float4 main(float4 position : SV_Position, float4 first : TEXCOORD0, noperspective float2 second : TEXCOORD1) : SV_Target {
  return first + float4(second, ddx_fine(first.x), position.x);
}
