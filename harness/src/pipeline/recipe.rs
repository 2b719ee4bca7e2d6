//! Pipelines as data, before any toolchain is looked up.

use std::collections::BTreeMap;

use hlsl::Construct;
use model::{Format, Language, PipelineKind, Stage};
use serde::Deserialize;

use super::scope::Scope;
use crate::error::{Error, Result};
use crate::toolchain::Tool;

const MAX_STAGES: usize = 16;

/// The tools that a stage can name.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::EnumString,
    strum::VariantNames,
    serde::Serialize,
    Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Known {
    Builtin,
    DxcDxil,
    DxcSpirv,
    Fxc,
    Slang,
    Glslang,
    SpirvOpt,
    SpirvCross,
    Naga,
    Mojoshader,
}

impl Known {
    /// Its stage, its toolchain, and what it reads and writes.
    fn traits(self) -> (Stage, Option<Tool>, Format, Format) {
        use Format::*;
        match self {
            Self::Builtin => (Stage::Builtin, None, Hlsl, Spirv),
            Self::DxcDxil => (Stage::Dxc, Some(Tool::Dxc), Hlsl, Dxil),
            Self::DxcSpirv => (Stage::Dxc, Some(Tool::Dxc), Hlsl, Spirv),
            Self::Fxc => (Stage::Fxc, Some(Tool::Fxc), Hlsl, Dxbc),
            Self::Slang => (Stage::Slang, Some(Tool::Slang), Hlsl, Spirv),
            Self::Glslang => (Stage::Glslang, Some(Tool::Glslang), Hlsl, Spirv),
            Self::SpirvOpt => (Stage::SpirvOpt, Some(Tool::SpirvTools), Spirv, Spirv),
            Self::SpirvCross => (Stage::SpirvCross, Some(Tool::SpirvCross), Spirv, Hlsl),
            Self::Naga => (Stage::Naga, None, Spirv, Hlsl),
            Self::Mojoshader => (Stage::MojoShader, Some(Tool::Mojoshader), Dxbc, Glsl),
        }
    }

