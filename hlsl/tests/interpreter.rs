//! The interpreter's answers, worked out by hand from the language's rules.
#![cfg(test)]

use hlslsmith_hlsl::interpret::{Interpreter, Layout, Run};
use hlslsmith_hlsl::{ErrorKind, analyse};
use model::{
    Address, Buffer, Comparison, Content, Filter, Flags, Inputs, Resource, Sampler, TexelFormat, Texture,
};

const HEAD: &str = "RWByteAddressBuffer o : register(u0); Texture2D<uint> t : register(t0); Texture2D<float> d : register(t1);
SamplerState s : register(s0); SamplerComparisonState c : register(s1);\n";

/// `t` is 4 by 4 and holds `10 * y + x`. `d` holds a thirty-second more than `(4 * y + x) / 16`.
fn inputs() -> Inputs {
    let texture = |format, words| {
        Content::Texture(Texture { format, channels: 1, width: 4, height: 4, levels: 1, words })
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
        ("c", 1, sampler(Some(Comparison::Less))),
    ];
    Inputs {
        resources: contents
            .map(|(name, index, content)| Resource { name: name.into(), index, space: 0, content })
            .into(),
        groups: [1; 3],
    }
}

/// Runs `body` in `threads` threads at wave size 4. Each thread's `r` is its word of the output.
fn run_with(flags: &str, before: &str, threads: usize, body: &str) -> Result<Run, hlslsmith_hlsl::Error> {
    let source = format!(
        "{HEAD}{before}\n[numthreads({threads}, 1, 1)] void main(uint id : SV_GroupIndex) {{ uint r = 0; {body} o.Store(id * 4, r); }}"
    );
    let program = analyse(&source, &Flags::parse(flags.split(' ')).unwrap())
        .unwrap_or_else(|error| panic!("{}", error.locate(&source)));
    Interpreter::new(&program, &inputs()).max_steps(100_000).run(&Layout::linear(4, threads))
}

#[track_caller]
fn gives(before: &str, body: &str, expected: &[u32]) {
    let run =
        run_with("-T cs_6_0", before, expected.len(), body).unwrap_or_else(|error| panic!("{body}: {error}"));
    assert_eq!(run.outputs["o"][..expected.len()], *expected, "{body}");
}

#[test]
fn arithmetic() {
    for (expression, expected) in [
        ("0u - 1u", u32::MAX),
        ("int(-7) / 2", -3i32 as u32),
        ("int(-8) >> 1", -4i32 as u32),
        ("1u << 33u", 2),
        ("int(-1) < 0u", 0),
        ("int(-2.75f)", -2i32 as u32),
        ("round(2.5f) + round(3.5f)", 6),
        ("frac(-0.25f) * 4", 3),
        ("firstbithigh(0x50u) * 10 + firstbitlow(0x50u)", 64),
        ("firstbithigh(0u)", u32::MAX),
        ("abs(0xfffffffdu)", 0xffff_fffd),
        ("dot(uint3(1, 2, 3), uint3(4, 5, 6).zyx)", 28),
        ("asuint(-1.5f)", 0xbfc0_0000),
        ("step(1.0f, 1.0f)", 1),
    ] {
        gives("", &format!("r = {expression};"), &[expected]);
    }
}

#[test]
fn arguments_are_copied_in_and_out() {
    gives(
        "uint f(inout uint a, inout uint b) { a += 100; uint seen = b; a -= 100; return seen; }",
        "uint n = 5; r = f(n, n);",
        &[5],
    );
    gives(
        "void f(out uint2 a) { a = uint2(1, 2); }",
        "uint3 v = 7; f(v.zx); r = v.x * 100 + v.y * 10 + v.z;",
        &[271],
    );
    gives("struct S { uint a; float2 b[2]; };", "S v = { 1, 2, 3, float2(4, 5) }; r = v.b[id].y;", &[3, 5]);
}

#[test]
fn threads_take_their_own_ways() {
    gives(
        "",
        "for (uint i = 0; i < 9; i++) { if (i == 1) continue; if (i > id) break; r += 10; }",
        &[10, 10, 20, 30],
    );
    gives(
        "",
        "switch (id) { case 0: r += 1; default: r += 10; break; case 2: case 3: r = 7; }",
        &[11, 10, 7, 7],
    );
    gives("", "do { r++; if (id == 0) continue; r += 10; } while (r < 3);", &[3, 11]);
}

#[test]
fn only_hlsl_2021_short_circuits() {
    let body = "r = id != 0 && 8 / id > 2;";
    assert_eq!(run_with("-T cs_6_0", "", 2, body).unwrap().outputs["o"][..2], [0, 1]);
    assert_eq!(run_with("-T cs_6_0 -HV 2018", "", 2, body).unwrap_err().message, "division by zero");
}

#[test]
fn wave_operations_see_the_active_lanes_of_their_own_wave() {
    gives("", "r = WaveActiveSum(id);", &[6, 6, 6, 6, 9, 9]);
    gives("", "if (id != 1) r = WavePrefixSum(id + 1);", &[0, 0, 1, 4]);
    gives("", "if (id > 0) r = WaveActiveBallot(id != 2).x * 10 + WaveIsFirstLane();", &[0, 101, 100, 100]);
    gives("", "r = WaveReadLaneAt(id * 2, id ^ 1);", &[2, 0, 6, 4]);
    // A lane that leaves a loop takes part only in its own iteration.
    gives(
        "uint peers(uint key) { for (;;) { if (key == WaveReadLaneFirst(key)) return WaveActiveSum(1u); } }",
        "r = peers(id % 3);",
        &[2, 1, 1, 2],
    );
}

