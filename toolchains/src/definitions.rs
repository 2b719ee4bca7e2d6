//! Pipelines as `hlslsmith.toml` and the built-in tools define them.

use std::collections::BTreeMap;

use model::{Format, Language, PipelineKind, Stage};
use serde::Deserialize;

use crate::config::StageConfig;
use crate::probes::is_name_of_probe;
use crate::program::{INPUT, OUTPUT};
use crate::scope::Scope;
use crate::tool::Passes;
use crate::tools::{TOOLS, tool_of};

const MAX_STAGES: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum DefinitionError {
    #[error("`{kind}` is not a pipeline: use {}, or define it in hlslsmith.toml", known.join(", "))]
    Unknown { kind: PipelineKind, known: Vec<String> },
    #[error("the pipeline `{0}`: that name is taken")]
    NameTaken(PipelineKind),
    #[error("the pipeline `{0}`: it needs 1 to {MAX_STAGES} stages")]
    StageCount(PipelineKind),
    #[error("the pipeline `{0}`: it ends in HLSL, so it needs a compiler after that")]
    EndsInHlsl(PipelineKind),
    #[error("the pipeline `{kind}`: stage {number}: {mistake}")]
    BadStage { kind: PipelineKind, number: usize, mistake: StageMistake },
    #[error("a built-in tool's pipelines cannot be read: {0}")]
    Shipped(#[from] toml::de::Error),
}

#[derive(Debug, thiserror::Error)]
pub enum StageMistake {
    #[error("{}", .0.message())]
    Syntax(Box<toml::de::Error>),
    #[error("it needs either a `tool` or a `command`")]
    ToolOrCommand,
    #[error("`{0}` is not a tool: use a `command`, or one of {names}", names = mode_names().join(", "))]
    UnknownTool(String),
    #[error("`{0}` has its own name and formats")]
    ToolWithCommandKeys(String),
    #[error("`reconverges` is for a command")]
    ToolThatReconverges,
    #[error("`{0}` is part of hlslsmith, and takes no version or arguments")]
    LinkedToolWithOptions(String),
    #[error("`passes` is for spirv-opt, and is a list or \"random\"")]
    BadPasses,
    #[error("a command needs an `output` of hlsl, spirv, dxil or dxbc")]
    NoOutput,
    #[error("the command lacks `{0}`")]
    NoPlaceholder(&'static str),
    #[error("a command takes no `passes` or `arguments`")]
    CommandWithToolKeys,
    #[error("a command needs a `name` that no built-in stage has")]
    NoName,
    #[error("it reads {reads}, and would be given {given}")]
    WrongInput { reads: Format, given: Format },
    #[error("`shader-model` is 3, 5 or 6")]
    BadShaderModel,
    #[error("`language` is 2018 or 2021")]
    BadLanguage,
    #[error(
        "`{0}` is not a construct, nor any other name that `toolchain probe` gives: see docs/constructs.md"
    )]
    UnknownConstruct(String),
}

fn mode_names() -> Vec<&'static str> {
    let mut names: Vec<&str> = StageConfig::all().filter_map(|config| config.mode).collect();
    names.dedup();
    names
}

/// One pipeline as it is written. Each stage is a tool's name or a table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    stages: Vec<toml::Value>,
}

/// One stage as it is written.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct StageTable {
    tool: Option<String>,
    name: Option<Stage>,
    command: Vec<String>,
    input: Option<Format>,
    output: Option<Format>,
    arguments: Vec<String>,
    passes: Option<toml::Value>,
    shader_model: Option<u8>,
    language: Option<u16>,
    declines: Option<Vec<String>>,
    reconverges: bool,
}

impl StageTable {
    fn read(written: &toml::Value) -> Result<Self, StageMistake> {
        match written.as_str() {
            Some(tool) => Ok(Self { tool: Some(tool.into()), ..Self::default() }),
            None => written.clone().try_into().map_err(|error| StageMistake::Syntax(Box::new(error))),
        }
    }

    /// `given` is what the stage before it writes.
    fn config(&self, pipeline: PipelineKind, given: Format) -> Result<StageConfig, StageMistake> {
        let mut config = match &self.tool {
            Some(tool) if self.command.is_empty() => self.tool_config(tool, given)?,
            None if !self.command.is_empty() => self.command_config(pipeline, given)?,
            _ => return Err(StageMistake::ToolOrCommand),
        };
        if config.input != given {
            return Err(StageMistake::WrongInput { reads: config.input, given });
        }
        self.narrow(&mut config.scope)?;
        Ok(config)
    }

