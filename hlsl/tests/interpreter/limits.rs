//! Globals that the strict check takes, and what stops a run.

use hlslsmith_hlsl::interpret::{Interpreter, Layout};
use hlslsmith_hlsl::{ErrorKind, Unit};
use model::{Flags, Includes};

use crate::{HEAD, NEWEST, inputs};

fn unit(before: &str, threads: usize, body: &str) -> Unit {
    let text = format!(
        "{HEAD}{before}\n[numthreads({threads}, 1, 1)] void main(uint id : SV_GroupIndex) {{ uint r = 0; {body} o.Store(0, r); }}"
    );
    Unit::read(&text, &Includes::new(), &Flags::parse(NEWEST.split(' ')).unwrap()).unwrap()
}

#[test]
fn constants_and_unbound_resources_have_one_right_answer() {
    let before =
        "static const uint N = 2 * 2; uint2 uniforms[N - 2]; static const uint table[] = { 5, 6, 7 };";
    let program =
        unit(before, 1, "switch (table[2]) { case N + 3: r = uniforms[1].y + t[uint2(1, 2)]; break; }")
            .check()
            .unwrap();
    assert_eq!(
        Interpreter::new(&program, &inputs()).run(&Layout::linear(4, 1)).unwrap().outputs["o"][0],
        5 + 21
    );
}

#[test]
fn a_loop_past_the_limit_is_told_from_a_long_one() {
    let ended = |threads, body| {
        let program = unit("", threads, body).check().unwrap();
        Interpreter::new(&program, &inputs())
            .run(&Layout::linear(4, threads))
            .map(|run| run.outputs["o"][0])
            .map_err(|error| error.kind)
    };
    assert_eq!(ended(1, "while (r < 65535) r++;"), Ok(65535));
    assert_eq!(ended(1, "while (r != 1) r += 2;"), Err(ErrorKind::Limit));
    assert_eq!(ended(256, "while (r != 1) r += 2;"), Err(ErrorKind::Limit));
    assert_eq!(ended(64, "while (r != 1) r += 2u * WaveActiveSum(1u);"), Err(ErrorKind::Limit));
    assert_eq!(ended(256, "while (r < 60000) r++;"), Err(ErrorKind::TooLong));
}

#[test]
fn a_tracking_run_stops_where_an_argument_may_be_passed_by_address() {
    for variable in ["static uint g;", "groupshared uint g;"] {
        let answer = |function: &str| {
            let program =
                unit(&format!("{variable} {function}"), 1, "g = 5; f(g); r = g;").runnable().unwrap();
            Interpreter::new(&program, &inputs()).tracking().run(&Layout::linear(4, 1))
        };
        let error = answer("void f(inout uint a) { g = 1; }").unwrap_err();
        assert!(error.kind == ErrorKind::Undefined && error.message.contains("by address"), "{error}");
        assert_eq!(answer("void f(inout uint a) { a++; }").unwrap().outputs["o"][0], 6);
    }
}

#[test]
fn a_tracking_run_has_no_answer_if_an_output_may_be_bound_elsewhere() {
    let program = unit("RWBuffer<uint> anywhere;", 1, "anywhere[0] = 1;").runnable().unwrap();
    let error = Interpreter::new(&program, &inputs()).tracking().run(&Layout::linear(4, 1)).unwrap_err();
    assert!(error.message.contains("the inputs hold nothing"), "{error}");
}
