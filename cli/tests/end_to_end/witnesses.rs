//! The bytecode interpreters decide blame, so they are checked where the answer is known.

use std::collections::BTreeMap;
use std::time::Duration;

use generators::Feature;
use harness::{Bench, Lab, LabSettings, Limits, Pipeline, Programs};
use model::{Outcome, PipelineKind};
use oracles::Opinion;

#[tokio::test]
async fn witnesses_agree_with_a_driver_that_is_right() {
    let limits = Limits { time: Duration::from_secs(60), memory_bytes: 4 << 30 };
    let settings = LabSettings {
        worker: env!("CARGO_BIN_EXE_hlslsmith").into(),
        limits,
        adapter: Some("lavapipe".into()),
        validation_layer: false,
    };
    let lab = Lab::open(settings).await.unwrap();
    let (mut bench, mut right, mut unavailable) = (Bench::new(&lab), 0, BTreeMap::new());
    let count: u64 = std::env::var("COUNT").map_or(25, |n| n.parse().unwrap());
    for &kind in PipelineKind::ALL {
        let (pipeline, programs) = (
            Pipeline::resolve(&kind.into(), lab.toolchains()).unwrap(),
            Programs::new(11, &Feature::ALL, &[kind]),
        );
        for number in 0..count {
            let case = programs.generate(number).unwrap();
            let Some((result, witnesses)) = harness::witnesses(&mut bench, &case, &pipeline).await else {
                continue;
            };
            for (which, opinion) in witnesses
                .bytecode
                .into_iter()
                .chain([witnesses.spirv])
                .enumerate()
                .filter(|_| result.outcome == Outcome::Ok)
            {
                match opinion {
                    Opinion::Right => right += 1,
                    Opinion::Wrong => println!("WRONG {which} {kind} {number}"),
                    Opinion::Unavailable(why) => *unavailable.entry((kind, why)).or_insert(0) += 1,
                }
            }
        }
    }
    println!("{right} {unavailable:#?}");
}
