//! The flags, the entry point and its record of the lane layout.

use model::Flags;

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

pub(super) fn check_flags(flags: &Flags) -> Result<()> {
    let profile = &flags.profile;
    let known = match (profile.major, profile.minor) {
        (6, 3..=9) => profile.is_compute() || profile.is_library(),
        (5, 0..=1) | (6, 0..=2) => profile.is_compute(),
        _ => false,
    };
    if !known {
        return unsupported(Span::default(), format!("the profile `{profile}`"));
    } else if flags.option("-enable-16bit-types").is_some() && !profile.at_least(6, 2) {
        return invalid(Span::default(), "16-bit types need shader model 6.2");
    } else if flags.option("-Zpr").and(flags.option("-Zpc")).is_some() {
        return invalid(Span::default(), "`-Zpr` and `-Zpc` contradict each other");
    }
    match flags
        .options
        .iter()
        .map(|option| option.join(" "))
        .find(|option| !KNOWN_OPTIONS.contains(&option.as_str()))
    {
        Some(option) => unsupported(Span::default(), format!("the flag `{option}`")),
        None => Ok(()),
    }
}

impl Checker<'_> {
    pub(super) fn entry_point(&mut self, module: &Module) -> Result<()> {
        let is_entry = |function: &Function| match function.attributes.first() {
            Some(attribute) if self.program.is_library => {
                attribute.arguments == [Argument::Text("raygeneration".into())]
            }
            _ => !self.program.is_library && function.declarator.name == self.flags.entry,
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
            None if !self.program.is_library => {
                return invalid(
                    Span::default(),
                    format!("the entry point `{}` is not defined", self.flags.entry),
                );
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
        }
        let span = entry.declarator.span;
        if entry.declarator.ty != "void".into() {
            return invalid(span, "a compute shader returns `void`");
        }
        self.program.threads = match entry.attributes.as_slice() {
            [only] if only.name == "numthreads" => match only.arguments[..] {
                [
                    Argument::Number(x @ 1..=1024),
                    Argument::Number(y @ 1..=1024),
                    Argument::Number(z @ 1..=64),
                ] if x * y * z <= 1024 => [x, y, z],
                _ => return invalid(span, "`numthreads` takes three sizes, for at most 1024 threads"),
            },
            [] => return invalid(span, "the entry point lacks `[numthreads]`"),
            _ => return unsupported(span, "an attribute other than `[numthreads]`"),
        };
        if self.program.constructs.contains(&Construct::Quad)
            && !matches!(self.program.threads, [x, 1, 1] if x % 4 == 0)
        {
            return unsupported(span, "quads in a group that is not one row of whole quads");
        }
        for (parameter, &(_, id)) in entry.parameters.iter().zip(&self.program.functions[index].parameters) {
            let value = parameter.semantic.as_ref().and_then(|semantic| semantic.parse().ok());
            match (value, parameter.direction, self.program.variables[id].ty.numeric()) {
                (Some(value), Direction::In, Some((Scalar::Uint | Scalar::Int, width)))
                    if width <= if value == SystemValue::GroupIndex { 1 } else { 3 }
                        && !self.program.system_values.contains(&value) =>
                {
                    self.program.system_values.push(value);
                }
                _ => return unsupported(parameter.declarator.span, "this parameter of the entry point"),
            }
        }
        self.program.layout_record = self.recorded_layout(entry);
        Ok(())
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
