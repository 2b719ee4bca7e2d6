//! Aiming the generator: at a construct, at flags, and at a shader.

use crate::support::Sandbox;

/// The text of each of 20 programs, with its flags in its first line.
fn programs(sandbox: &Sandbox, options: &str) -> Vec<String> {
    sandbox.run(&format!("generate --seed 5 --count 20 --out made {options}")).exits(0);
    (0..20).map(|number| sandbox.read(&format!("made/5-{number:05}.hlsl"))).collect()
}

fn count_with(programs: &[String], text: &str) -> usize {
    programs.iter().filter(|program| program.contains(text)).count()
}

#[test]
fn every_program_has_the_intrinsic_or_the_construct_that_is_named() {
    let sandbox = Sandbox::new();
    let usual = programs(&sandbox, "");
    for (name, text) in [
        ("msad4", "msad4("),
        ("GatherCmp", "GatherCmp("),
        ("helper-lane", "IsHelperLane("),
        ("namespace", "namespace "),
    ] {
        assert!(count_with(&usual, text) < 20, "{name}");
        assert_eq!(count_with(&programs(&sandbox, &format!("--features {name}")), text), 20, "{name}");
    }
}

#[test]
fn fixed_flags_replace_those_that_would_be_drawn() {
    let sandbox = Sandbox::new();
    for program in programs(&sandbox, "-- -T ps_6_4 -HV 2018 -O1 -enable-16bit-types -Zpr") {
        let mut flags: Vec<_> = program.lines().next().unwrap().split(' ').collect();
        flags.retain(|word| {
            ["-O", "-Zp", "ps_", "cs_", "20", "-enable"].iter().any(|start| word.starts_with(start))
        });
        flags.sort_unstable();
        assert_eq!(flags, ["-O1", "-Zpr", "-enable-16bit-types", "2018", "ps_6_4"]);
    }
    let ran =
        sandbox.run("fuzz --runs 3 --seed 1 --features none --checks none --json -- -T cs_6_4 -Od").exits(0);
    assert!(ran.stderr.contains("leaving out fxc"), "{}", ran.stderr);
}

#[test]
fn programs_like_a_shader_have_its_rare_parts_more_often() {
    let sandbox = Sandbox::new();
    let main = "[numthreads(1, 1, 1)] void main() { o.Store4(0, msad4(o.Load(0), o.Load2(4), 0)); }";
    sandbox.write("new.hlsl", &format!("// -T cs_6_0\nRWByteAddressBuffer o;\n{main}\n"));
    let [usual, alike] =
        ["", "--like new.hlsl"].map(|options| count_with(&programs(&sandbox, options), "msad4("));
    assert!(usual <= 5 && alike >= 12, "{usual} {alike}");
}

#[test]
fn an_aim_that_no_program_can_meet_is_an_error() {
    let sandbox = Sandbox::new();
    for (options, message) in [
        ("--features none,msad4", "`msad4` is not a feature set, nor"),
        ("--on builtin -- -T vs_6_0", "no program for these pipelines"),
        ("-- -E other", "entry point"),
    ] {
        let ran = sandbox.run(&format!("generate --out made {options}")).exits(2);
        assert!(ran.stderr.contains(message), "{}", ran.stderr);
    }
}
