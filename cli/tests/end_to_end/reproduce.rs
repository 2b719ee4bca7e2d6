//! `run` on what users bring.

use serde_json::{Value, json};

use crate::support::{LAVAPIPE, Ran, Sandbox, finish};

/// No registers, uniform globals, named constants and macros: nothing that the generator writes.
const SHADER: &str = r#"// fxc /T cs_5_0 /E run /D SCALE=3 /I inc dir\a.hlsl
#include <common.hlsli>
StructuredBuffer<float> unused;
StructuredBuffer<Particle> particles;
Texture2D<uint> image;
RWStructuredBuffer<uint> totals;
cbuffer Frame { uint offset; float2 pair; }
uint bias;
[numthreads(SIDE, 2, 1)]
void run(uint id : SV_GroupIndex, uint2 at : SV_GroupThreadID) {
  const uint table[] = { 4, 5, 6 };
  for (uint i = 0, sum = 0; i < SIDE; i++) {
    sum += WEIGHT(particles[id + i], table[i % 3]);
    totals[id] = sum + image[at] + offset + bias + uint(pair.y);
  }
}
"#;
const HEADER: &str = "#ifndef COMMON
#define COMMON
static const uint SIDE = 1u << 2u;
struct Particle { float3 at; uint mass; };
inline uint weight(const Particle one, uint factor) { return uint(one.at.z) + one.mass * factor * SCALE; }
#define WEIGHT(one, factor) \\
  weight(one, factor)
#endif
";

fn with_shader() -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("inc")).unwrap();
    sandbox.write("inc/common.hlsli", HEADER);
    sandbox.write("a.hlsl", SHADER);
    sandbox
}

fn column(ran: &Ran, key: &str) -> Vec<Value> {
    ran.json()["results"].as_array().unwrap().iter().map(|result| result[key].clone()).collect()
}

#[test]
fn a_bare_shader_with_includes_is_judged_on_every_version() {
    let sandbox = with_shader();
    let ran = sandbox
        .run("run a.hlsl --on builtin,dxc-dxil@all,dxc-spirv@all,fxc@all --json --out kept.test")
        .exits(0);
    let pipelines = column(&ran, "pipeline");
    assert_eq!(pipelines[pipelines.len() - 3..], ["fxc@9.29", "fxc@6.3", "fxc@10.0"]);
    assert!(
        pipelines.len() >= 12 && column(&ran, "compared").iter().all(|compared| compared == true),
        "{}",
        ran.stdout
    );
    assert_eq!(
        (&ran.json()["flags"], &ran.json()["includes"]),
        (&json!("-T cs_5_0 -E run -D 'SCALE=3'"), &json!(["common.hlsli"]))
    );

    let outputs = |line: &str| {
        column(&sandbox.run(&format!("run {line} --on builtin --json")).exits(0), "actual").remove(0)
    };
    assert_ne!(outputs("a.hlsl --seed 1"), outputs("a.hlsl"));
    std::fs::remove_dir_all(sandbox.path("inc")).unwrap();
    assert_eq!(outputs("kept.test"), column(&ran, "actual")[0]);
}

#[test]
fn made_up_inputs_show_wrong_code() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "abs.hlsl",
        "RWStructuredBuffer<uint> data;\n[numthreads(1, 1, 1)] void main() { data[0] = abs(~data[1]); }\n",
    );
    let ran =
        sandbox.run("run abs.hlsl --on dxc-spirv@1.8.2407,dxc-spirv@1.9.2602 --json -- -T cs_6_0").exits(1);
    assert_eq!(ran.verdicts(), ["wrong-code dxc", "ok"]);

    // The same fault, in a program that the strict check declines.
    sandbox.write("abs.hlsl", &sandbox.read("abs.hlsl").replace("= abs", "= (1 << data[2]) + abs"));
    let ran = sandbox
        .run("run abs.hlsl --on dxc-spirv@1.8.2407,dxc-spirv@1.9.2602,dxc-dxil --json -- -T cs_6_0")
        .exits(1);
    assert_eq!(ran.verdicts(), ["wrong-code dxc", "ok", "ok"]);
    assert_eq!(
        ran.json()["groups"],
        json!([["dxc-spirv@1.8.2407"], ["dxc-spirv@1.9.2602", "dxc-dxil@1.9.5517", "the interpreter"]])
    );
}

