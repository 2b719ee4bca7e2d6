//! A fault comes with its code: the outputs as text, the pass's diff, the wrong instruction, the stack and a title.

use std::process::Command;

use bytecode::{Code, spirv_module};
use harness::{Pipeline, WorkerPool};
use hlsl::interpret::Layout;
use model::{Certainty, Outcome, PipelineKind};
use oracles::{Judgement, Reference};
use rspirv::spirv::Op;

use crate::support::{Sandbox, findings, finish, installed};

#[test]
fn keep_writes_each_format_as_text_also_when_it_is_invalid() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.hlsl",
        &crate::misbehaving::shader("data.Store(0, data.Load(4) * 3u);").replace("cs_6_0", "cs_5_0"),
    );
    for (case, pipeline, file, text) in [
        ("a.hlsl", "dxc-dxil@1.9.5517", "1-dxc.dxil.txt", " = mul i32 "),
        ("a.hlsl", "dxc-spirv@1.9.2602", "1-dxc.spv.txt", " = OpIMul %uint "),
        ("a.hlsl", "fxc@10.0", "1-fxc.dxbc.txt", "store_raw u0.x"),
        ("a.hlsl", "fxc@10.0", "executed.spv.txt", "OpStore"),
        ("cases/known/byte-swap-idiom.hlsl", "dxc-dxil@1.6.2112", "1-dxc.dxil.txt", "llvm.bswap"),
        (
            "cases/found/dxil-swizzled-cast-of-bool-vector.test",
            "dxc-dxil@1.9.5517",
            "1-dxc.dxil.txt",
            "cannot be read back",
        ),
        ("cases/found/spirv-swizzle-increment.test", "dxc-spirv@1.9.2602", "1-dxc.spv.txt", "OpFunctionEnd"),
        (
            "cases/found/translator-equal-branch-targets.test",
            "dxc-dxil@1.9.5517",
            "2-dxil-spirv.spv.txt",
            "OpBranchConditional",
        ),
    ] {
        let _ = std::fs::remove_dir_all(sandbox.path("kept"));
        sandbox.run(&format!("run {case} --on {pipeline} --keep kept --no-catalogue"));
        let kept = std::fs::read_to_string(sandbox.path(&format!("kept/{pipeline}/{file}")));
        assert!(kept.is_ok_and(|kept| kept.contains(text)), "{case} on {pipeline}");
    }
}

#[test]
fn a_pass_at_fault_is_shown_as_a_diff_and_one_that_crashes_by_its_input() {
    let sandbox = Sandbox::new();
    for (case, pipeline, file, text) in [
        ("known/byte-swap-idiom.hlsl", "dxc-dxil@1.6.2112", "pass.diff", "llvm.bswap"),
        ("found/spirv-vector-minus-itself.test", "dxc-spirv@1.9.2602", "pass.diff", "OpStore %59 %uint_0"),
        ("known/raydesc-from-cbuffer-to-query.hlsl", "dxc-dxil@1.8.2407", "before-pass.txt", "dx.hl."),
    ] {
        sandbox.run(&format!("bisect cases/{case} --on {pipeline} --timeout 2s --keep kept")).exits(0);
        let code = sandbox.read(&format!("kept/{file}"));
        let is_change = |line: &&str| file != "pass.diff" || line.starts_with(['+', '-']);
        assert!(code.lines().filter(is_change).any(|line| line.contains(text)), "{case}\n{code}");
    }
}

