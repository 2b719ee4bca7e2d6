//! The bytecode interpreters decide blame, so they are checked where the answer is known.

use generators::Feature;
use harness::{Bench, Pipeline, Programs};
use model::{Outcome, PipelineKind};
use oracles::Opinion;

#[tokio::test]
async fn witnesses_agree_with_a_driver_that_is_right() {
    let lab = crate::support::lab().await;
    let mut bench = Bench::new(&lab);
    for &kind in PipelineKind::ALL {
        let pipeline = Pipeline::resolve(&kind.into(), lab.toolchains()).unwrap();
        let (programs, mut opinions) = (Programs::new(11, &Feature::ALL, &[kind]), Vec::new());
        let cases = (0..40).map(|number| programs.generate(number).unwrap().case);
        // Ray queries are not interpreted.
        for case in cases.filter(|case| !case.source.contains("TraceRayInline")) {
            let examined = harness::witnesses(&mut bench, &case, &pipeline).await;
            if let Some((_, witnesses)) =
                examined.filter(|(result, _)| result.outcome == Outcome::Ok && result.compared)
            {
                opinions.extend(witnesses.bytecode.into_iter().chain([witnesses.spirv]));
            }
        }
        assert!(
            opinions.len() >= 20 && opinions.iter().all(|opinion| *opinion == Opinion::Right),
            "{kind}: {opinions:?}"
        );
    }
}