#[test]
fn the_shader_and_its_flags_can_come_in_any_way() {
    let sandbox = Sandbox::new();
    sandbox.write("my pixel.hlsli", "float4 shade() : SV_Target { return RED; }");
    let from_input = finish(
        sandbox
            .command("run - --on dxc-dxil --json -- /Tps_6_0 /Eshade /DRED=1")
            .stdin(std::fs::File::open(sandbox.path("my pixel.hlsli")).unwrap()),
    );
    for ran in [
        from_input,
        sandbox.run(r#"run 'dxc.exe "C:\work\my pixel.hlsli" -E shade -Tps_6_0 -DRED=1 -Fo x.dxil' --on dxc-dxil --json"#),
        sandbox.run("run 'my pixel.hlsli' --on dxc-dxil --json -- '$ dxc -T ps_6_0 a.hlsl -Eshade -D RED=1'"),
    ] {
        let ran = ran.exits(0);
        assert_eq!((ran.verdicts(), &ran.json()["flags"]), (vec!["ok".into()], &json!("-T ps_6_0 -E shade -D 'RED=1'")));
    }
    assert!(!sandbox.path("x.dxil").exists());
    sandbox.write("old.fx", "// fxc /T fx_5_0\nfloat4 shade() : SV_Target { return 1; }\ntechnique11 T { pass P { SetPixelShader(CompileShader(ps_5_0, shade())); } }");
    assert_eq!(
        sandbox.run("run old.fx --json").exits(0).verdicts(),
        ["unsupported builtin", "unsupported dxc", "unsupported dxc", "ok"]
    );
}

#[test]
fn a_mistake_in_the_shader_is_no_fault_of_the_compiler() {
    let sandbox = Sandbox::new();
    let shader =
        "struct Out { float4 a : SV_Position; float4 b : SV_Position; };\nOut main() { return (Out)0; }\n";
    sandbox.write("twice.hlsl", &format!("// RUN: %dxc -T vs_6_0 %s\n{shader}"));
    assert!(sandbox.run("run twice.hlsl --on dxc-dxil").exits(2).stderr.contains("overlap"));
    sandbox.write("twice.hlsl", &format!("// RUN: not %dxc -T vs_6_0 %s\n{shader}"));
    assert!(sandbox.run("run twice.hlsl --on dxc-dxil").exits(0).stdout.contains("as the test expects"));
}

#[test]
fn files_as_people_save_them_give_the_same_results() {
    let sandbox = with_shader();
    let clean = sandbox.run("run a.hlsl --json").exits(0).json();
    let ways: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")).into(),
        |text| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| [text.as_bytes(), b"// d\xe9j\xe0 vu\n"].concat(),
    ];
    for saved in ways {
        std::fs::write(sandbox.path("résumé 1.hlsl"), saved(SHADER)).unwrap();
        std::fs::write(sandbox.path("inc/common.hlsli"), saved(HEADER)).unwrap();
        assert_eq!(sandbox.run("run 'résumé 1.hlsl' --json").exits(0).json(), clean);
    }
}