#[test]
fn a_wrong_result_has_its_instruction_its_source_line_and_a_title_that_says_so() {
    let sandbox = Sandbox::new();
    let campaign = "fuzz cases/found/fxc-float-negation-on-integer-add.test --on fxc --no-catalogue --checks none --runs 1 --json";
    let json = sandbox.run(campaign).exits(1).json();
    let finding = &findings(&json)[0];
    assert!(finding["title"].as_str().unwrap().contains("gives a wrong result in DXBC"), "{finding}");
    let shown = sandbox.run(&format!("findings show {}", finding["id"].as_str().unwrap())).stdout;
    let marked = shown.lines().find(|line| line.contains("| -> ")).unwrap_or_else(|| panic!("{shown}"));
    assert!(
        marked.contains("imad r0.x, -r0.x")
            && shown.contains("| shader.hlsl:")
            && shown.contains("dcl_thread_group"),
        "{shown}"
    );

    let right = sandbox
        .run("run cases/found/fxc-float-negation-on-integer-add.test --on dxc-dxil --json")
        .exits(0)
        .json();
    assert!(right["results"][0]["wrong_instruction"].is_null());
}

#[test]
fn a_wrong_comparison_should_be_true_and_not_any_number_that_stands_for_it() {
    let sandbox = Sandbox::new();
    let json =
        sandbox.run("run cases/found/fxc-negated-comparison.test --on fxc@10.0 --json").exits(1).json();
    let wrong = &json["results"][0]["wrong_instruction"];
    assert!(wrong["text"].as_str().unwrap().starts_with("ige "), "{wrong}");
    assert!([1, u32::MAX.into()].contains(&wrong["right_value"].as_u64().unwrap()), "{wrong}");
}

#[test]
fn a_crash_has_a_stack_with_names_only_where_the_build_has_symbols() {
    let sandbox = Sandbox::bare();
    sandbox.write("crashing_dxc.c", include_str!("crashing_dxc.c"));
    sandbox.write("a.hlsl", "// -T vs_6_0\nfloat4 main(float4 boom : A) : SV_Position { return boom; }\n");
    let real = format!("-DLIBRARY=\"{}\"", installed("dxc@1.6.13/libdxcompiler.so"));
    for (build, option) in [("named", "-g"), ("stripped", "-s")] {
        std::fs::create_dir(sandbox.path(build)).unwrap();
        let mut cc = Command::new("cc");
        cc.args([
            "-std=gnu17",
            "-shared",
            "-fPIC",
            option,
            "crashing_dxc.c",
            "-ldl",
            &real,
            "-o",
            &format!("{build}/libdxcompiler.so"),
        ]);
        finish(cc.current_dir(sandbox.path(""))).exits(0);
        sandbox.run(&format!("toolchain add dxc@{build} {build}")).exits(0);
    }
    let stack = |build: &str| {
        sandbox.run(&format!("run a.hlsl --on dxc-dxil@{build} --no-catalogue --keep kept")).exits(1);
        sandbox.read(&format!("kept/dxc-dxil@{build}/stack.txt"))
    };
    let named = stack("named");
    assert!(
        named.starts_with("#0 lower_boom at crashing_dxc.c:") && named.contains("\n#1 compile at "),
        "{named}"
    );
    let stripped = stack("stripped");
    assert!(
        stripped.starts_with("#0 libdxcompiler.so+0x") && stripped.contains("\n#1 libdxcompiler.so+0x"),
        "{stripped}"
    );
}

