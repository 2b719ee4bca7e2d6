//! Why a dispatch gave no outputs.

use std::time::Duration;

use rspirv::spirv::Capability;

/// No watchdog strikes sooner. Windows and amdgpu wait for two seconds at least.
const SHORTEST_WATCHDOG: Duration = Duration::from_millis(1500);

#[derive(Debug, thiserror::Error)]
pub(super) enum DispatchError {
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error(transparent)]
    Failed(#[from] DriverFailure),
    #[error("{0}")]
    OutOfMemory(wgpu::Error),
}

/// The dispatch was not tried, since a driver that is given it may crash without being at fault.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unsupported {
    #[error("the SPIR-V cannot be read: {0}")]
    Unreadable(bytecode::spirv_module::Unreadable),
    #[error("only a single shader of the stage that the inputs are for can be executed")]
    WrongStage,
    #[error("the shader has other inputs or targets than the draw")]
    WrongSignature,
    #[error("an interpolant has 1 to 4 components")]
    InterpolantWidth,
    #[error("the shader uses a resource that the inputs lack")]
    MissingResource,
    #[error("the shader uses `{0}` as a kind of resource that the inputs or wgpu lack")]
    WrongKindOfResource(String),
    #[error(
        "wgpu has no texel buffers, and a texture in place of one cannot be asked its size in the same way"
    )]
    SizeOfTypedBuffer,
    #[error("the executor lacks the SPIR-V capability {0:?}")]
    Capability(Capability),
    #[error("SPIR-V 1.6 needs Vulkan 1.3, which the adapter lacks")]
    Version,
    #[error("the adapter lacks maximal reconvergence")]
    Reconvergence,
    #[error("the adapter cannot run a group this large")]
    GroupSize,
    #[error("only depth textures can be compared, and they are too coarse to be read")]
    DepthTexture,
    #[error("our own vertex shader cannot be built: {0}")]
    VertexShader(Box<rspirv::dr::Error>),
    /// wgpu refused the inputs, before any driver was involved.
    #[error("{0}")]
    RefusedByWgpu(wgpu::Error),
}

#[derive(Debug, thiserror::Error)]
pub(super) enum DriverFailure {
    #[error("{0}")]
    Internal(wgpu::Error),
    #[error("creating the pipeline failed with VK_{0:?}")]
    Pipeline(ash::vk::Result),
    #[error("the GPU was reset")]
    Reset,
    #[error("the device was lost while the shader ran")]
    LostWhileRunning,
    #[error("the device was lost\n{0}")]
    DeviceLost(wgpu::MapRangeError),
}

impl DriverFailure {
    /// For a device that was lost this long after it got its work. Our shaders take milliseconds if they end at all.
    pub fn of_lost_device(waited: Duration) -> Self {
        if waited >= SHORTEST_WATCHDOG { Self::Reset } else { Self::LostWhileRunning }
    }
}
