//! The tools and the system that a draft names.

use model::{Finding, JobResult, PipelineKind, Stage};

use crate::markdown::list;

/// The compiler of a pipeline of one stage, as its makers call it. Ours has no part in another tool's fault.
fn compiler(result: &JobResult) -> Option<String> {
    match result.pipeline.kind {
        PipelineKind::Builtin => None,
        PipelineKind::DxcDxil | PipelineKind::DxcSpirv => Some("DXC".into()),
        PipelineKind::Fxc | PipelineKind::FxcMojoShader => Some("FXC".into()),
        PipelineKind::Other(_) => Some(result.pipeline.kind.to_string()),
    }
}

pub(super) fn environment(finding: &Finding, host: &str) -> String {
    let result = &finding.result;
    let own_version = result.inspection.version.as_ref();
    let mut facts = Vec::new();
    for (position, step) in result.steps.iter().enumerate().filter(|(_, step)| step.stage != Stage::Builtin) {
        let label = step.tool.replace('@', " ");
        match own_version.filter(|_| position == result.blamed_step().unwrap_or(0)) {
            Some(version) => facts.push(format!("Tool: {label} ({version})")),
            None => facts.push(format!("Tool: {label}")),
        }
    }
    if result.steps.is_empty()
        && let Some(compiler) = compiler(result)
        && let Some(version) = own_version.or(result.pipeline.version.as_ref())
    {
        facts.push(format!("{compiler} version: {version}"));
    }
    facts.push(format!("Host Operating System: {host}"));
    if let Some(adapter) =
        result.adapter.as_ref().filter(|_| result.executed || finding.stage == Stage::Driver)
    {
        let is_translated = result.steps.is_empty()
            && matches!(result.pipeline.kind, PipelineKind::DxcDxil | PipelineKind::Fxc);
        facts.push(format!(
            "Executed on: {}{}",
            adapter.to_string().replace('@', " "),
            if is_translated { ", through dxil-spirv" } else { "" }
        ));
    }
    list(facts)
}