#[test]
fn input_past_a_limit_names_its_cause_and_blames_nobody() {
    let sandbox = Sandbox::new();
    let bomb: String = (1..50).map(|n| format!("#define A{n} A{0} A{0}\n", n - 1)).collect();
    let main =
        |body: &str| format!("RWByteAddressBuffer o;\n[numthreads(1, 1, 1)] void main() {{ {body} }}\n");
    for (text, cause) in [
        ("#include \"gone.h\"\n".into(), "2:10: invalid: the included file `gone.h` is not found"),
        ("#include \"a.hlsl\"\n".into(), "a cyclic include: a.hlsl includes a.hlsl"),
        (bomb + "A49", "expand to more than"),
        (main(&format!("int a = {}1;", "~".repeat(100_000))), "nesting deeper than 2048"),
        (main("uint a = 0; while (a != 1) a += 2; o.Store(0, a);"), "may be endless"),
    ] {
        sandbox.write("a.hlsl", &format!("// -T cs_6_0\n{text}"));
        let ran = sandbox.run("run a.hlsl --on builtin,dxc-spirv").exits(2);
        assert!(ran.stderr.contains(cause), "{cause}: {}", ran.stderr);
    }
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn textures_arrays_and_vulkans_constants_are_bound_and_compared() {
    let (sandbox, test) = (Sandbox::new(), include_str!("../../../corpus/tests/rich.test"));
    for (from, to, code, verdict) in [
        ("", "", 0, "ok"),
        ("1.2247", "1.2267", 1, "wrong-code dxc"),
        ("6, 12 ]", "6, 13 ]", 1, "wrong-code dxc"),
    ] {
        sandbox.write("rich.test", &test.replacen(from, to, 1));
        let ran = sandbox
            .run(&format!(
                "run rich.test --on dxc-spirv,dxc-dxil --adapter {LAVAPIPE} --validation-layer --json"
            ))
            .exits(code);
        assert_eq!(ran.verdicts(), [verdict, "unsupported"]);
        assert_eq!(
            (&column(&ran, "compared")[0], &column(&ran, "uncertain")[0]),
            (&json!(true), &json!(code == 1)),
            "{}",
            ran.stdout
        );
    }
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn builtin_handles_threads_that_share_a_word_or_stand_in_rows() {
    let sandbox = Sandbox::new();
    sandbox.write("a.hlsl", "// -T cs_6_2 -enable-16bit-types\nRWByteAddressBuffer o;\n[numthreads(4, 2, 1)] void main(uint id : SV_GroupIndex) { o.Store<uint16_t>(2 * id, uint16_t(id + WaveGetLaneCount() * 0u + 1u)); }");
    let ran = sandbox.run(&format!("run a.hlsl --on builtin --adapter {LAVAPIPE} --json")).exits(0);
    assert_eq!(column(&ran, "actual")[0]["o"].as_array().unwrap()[..2], [0x2_0001, 0x4_0003]);
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn a_line_of_slang_or_glslang_runs_on_its_own_compiler_with_its_values() {
    let sandbox = Sandbox::new();
    let shader = "RWStructuredBuffer<float> data : register(u0);\n[numthreads(1, 1, 1)] void run() { data[0] = data[1] * SCALE + data[2]; }\n";
    sandbox.write("a.hlsl", shader);
    let kept = |line: &str, pipeline: &str, file: &str| {
        let json = sandbox.run(&format!("run '{line}' --keep kept --json")).exits(0).json();
        assert_eq!(
            (&json["results"][1]["pipeline"], &json["results"][1]["compared"]),
            (&pipeline.into(), &true.into()),
            "{json:#}"
        );
        sandbox.read(&format!("kept/{pipeline}/{file}.spv.txt"))
    };
    let slang = |options: &str| {
        kept(
            &format!("slangc a.hlsl -target spirv -D SCALE=3 {options} -o a.spv"),
            "slang@2026.14.1",
            "1-slang",
        )
    };
    assert!(
        slang("-fp-mode precise").contains("NoContraction")
            && !slang("-stage compute -entry run -O2").contains("NoContraction")
    );

    sandbox.write(
        "b.txt",
        &shader
            .replace("RWStructuredBuffer<float>", "RWByteAddressBuffer")
            .replace("data[0] = data[1] * SCALE + data[2]", "data.Store(0, SCALE)"),
    );
    let line =
        "glslangValidator -D -V -S comp -e run -DSCALE=7 --target-env vulkan1.2 --shift-uav-binding 5 b.txt";
    let listing = kept(line, "glslang@16.6.0", "1-glslang");
    assert!(listing.contains("Version: 1.5") && listing.contains("%uint_7"), "{listing}");
    assert!(!sandbox.path("a.spv").exists());
    assert!(sandbox.run("run 'glslang -V a.comp'").exits(2).stderr.contains("compiles GLSL"));
}
