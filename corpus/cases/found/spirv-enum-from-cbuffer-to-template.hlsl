// RUN: %dxc -T cs_6_0 -Xwide -E main %s

enum Mode : uint { Off, On };
cbuffer constants : register(b1) { Mode mode; };

template <typename T>
void use(T value) {}

[numthreads(1, 1, 1)]
void main() {
  use<Mode>(mode);
}
