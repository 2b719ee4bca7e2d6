//! The flags, the entry point and its record of the lane layout.

use model::ShaderStage;

use super::{Checker, Symbol, invalid, unsupported};
use crate::error::Result;
use crate::ir::SystemValue;
use crate::syntax::{Argument, BinaryOp, Direction, Expr, Function, Item, Module, Span, Stmt};
use crate::{Construct, Scalar};

/// The `RWByteAddressBuffer` that [`layout_record`] writes to.
pub const LAYOUT_BUFFER: &str = "laneLayout";

/// Options that change neither what is valid nor what it means, or that the checker heeds.
const KNOWN_OPTIONS: &[&str] = &[
    "-enable-16bit-types",
    "-fvk-use-gl-layout",
    "-fvk-use-scalar-layout",
    "-Od",
    "-Op",
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    "-Zi",
    "-Zpr",
    "-Zpc",
    "-Gfp",
    "-Gis",
    "-Qembed_debug",
    "-Qstrip_debug",
    "-Qstrip_reflect",
    "-nologo",
    "-no-warnings",
    "-spirv",
    "-fvk-use-dx-layout",
    "-fspv-enable-maximal-reconvergence",
    "-fspv-target-env=vulkan1.1",
    "-fspv-target-env=vulkan1.2",
    "-fspv-target-env=vulkan1.3",
    "-HV 2018",
    "-HV 2021",
];

/// The starts of options that may make a compiler refuse a program, and change little or nothing of its results.
const DOUBTFUL_OPTIONS: &[&str] = &[
    "-HV 20",
    "-W",
    "-Vd",
    "-Ges",
    "-Gfa",
    "-Zs",
    "-Q",
    "-all",
    "-fspv-target-env",
    "-fspv-extension",
    "-fspv-debug",
    "-fspv-reflect",
    "-fvk-b-shift",
    "-fvk-t-shift",
    "-fvk-s-shift",
    "-fvk-u-shift",
    "-fvk-use-dx-position-w",
    "-fspv-preserve-",
    "-fspv-use-",
    "-fspv-reduce-load-size",
    "-rootsig-define",
    "-force-rootsig-ver",
    "-force_rootsig_ver",
    "-validator-version",
    "-res-may-alias",
    "-res_may_alias",
    "-enable_unbounded_descriptor_tables",
    "-enable-unbounded-descriptor-tables",
    "-enable-lifetime-markers",
    "-disable-lifetime-markers",
    "-enable-payload-qualifiers",
    "-disable-payload-qualifiers",
    "-auto-binding-space",
    "-flegacy-resource-reservation",
    "-ffinite-math-only",
    "-fdiagnostics-",
    "-fno-diagnostics-",
    "-opt-enable",
    "-opt-disable",
    "-denorm",
    "-pack",
    "-w",
    "-Cc",
    "-Ni",
    "-No",
    "-Lx",
];

/// The statement with which a shader records its lane layout: for each thread the wave size, its
/// lane, and the thread in its wave's first lane. It counts only as the entry point's first.
pub fn layout_record(group_index: &str) -> Stmt {
    let thread = || Expr::name(group_index);
    let record = [
        Expr::call("WaveGetLaneCount", []),
        Expr::call("WaveGetLaneIndex", []),
        Expr::call("WaveReadLaneFirst", [thread()]),
    ];
    let address = thread().binary(BinaryOp::Multiply, Expr::uint(12));
    Expr::name(LAYOUT_BUFFER).method("Store3", [address, Expr::call("uint3", record)]).into()
}

/// Whether `statement` is that record, for one of the parameters of `function`.
pub fn is_layout_record(statement: &Stmt, function: &crate::syntax::Function) -> bool {
    let mut statement = statement.clone();
    statement.clear_spans();
    function.parameters.iter().any(|parameter| statement == layout_record(&parameter.declarator.name))
}

