//! Overloads, defaults, methods, inheritance, templates and namespaces.

use crate::{evaluates, gives};

#[test]
fn the_arguments_pick_the_function() {
    let functions = "uint f(uint a) { return 1; } uint f(float a) { return 2; } uint g(uint a, uint b = 5) { return a * 10 + b; }
        namespace inner { uint g() { return 3; } }";
    let template = "template <typename T> T doubled(T a) { return a * T(3) - a; }";
    gives(template, "r = doubled(1.5f) + doubled<uint>(1.5f);", &[5]);
    let overloads =
        "uint f() { return 1; } uint f(uint a) { return a; } template <typename T> T g(T a) { return f(a); }";
    gives(overloads, "r = g(7u);", &[7]);
    evaluates(functions, &[("f(id) * 10 + f(1.0f)", 12), ("g(1) * 100 + g(2, 3)", 1523), ("inner::g()", 3)]);
}

#[test]
fn out_arguments_convert_on_the_way_in_and_out() {
    gives("void f(inout uint16_t a) { a += uint16_t(1); }", "r = 0x1ffff; f(r);", &[0]);
    gives("void f(inout uint3 a) { a.x += a.z; }", "r = 4; f(r);", &[8]);
}

#[test]
fn a_method_works_on_its_object_or_that_objects_base() {
    let structs = "struct A { uint n; void bump() { n++; } uint operator+(uint b) { return n * b; } }; struct B : A { uint m; };";
    gives(
        structs,
        "B v = { 4, 9 }; v.bump(); A w = (A)v; w.bump(); r = (w + 100u) + v.n * 10 + v.m;",
        &[659],
    );
}

#[test]
fn a_resource_can_be_passed() {
    gives("uint second(ByteAddressBuffer from) { return from.Load(4); }", "r = second(raw);", &[1]);
}