    fn tool_config(&self, tool: &str, given: Format) -> Result<StageConfig, StageMistake> {
        let (name, version) = match tool.split_once('@') {
            Some((name, version)) => (name, Some(version.to_owned())),
            None => (tool, None),
        };
        let mut config =
            StageConfig::named(name, given).ok_or_else(|| StageMistake::UnknownTool(name.into()))?;
        let info = config.tool.info();
        if self.name.is_some() || self.input.is_some() || self.output.is_some() {
            return Err(StageMistake::ToolWithCommandKeys(name.into()));
        }
        if self.reconverges {
            return Err(StageMistake::ToolThatReconverges);
        }
        if info.distribution.is_none() && (version.is_some() || !self.arguments.is_empty()) {
            return Err(StageMistake::LinkedToolWithOptions(name.into()));
        }
        if let Some(passes) = &self.passes {
            if !info.takes_passes {
                return Err(StageMistake::BadPasses);
            }
            if passes.as_str() == Some("random") {
                config.passes = Passes::OfCase;
                config.scope.wants_passes = true;
            } else {
                config.passes =
                    Passes::Chosen(passes.clone().try_into().map_err(|_| StageMistake::BadPasses)?);
            }
        }
        config.version = version;
        config.arguments.clone_from(&self.arguments);
        Ok(config)
    }

    fn command_config(&self, pipeline: PipelineKind, given: Format) -> Result<StageConfig, StageMistake> {
        let output = match self.output {
            Some(output @ (Format::Hlsl | Format::Spirv | Format::Dxil | Format::Dxbc)) => output,
            Some(Format::Glsl) | None => return Err(StageMistake::NoOutput),
        };
        for placeholder in [INPUT, OUTPUT] {
            if !self.command.iter().any(|word| word.contains(placeholder)) {
                return Err(StageMistake::NoPlaceholder(placeholder));
            }
        }
        if self.passes.is_some() || !self.arguments.is_empty() {
            return Err(StageMistake::CommandWithToolKeys);
        }
        let stage = self.name.or(pipeline.to_string().parse().ok()).ok_or(StageMistake::NoName)?;
        if !stage.is_compiler() || tool_of(stage).is_some() {
            return Err(StageMistake::NoName);
        }
        let config =
            StageConfig::of_command(stage, self.command.clone(), self.input.unwrap_or(given), output);
        Ok(StageConfig { reconverges: self.reconverges, ..config })
    }

    /// Applies the keys that say what a campaign gives the stage.
    fn narrow(&self, scope: &mut Scope) -> Result<(), StageMistake> {
        match self.shader_model {
            None => {}
            Some(model @ (3 | 5 | 6)) => scope.shader_model = model,
            Some(_) => return Err(StageMistake::BadShaderModel),
        }
        match self.language {
            None => {}
            Some(2018) => scope.language = Some(Language::Hlsl2018),
            Some(2021) => scope.language = Some(Language::Hlsl2021),
            Some(_) => return Err(StageMistake::BadLanguage),
        }
        if let Some(names) = &self.declines {
            scope.declines.clear();
            for name in names {
                if !is_name_of_probe(name) {
                    return Err(StageMistake::UnknownConstruct(name.clone()));
                }
                scope.rule_out(name);
            }
        }
        Ok(())
    }
}

impl Definition {
    fn stages(&self, kind: PipelineKind) -> Result<Vec<StageConfig>, DefinitionError> {
        let mut stages = Vec::new();
        let mut format = Format::Hlsl;
        for (number, written) in (1..).zip(&self.stages) {
            let config = StageTable::read(written)
                .and_then(|table| table.config(kind, format))
                .map_err(|mistake| DefinitionError::BadStage { kind, number, mistake })?;
            format = config.output;
            stages.push(config);
        }
        if stages.is_empty() || stages.len() > MAX_STAGES {
            return Err(DefinitionError::StageCount(kind));
        }
        if format == Format::Hlsl {
            return Err(DefinitionError::EndsInHlsl(kind));
        }
        Ok(stages)
    }
}

/// The shipped pipelines and the user's own. Each has at least one stage.
#[derive(Clone, Debug)]
pub struct Definitions {
    stages: BTreeMap<PipelineKind, Vec<StageConfig>>,
    own: Vec<PipelineKind>,
}

impl Definitions {
    /// In place of a pipeline's name, this means each pipeline that is installed.
    pub const ALL: &str = "all";