impl Checker<'_> {
    pub(super) fn check_flags(&self) -> Result<()> {
        let (flags, profile) = (self.flags, &self.flags.profile);
        let known = match (profile.major, profile.minor) {
            (6, 3..=9) => profile.can_execute() || profile.is_library(),
            (5, 0..=1) | (6, 0..=2) => profile.can_execute(),
            (4, 0..=1) => {
                self.rules.doubt(Span::default(), format!("the profile `{profile}`"));
                profile.can_execute()
            }
            (3, 0) => profile.stage == "ps",
            (2, 0) => profile.stage == "fx",
            _ => false,
        };
        if !known || profile.variant.is_some() {
            return unsupported(Span::default(), format!("the profile `{profile}`"));
        } else if flags.option("-enable-16bit-types").is_some() && !profile.at_least(6, 2) {
            return invalid(Span::default(), "16-bit types need shader model 6.2");
        } else if flags.option("-Zpr").and(flags.option("-Zpc")).is_some() {
            return invalid(Span::default(), "`-Zpr` and `-Zpc` contradict each other");
        }
        let options = flags
            .options
            .iter()
            .filter(|option| !model::Flags::is_own_and_harmless(option))
            .map(|option| option.join(" "));
        for option in
            options.filter(|option| !KNOWN_OPTIONS.contains(&option.as_str()) && !option.starts_with("-D "))
        {
            let what = format!("the flag `{option}`");
            if !DOUBTFUL_OPTIONS.iter().any(|start| option.starts_with(start)) {
                return unsupported(Span::default(), what);
            }
            self.rules.doubt(Span::default(), what);
        }
        Ok(())
    }

    pub(super) fn entry_point(&mut self, module: &Module) -> Result<()> {
        let is_entry = |function: &Function| match function.attributes.first() {
            Some(attribute) if self.program.is_library => {
                attribute.arguments == [Argument::Text("raygeneration".into())]
            }
            _ => !self.program.is_library && function.declarator.name == self.entry,
        };
        let entry = module.items.iter().find_map(|item| match item {
            Item::Function(function) if is_entry(function) => {
                Some((function, self.lookup(&function.declarator.name)))
            }
            _ => None,
        });
        let (entry, index) = match entry {
            Some((entry, Some(Symbol::Functions(overloads)))) if overloads.len() == 1 => {
                (entry, overloads[0])
            }
            None if !self.program.is_library && !self.entry.contains(':') => {
                return invalid(Span::default(), format!("the entry point `{}` is not defined", self.entry));
            }
            _ => {
                return unsupported(
                    Span::default(),
                    "an overloaded entry point, or a library that generates no rays",
                );
            }
        };
        (self.program.entry, self.program.threads) = (index, [1; 3]);
        if self.program.is_library {
            return Ok(());
        } else if self.is_pixel() {
            return self.signature(ShaderStage::Pixel, module, entry);
        } else if let Some(stage) =
            self.flags.profile.classic_stage().filter(|&stage| stage != ShaderStage::Compute)
        {
            return self.signature(stage, module, entry);
        }
        let span = entry.declarator.span;
        if self.program.functions[index].result != crate::Type::Void {
            return invalid(span, "a compute shader returns `void`");
        }
        self.program.threads = [0; 3];
        for attribute in &entry.attributes {
            let name = attribute.name.to_lowercase();
            let is_plain_wave_size = attribute.name == "WaveSize"
                && self.flags.profile.at_least(6, 6)
                && matches!(attribute.arguments[..], [Argument::Number(4 | 8 | 16 | 32 | 64 | 128)]);
            let is_repeated =
                entry.attributes.iter().filter(|other| other.name == attribute.name).count() > 1;
            if !(attribute.name == "numthreads" || is_plain_wave_size) || attribute.doubled || is_repeated {
                self.rules
                    .doubt(span, "an attribute other than `[numthreads]` and a `[WaveSize]` of one size");
            }
            let numbers = if ["numthreads", "wavesize"].contains(&name.as_str()) {
                &attribute.arguments[..]
            } else {
                &[]
            };
            let numbers = numbers
                .iter()
                .map(|argument| self.attribute_number(argument, span))
                .collect::<Result<Vec<_>>>()?;
            match (name.as_str(), &numbers[..]) {
                ("numthreads", &[x @ 1..=1024, y @ 1..=1024, z @ 1..=64]) if x * y * z <= 1024 => {
                    self.program.threads = [x, y, z]
                }
                ("numthreads", _) => {
                    return invalid(span, "`numthreads` takes three sizes, for at most 1024 threads");
                }
                ("wavesize", &[.., size @ 4..=128]) => self.program.wave_size = Some(size),
                _ => {}
            }
        }
        const QUADS: &str = "quads in a group that is not one row of whole quads";
        match (self.program.threads, self.program.constructs.contains(&Construct::Quad)) {
            ([0, ..], _) => return invalid(span, "the entry point lacks `[numthreads]`"),
            (_, false) => {}
            ([x, 1, 1], _) if x % 4 == 0 => {}
            ([2, y, _], _) if y % 2 == 0 => self.rules.leave_open_everywhere(span, QUADS),
            _ => return unsupported(span, QUADS),
        }
        for (parameter, &(_, id)) in entry.parameters.iter().zip(&self.program.functions[index].parameters) {
            let value = parameter.semantic.as_ref().and_then(|semantic| semantic.parse().ok());
            match (value, parameter.direction, self.program.variables[id].ty.numeric()) {
                (Some(value), Direction::In, Some((kind, width)))
                    if kind.is_integer()
                        && width <= if value == SystemValue::GroupIndex { 1 } else { 3 }
                        && !self.program.system_values.contains(&value) =>
                {
                    if !matches!(kind, Scalar::Uint | Scalar::Int) {
                        self.rules.doubt(parameter.declarator.span, "this parameter of the entry point");
                    }
                    self.program.system_values.push(value);
                }
                _ => return unsupported(parameter.declarator.span, "this parameter of the entry point"),
            }
        }
        self.program.layout_record = self.recorded_layout(entry);
        Ok(())
    }

    pub(super) fn attribute_number(&mut self, argument: &Argument, span: Span) -> Result<u32> {
        let value = match argument {
            Argument::Number(number) => return Ok(*number),
            Argument::Word(name) => Expr { span, ..Expr::name(name) },
            Argument::Computed(value) => (*value.0).clone(),
            Argument::Text(_) => return invalid(span, "this attribute takes numbers"),
        };
        self.count(&crate::syntax::Count::Computed(crate::syntax::Constant(value.into())), span)
    }

    fn recorded_layout(&self, entry: &Function) -> Option<model::Register> {
        let position =
            self.program.system_values.iter().position(|&value| value == SystemValue::GroupIndex)?;
        let mut first = entry.body.first()?.clone();
        first.clear_spans();
        let Symbol::Value(buffer) = self.lookup(LAYOUT_BUFFER)? else { return None };
        let buffer = buffer.resource()?;
        let untampered = self.resource_uses.get(&buffer) == Some(&1);
        (untampered && first == layout_record(&entry.parameters[position].declarator.name))
            .then(|| self.program.resources[buffer].register())?
    }
}
