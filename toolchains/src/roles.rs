//! The tools that the harness needs for work of its own, whichever pipeline a job has.

use model::{Format, Profile};

use crate::config::StageConfig;
use crate::tools::{builtin, dxc, fxc};

/// Our own compiler.
pub fn builtin() -> StageConfig {
    StageConfig::of(&builtin::Builtin, &builtin::MODE)
}

/// The stage that turns a pipeline's last output into SPIR-V, for an executor that takes nothing else.
pub fn translator_to_spirv(format: Format) -> Option<StageConfig> {
    match format {
        Format::Hlsl | Format::Spirv => None,
        Format::Dxil | Format::Dxbc | Format::Glsl => {
            StageConfig::all().find(|config| config.input == format && config.output == Format::Spirv)
        }
    }
}

/// Microsoft's compiler to this format. Its tool can also disassemble DXIL or DXBC.
pub fn compiler_to(format: Format) -> StageConfig {
    match format {
        Format::Dxbc => StageConfig::of(&fxc::Fxc, &fxc::MODE),
        Format::Spirv => StageConfig::of(&dxc::Dxc, &dxc::TO_SPIRV),
        Format::Dxil | Format::Hlsl | Format::Glsl => StageConfig::of(&dxc::Dxc, &dxc::TO_DXIL),
    }
}

/// A compiler of HLSL that shares no code with `suspect`, or at least no back end.
pub fn second_compiler(suspect: &StageConfig, profile: &Profile) -> StageConfig {
    if suspect.mode != dxc::TO_DXIL.name {
        StageConfig::of(&dxc::Dxc, &dxc::TO_DXIL)
    } else if profile.major < 6 {
        StageConfig::of(&fxc::Fxc, &fxc::MODE)
    } else {
        StageConfig::of(&dxc::Dxc, &dxc::TO_SPIRV)
    }
}