    pub fn tool(self) -> Option<Tool> {
        self.traits().1
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    Known(Known),
    /// A user's command, with its placeholders.
    Command(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Passes {
    /// Those that the case asks for, or else `-O`. A campaign draws them for each program.
    Random,
    Chosen(Vec<String>),
    /// The first few of DXC's own, after which there is no DXIL yet.
    Unfinished(Vec<String>),
}

/// One stage.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Plan {
    pub stage: Stage,
    pub action: Action,
    pub version: Option<String>,
    pub input: Format,
    pub output: Format,
    /// More words for a known tool.
    pub arguments: Vec<String>,
    pub passes: Passes,
    pub scope: Scope,
    /// Set for a command whose SPIR-V is promised to have maximal reconvergence.
    pub reconverges: bool,
}

impl Plan {
    pub fn of(known: Known) -> Self {
        let (stage, _, input, output) = known.traits();
        let (version, arguments, passes) = (None, Vec::new(), Passes::Chosen(Vec::new()));
        Self {
            stage,
            action: Action::Known(known),
            version,
            input,
            output,
            arguments,
            passes,
            scope: Scope::of(known),
            reconverges: false,
        }
    }

    pub fn is(&self, known: Known) -> bool {
        self.action == Action::Known(known)
    }

    pub fn tool(&self) -> Option<Tool> {
        if let Action::Known(known) = self.action { known.tool() } else { None }
    }
}

/// A pipeline as it is written.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    stages: Vec<toml::Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Written {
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

impl Written {
    fn known(&self, tool: &str) -> Result<Plan, String> {
        let (name, version) =
            tool.split_once('@').map_or((tool, None), |(name, version)| (name, Some(version.into())));
        let names = <Known as strum::VariantNames>::VARIANTS.join(", ");
        let known: Known = name
            .parse()
            .map_err(|_| format!("`{name}` is not a tool: use a `command`, or one of {names}"))?;
        if self.name.is_some() || self.input.or(self.output).is_some() {
            return Err(format!("`{name}` has its own name and formats"));
        } else if self.reconverges {
            return Err("`reconverges` is for a command".into());
        } else if known.tool().is_none() && (version.is_some() || !self.arguments.is_empty()) {
            return Err(format!("`{name}` is part of hlslsmith, and takes no version or arguments"));
        }
        let passes = match (&self.passes, known) {
            (None, _) => Passes::Chosen(Vec::new()),
            (Some(word), Known::SpirvOpt) if word.as_str() == Some("random") => Passes::Random,
            (Some(list), Known::SpirvOpt) if let Ok(names) = list.clone().try_into() => Passes::Chosen(names),
            _ => return Err("`passes` is for spirv-opt, and is a list or \"random\"".into()),
        };
        Ok(Plan { version, passes, arguments: self.arguments.clone(), ..Plan::of(known) })
    }

    fn command(&self, pipeline: PipelineKind, before: Format) -> Result<Plan, String> {
        let output = self
            .output
            .filter(|&format| format != Format::Glsl)
            .ok_or("a command needs an `output` of hlsl, spirv, dxil or dxbc")?;
        if let Some(missing) = ["{input}", "{output}"]
            .into_iter()
            .find(|place| !self.command.iter().any(|word| word.contains(place)))
        {
            return Err(format!("the command lacks `{missing}`"));
        } else if self.passes.is_some() || !self.arguments.is_empty() {
            return Err("a command takes no `passes` or `arguments`".into());
        }
        let stage =
            self.name.or(pipeline.to_string().parse().ok()).filter(|stage| matches!(stage, Stage::Other(_)));
        let stage = stage.ok_or("a command needs a `name` that no built-in stage has")?;
        let (action, input) = (Action::Command(self.command.clone()), self.input.unwrap_or(before));
        Ok(Plan { stage, action, input, output, reconverges: self.reconverges, ..Plan::of(Known::DxcDxil) })
    }

    fn plan(self, pipeline: PipelineKind, before: Format) -> Result<Plan, String> {
        let mut plan = match (&self.tool, self.command.is_empty()) {
            (Some(tool), true) => self.known(tool)?,
            (None, false) => self.command(pipeline, before)?,
            _ => return Err("it needs either a `tool` or a `command`".into()),
        };
        if plan.input != before {
            return Err(format!("it reads {}, and would be given {before}", plan.input));
        }
        plan.scope.model = match self.shader_model {
            None => plan.scope.model,
            Some(model @ (3 | 5 | 6)) => model,
            Some(_) => return Err("`shader-model` is 3, 5 or 6".into()),
        };
        plan.scope.language = match self.language {
            None => plan.scope.language,
            Some(2018) => Some(Language::Hlsl2018),
            Some(2021) => Some(Language::Hlsl2021),
            Some(_) => return Err("`language` is 2018 or 2021".into()),
        };
        if let Some(names) = self.declines {
            let construct = |name: &String| {
                name.parse::<Construct>()
                    .map_err(|_| format!("`{name}` is not a construct: see docs/constructs.md"))
            };
            plan.scope.declines = names.iter().map(construct).collect::<Result<_, _>>()?;
        }
        Ok(plan)
    }
}

impl Recipe {
    fn plans(&self, pipeline: PipelineKind) -> Result<Vec<Plan>, String> {
        let mut plans: Vec<Plan> = Vec::new();
        for (number, stage) in (1..).zip(&self.stages) {
            let written = match stage.as_str() {
                Some(tool) => Ok(Written { tool: Some(tool.into()), ..Written::default() }),
                None => stage.clone().try_into().map_err(|error: toml::de::Error| error.message().to_owned()),
            };
            let plan = written.and_then(|written| {
                written.plan(pipeline, plans.last().map_or(Format::Hlsl, |last| last.output))
            });
            plans.push(plan.map_err(|why| format!("stage {number}: {why}"))?);
        }
        match plans.last() {
            Some(last) if last.output == Format::Hlsl => {
                Err("it ends in HLSL, so it needs a compiler after that".into())
            }
            Some(_) if plans.len() <= MAX_STAGES => Ok(plans),
            _ => Err(format!("it needs 1 to {MAX_STAGES} stages")),
        }
    }
}

/// The shipped pipelines and the user's own.
#[derive(Clone, Debug)]
pub struct Recipes {
    plans: BTreeMap<PipelineKind, Vec<Plan>>,
    own: Vec<PipelineKind>,
}

impl Recipes {
    pub fn new(own: &BTreeMap<PipelineKind, Recipe>) -> Result<Self> {
        let shipped: BTreeMap<PipelineKind, Recipe> =
            toml::from_str(include_str!("shipped.toml")).map_err(|error| Error::Setup(error.to_string()))?;
        let mut plans = BTreeMap::new();
        for (&kind, recipe) in shipped.iter().chain(own) {
            let mistake = |why: String| Error::Usage(format!("the pipeline `{kind}`: {why}"));
            if plans.insert(kind, recipe.plans(kind).map_err(mistake)?).is_some()
                || kind.to_string() == Self::ALL
            {
                return Err(mistake("that name is taken".into()));
            }
        }
        Ok(Self { plans, own: own.keys().copied().collect() })
    }

    /// In place of a pipeline's name, it means each that is installed.
    pub(crate) const ALL: &str = "all";

    pub fn kinds(&self) -> impl Iterator<Item = PipelineKind> {
        self.plans.keys().copied()
    }

    /// Those that run when none is named.
    pub(crate) fn usual(&self) -> Vec<PipelineKind> {
        [PipelineKind::USUAL, &self.own].concat()
    }

    pub(crate) fn plans(&self, kind: PipelineKind) -> Result<&[Plan]> {
        self.plans.get(&kind).map(Vec::as_slice).ok_or_else(|| {
            let known: Vec<String> = self.kinds().map(|kind| kind.to_string()).collect();
            Error::Usage(format!(
                "`{kind}` is not a pipeline: use {}, or define it in hlslsmith.toml",
                known.join(", ")
            ))
        })
    }

    pub fn scope(&self, kind: PipelineKind) -> Result<Scope> {
        self.plans(kind).map(Scope::of_chain)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn defined(stages: &str) -> Result<Recipes> {
        Recipes::new(&toml::from_str(&format!("mine = {{ stages = [{stages}] }}")).unwrap())
    }

    #[test]
    fn a_command_is_named_after_its_pipeline_and_reads_what_came_before() {
        let recipes = defined(
            r#""dxc-spirv@1.8.2407", { command = ["x", "{input}", "-o{output}"], output = "spirv" }"#,
        )
        .unwrap();
        let [first, second] = recipes.plans("mine".parse().unwrap()).unwrap() else { panic!() };
        assert_eq!((first.stage, first.version.as_deref()), (Stage::Dxc, Some("1.8.2407")));
        assert_eq!((second.stage.to_string(), second.input), ("mine".into(), Format::Spirv));
    }

    #[test]
    fn mistakes_name_their_stage_and_cause() {
        for (stages, message) in [
            ("", "it needs 1 to 16 stages"),
            (r#""dxc""#, "stage 1: `dxc` is not a tool"),
            (r#""fxc", "spirv-opt""#, "stage 2: it reads spirv, and would be given dxbc"),
            (r#""glslang", "naga""#, "it ends in HLSL"),
            (r#"{ command = ["x", "{input}"], output = "dxil" }"#, "the command lacks `{output}`"),
            (r#"{ command = ["x", "{input}", "{output}"] }"#, "needs an `output`"),
            (r#"{ tool = "fxc", passes = "random" }"#, "`passes` is for spirv-opt"),
            (r#"{ tool = "fxc", declines = ["lambda"] }"#, "`lambda` is not a construct"),
            (r#"{ tool = "fxc", argument = [] }"#, "unknown field `argument`"),
        ] {
            let error = defined(stages).unwrap_err().to_string();
            assert!(error.starts_with("the pipeline `mine`: ") && error.contains(message), "{error}");
        }
    }
}
