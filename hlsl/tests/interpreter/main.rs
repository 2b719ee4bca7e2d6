//! The interpreter's answers, worked out by hand from the language's rules.
#![cfg(test)]

mod basics;
mod functions;
mod limits;
mod memory;
mod specification;
mod tracking;
mod types;

use hlslsmith_hlsl::interpret::{Interpreter, Layout, Run};
use hlslsmith_hlsl::{ErrorKind, analyse};
use model::{
    Address, Buffer, Comparison, Content, Filter, Flags, Inputs, Resource, Sampler, TexelFormat, Texture,
};

const NEWEST: &str = "-T cs_6_7 -enable-16bit-types";
const HEAD: &str = "RWByteAddressBuffer o : register(u0); Texture2D<uint> t : register(t0); Texture2D<float> d : register(t1);
SamplerState s : register(s0); SamplerComparisonState c : register(s1); ByteAddressBuffer raw : register(t2);\n";

/// Word N of `raw` and of `b0` is N. `t` is 4 by 4 and holds `10 * y + x`. `d` holds a thirty-second more than `(4 * y + x) / 16`.
fn inputs() -> Inputs {
    let texture = |format, words| {
        Content::Texture(Texture {
            format,
            channels: 1,
            width: 4,
            height: 4,
            levels: 1,
            words,
            shape: model::Shape::Flat,
        })
    };
    let sampler = |comparison| {
        Content::Sampler(Sampler { filter: Filter::Nearest, address: Address::Repeat, comparison })
    };
    let contents = [
        ("o", 0, Content::RwBuffer(Buffer::raw(vec![0; 8]))),
        ("t", 0, texture(TexelFormat::Uint, (0..16).map(|at| at / 4 * 10 + at % 4).collect())),
        (
            "d",
            1,
            texture(TexelFormat::Depth, (0..16).map(|at| ((at as f32 + 0.5) / 16.0).to_bits()).collect()),
        ),
        ("s", 0, sampler(None)),
        ("raw", 2, Content::Buffer(Buffer::raw((0..64).collect()))),
        ("k", 0, Content::Constants(Buffer::raw((0..64).collect()))),
        ("c", 1, sampler(Some(Comparison::Less))),
    ];
    Inputs::new(
        contents
            .map(|(name, index, content)| Resource { name: name.into(), index, space: 0, content })
            .into(),
    )
}

/// Runs `body` in `threads` threads at wave size 4. Each thread's `r` is its word of the output.
fn run_with(flags: &str, before: &str, threads: usize, body: &str) -> Result<Run, hlslsmith_hlsl::Error> {
    let source = format!(
        "{HEAD}{before}\n[numthreads({threads}, 1, 1)] void main(uint id : SV_GroupIndex) {{ uint r = 0; {body} o.Store(id * 4, r); }}"
    );
    let program =
        analyse(&source, &Flags::parse(flags.split(' ')).unwrap()).unwrap_or_else(|error| panic!("{error}"));
    Interpreter::new(&program, &inputs()).max_steps(100_000).run(&Layout::linear(4, threads))
}

#[track_caller]
fn gives(before: &str, body: &str, expected: &[u32]) {
    let run =
        run_with(NEWEST, before, expected.len(), body).unwrap_or_else(|error| panic!("{body}: {error}"));
    assert_eq!(run.outputs["o"][..expected.len()], *expected, "{body}");
}

#[track_caller]
fn stops(before: &str, body: &str, why: &str) {
    let error = run_with(NEWEST, before, 4, body).expect_err(body);
    assert!(error.kind == ErrorKind::Undefined && error.message.contains(why), "{body}: {error}");
}

#[test]
fn a_stop_has_a_cause_that_callers_can_match() {
    use hlslsmith_hlsl::Cause;
    for (before, body, cause) in [
        ("", "uint unset; r = unset;", Cause::UnsetVariable),
        ("void f(out uint x, uint y) { if (y > 9u) x = 1u; }", "f(r, id);", Cause::UnsetVariable),
        ("", "r = 1u / id;", Cause::DivisionByZero),
        ("", "uint2 a = 1u; r = a[id];", Cause::IndexOutOfRange),
        ("", "while (r != 1u) r += 2u;", Cause::MayNotEnd),
        ("static uint kept; void f(inout uint x) { kept = 1u; }", "f(kept);", Cause::AliasedArgument),
        ("", "r = o.Load(1u << 20);", Cause::Other),
    ] {
        assert_eq!(run_with(NEWEST, before, 4, body).expect_err(body).cause, cause, "{body}");
    }
}

#[track_caller]
fn evaluates(before: &str, table: &[(&str, u32)]) {
    table
        .iter()
        .for_each(|(expression, expected)| gives(before, &format!("r = {expression};"), &[*expected]));
}
