//! Scalars of other sizes, matrices, bit fields, enums and conversions.

use crate::{evaluates, gives, run_with, stops};

#[test]
fn each_size_wraps_and_shifts_by_its_own_width() {
    evaluates(
        "",
        &[
            ("uint16_t(65535) + uint16_t(2)", 1),
            ("uint16_t(1) << uint16_t(17)", 2),
            ("uint((uint64_t(1) << 40) >> 37)", 8),
            ("uint(uint64_t(int(-1)) >> 32)", u32::MAX),
            ("uint(int64_t(0xffffffffu) >> 32)", 0),
            ("asuint16(half(1.5f))", 0x3e00),
            ("uint(double(16777216) + double(1))", 16_777_217),
        ],
    );
    stops("", "r = half(2048) + half(id);", "rounding");
}

#[test]
fn minimum_precision_is_defined_only_where_both_sizes_agree() {
    let sum =
        |term| run_with("-T cs_6_0", "", 1, &format!("min16uint a = 65000; r = a + min16uint({term});"));
    assert_eq!(sum(535).unwrap().outputs["o"][0], 65535);
    assert!(sum(536).is_err());
}

#[test]
fn matrices_are_listed_and_indexed_by_row() {
    evaluates(
        "static const int2x3 m = { 1, 2, 3, 4, 5, 6 };",
        &[
            ("m[1][0] * 100 + m._m02 * 10 + m._12", 432),
            ("transpose(m)[2].y", 6),
            ("mul(m, int3(1, 10, 100)).y", 654),
            ("mul(int2(1, 10), m).z", 63),
            ("mul(m, transpose(m))._m01", 32),
            ("((int4)(int2x2)m).z", 4),
            ("determinant(float2x2(3, 1, 2, 4))", 10),
        ],
    );
    gives(
        "",
        "row_major uint2x2 m = 0; m._m10_m01 = uint2(7, 8); m[id][id] = 9; r = m[0].y * 100 + m[1].x * 10 + m[1].y;",
        &[870, 879],
    );
}

#[test]
fn bit_fields_keep_their_low_bits_and_their_sign() {
    let fields = "struct S { int a : 3; uint b : 4; };";
    gives(fields, "S v = (S)0; v.a = 13; v.b = 0x1d; r = v.a * 100 + v.b;", &[-287i32 as u32]);
}

#[test]
fn enums_count_on_and_flat_casts_take_the_first_scalars() {
    evaluates("enum E { A = 7, B }; enum class F : uint { C, D };", &[("B", 8), ("(uint)F::D", 1)]);
    gives(
        "struct S { float a; uint2 b[2]; }; struct P { uint x; uint y; };",
        "S v = { 2.5f, 3, 4, 5, 6 }; P p = (P)v; r = p.x * 10 + p.y;",
        &[23],
    );
}

#[test]
fn dot2add_sums_as_a_float_what_may_be_multiplied_as_halves() {
    evaluates("", &[("dot2add(half2(64.0h, 1.0h), half2(32.0h, 1.0h), 4.0f)", 2053)]);
    stops("", "r = dot2add(half2(63.0h, 0.0h), half2(65.0h, 0.0h), 0.0f);", "rounding");
}

#[test]
fn a_choice_between_matrices_of_one_row_is_a_vector() {
    for flags in ["-T cs_6_0 -HV 2018", "-T cs_6_0 -HV 2021"] {
        let value = |part: &str| {
            let body = format!("uint1x2 row = {{ 3, 4 }}; uint2x1 column = {{ 5, 6 }}; r = {part};");
            run_with(flags, "", 1, &body).unwrap().outputs["o"][0]
        };
        assert_eq!(value("(id == 0 ? row : row).y"), 4);
        assert_eq!(value("(id == 0 ? column : column)._m10"), 6);
    }
}
