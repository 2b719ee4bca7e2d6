//! What triggers pick, and what reduced cases teach.
#![cfg(test)]

use hlslsmith_triggers::{Outline, Trigger, learn};
use model::{Case, Flags};

const DECLARATIONS: &str = "
    RWByteAddressBuffer output : register(u0);
    ByteAddressBuffer words : register(t0);
    struct Cell { row_major float2x2 m; };
    StructuredBuffer<Cell> cells : register(t1);
    cbuffer Settings : register(b0) { double wide; uint narrow; };
    void bump(inout uint n) { n++; }
    
";

fn outline(declarations: &str, body: &str) -> Outline {
    let source =
        format!("{declarations}\n[numthreads(1, 1, 1)] void main(uint id : SV_GroupIndex) {{ {body} }}");
    let flags = Flags::parse("-T cs_6_0 -HV 2021 -Od".split(' ')).unwrap();
    hlsl::analyse(&source, &flags).unwrap();
    Outline::of(&Case::bare(source, flags)).unwrap()
}

#[test]
fn a_trigger_picks_its_own_construct_and_not_a_near_one() {
    for (trigger, with, without) in [
        ("'^' matrix of(scalar)", "uint2x2 a = 1u; a = a ^ 1u;", "uint2x2 a = 1u; a = a ^ a;"),
        ("index written first(swizzle)", "int4 v = 1; v.xz[0] = 0;", "int4 v = 1; v.x = v.xz[0];"),
        ("'frac' foldable", "float a = 1.5f; frac(-a);", "frac((float)id);"),
        ("name structured holds(row_major)", "cells[0].m;", "words.Load(0u);"),
        ("name declared(cbuffer holds(64-bit))", "narrow;", "id;"),
        ("by-reference converted", "int n = 0; bump(n);", "uint n = 0u; bump(n);"),
        ("'Load' raw vector", "words.Load3(0u);", "words.Load(0u);"),
        ("switch only-default", "switch (id) { default: break; }", "switch (id) { case 1: default: break; }"),
        ("if '[branch]' in(loop)", "while (id > 1u) { [branch] if (id) break; }", "[branch] if (id) {}"),
        ("'mad' in(dead)", "return; mad(id, id, id);", "mad(id, id, id); return;"),
        ("'-' same-operands", "id - id;", "id - narrow;"),
        ("'abs' shader(unoptimised !pixel has(wave))", "abs(WaveActiveSum(id));", "abs(id);"),
        ("negate|complement !constant", "~id;", "~1u;"),
    ] {
        let trigger: Trigger = trigger.parse().unwrap();
        let occurs = [with, without].map(|body| trigger.occurs_in(&outline(DECLARATIONS, body)));
        assert_eq!(occurs, [true, false], "{trigger}");
        assert_eq!(trigger.to_string().parse::<Trigger>().unwrap(), trigger);
    }
}

#[test]
fn a_mistake_in_a_trigger_is_pointed_at() {
    for (text, rest) in
        [("matrix swizle", "swizle"), ("of(matrix", "of(matrix"), ("near(matrix)", "near(matrix)"), ("", "")]
    {
        let error = text.parse::<Trigger>().unwrap_err().to_string();
        assert!(error.ends_with(&format!("at `{rest}`")), "{error}");
    }
}

#[test]
fn cases_of_one_fault_teach_one_trigger_and_cases_of_two_teach_two() {
    let taught = |body: &str| {
        let trigger = learn(&outline("RWByteAddressBuffer output : register(u0);", body)).unwrap();
        (trigger.phrase(), trigger.is_narrow())
    };
    let wave = ("`WaveActiveBitAnd`".to_owned(), true);
    assert_eq!(taught("output.Store(0u, WaveActiveBitAnd(id));"), wave);
    assert_eq!(taught("uint2 a = id; output.Store(id * 4u, WaveActiveBitAnd(a).y + 1u);"), wave);
    assert_ne!(taught("output.Store(0u, WaveActiveBitOr(id));"), wave);
    assert_eq!(taught("uint64_t a = id; output.Store(0u, (uint)(a >> 1));"), ("`>>` (64-bit)".into(), false));
    let tangle = "for (uint i = 0u; i < id; i++) { switch (msad4(i, 1u, 1u).x) { case 1: return; } }";
    assert_eq!(taught(tangle), ("switch with loop".into(), false));
    assert_eq!(learn(&outline("", "")), None);
    assert_eq!(taught("WaveActiveBitOr(firstbithigh(id));").0, "`firstbithigh`");
    assert_eq!(taught("WaveActiveBitOr(id);").0, "`WaveActiveBitOr`");
}

#[test]
fn cases_share_a_rare_construct_and_no_common_one() {
    for (one, other, shared) in [
        ("o.InterlockedMin(0u, id);", "o.InterlockedMax(0u, 1u);", true),
        ("o.Store(0u, (uint)(double)id);", "double a = id; o.Store(4u, (uint)(a < 1.0L));", true),
        ("o.InterlockedMin(0u, id);", "o.Store(0u, countbits(id));", false),
        ("o.Store(0u, min(id % 3u, 1u));", "o.Store(4u, min(id % 5u, 2u));", false),
    ] {
        let [first, second] = [one, other].map(|body| outline("RWByteAddressBuffer o : register(u0);", body));
        assert_eq!(hlslsmith_triggers::share_a_rare_construct(&first, &second), shared, "{one} and {other}");
    }
}

#[test]
fn triggers_overlap_only_in_a_word_that_says_something() {
    for (one, other, overlap) in [
        ("index row_major of(array)", "swizzle of(matrix row_major)", true),
        ("'^'", "'*' of(cast) shader(has('^'))", true),
        ("'+' array of(cast)", "'+' array of(cast)", false),
        ("switch shader(has(loop))", "continue shader(has(loop))", false),
        ("'abs' !matrix", "'sin' matrix", false),
    ] {
        let [one, other]: [Trigger; 2] = [one, other].map(|text| text.parse().unwrap());
        assert_eq!(one.overlaps(&other), overlap, "{one} and {other}");
    }
}

#[test]
fn a_declaration_is_told_by_its_modifiers_its_system_value_and_its_stage() {
    let outline = |member: &str| {
        let source = format!("struct Vertex {{ {member} }}; Vertex main() {{ return (Vertex)0; }}");
        Outline::of(&Case::bare(source, Flags::parse("-T vs_6_0".split(' ')).unwrap())).unwrap()
    };
    let plain = outline("float4 position : SV_Position;");
    for (trigger, member) in [
        ("'precise' semantic", "precise float4 position : SV_Position;"),
        ("'SV_CLIPDISTANCE' shader('vs')", "float clip : SV_ClipDistance1;"),
    ] {
        let trigger: Trigger = trigger.parse().unwrap();
        assert!(trigger.occurs_in(&outline(member)) && !trigger.occurs_in(&plain), "{trigger}");
        let learned = learn(&outline(member)).unwrap();
        assert!(learned.occurs_in(&outline(member)) && !learned.occurs_in(&plain), "{learned}");
    }
}
