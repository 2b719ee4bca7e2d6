// RUN: %dxc -T lib_6_3 -Xwide -E main %s

void set(inout matrix<float, 2, 2> a) {
}

void main() {
}
