//! Clang: adding a build, probing it, and generating inside what it has.

use crate::support::{Sandbox, findings, installed};

const PROGRAM: &str = "// -T cs_6_0\nRWStructuredBuffer<uint> o : register(u0);
    [numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) { o[id] = id * 3u; }\n";

fn clang() -> String {
    installed("clang@23.1.3/bin/clang-23")
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn an_added_build_gives_the_back_ends_that_it_has_and_is_told_what_it_lacks() {
    let sandbox = Sandbox::bare();
    let added = sandbox.run(&format!("toolchain add clang@mine '{}'", clang())).exits(0);
    assert!(
        added.stderr.contains("clang-spirv is not tested on") && !added.stderr.contains("clang-dxil"),
        "{}",
        added.stderr
    );
    sandbox.write("case.hlsl", PROGRAM);
    let ran = sandbox.run("run case.hlsl --on clang-spirv@mine --adapter interpreter --json").exits(0).json();
    assert_eq!(ran["compared"], 1);
    assert_ne!(sandbox.run("run case.hlsl --on clang-dxil@mine --adapter interpreter").code, 0);
    let lacking = sandbox.run("run case.hlsl --on clang-dxil --adapter interpreter");
    assert!(lacking.stderr.contains("needs a clang that writes"), "{}", lacking.stderr);
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn the_probes_tell_what_fails_from_what_works() {
    let json = Sandbox::new().run("toolchain probe clang-spirv@23.1.3 --json").exits(0).json();
    let failed = json["failed"].as_object().unwrap();
    assert!(failed["RWByteAddressBuffer"].as_str().unwrap().contains("internal compiler error"));
    assert!(failed.contains_key("-Od") && !failed.contains_key("countbits"), "{json}");

    let json = Sandbox::new().run("toolchain probe dxc-dxil@1.9.5517 --json").exits(0).json();
    assert!(!json["failed"].as_object().unwrap().contains_key("RWByteAddressBuffer"), "{json}");
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn a_campaign_stays_inside_what_the_build_has() {
    let options = "--on clang-spirv@23.1.3 --seed 4 --runs 40 --checks none --no-reduce --timeout 5s --json";
    let json = Sandbox::new().run(&format!("fuzz {options}")).json();
    assert!(json["compared"].as_u64() >= Some(8), "{json}");
    assert!(findings(&json).iter().all(|finding| finding["stage"] != "builtin"), "{json}");
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn a_build_whose_code_is_wrong_is_blamed() {
    let sandbox = Sandbox::bare();
    let wrong = "for word; do case $word in *.hlsl) sed -i 's/\\* 3u/* 5u/' \"$word\" ;; esac; done";
    sandbox.script("clang", &format!("{wrong}\nexec '{}' \"$@\"", clang()));
    sandbox.run("toolchain add clang@wrong ./clang").exits(0);
    sandbox.write("case.hlsl", PROGRAM);
    let ran = sandbox.run("run case.hlsl --on clang-spirv@wrong --adapter interpreter --json").exits(1);
    assert_eq!(ran.verdicts(), ["wrong-code clang-dxc"]);
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn a_build_that_refuses_what_it_once_compiled_does_not_pass() {
    let sandbox = Sandbox::bare();
    let night = "fuzz --on clang-spirv@mine --seed 4 --runs 8 --checks none --no-reduce --no-catalogue \
        --adapter interpreter";
    let lost = "fails probes that it once passed: firstbitlow";
    sandbox.script("clang", &format!("exec '{}' \"$@\"", clang()));
    sandbox.run("toolchain add clang@mine ./clang").exits(0);
    assert!(!sandbox.run(night).stderr.contains("fails probes"));

    let refusing =
        "for word; do case $word in *.hlsl) sed -i 's/firstbitlow/unknown/' \"$word\" ;; esac; done";
    sandbox.script("clang", &format!("{refusing}\nexec '{}' \"$@\"", clang()));
    // To add it again does not make the loss normal.
    sandbox.run("toolchain add clang@mine ./clang").exits(0);
    let ran = sandbox.run(night);
    assert!(ran.code != 0 && ran.stderr.contains(lost), "{}", ran.stderr);
}
