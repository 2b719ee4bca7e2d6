//! Tests the chosen adapters with no compiler but our own: first the calibration, and then generated programs.

use std::time::{Duration, Instant};

use executors::Adapter;
use generators::Feature;
use model::{Case, JobResult};
use toolchains::Scope;

use crate::blame::confirm;
use crate::blame::investigation::Investigation;
use crate::calibration::calibrate;
use crate::doctor::{Health, HealthReport, adapter_reports, report};
use crate::environment::Environment;
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;
use crate::programs::Programs;
use crate::readings::{Probe, Reading};
use crate::run::analysed_case::AnalysedCase;
use crate::run::job::Job;
use crate::run::options::RunOptions;

/// The programs are always the same, so that the reports of two machines can be compared.
const SEED: u64 = 1;
const PROGRAMS: u64 = 100;
/// No program starts after this, whatever the number of adapters.
const TIME: Duration = Duration::from_secs(60);
/// More would say nothing new, and each takes several runs to confirm.
const MAX_FAULTS: usize = 3;

pub struct AdapterTest {
    pub reports: Vec<HealthReport>,
    /// The generated programs that failed.
    pub faults: Vec<(Case, JobResult)>,
}

pub async fn test_adapters(environment: &Environment) -> Result<AdapterTest> {
    let started = Instant::now();
    let mut test = AdapterTest { reports: adapter_reports(environment), faults: Vec::new() };
    let mut pool = WorkerPool::new(environment);
    let adapters = environment.executing_adapters();
    let count = adapters.len() as u32;
    for (turn, (position, adapter)) in (1..).zip(adapters) {
        calibrate(&mut pool, position, Probe::ALL).await;
        test.reports.extend(Probe::ALL.iter().filter_map(|&probe| probe_report(environment, adapter, probe)));
        if !environment.calibrations.has_failed(adapter, Probe::Computes) {
            let deadline = started + TIME * turn / count;
            try_programs(&mut pool, position, deadline, &mut test).await?;
        }
    }
    Ok(test)
}

fn probe_report(environment: &Environment, adapter: &Adapter, probe: Probe) -> Option<HealthReport> {
    let name = format!("{}: {probe}", adapter.facts().name());
    let consequence = probe.consequence();
    Some(match environment.calibrations.reading(adapter, probe)? {
        Reading::Passed(what) => report(name, Health::Ok, what),
        Reading::Lacking => report(name, Health::Missing, format!("it lacks this, so {consequence}")),
        // Nothing promises exact interpolation.
        Reading::Failed(why) if probe == Probe::Interpolation => {
            report(name, Health::Missing, format!("it is not exact, so {consequence}: {why}"))
        }
        Reading::Failed(why) => report(name, Health::Broken, format!("it fails, so {consequence}: {why}")),
    })
}

async fn try_programs(
    pool: &mut WorkerPool<'_>,
    position: usize,
    deadline: Instant,
    test: &mut AdapterTest,
) -> Result<()> {
    let environment = pool.environment;
    let adapter = &environment.adapters[position];
    let title = format!("{}: programs", adapter.facts().name());
    let Some(pipeline) =
        Pipeline::for_testing(adapter, environment).map(|compiler| compiler.on_adapter(position))
    else {
        test.reports.push(report(
            title,
            Health::Broken,
            "no compiler is installed for it: run `hlslsmith toolchain install`",
        ));
        return Ok(());
    };
    let mut programs =
        Programs::new(SEED, &Feature::ALL, &[Scope { wide_back_end: None, ..pipeline.scope() }]);
    programs.fit_to_adapter(environment, adapter, std::slice::from_ref(&pipeline));
    programs.fit_shader_model(adapter);
    let name = adapter.facts().id().driver;
    let mut right = 0;
    let mut faults = Vec::new();
    for number in 0..PROGRAMS {
        if Instant::now() >= deadline || faults.len() >= MAX_FAULTS {
            break;
        }
        let case = programs.generate(number)?.case;
        let analysed = AnalysedCase::new(&case);
        let job = Job::new(&analysed, &pipeline, RunOptions::usual(environment));
        let result = confirm(pool, Investigation::new(job)).await.result;
        // Our own compiler is known to be right. The faults of another say nothing of the adapter.
        if result.outcome.is_fault() && (!adapter.is_direct3d() || result.stage == Some(model::Stage::Driver))
        {
            faults.push((case.clone(), result));
        } else if result.compared && result.executed_by.iter().any(|run| run.adapter == name) {
            right += 1;
        }
    }
    let health = if faults.is_empty() && right > 0 { Health::Ok } else { Health::Broken };
    let detail = format!("{right} generated programs are right, and {} fail", faults.len());
    test.reports.push(report(title, health, detail));
    test.faults.extend(faults);
    Ok(())
}
