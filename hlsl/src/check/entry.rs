//! The flags, the entry point and its record of the lane layout.

use model::Flags;

use super::{Checker, Symbol, invalid, unsupported};
use crate::Scalar;
use crate::error::Result;
use crate::ir::SystemValue;
use crate::syntax::{BinaryOp, Direction, Expr, Function, Item, Module, Span, Stmt};

/// The `RWByteAddressBuffer` that [`layout_record`] writes to.
pub const LAYOUT_BUFFER: &str = "laneLayout";

/// Options known to change neither what is valid nor what it means.
const NEUTRAL_OPTIONS: &[&str] = &[
    "-Od",
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    "-Zi",
    "-Zpr",
    "-Zpc",
    "-Gfa",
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
    Expr::method(LAYOUT_BUFFER, "Store3", [address, Expr::call("uint3", record)]).into()
}

pub(super) fn check_flags(flags: &Flags) -> Result<()> {
    let profile = &flags.profile;
    if !profile.is_compute() || !matches!((profile.major, profile.minor), (5, 0..=1) | (6, 0..=9)) {
        return unsupported(Span::default(), format!("the profile `{profile}`"));
    }
    match flags
        .options
        .iter()
        .map(|option| option.join(" "))
        .find(|option| !NEUTRAL_OPTIONS.contains(&option.as_str()))
    {
        Some(option) => unsupported(Span::default(), format!("the flag `{option}`")),
        None => Ok(()),
    }
}

impl Checker {
    pub(super) fn entry_point(&mut self, module: &Module, name: &str) -> Result<()> {
        let functions = module.items.iter().filter_map(|item| match item {
            Item::Function(function) => Some(function),
            _ => None,
        });
        let Some((index, entry)) =
            functions.enumerate().find(|(_, function)| function.declarator.name == name)
        else {
            return invalid(Span::default(), format!("the entry point `{name}` is not defined"));
        };
        let span = entry.declarator.span;
        if entry.declarator.ty != "void" {
            return invalid(span, "a compute shader returns `void`");
        }
        self.program.entry = index;
        self.program.threads = match entry.attributes.as_slice() {
            [only] if only.name == "numthreads" => match only.arguments[..] {
                [x @ 1..=1024, y @ 1..=1024, z @ 1..=64] if x * y * z <= 1024 => [x, y, z],
                _ => return invalid(span, "`numthreads` takes three sizes, for at most 1024 threads"),
            },
            [] => return invalid(span, "the entry point lacks `[numthreads]`"),
            _ => return unsupported(span, "an attribute other than `[numthreads]`"),
        };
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
        let &Symbol::Resource(buffer) = self.lookup(LAYOUT_BUFFER)? else { return None };
        let untampered = self.resource_uses.get(&buffer) == Some(&1);
        (untampered && first == layout_record(&entry.parameters[position].declarator.name))
            .then(|| self.program.resources[buffer].register)
    }
}
