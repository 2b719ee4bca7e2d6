//! A night is quiet when nothing changed, and loud when something did.

use std::path::Path;

use serde_json::Value;

use crate::plant::{Build, Fault};
use crate::support::{Sandbox, findings, installed};

/// A wrong result of DXC 1.9.5517 that the catalogue has, as it has none of `countbits`.
const KNOWN: &str = "int4 v = 1; v.xz[0] = 0; data.Store(0, v.x + data.Load(4));";

fn write_shader(sandbox: &Sandbox, name: &str, body: &str) {
    std::fs::create_dir_all(sandbox.path("suite")).unwrap();
    sandbox.write(&format!("suite/{name}.hlsl"), &crate::misbehaving::shader(body));
}

/// A sandbox whose `dxc@main` is a copy of this version. The newest DXC and the driver are installed beside it.
fn with_own_build(version: &str) -> (Sandbox, Build) {
    let sandbox = Sandbox::bare();
    std::fs::create_dir_all(sandbox.path("home/toolchains")).unwrap();
    for name in ["dxc@1.9.5517", crate::support::LAVAPIPE] {
        std::os::unix::fs::symlink(installed(name), sandbox.path("home/toolchains").join(name)).unwrap();
    }
    let real = installed(&format!("dxc@{version}/dxcompiler.dll"));
    let build = Build::new(&sandbox.path("main"), Path::new(&real)).unwrap();
    sandbox.run(&format!("toolchain add dxc@main '{}'", build.library().display())).exits(0);
    (sandbox, build)
}

fn titles(json: &Value, status: &str) -> Vec<String> {
    let chosen = findings(json).iter().filter(|finding| finding["status"] == status);
    chosen.map(|finding| finding["title"].as_str().unwrap().into()).collect()
}

#[test]
fn a_fault_of_the_catalogue_is_stored_with_its_link_and_is_not_new() {
    let sandbox = Sandbox::new();
    let night = "fuzz cases/found/dxil-frac-folded.test --on dxc-dxil --runs 1 --checks none --json";
    let json = sandbox.run(night).exits(0).json();
    let finding = &findings(&json)[0];
    assert_eq!((&json["new"], &finding["status"]), (&0.into(), &"known".into()), "{json:#}");
    assert_eq!(finding["link"], "https://github.com/microsoft/DirectXShaderCompiler/issues/8937");
    assert!(sandbox.run("findings list").stdout.contains("issues/8937"));
    let json = sandbox.run(&format!("{night} --no-catalogue --db other.db")).exits(1).json();
    assert!(titles(&json, "new").len() == 1 && findings(&json)[0]["link"].is_null(), "{json:#}");
}

#[test]
fn a_reduction_does_not_slide_into_a_known_fault() {
    let sandbox = Sandbox::new();
    let body = "uint a = 1u; switch (int(a) - 2) { case -1: data.Store(0, 77u); break; default: break; }";
    let head = "// -T cs_5_0\nRWByteAddressBuffer data : register(u0);\n[numthreads(1, 1, 1)]";
    sandbox.write("a.hlsl", &format!("{head} void main() {{ {body} }}\n"));
    // Without its `default`, the switch has the trigger of a fault in the catalogue.
    let keeps_default = |options: &str| {
        sandbox.run(&format!("reduce a.hlsl --on fxc --out small.hlsl {options}"));
        std::fs::read_to_string(sandbox.path("small.hlsl")).unwrap().contains("default:")
    };
    assert!(keeps_default("") && !keeps_default("--no-catalogue"));
}

