#![cfg(test)]

use generators::{ENOUGH_BYTES, Feature, Settings, ShaderModel};
use hlsl::interpret::{Interpreter, Run};
use hlslsmith_reducer::{Verdict, reduce};
use model::{Case, Content};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

/// Generated programs that contain `mark`.
fn cases_with(mark: &str) -> impl Iterator<Item = Case> {
    let case = |seed| {
        let mut bytes = vec![0; ENOUGH_BYTES];
        ChaCha8Rng::seed_from_u64(seed).fill_bytes(&mut bytes);
        generators::generate(
            &mut arbitrary::Unstructured::new(&bytes),
            &Settings::new(Feature::ALL, ShaderModel::Six),
        )
        .unwrap()
        .case
    };
    (0..).map(case).filter(move |case| case.source.contains(mark))
}

fn verdict(fails: bool) -> Verdict {
    if fails { Verdict::StillFails } else { Verdict::Passes }
}

#[tokio::test]
async fn it_leaves_little_but_what_the_predicate_needs() {
    for mark in [
        "WavePrefixSum",
        "GatherCmp",
        "Load<RayDesc>",
        "continue",
        "switch",
        "Interlocked",
        "transpose",
        "groupshared",
    ] {
        for case in cases_with(mark).take(3) {
            let reduction = reduce(&case, async |candidate: &Case| verdict(candidate.source.contains(mark)))
                .await
                .unwrap();
            let source = &reduction.case.source;
            assert!(reduction.finished && source.contains(mark) && source.lines().count() <= 10, "{source}");
        }
    }
}

#[tokio::test]
async fn every_candidate_is_well_defined_and_carries_its_own_right_outputs() {
    for case in cases_with("WaveReadLaneAt").take(3) {
        let mut asked = 0;
        let predicate = async |candidate: &Case| {
            let program = hlsl::analyse(&candidate.source, &candidate.flags).unwrap();
            let runs =
                Interpreter::new(&program, candidate.inputs.as_ref().unwrap()).run_sampled_layouts().unwrap();
            assert_eq!(Run::common(&runs).map(Run::exact_outputs), candidate.expected);
            asked += 1;
            // Refusing often keeps the program large, and so the edits varied.
            verdict(asked % 3 == 0 && candidate.source.contains("WaveReadLaneAt"))
        };
        assert!(reduce(&case, predicate).await.unwrap().attempts > 20);
    }
}

#[tokio::test]
async fn inputs_and_threads_shrink_too() {
    let case = cases_with("words.Load")
        .find(|case| case.source.contains("numthreads(8") && case.source.contains("Texture2D"))
        .unwrap();
    let reduced = reduce(&case, async |candidate: &Case| verdict(candidate.source.contains("words.Load")))
        .await
        .unwrap()
        .case;
    assert!(reduced.source.contains("numthreads(1, 1, 1)"), "{}", reduced.source);
    let resources = reduced.inputs.unwrap().resources;
    assert!(
        matches!(&resources[..], [only] if matches!(&only.content, Content::Buffer(buffer) if buffer.words.len() <= 4)),
        "{resources:?}"
    );
}

#[tokio::test]
async fn stopping_keeps_the_best_so_far() {
    let (case, mut accepted) = (cases_with("switch").next().unwrap(), None);
    let predicate = async |candidate: &Case| {
        if accepted.is_some() {
            Verdict::Stop
        } else {
            verdict(accepted.replace(candidate.clone()).is_none())
        }
    };
    let reduction = reduce(&case, predicate).await.unwrap();
    assert!(!reduction.finished);
    assert_eq!(Some(reduction.case), accepted);
}
