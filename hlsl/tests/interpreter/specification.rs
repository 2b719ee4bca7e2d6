//! Where docs/specification.md gives a value that a compiler does not, or says that there is none.

use hlslsmith_hlsl::interpret::{Interpreter, Layout, Run};
use hlslsmith_hlsl::{Unit, analyse};
use model::{Flags, Includes, Inputs, Raster};

use crate::{HEAD, NEWEST, evaluates, gives, inputs, stops};

/// What a tracking run doubts in a shader that the strict check declines for the reason `why`.
#[track_caller]
fn declined(before: &str, body: &str, why: &str) -> Option<hlslsmith_hlsl::Error> {
    let text =
        format!("{HEAD}{before}\n[numthreads(1, 1, 1)] void main() {{ uint r = 0; {body} o.Store(0, r); }}");
    let unit = Unit::read(&text, &Includes::new(), &Flags::parse(NEWEST.split(' ')).unwrap()).unwrap();
    let error = unit.check().expect_err(body);
    assert!(error.message.contains(why), "{body}: {error}");
    let run = Interpreter::new(&unit.runnable().unwrap(), &inputs()).tracking().run(&Layout::linear(4, 1));
    run.map_or_else(Some, |run| run.doubt)
}

#[test]
fn a_wider_signed_integer_beside_an_unsigned_one_is_open() {
    let doubt = declined("", "int64_t a = -1; r = a < raw.Load(4);", "beside the narrower");
    assert!(doubt.is_some());
}

#[test]
fn unsuffixed_floats_are_open_where_a_double_would_give_another_result() {
    for value in ["int(0.99999999)", "floor(2.99999999)", "(1.00000001 - 1.0) * 1e9", "0.1 == 0.10000000001"]
    {
        assert!(declined("", &format!("r = {value};"), "as `double`s").is_some(), "{value}");
    }
    evaluates("", &[("int(0.99999999f)", 1), ("int(2.7)", 2), ("asuint(2.0 * 0.1)", 0.2f32.to_bits())]);
}

#[test]
fn a_layout_that_no_specification_fixes_is_open() {
    let one_row = "cbuffer K : register(b0) { float first; row_major uint1x2 m; };";
    assert!(declined(one_row, "r = m._m00;", "one row").is_some());
    evaluates("cbuffer K : register(b0) { float first; column_major uint2x1 m; };", &[("m._m10", 2)]);
    let mixed = "struct S { uint a : 4; uint16_t b : 4; };";
    assert!(declined(mixed, "r = raw.Load<S>(4).b;", "in a buffer").is_some());
}

#[test]
fn a_wave_promises_nothing_on_signed_overflow_or_for_zeros() {
    stops("", "r = WaveActiveSum(int(id) + 0x40000000);", "signed integer overflow");
    stops("", "r = WaveActiveProduct(int(id) * 0x10000);", "signed integer overflow");
    stops("", "r = WavePrefixSum(int(id) + 0x40000000);", "signed integer overflow");
    stops("", "r = WaveActiveAllEqual((id - 1.5f) * 0.0f);", "either sign");
    gives("", "r = WaveActiveSum(id + 0x40000000u);", &[6; 4]);
    gives("", "r = WavePrefixSum(int(id) + 0x40000000);", &[0, 0x4000_0000]);
    gives("", "r = WaveActiveAllEqual(asfloat(raw.Load(0))) + 2 * WaveActiveAllEqual(float(id));", &[1; 4]);
}

#[test]
fn a_packed_dot_product_may_not_overflow() {
    evaluates("", &[("dot4add_u8packed(2u, 3u, 0xfffffff9u)", u32::MAX)]);
    stops("", "r = dot4add_u8packed(2u, 3u, 0xfffffffau);", "overflows");
}

fn draw(body: &str) -> Result<Run, hlslsmith_hlsl::Error> {
    let source = format!("{HEAD} float4 main(float4 at : SV_Position) : SV_Target {{ {body} return 1; }}");
    let program = analyse(&source, &Flags::parse(["-T", "ps_6_0"]).unwrap()).unwrap();
    let inputs = Inputs { raster: Some(Raster { interpolants: Vec::new() }), ..inputs() };
    Interpreter::new(&program, &inputs).run(&Layout::linear(4, Raster::THREADS))
}

#[test]
fn a_derivative_may_not_depend_on_a_writable_resource() {
    assert!(draw("float slope = ddx(float(raw.Load(0)));").is_ok());
    assert!(draw("uint word = o.Load(0) + 1;").is_ok());
    let error = draw("float slope = ddx(float(o.Load(0)));").unwrap_err();
    assert!(error.message.contains("writable resource"), "{error}");
}
