use super::*;

const HOST: &str = "RWByteAddressBuffer output : register(u0);\n\n\
    [numthreads(2, 1, 1)]\nvoid main(uint id : SV_GroupIndex) {\n  output.Store(id * 4u, id);\n}\n";

fn rule(name: &str) -> &'static Rule {
    Rule::named(name).unwrap()
}

fn forms(rule: &Rule) -> Vec<[Case; 2]> {
    for profile in ["cs_6_0", "cs_6_6"] {
        let forms = rule.forms(&Case::bare(HOST, Flags::parse(["-T", profile, "-HV", "2021"]).unwrap()));
        if !forms.is_empty() {
            return forms;
        }
    }
    panic!("{} has no form", rule.name);
}

fn breaker(source: &str) -> Case {
    Case::bare(source, Flags::compute(6, 0))
}

#[test]
fn mending_each_form_gives_its_valid_counterpart() {
    for rule in RULES {
        for [broken, mended] in forms(rule) {
            assert_eq!(rule.mend(&broken), Some(mended));
        }
    }
}

#[test]
fn a_breach_shrinks_to_a_shader_that_has_no_other_mistake() {
    for rule in RULES {
        for [mut broken, _] in forms(rule) {
            while let Some(smaller) = smaller_breakers(&broken).unwrap().into_iter().next() {
                broken = smaller;
            }
            let source = &broken.source;
            assert!(!source.contains("breach()") && source.contains("breachOutput.Store4("), "{source}");
            assert!(source.matches("Texture2D").count() <= 1, "{source}");
            assert!(rule.mend(&broken).is_some(), "{source}");
        }
    }
}

#[test]
fn a_file_keeps_its_flags_and_line_ends() {
    let recursion = rule("recursion");
    let [broken, mended] = forms(recursion).remove(0);
    let as_file = |case: &Case| format!("// RUN: %dxc -T cs_6_0\n{}", case.source).replace('\n', "\r\n");
    let mut file = breaker(&as_file(&broken));
    file.terms.must_refuse = true;
    assert_eq!(recursion.mend(&file), Some(breaker(&as_file(&mended))));
}

/// Databases keep breakers whose code around the breach is no longer the table's.
#[test]
fn stored_breakers_with_other_code_around_the_breach_are_mended() {
    for (name, broken, mended) in [
        (
            "atomic-on-local",
            "  float4 r = 0;\n  uint local = n, old; InterlockedAdd(local, 1u, old); r = old;\n",
            "  float4 r = 0;\n  uint local = n, old; InterlockedAdd(breachShared, 1u, old); r = old;\n",
        ),
        (
            "groupshared-size",
            "groupshared uint breachShared[8193];\nvoid breach() { InterlockedAdd(breachShared[n], 1u); }\n",
            "groupshared uint breachShared[4096];\nvoid breach() { InterlockedAdd(breachShared[n], 1u); }\n",
        ),
    ] {
        let stored = breaker(&format!("// BREAKS: {name}\n{broken}"));
        assert_eq!(rule(name).mend(&stored), Some(breaker(mended)));
    }
}

#[test]
fn nothing_is_mended_without_a_known_breach_of_the_rule() {
    for own in RULES {
        let [broken, mut mended] = forms(own).remove(0);
        for other in RULES.iter().filter(|other| other.name != own.name) {
            assert_eq!(other.mend(&broken), None);
        }
        assert_eq!(own.mend(&mended), None);
        mended.source.insert_str(0, &format!("{} {}\n", Case::BREACH_MARK, own.name));
        assert_eq!(own.mend(&mended), None);
    }
    let by_hand = breaker("// BREAKS: recursion\nuint f(uint x) { return f(x); }\n");
    assert_eq!(rule("recursion").mend(&by_hand), None);
}

#[test]
fn a_message_names_its_own_rules_and_no_others() {
    let table: &[(&str, &[&str])] = &[
        ("a.hlsl:7:45: error: duplicate case value '1'", &["duplicate-case"]),
        ("A.HLSL(7,40): ERROR X3532: ERROR, DUPLICATE CASE 1", &["duplicate-case"]),
        ("error: Declared Thread Group Z size 65 outside valid range [1..64].", &["group-depth"]),
        (
            "error: Declared Thread Group Count 1056 (X*Y*Z) is beyond the valid maximum of 1024.",
            &["group-size"],
        ),
        (
            "error: Offsets to texture access operations must be immediate values.",
            &["sample-offset-constant", "load-offset-constant"],
        ),
        ("error X3017: 'v': initializer does not match type", &["constructor-count"]),
        ("error X3017: cannot implicitly convert from 'float2' to 'float4'", &["implicit-widening"]),
        ("error X3500: 'breachCount': recursive functions not allowed in cs_5_0", &["recursion"]),
        ("error X3500: array reference cannot be used as an l-value; not natively addressable", &[]),
        ("error X3018: invalid subscript 'xz'", &["swizzle-range"]),
        ("error X3018: invalid subscript 'Load'", &[]),
        ("error: no matching function for call to 'breachSet'", &["out-argument"]),
        ("error: no matching function for call to 'dot'", &[]),
        ("error: expected ';' after expression", &[]),
        ("error X3000: syntax error: unexpected token 'float4'", &[]),
        ("ERROR: a.hlsl:7: 'declaration' : Expected", &[]),
        ("error: unimplemented", &[]),
        ("error: recursion, discard and WaveSize are not supported yet", &[]),
        ("error: validation errors", &[]),
        ("error X3506: unrecognized compiler target 'cs_5_1'", &[]),
        ("", &[]),
    ];
    for (message, expected) in table {
        let named: Vec<&str> =
            RULES.iter().filter(|rule| rule.is_named_in(message)).map(|rule| rule.name).collect();
        assert_eq!(named, *expected, "{message}");
    }
}

#[test]
fn each_rule_has_phrases_that_can_match() {
    for rule in RULES {
        assert!(!rule.phrases.is_empty(), "{}", rule.name);
        for phrase in rule.phrases {
            assert!(rule.is_named_in(phrase), "`{phrase}` is not in lower case");
        }
    }
}

/// A compiler quotes the line that it refuses, and that alone must not count as naming the rule.
#[test]
fn no_line_of_a_breaker_names_its_rule() {
    for rule in RULES {
        for [broken, _] in forms(rule) {
            assert_eq!(broken.source.lines().find(|line| rule.is_named_in(line)), None);
        }
    }
}
