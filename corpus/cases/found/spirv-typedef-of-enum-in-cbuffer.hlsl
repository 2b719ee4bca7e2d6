// RUN: %dxc -T cs_6_0 -Xwide -E main %s

enum Mode { Off, On };
typedef Mode Setting;
cbuffer constants : register(b1) { Setting setting; };

[numthreads(1, 1, 1)]
void main() {
  Setting copy = setting;
}
