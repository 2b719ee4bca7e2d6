use model::{Finding, Format, PipelineKind, Stage, Tracker};

/// Where to report a finding, if the tool or the driver that it blames has a public tracker.
pub fn tracker(finding: &Finding) -> Option<Tracker> {
    if finding.stage == Stage::Driver {
        executors::tracker(finding.result.driver()?)
    } else if finding.stage == Stage::DxilSpirv && translates_dxbc(finding) {
        Some(toolchains::DXBC_TRACKER)
    } else {
        toolchains::tool_of(finding.stage)?.info().tracker
    }
}

fn translates_dxbc(finding: &Finding) -> bool {
    match finding.result.steps.iter().rfind(|step| step.stage != Stage::DxilSpirv) {
        Some(compiler) => compiler.format == Format::Dxbc,
        None => finding.pipeline.kind == PipelineKind::Fxc,
    }
}
