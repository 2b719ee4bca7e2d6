//! The compilers and translators under test: how each is installed, probed and run. Knows nothing of executing or of
//! verdicts.
//!
//! A [`Tool`] is one program, such as DXC. Each has a module in `tools`, and a line in the list there. A [`Toolchain`]
//! is one installed build of a tool, and [`Toolchains`] are all that this machine has. A [`StageConfig`] is a tool's
//! place in a pipeline, and [`run_stage`] runs it once.

mod add;
pub mod bindings;
mod c_program;
pub mod catalog;
mod config;
mod definitions;
mod direct3d9;
mod error;
mod executable;
mod host;
mod install;
mod installed;
mod lacks;
mod linked;
mod manifest;
mod native;
mod package;
mod previous;
mod probes;
mod program;
pub mod roles;
mod scope;
mod sdk;
mod serve;
mod stage;
mod symbols;
mod tool;
mod toolchain;
mod tools;
mod validate;
mod workers;

pub use add::{add, inspect};
pub use c_program::windows_c_compiler;
pub use config::StageConfig;
pub use definitions::{Definition, DefinitionError, Definitions};
pub use direct3d9::{HomesError, homes};
pub use error::{Error, setup_failed, stage_error};
pub use host::{HOST_ARGUMENT, serve_library};
pub use install::install;
pub use installed::Toolchains;
pub use lacks::failed_probes;
pub use linked::disassemble_spirv;
pub use native::MISSING_NATIVE_TOOLS;
pub use package::Package;
pub use program::write_inputs;
pub use scope::Scope;
pub use sdk::adopt_sdk_builds;
pub use serve::serve;
pub use stage::{command_line, run_stage};
pub use symbols::name_frames;
pub use tool::{Invocation, Manner, NoPassList, Optimiser, Passes, Tool, ToolInfo};
pub use toolchain::{Damage, Toolchain};
pub use tools::{DXBC_TRACKER, TOOLS, tool_of};
pub use workers::{ToolWorkers, WORKER_ARGUMENT};
