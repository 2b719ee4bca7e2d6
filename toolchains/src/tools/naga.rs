//! naga, which turns SPIR-V back into HLSL.

use async_trait::async_trait;
use model::{Artifact, Format, Profile, Stage, Tracker};
use oracles::observation::StageError;

use crate::linked;
use crate::tool::{Invocation, LinkedError, LinkedInput, Mode, Tool, ToolInfo, ToolOutput};
use crate::workers::ToolWorkers;

static INFO: ToolInfo = ToolInfo {
    modes: &[Mode::named("naga", Format::Spirv, Format::Hlsl)],
    tracker: Some(Tracker::at("https://github.com/gfx-rs/wgpu/issues")),
    ..ToolInfo::of(Stage::other("naga"))
};

pub(super) struct Naga;

#[async_trait(?Send)]
impl Tool for Naga {
    fn info(&self) -> &'static ToolInfo {
        &INFO
    }

    async fn run(
        &self,
        workers: &mut ToolWorkers,
        invocation: &Invocation<'_>,
    ) -> Result<ToolOutput, StageError> {
        linked::run(workers, invocation).await
    }

    fn run_linked(&self, input: &LinkedInput) -> Result<Vec<u8>, LinkedError> {
        // naga takes only the part of SPIR-V that WGSL can say, so its errors are no faults.
        match naga_hlsl::write(&bytecode::spirv_module::words(&input.bytes), &input.flags.profile) {
            Ok(text) => Ok(text.into()),
            Err(error) => Err(LinkedError::Declined(error.to_string())),
        }
    }

    fn describe_its_hlsl(&self, hlsl: &mut Artifact) {
        // Its HLSL names register spaces, which came with shader model 5.1.
        if hlsl.flags.profile.major < 6 {
            hlsl.flags.profile = Profile::new(&hlsl.flags.profile.stage, 5, 1);
        }
        for (location, semantic) in hlsl.semantics.iter_mut().enumerate() {
            *semantic = format!("LOC{location}");
        }
    }
}