#[test]
fn reconvergence_is_needed_only_in_divergent_flow() {
    let needs = |body| run_with("-T cs_6_0", "", 4, body).unwrap().needs_reconvergence;
    assert!(!needs("if (id > 1) r = 1; r = WaveActiveSum(r);"));
    assert!(needs("if (id > 1) r = WaveActiveSum(r);"));
    assert!(needs("for (uint i = 0; i < 2; i++) { r = WaveActiveSum(r); if (id > 1) continue; r++; }"));
}

#[test]
fn gathers_and_offsets() {
    gives("", "r = t.Gather(s, 0.5f)[id];", &[21, 22, 12, 11]);
    gives("", "r = t.GatherRed(s, 0.5f, int2(1, -2))[id];", &[2, 3, 33, 32]);
    gives(
        "",
        "r = t.GatherRed(s, 0.5f, int2(0, 0), int2(1, 0), int2(0, 1), int2(-1, -1))[id];",
        &[21, 23, 22, 0],
    );
    gives("", "r = d.GatherCmp(c, 0.5f, 0.5f)[id];", &[1, 1, 0, 0]);
    gives("", "r = t.Load(int3(id, 3, 0), int2(1, -2));", &[11, 12]);
}

#[test]
fn it_stops_on_anything_undefined() {
    for (body, why) in [
        ("uint2 a; a.x = 1; r = a.y;", "uninitialized"),
        ("for (uint i = 0; i < 2; i++) { uint a; if (i == 1) r = a; a = 1; }", "uninitialized"),
        ("uint a; half_written(a, id);", "left unwritten"),
        ("uint a = 1; both(a, a);", "different values"),
        ("uint a[3] = { 1, 2, 3 }; r = a[id];", "index out of range"),
        ("r = 1u / id;", "division by zero"),
        ("r = asint(0x80000000u) / (int(id) - 1);", "overflow"),
        ("r = int(0x7fffffff) + int(id);", "overflow"),
        ("r = (int(id) - 1) % 2;", "negative operand"),
        ("r = float(id) - 1.0f;", "range of `uint`"),
        ("r = float(0x1000001u + id);", "rounding"),
        // Exact from left to right, but not if the last two terms are added first.
        ("float big = 16777216.0f + float(id * 0); r = big - big + 1.0f;", "rounding"),
        ("r = asuint(-float(id));", "either sign"),
        ("r = asfloat(0x7fc00000u + id);", "NaN"),
        ("r = clamp(1u, id, 2u);", "bounds reversed"),
        ("if (id > 0) r = WaveReadLaneAt(id, 0);", "inactive lane"),
        ("switch (id) { default: r = WaveActiveSum(1u); }", "different selectors"),
        ("o.Store(28, id);", "race"),
        ("r = o.Load(0);", "race"),
        ("o.Store(32 + id * 4, id);", "outside the buffer"),
        ("r = o.Load(id);", "multiple of 4"),
        ("r = t.Load(int3(id, 0, 0), int2(1, 0));", "outside the texture"),
        ("r = t.Gather(s, 0.375f).x;", "rounding picks"),
        ("r = t.Gather(s, 0.5f, int2(29 + id, 0)).x;", "-32..31"),
        ("r = d.GatherCmp(c, 0.5f, 0.34375f).x;", "depth comparison"),
    ] {
        let functions = "void half_written(out uint a, uint b) { if (b > 0) a = 1; } void both(inout uint a, inout uint b) { a++; }";
        let error = run_with("-T cs_6_0", functions, 4, body).expect_err(body);
        assert!(error.kind == ErrorKind::Undefined && error.message.contains(why), "{body}: {error}");
    }
}

#[test]
fn an_endless_loop_is_given_up() {
    let error = run_with("-T cs_6_0", "", 1, "for (;;) {}").unwrap_err();
    assert!(error.kind == ErrorKind::Unsupported && error.message.contains("never end"));
}

#[test]
fn a_recorded_layout_is_replayed_if_it_can_exist() {
    // Threads 2 and 0 share a wave, in that order. Thread 1 is alone.
    let layout = Layout::from_record(&[4, 1, 2, 4, 0, 1, 4, 0, 2], 3).unwrap();
    let source = format!(
        "{HEAD}[numthreads(3, 1, 1)] void main(uint id : SV_GroupIndex) {{ o.Store(id * 4, WavePrefixSum(id + 1)); }}"
    );
    let program = analyse(&source, &Flags::compute(6, 0)).unwrap();
    assert_eq!(Interpreter::new(&program, &inputs()).run(&layout).unwrap().outputs["o"][..3], [3, 0, 0]);
    for impossible in
        [[5, 0, 0, 5, 1, 0], [4, 0, 0, 8, 1, 0], [4, 0, 0, 4, 0, 0], [4, 0, 1, 4, 1, 1], [4, 0, 0, 4, 4, 0]]
    {
        assert_eq!(Layout::from_record(&impossible, 2), None, "{impossible:?}");
    }
}
