//! Says what works on this machine, by running it.

use executors::Adapter;
use model::{Buffer, Case, Content, Flags, Inputs, Outcome, PipelineKind, PipelineName, Resource};
use sandbox::Wine;
use toolchains::Scope;

use crate::blame::investigation::judge_once;
use crate::calibration::{Adapters, calibrate_chosen};
use crate::environment::Environment;
use crate::pipeline::{Pipeline, select};
use crate::pool::WorkerPool;
use crate::run::analysed_case::AnalysedCase;
use crate::run::job::Job;
use crate::run::options::RunOptions;
use crate::self_test::small_pixel_case;

const NEWER_DRIVER: &str = if cfg!(windows) {
    "a newer driver may have it"
} else {
    "`hlslsmith toolchain install lavapipe` has it, and needs micromamba"
};
const SECOND_DRIVER: &str = if cfg!(windows) { "" } else { " (Debian: chromium-common has SwiftShader)" };

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, serde::Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// Fuzzing works without it, and finds or explains less.
    Missing,
    Broken,
}

/// One line of `hlslsmith doctor`.
#[derive(Debug, serde::Serialize)]
pub struct HealthReport {
    pub name: String,
    pub health: Health,
    /// What was found or, if something is wrong, what that rules out and how to mend it.
    pub detail: String,
}

pub(crate) fn report(name: impl ToString, health: Health, detail: impl ToString) -> HealthReport {
    HealthReport { name: name.to_string(), health, detail: detail.to_string() }
}

pub async fn diagnose(environment: &Environment) -> Vec<HealthReport> {
    let mut reports = adapter_reports(environment);
    if let Err(error) = calibrate_chosen(environment, Adapters::Hardware).await {
        reports.push(report("adapter", Health::Broken, error));
    }
    match Wine::if_needed() {
        Ok(Some(wine)) => reports.push(report("wine", Health::Ok, wine.loader().display())),
        Ok(None) => {}
        Err(error) => reports.push(report("wine", Health::Missing, error)),
    }
    if !cfg!(windows)
        && let Err(error) = toolchains::windows_c_compiler()
    {
        reports.push(report("mingw", Health::Missing, error));
    }

    // The usual compilers are tried in every version, and each other pipeline once.
    let mut pipelines = Vec::new();
    for kind in environment.definitions.kinds() {
        let mut name = PipelineName::from(kind);
        if PipelineKind::USUAL.contains(&kind) {
            name.version = Some(PipelineName::ALL_VERSIONS.into());
        }
        match select(&[name], environment) {
            Ok(selection) => pipelines.extend(selection.pipelines),
            Err(error) => reports.push(report(kind, Health::Missing, error)),
        }
    }
    let mut pool = WorkerPool::new(environment);
    for pipeline in &pipelines {
        reports.push(try_pipeline(&mut pool, pipeline).await);
    }
    reports
}

async fn try_pipeline(pool: &mut WorkerPool<'_>, pipeline: &Pipeline) -> HealthReport {
    let scope = pipeline.scope();
    let shader_model = scope.shader_model;
    let case = if shader_model == 3 { small_pixel_case() } else { small_compute_case(&scope) };
    let options = RunOptions::usual(pool.environment);
    let result = judge_once(pool, Job::new(&AnalysedCase::new(&case), pipeline, options)).await.result;
    if result.outcome != Outcome::Ok || !result.compared {
        report(pipeline.name(), Health::Broken, format!("{}: {}", result.label(), result.detail))
    } else if pipeline.can_reconverge() || shader_model < 6 {
        report(pipeline.name(), Health::Ok, "compiles and executes")
    } else {
        report(
            pipeline.name(),
            Health::Ok,
            "compiles and executes; wave operations in divergent flow are not judged",
        )
    }
}

fn limits_of(adapter: &Adapter) -> String {
    let limits: Vec<String> =
        adapter.facts().limits.iter().map(|(what, most)| format!("{most} {what}")).collect();
    if limits.is_empty() { String::new() } else { format!("; up to {}", limits.join(", ")) }
}

pub(crate) fn adapter_reports(environment: &Environment) -> Vec<HealthReport> {
    let mut reports: Vec<HealthReport> =
        environment.troubles().iter().map(|trouble| report("driver", Health::Missing, trouble)).collect();
    let Some(first) = environment.adapter() else {
        let detail = "none with Vulkan 1.2, so only `--adapter interpreter` executes (Debian: libvulkan1 and \
                      mesa-vulkan-drivers)";
        reports.push(report("adapter", Health::Broken, detail));
        return reports;
    };
    let executing = environment.executing_adapters();
    for (position, adapter) in environment.adapters.iter().enumerate() {
        let executes = executing.iter().any(|&(chosen, _)| chosen == position);
        let role = if executes { "executes" } else { "available with --adapter" };
        reports.push(report(
            "adapter",
            Health::Ok,
            format!("{}: {role}{}", adapter.facts(), limits_of(adapter)),
        ));
    }
    if !first.facts().maximal_reconvergence {
        let detail = "the adapter lacks maximal reconvergence, so wave operations stay in uniform flow";
        reports.push(report("reconvergence", Health::Missing, format!("{detail}; {NEWER_DRIVER}")));
    }
    if !first.facts().extended_gathers {
        let detail = "the adapter lacks run-time offsets over -32..31, so gathers keep to constant ones";
        reports.push(report("gathers", Health::Missing, format!("{detail}; {NEWER_DRIVER}")));
    }
    if environment.second_adapter(first).is_none() {
        let detail = format!("none, so blame for wrong code has one witness fewer{SECOND_DRIVER}");
        reports.push(report("second driver", Health::Missing, detail));
    }
    reports
}

fn small_compute_case(scope: &Scope) -> Case {
    let (ty, store, stride) = if scope.lacks.contains("RWByteAddressBuffer") {
        ("RWStructuredBuffer<uint>", "output[id] = id * 7u + 1u", Some(4))
    } else {
        ("RWByteAddressBuffer", "output.Store(id * 4u, id * 7u + 1u)", None)
    };
    let source = format!(
        "{ty} output : register(u0);\n[numthreads(4, 1, 1)]\nvoid main(uint id : SV_GroupIndex) {{ {store}; }}\n"
    );
    let content = Content::RwBuffer(Buffer { words: vec![0; 4], stride });
    let output = Resource { name: "output".into(), index: 0, space: 0, content };
    Case {
        inputs: Some(Inputs::new(vec![output])),
        ..Case::bare(source, Flags::compute(scope.shader_model, 0))
    }
}
