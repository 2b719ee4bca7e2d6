//! A tool's place in a pipeline, before any toolchain is looked up.

use model::{Format, Stage};

use crate::scope::Scope;
use crate::tool::{Mode, Passes, Tool};
use crate::toolchain::Toolchain;
use crate::tools::{TOOLS, command::UserCommand};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StageConfig {
    pub tool: &'static dyn Tool,
    /// What a pipeline's definition calls this use of the tool, such as `dxc-spirv`. `None` for a user's command.
    pub mode: Option<&'static str>,
    /// The name that findings blame.
    pub stage: Stage,
    /// The version that the pipeline's definition asks for.
    pub version: Option<String>,
    pub input: Format,
    pub output: Format,
    /// More words for a built-in tool, or the whole of a user's command.
    pub arguments: Vec<String>,
    pub passes: Passes,
    pub scope: Scope,
    /// Set for a user's command whose SPIR-V is promised to have maximal reconvergence.
    pub(crate) reconverges: bool,
}

impl StageConfig {
    pub(crate) fn of(tool: &'static dyn Tool, mode: &Mode) -> Self {
        Self {
            tool,
            mode: mode.name,
            stage: tool.info().stage,
            version: None,
            input: mode.input,
            output: mode.output,
            arguments: Vec::new(),
            passes: Passes::Usual,
            scope: Scope {
                wide_back_end: tool.info().takes_wide_programs.then_some(mode.output),
                ..tool.scope(mode.input)
            },
            reconverges: false,
        }
    }

    /// Every way to use a built-in tool, with its defaults.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        TOOLS.iter().flat_map(|&tool| tool.info().modes.iter().map(move |mode| Self::of(tool, mode)))
    }

    /// The built-in tool that a pipeline's definition calls `name`. Where that reads several formats, `input` chooses.
    pub fn named(name: &str, input: Format) -> Option<Self> {
        Self::all().filter(|config| config.mode == Some(name)).min_by_key(|config| config.input != input)
    }

    pub fn of_command(stage: Stage, words: Vec<String>, input: Format, output: Format) -> Self {
        Self { stage, arguments: words, ..Self::of(&UserCommand, &Mode { name: None, input, output }) }
    }

    /// The words of a user's command, if the stage is one.
    pub fn user_command(&self) -> Option<&[String]> {
        if self.tool.info().modes.is_empty() { Some(&self.arguments) } else { None }
    }

    /// Whether its output keeps HLSL's promise about the active lanes in divergent flow.
    pub fn keeps_reconvergence(&self, toolchain: Option<&Toolchain>) -> bool {
        // Direct3D's formats make the promise without being asked.
        let stays_in_direct3d = self.input == Format::Hlsl && self.output != Format::Spirv;
        stays_in_direct3d || self.reconverges || self.tool.keeps_reconvergence(toolchain)
    }
}