#[test]
fn a_users_shader_with_a_known_fault_fails_and_is_told_the_workaround() {
    let sandbox = Sandbox::new();
    write_shader(&sandbox, "a", KNOWN);
    let told = sandbox.run("run suite/a.hlsl --on dxc-dxil").exits(1).stdout;
    assert!(
        told.contains("dxil-store-into-swizzle-dropped") && told.contains("Workaround: Name the"),
        "{told}"
    );
    let results =
        sandbox.run("run suite/a.hlsl --on builtin,dxc-dxil --json").exits(1).json()["results"].take();
    assert!(
        results[0]["catalogue"].is_null() && results[1]["catalogue"]["workaround"].is_string(),
        "{results:#}"
    );
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn a_second_fault_in_a_shader_with_a_known_one_is_new() {
    let (sandbox, build) = with_own_build("1.9.5517");
    write_shader(&sandbox, "a", &format!("{KNOWN} data.Store(8, countbits(data.Load(12)));"));
    let night = "fuzz suite --on dxc-dxil@main --runs 1 --checks none --json";
    assert_eq!(titles(&sandbox.run(night).exits(0).json(), "known").len(), 1);
    build.plant(Fault::Rewrite("countbits(", "reversebits(")).unwrap();
    let json = sandbox.run(night).exits(1).json();
    assert_eq!(titles(&json, "new"), ["`countbits` gives a wrong result in DXIL"], "{json:#}");
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn a_new_crash_on_the_trigger_of_a_known_crash_is_new() {
    let (sandbox, build) = with_own_build("1.9.5517");
    // The catalogue has a crash on `asuint` of a vector of doubles, which only other outputs than these set off.
    let body =
        "uint2 low; uint2 high; asuint((double2)data.Load2(16), low, high); data.Store2(0, low + high);";
    write_shader(&sandbox, "a", body);
    let night = "fuzz suite --on dxc-dxil@main --runs 1 --checks none --json";
    assert!(findings(&sandbox.run(night).exits(0).json()).is_empty());
    build.plant(Fault::Crash("asuint((double2)")).unwrap();
    let json = sandbox.run(night).exits(1).json();
    assert_eq!((titles(&json, "new").len(), titles(&json, "known").len()), (1, 0), "{json:#}");
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn a_fault_of_the_catalogue_is_not_fixed_while_its_own_case_fails() {
    let (sandbox, build) = with_own_build("1.9.5517");
    write_shader(&sandbox, "a", KNOWN);
    let night = "fuzz suite --on dxc-dxil@main --runs 1 --checks none --no-reduce --json";
    let json = sandbox.run(night).exits(0).json();
    let id = findings(&json)[0]["id"].as_str().unwrap();
    // The catalogue's case spells the store in another way, so this cures only the stored one.
    build.plant(Fault::Rewrite("v.xz[0]", "v.x")).unwrap();
    sandbox.run(&format!("run {id} --on dxc-dxil@main")).exits(0);
    sandbox.run(night).exits(0);
    assert_eq!(sandbox.run(&format!("findings show {id} --json")).json()["status"], "known");
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn two_intrinsics_that_change_places_are_one_regression_and_then_known() {
    let (sandbox, build) = with_own_build("1.9.5517");
    for (name, call) in [("a", "WaveActiveBitAnd"), ("b", "WaveActiveBitXor"), ("c", "WaveActiveBitOr")] {
        let body = format!("data.Store(4 * id, {call}(id + 4u) + 1u);");
        let head = "// -T cs_6_0\nRWByteAddressBuffer data : register(u0);\n[numthreads(2, 1, 1)]";
        sandbox.write(
            &format!("{name}.hlsl"),
            &format!("{head} void main(uint id : SV_GroupIndex) {{ {body} }}\n"),
        );
    }
    let night = "fuzz a.hlsl b.hlsl c.hlsl --on dxc-dxil@main --runs 3 -j 1 --checks none --json";
    sandbox.run(night).exits(0);
    build.plant(Fault::Swap("WaveActiveBitAnd", "WaveActiveBitXor")).unwrap();
    let json = sandbox.run(night).exits(1).json();
    let [finding] = findings(&json) else { panic!("{json:#}") };
    assert_eq!((&finding["count"], &json["unexplained"]), (&2.into(), &0.into()));
    let shown = sandbox.run(&format!("findings show {} --json", finding["id"].as_str().unwrap())).json();
    assert_eq!(shown["result"]["passes_on"], "dxc-dxil@main-previous");
    assert!(Fault::Swap("WaveActiveBitAnd", "WaveActiveBitXor").shows_in(shown["source"].as_str().unwrap()));
    sandbox.run(night).exits(0);
}

/// Plants `fault` between two nights of two shaders, each of which stores one of the `values`.
fn assert_one_finding_of_both(head: &str, values: [&str; 2], fault: Fault) {
    let (sandbox, build) = with_own_build("1.9.5517");
    for (name, value) in ["a", "b"].into_iter().zip(values) {
        sandbox
            .write(&format!("{name}.hlsl"), &format!("{head} void main() {{ data.Store(0, {value}); }}\n"));
    }
    let night = "fuzz a.hlsl b.hlsl --on dxc-dxil@main --runs 2 -j 1 --checks none --json";
    sandbox.run(night).exits(0);
    build.plant(fault).unwrap();
    let json = sandbox.run(night).exits(1).json();
    let [finding] = findings(&json) else { panic!("{json:#}") };
    assert_eq!(finding["count"], 2, "{json:#}");
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn a_regression_that_shows_through_several_operations_is_one_finding() {
    let head = "// -T cs_6_0\nRWByteAddressBuffer data : register(u0);\n\
        cbuffer Constants : register(b1) { row_major uint3x3 m; };\n[numthreads(1, 1, 1)]";
    assert_one_finding_of_both(head, ["m._m12", "transpose(m)[0][1]"], Fault::Rewrite("row_major ", ""));
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn a_regression_that_is_both_a_refusal_and_a_wrong_result_is_one_finding() {
    let head = "// -T cs_6_6\nRWByteAddressBuffer data : register(u0);\n[numthreads(1, 1, 1)]";
    let values = ["unpack_u8u32(data.Load(4) | 0x80u).x", "pack_clamp_s8(unpack_s8s32(data.Load(4)))"];
    assert_one_finding_of_both(head, values, Fault::Swap("unpack_s8s32", "unpack_u8u32"));
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn a_crash_keeps_its_id_in_a_new_build_with_or_without_reduction() {
    let (sandbox, build) = with_own_build("1.9.5517");
    write_shader(&sandbox, "a", "data.Store(0, firstbitlow(data.Load(4)) + countbits(data.Load(8)));");
    let night = |options: &str| {
        sandbox.run(&format!("fuzz suite --on dxc-dxil@main --runs 1 --checks none --json {options}"))
    };
    build.plant(Fault::Crash("firstbitlow(")).unwrap();
    let whole = night("--no-reduce --db a.db").json()["findings"][0].take();
    let reduced = night("--db b.db").json()["findings"][0].take();
    assert_eq!(
        (&whole["id"], &whole["reduced"], &reduced["reduced"]),
        (&reduced["id"], &false.into(), &true.into())
    );
    assert!(!whole["title"].as_str().unwrap().contains("+0x"), "{whole}");

    // This crashes at the very same address, for another reason.
    build.plant(Fault::Crash("countbits(")).unwrap();
    assert_eq!(titles(&night("--db b.db").json(), "new").len(), 1);
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn an_own_build_with_a_fault_that_the_newest_release_has_fixed_has_regressed_once() {
    let (sandbox, _build) = with_own_build("1.9.2602");
    let night = "fuzz --on dxc-dxil@main --features none --checks none --seed 1 --runs 2 --json";
    let json = sandbox.run(night).exits(1).json();
    let regressed = titles(&json, "regressed");
    assert!(regressed.iter().any(|title| title.starts_with("cbuffer-tall-matrix-dynamic-row")), "{json:#}");
    let survey = &json["catalogue"]["dxc-dxil@main"];
    let lists = |key: &str, name: &str| survey[key].as_array().unwrap().contains(&name.into());
    assert!(lists("avoided", "dxil-frac-folded") && lists("absent", "raydesc-templated-load"), "{survey:#}");
    sandbox.run(night).exits(0);
}

#[test]
fn a_release_with_a_fault_that_last_nights_lacked_has_regressed_and_an_older_one_has_not() {
    let sandbox = Sandbox::new();
    let night = |version: &str| {
        sandbox.run(&format!(
            "fuzz --on dxc-spirv@{version} --features none --checks none --seed 1 --runs 2 --json"
        ))
    };
    night("1.8.2407").exits(0);
    let json = night("1.9.2602").exits(1).json();
    assert!(
        titles(&json, "regressed").iter().any(|title| title.starts_with("spirv-swizzle-increment")),
        "{json:#}"
    );
    let sandbox = Sandbox::new();
    for version in ["1.9.2602", "1.8.2407"] {
        sandbox
            .run(&format!("fuzz --on dxc-spirv@{version} --features none --checks none --seed 1 --runs 2"))
            .exits(0);
    }
}

#[test]
fn steering_spares_most_programs_a_known_fault_and_shards_add_up() {
    let campaign = "fuzz --on fxc --features none --checks none --no-reduce --seed 3 --runs 60 --json";
    let sandbox = Sandbox::new();
    let wrong = |options: &str| {
        let json = sandbox.run(&format!("{campaign} {options}")).json();
        let avoided = json["catalogue"]["fxc@10.0"]["avoided"].as_array().unwrap().len();
        (json["pipelines"]["fxc@10.0"]["outcomes"]["wrong-code"].as_u64().unwrap_or(0), avoided)
    };
    let (unsteered, none) = wrong("--no-avoid --db a.db");
    let (steered, many) = wrong("--db b.db");
    assert!(none == 0 && many > 10 && unsteered >= 4 && 2 * steered < unsteered, "{steered} of {unsteered}");
    assert_eq!(wrong("--shard 1/2 --db 1.db").0 + wrong("--shard 2/2 --db 2.db").0, steered);
}

#[test]
fn an_id_of_the_last_release_silences_its_fault_unless_it_is_too_coarse() {
    let sandbox = Sandbox::new();
    let list = crate::support::repository().join("corpus/tests/released/16d1395/known-faults.txt");
    std::fs::copy(list, sandbox.path("known-faults.txt")).unwrap();
    let night = |case: &str, on: &str| {
        let options = "--runs 1 --checks none --no-catalogue";
        sandbox.run(&format!("fuzz cases/found/{case}.test  --on {on} {options} --db {case}.db"))
    };
    // The list has this one's message, and "wrong code on matrix".
    let listed = night("fxc-return-after-discard", "fxc");
    assert!(listed.stdout.contains("1 findings, 0 new"), "{}", listed.stdout);
    let coarse = night("dxil-static-row-major-matrix", "dxc-dxil").exits(1);
    assert!(
        coarse.stderr.contains("23d5e87772") && coarse.stderr.contains("findings known"),
        "{}",
        coarse.stderr
    );
}

#[test]
fn a_finding_of_the_last_release_gets_its_faults_new_cases_and_keeps_its_id() {
    let sandbox = crate::released::with_release("16d1395");
    let count = || sandbox.run("findings show 54de14c2d5 --json").json()["count"].as_u64().unwrap();
    let before = count();
    let json = sandbox
        .run("fuzz cases/found/fxc-return-after-discard.test --on fxc --runs 1 --checks none --json")
        .json();
    assert_eq!((&json["new"], count()), (&0.into(), before + 1), "{json:#}");
}
