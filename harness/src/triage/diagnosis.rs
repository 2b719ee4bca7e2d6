//! What avoids a fault: a later version, a flag, a rewrite, or leaving out a pass.

use std::time::{Duration, Instant};

use arbitrary::Unstructured;
use generators::Rewrite;
use model::{Case, Diagnosis, Flags, Outcome, Reproduces};
use toolchains::catalog;

use super::passes::{FaultyPass, NoPass, find_pass};
use super::reproduce::Experiment;
use crate::pool::WorkerPool;

/// Each try that hangs costs the whole time limit, so tries get a short one. It is never less than this.
const LEAST_LIMIT: Duration = Duration::from_secs(2);
/// The short limit is this many times what the job itself takes.
const SLACK: u32 = 3;
const LEVELS: [&str; 3] = ["-Od", "-O1", "-O3"];
/// Without one of these options it would be another program, or go to another back end.
const ESSENTIAL_OPTIONS: [&str; 3] = ["-HV", "-D", "-spirv"];
const REWRITES: [(Rewrite, &str); 4] = [
    (Rewrite::UserStructs, "A user struct in place of the predefined one"),
    (Rewrite::Inline, "Inlining a function by hand"),
    (Rewrite::Outline, "Moving code into a function"),
    (Rewrite::SplitVector, "Splitting a vector operation by component"),
];

/// Also says why no pass is named, if none is.
pub(super) async fn diagnose(
    pool: &mut WorkerPool<'_>,
    mut experiment: Experiment<'_>,
) -> (Diagnosis, Option<NoPass>) {
    let fault = experiment.fault;
    if fault.blamed_step().is_none()
        || matches!(fault.outcome, Outcome::AcceptsInvalid | Outcome::Nondeterministic)
    {
        return (Diagnosis::default(), Some(NoPass::NotAnOptimisersFault));
    }
    // Even if the job itself ends, one of its passes may never end once an earlier pass is left out.
    let mut short_limit = LEAST_LIMIT;
    if fault.outcome != Outcome::Hang {
        let started = Instant::now();
        experiment.result(pool).await;
        short_limit = short_limit.max(SLACK * started.elapsed());
    }
    experiment.options.limits.time = experiment.options.limits.time.min(short_limit);

    let pass = find_pass(pool, experiment).await;
    let mut workarounds = flags_that_avoid(pool, experiment).await;
    workarounds.extend(rewrite_that_avoids(pool, experiment).await);
    let fixed_by = first_fixed_version(pool, experiment).await;
    match pass {
        Ok(FaultyPass { name, code }) => (
            Diagnosis { pass: Some(name), pass_code: code, workarounds, fixed_by, ..Diagnosis::default() },
            None,
        ),
        Err(why) => (Diagnosis { pass: None, workarounds, fixed_by, ..Diagnosis::default() }, Some(why)),
    }
}

/// Other flags to try, each with a phrase that says how it differs. `extra_options` are the tool's own suggestions.
fn other_flags(flags: &Flags, extra_options: &[&str]) -> Vec<(String, Flags)> {
    let with_option = |mut flags: Flags, option: &str| {
        flags.push(&Vec::from_iter(option.split(' ')));
        (format!("The flag `{option}`"), flags)
    };
    let mut variants = Vec::new();
    for level in LEVELS {
        variants.push(with_option(flags.without(Flags::is_optimisation_level), level));
    }
    for option in extra_options {
        variants.push(with_option(flags.clone(), option));
    }
    for option in &flags.options {
        let is_essential = ESSENTIAL_OPTIONS.contains(&option[0].as_str());
        if !is_essential && !Flags::is_own(option) && !Flags::is_optimisation_level(option) {
            variants.push((
                format!("Leaving out `{}`", option.join(" ")),
                flags.without(|other| other == option),
            ));
        }
    }
    variants.retain(|(_, variant)| variant != flags);
    variants
}

async fn flags_that_avoid(pool: &mut WorkerPool<'_>, experiment: Experiment<'_>) -> Vec<String> {
    let tool = experiment.fault.stage.and_then(toolchains::tool_of);
    let extra_options = tool.map_or(&[][..], |tool| tool.info().workaround_flags);
    let mut found = Vec::new();
    if extra_options.is_empty() {
        return found;
    }
    for (difference, flags) in other_flags(&experiment.case.flags, extra_options) {
        let variant = Case { flags, ..experiment.case.clone() };
        if experiment.with_case(&variant).reproduces(pool).await == Reproduces::No {
            found.push(format!("{difference} avoids it."));
        }
    }
    found
}

async fn rewrite_that_avoids(pool: &mut WorkerPool<'_>, experiment: Experiment<'_>) -> Option<String> {
    let case = experiment.case;
    for (rewrite, difference) in REWRITES {
        let choices = &mut Unstructured::new(case.source.as_bytes());
        let Some((twin, _)) = generators::twin(case, &[rewrite], choices) else { continue };
        let Ok(unit) = hlsl::Unit::of(&twin) else { continue };
        // A twin's source holds both versions. Printing it leaves the rewritten one alone.
        let rewritten = Case { source: hlsl::syntax::print(&unit.module), flags: case.flags.clone(), ..twin };
        if experiment.with_case(&rewritten).reproduces(pool).await == Reproduces::No {
            return Some(format!("{difference} avoids it:\n{}", rewritten.source));
        }
    }
    None
}

/// Only the versions that every machine has take part, since the answer is part of a finding's former name.
async fn first_fixed_version(pool: &mut WorkerPool<'_>, experiment: Experiment<'_>) -> Option<String> {
    // Only the first stage of a pipeline has versions.
    if experiment.fault.blamed_step() != Some(0) {
        return None;
    }
    for other in experiment.pipeline.versions(pool.environment) {
        if other.version().is_some_and(catalog::is_installed_by_default)
            && other.age() < experiment.pipeline.age()
            && experiment.with_pipeline(&other).reproduces(pool).await == Reproduces::No
        {
            return other.name().version;
        }
    }
    None
}
