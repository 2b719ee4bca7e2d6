//! A module for each built-in tool. docs/architecture.md shows how to add one.

pub(crate) mod builtin;
mod clang;
pub(crate) mod command;
pub(crate) mod dxc;
mod dxil_spirv;
pub(crate) mod fxc;
mod glslang;
mod mojoshader;
mod naga;
mod slang;
mod spirv_cross;
mod spirv_opt;

use model::Stage;

use crate::tool::Tool;
pub use dxil_spirv::DXBC_TRACKER;

/// `toolchain list` has them in this order.
pub static TOOLS: &[&dyn Tool] = &[
    &builtin::Builtin,
    &dxc::Dxc,
    &fxc::Fxc,
    &clang::Clang,
    &slang::Slang,
    &glslang::Glslang,
    &spirv_opt::SpirvOpt,
    &spirv_cross::SpirvCross,
    &naga::Naga,
    &mojoshader::MojoShader,
    &dxil_spirv::DxilSpirv,
];

/// The built-in tool that a finding blames. `None` for the driver, and for a user's command.
pub fn tool_of(stage: Stage) -> Option<&'static dyn Tool> {
    TOOLS.iter().copied().find(|tool| tool.info().stage == stage)
}