    pub fn new(own: &BTreeMap<PipelineKind, Definition>) -> Result<Self, DefinitionError> {
        let mut definitions = Self { stages: BTreeMap::new(), own: own.keys().copied().collect() };
        for tool in TOOLS {
            definitions.define(&toml::from_str(tool.info().pipelines)?)?;
        }
        definitions.define(own)?;
        Ok(definitions)
    }

    fn define(&mut self, pipelines: &BTreeMap<PipelineKind, Definition>) -> Result<(), DefinitionError> {
        for (&kind, definition) in pipelines {
            let earlier = self.stages.insert(kind, definition.stages(kind)?);
            if earlier.is_some() || kind.to_string() == Self::ALL {
                return Err(DefinitionError::NameTaken(kind));
            }
        }
        Ok(())
    }

    pub fn kinds(&self) -> impl Iterator<Item = PipelineKind> {
        self.stages.keys().copied()
    }

    /// The pipelines that run when none is named.
    pub fn usual(&self) -> Vec<PipelineKind> {
        [PipelineKind::USUAL, &self.own].concat()
    }

    /// The usual pipelines, and then each other one that is a single compiler.
    pub fn usual_and_single_compilers(&self) -> Vec<PipelineKind> {
        let mut kinds = self.usual();
        for (kind, stages) in &self.stages {
            if stages.len() == 1 && !kinds.contains(kind) {
                kinds.push(*kind);
            }
        }
        kinds
    }

    pub fn stages(&self, kind: PipelineKind) -> Result<&[StageConfig], DefinitionError> {
        match self.stages.get(&kind) {
            Some(stages) => Ok(stages),
            None => Err(DefinitionError::Unknown { kind, known: self.kinds().map(String::from).collect() }),
        }
    }

    pub fn scope(&self, kind: PipelineKind) -> Result<Scope, DefinitionError> {
        Ok(Scope::common(self.stages(kind)?.iter().map(|config| &config.scope)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn defined(stages: &str) -> Result<Vec<StageConfig>, DefinitionError> {
        let own = toml::from_str(&format!("mine = {{ stages = [{stages}] }}")).unwrap();
        Ok(Definitions::new(&own)?.stages("mine".parse().unwrap())?.to_vec())
    }

    #[test]
    fn a_command_is_named_after_its_pipeline_and_reads_what_came_before() {
        let stages = defined(
            r#""dxc-spirv@1.8.2407", { command = ["x", "{input}", "-o{output}"], output = "spirv" }"#,
        );
        let [first, second] = &stages.unwrap()[..] else { panic!() };
        assert_eq!((first.stage, first.version.as_deref()), (Stage::Dxc, Some("1.8.2407")));
        assert_eq!((second.stage.to_string(), second.input), ("mine".into(), Format::Spirv));
    }

    #[test]
    fn dxil_spirv_follows_either_of_its_formats() {
        assert_eq!(defined(r#""dxc-dxil", "dxil-spirv""#).unwrap()[1].input, Format::Dxil);
        assert_eq!(defined(r#""fxc", "dxil-spirv", "spirv-opt""#).unwrap()[1].input, Format::Dxbc);
    }

    #[test]
    fn mistakes_name_their_stage_and_cause() {
        for (stages, message) in [
            ("", "it needs 1 to 16 stages"),
            (r#""dxc""#, "stage 1: `dxc` is not a tool"),
            (r#""fxc", "spirv-opt""#, "stage 2: it reads spirv, and would be given dxbc"),
            (r#""glslang", "naga""#, "it ends in HLSL"),
            (r#""fxc", "mojoshader", "glslang""#, "it reads hlsl, and would be given glsl"),
            (r#"{ command = ["x", "{input}"], output = "dxil" }"#, "the command lacks `{output}`"),
            (r#"{ command = ["x", "{input}", "{output}"] }"#, "needs an `output`"),
            (
                r#"{ name = "slang", command = ["{input}", "{output}"], output = "dxil" }"#,
                "no built-in stage",
            ),
            (
                r#"{ name = "driver", command = ["{input}", "{output}"], output = "dxil" }"#,
                "no built-in stage",
            ),
            (r#"{ tool = "fxc", passes = "random" }"#, "`passes` is for spirv-opt"),
            (r#"{ tool = "fxc", declines = ["lambda"] }"#, "`lambda` is not a construct"),
            (r#"{ tool = "fxc", argument = [] }"#, "unknown field `argument`"),
        ] {
            let error = defined(stages).unwrap_err().to_string();
            assert!(error.starts_with("the pipeline `mine`: ") && error.contains(message), "{error}");
        }
    }
}
