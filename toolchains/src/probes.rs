//! One small shader for each construct, intrinsic and flag that is generated, and a way to compile them.

use std::path::Path;

use model::{Artifact, Case, Flags, Format, Stage};
use oracles::observation::StageError;
use sandbox::{Limits, Stopwatch};

use crate::stage::run_stage;
use crate::tool::{Invocation, Manner, Passes, Tool};
use crate::toolchain::Toolchain;
use crate::workers::ToolWorkers;

/// The file's head describes its columns.
const TABLE: &str = include_str!("probes.txt");

/// Each probe's name, with its shader.
pub(crate) fn probes() -> Vec<(&'static str, Case)> {
    let mut probes = Vec::new();
    for row in TABLE.lines().filter(|row| !row.is_empty() && !row.starts_with('#')) {
        let mut columns = row.split(" ¦").map(str::trim);
        let [names, flags, globals, body] = [(); 4].map(|()| columns.next().unwrap_or_default());
        for name in names.split(' ') {
            let line = format!("-T cs_6_6 -HV 2021 {flags}").replace('$', name);
            let Ok(flags) = Flags::parse(line.split_whitespace()) else { continue };
            let entry = if body.is_empty() {
                String::new()
            } else if flags.profile.is_pixel() {
                format!(
                    "float4 main(float4 at : SV_Position) : SV_Target {{ float f = at.x; {body} return f; }}"
                )
            } else {
                format!(
                    "[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {{ uint n = o[i]; float f = n; {body} o[i] = n + uint(f); }}"
                )
            };
            let source = format!("RWStructuredBuffer<uint> o : register(u1);\n{globals}\n{entry}\n");
            probes.push((name, Case::bare(source.replace('$', name), flags)));
        }
    }
    probes
}

pub(crate) fn is_name_of_probe(name: &str) -> bool {
    probes().iter().any(|(known, _)| *known == name)
}

/// The compiler that a probe is given to.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub tool: &'static dyn Tool,
    pub stage: Stage,
    pub toolchain: Option<&'a Toolchain>,
    pub output: Format,
    pub arguments: &'a [String],
}

/// Compiles small shaders outside any job.
pub(crate) struct Prober(ToolWorkers);

impl Prober {
    pub fn new(home: &Path) -> Self {
        Self(ToolWorkers::new(home, &sandbox::own_executable(), Stopwatch::default()))
    }

    pub async fn compile(
        &mut self,
        subject: Subject<'_>,
        case: &Case,
        reconverge: bool,
    ) -> Result<Artifact, StageError> {
        let invocation = Invocation {
            stage: subject.stage,
            toolchain: subject.toolchain,
            input: &Artifact::source(case),
            earlier: &[],
            output: subject.output,
            arguments: subject.arguments,
            passes: &Passes::Usual,
            case,
            declarations: None,
            will_execute: true,
            reconverge,
            manner: Manner::Usual,
            threads: 1,
            limits: Limits::START_UP,
        };
        run_stage(subject.tool, &mut self.0, &invocation).await
    }
}

#[cfg(test)]
mod tests {
    use hlsl::Construct;

    use super::*;

    #[test]
    fn each_probe_is_valid_and_has_what_it_is_named_after() {
        let mut faulty = Vec::new();
        for (name, case) in probes() {
            let has_it =
                hlsl::analyse(&case.source, &case.flags).map(|program| match name.parse::<Construct>() {
                    Ok(construct) => program.constructs().contains(&construct),
                    Err(_) if name.starts_with('-') => case.flags.option(name).is_some(),
                    Err(_) => case.source.contains(name) || name.contains('-'),
                });
            if !matches!(has_it, Ok(true)) {
                faulty.push(format!("{name}: {has_it:?}"));
            }
        }
        assert_eq!(faulty, [""; 0]);
    }

    #[test]
    fn each_construct_has_a_probe() {
        let probes = probes();
        for construct in Construct::ALL {
            assert!(probes.iter().any(|(name, _)| *name == construct.to_string()), "{construct}");
        }
    }
}