/// One arithmetic instruction of a listing, changed to another. It gives the line, counted from 1, and the changed code.
fn damaged_forms(kind: PipelineKind, binary: &[u8], listing: &str) -> Vec<(usize, Code)> {
    let lines_with = |text: &str| {
        Vec::from_iter(
            (1..).zip(listing.lines()).filter(|(_, line)| line.contains(text)).map(|(number, _)| number),
        )
    };
    let mut forms = Vec::new();
    match kind {
        PipelineKind::DxcDxil => {
            for (old, new) in
                [(" = xor i32", " = or i32"), (" = add i32", " = sub i32"), (" = mul i32", " = add i32")]
            {
                for number in lines_with(old) {
                    let edited = (1..)
                        .zip(listing.lines())
                        .map(|(at, line)| if at == number { line.replace(old, new) } else { line.into() });
                    forms.push((number, Code::Dxil(edited.collect::<Vec<_>>().join("\n"))));
                }
            }
        }
        PipelineKind::DxcSpirv => {
            let words = spirv_module::words(binary);
            for (old, new) in [(Op::BitwiseXor, Op::BitwiseOr), (Op::IAdd, Op::ISub), (Op::IMul, Op::IAdd)] {
                for (at, number) in spirv_module::positions_of(&words, old)
                    .into_iter()
                    .zip(lines_with(&format!(" = Op{old:?} ")))
                {
                    let mut words = words.clone();
                    words[at] ^= old as u32 ^ new as u32;
                    forms.push((number, Code::Spirv(words)));
                }
            }
        }
        _ => {
            let words = spirv_module::words(binary);
            let start = words.iter().position(|word| word.to_le_bytes() == *b"SHEX").unwrap() + 2;
            // These are the opcodes of `xor` and `or`, and of `iadd` and `xor`.
            for (name, old, new) in [("xor ", 87, 60), ("iadd ", 30, 87)] {
                let mut numbers =
                    (1..).zip(listing.lines()).filter(|(_, line)| line.trim_start().starts_with(name));
                let mut at = start + 2;
                while at < start + words[start + 1] as usize {
                    if words[at] & 0x7ff == old {
                        let mut words = words.clone();
                        words[at] ^= old ^ new;
                        forms.push((numbers.next().unwrap().0, Code::Dxbc(spirv_module::bytes(&words))));
                    }
                    // A table of constants has its length in the next word.
                    at +=
                        if words[at] & 0x7ff == 53 { words[at + 1] } else { words[at] >> 24 & 0x7f } as usize;
                }
            }
        }
    }
    forms
}

#[tokio::test]
async fn an_instruction_that_was_damaged_on_purpose_is_the_one_that_is_named() {
    let environment = crate::support::environment().await;
    let mut pool = WorkerPool::new(&environment);

    for kind in [PipelineKind::DxcDxil, PipelineKind::DxcSpirv, PipelineKind::Fxc] {
        let pipeline = Pipeline::resolve(&kind.into(), &environment).unwrap();
        let programs = harness::Programs::new(1, &[], &[crate::support::definitions().scope(kind).unwrap()]);
        let (mut named, mut missed) = (0, Vec::new());
        for number in 0..12 {
            let case = programs.generate(number).unwrap().case;
            let verdict = harness::judge_case(&mut pool, &case, std::slice::from_ref(&pipeline), 0).await;
            if verdict.results[0].outcome != Outcome::Ok || !verdict.results[0].compared {
                continue;
            }
            let files = harness::kept_files(&mut pool, &verdict).await;
            let listing = String::from_utf8_lossy(&files[1].1);
            let reference = Reference::new(&case, case.flags.language());
            let layout = Layout::linear(8, reference.program().unwrap().group_size());
            let forms = damaged_forms(kind, &files[0].1, &listing);
            for (line, code) in forms.iter().step_by(forms.len() / 4 + 1) {
                let found = reference.wrong_instruction(code, &listing, &[], &layout);
                if !matches!(reference.judge_bytecode(code, &[], Some(&layout)), Judgement::Wrong { .. }) {
                    assert_eq!(found, None);
                } else if found
                    .as_ref()
                    .is_some_and(|found| found.line == *line && found.certainty == Certainty::First)
                {
                    named += 1;
                } else {
                    let found = found.map(|found| (found.line, found.certainty, found.text));
                    missed.push(format!(
                        "program {number}, line {line}: {}: {found:?}",
                        listing.lines().nth(line - 1).unwrap()
                    ));
                }
            }
        }
        eprintln!("{kind}: {named} named, {} not\n{}", missed.len(), missed.join("\n"));
        assert!(named >= 10 && named >= 4 * missed.len(), "{kind}: {named} named\n{missed:#?}");
    }
}
