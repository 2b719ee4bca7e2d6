//! What a program reached, as hashes. The database stores them, so they must stay the same from one build to the next.

use std::collections::{BTreeSet, HashMap};
use std::hash::{Hash, Hasher};

use hlsl::Construct;
use model::{Artifact, CoveragePoint, Flags, Format};
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Op, Word};

use crate::blame::investigation::JudgedRun;

fn point(parts: impl Hash) -> CoveragePoint {
    let mut hasher = fnv::FnvHasher::default();
    parts.hash(&mut hasher);
    let hash = hasher.finish();
    (hash ^ (hash >> 32)) as CoveragePoint
}

/// A point for each construct and each option.
pub(super) fn source_features(constructs: &BTreeSet<Construct>, flags: &Flags) -> BTreeSet<CoveragePoint> {
    let options = flags.options.iter().map(|option| option.join(" "));
    constructs.iter().map(ToString::to_string).chain(options).map(point).collect()
}

pub(super) fn pairs(features: &BTreeSet<CoveragePoint>) -> Vec<CoveragePoint> {
    let mut points = Vec::new();
    for &one in features {
        for &other in features.range(one..) {
            points.push(point([one, other]));
        }
    }
    points
}

/// The points of one job's diagnostics and code. DXIL and DXBC are seen as the SPIR-V that they become.
pub(super) fn of_job(JudgedRun { result, run }: &JudgedRun) -> Vec<CoveragePoint> {
    let mut points = Vec::new();
    for line in run.artifacts.iter().flat_map(|artifact| artifact.warnings.lines()) {
        if line.contains("warning") {
            points.push(point(oracles::masked_message(line)));
        }
    }
    if result.outcome.is_fault() {
        points.push(point(oracles::name_by_message(result).title));
    }
    let code =
        run.executables.for_adapter.as_ref().map(|executable| &executable.code).or(run.artifacts.last());
    if let Some(Artifact { format: Format::Spirv, bytes, .. }) = code {
        points.extend(shapes(&bytecode::spirv_module::words(bytes)));
    }
    let pipeline = result.pipeline.kind.to_string();
    points.into_iter().map(|one| point((&pipeline, one))).collect()
}

/// The opcode, and the function's number if it is an extended instruction.
fn operation(line: &Instruction) -> (u32, Option<u32>) {
    let function = line.operands.iter().find_map(|operand| match operand {
        Operand::LiteralExtInstInteger(number) => Some(*number),
        _ => None,
    });
    (line.class.opcode as u32, function)
}

/// A hash of each type that does not depend on its id.
fn type_hashes(module: &Module) -> HashMap<Word, CoveragePoint> {
    let mut types = HashMap::new();
    for line in &module.types_global_values {
        let mut parts = Vec::new();
        // Structs and arrays come in endless shapes, so their parts are left out.
        if matches!(line.class.opcode, Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeMatrix) {
            for operand in &line.operands {
                parts.push(match *operand {
                    Operand::IdRef(id) => types.get(&id).copied(),
                    Operand::LiteralBit32(number) => Some(number),
                    _ => None,
                });
            }
        }
        if let Some(id) = line.result_id {
            types.insert(id, point((line.class.opcode as u32, parts)));
        }
    }
    types
}

/// A point for each operation with the type of its result, and for each with the operation that made one of its operands.
fn shapes(words: &[u32]) -> Vec<CoveragePoint> {
    let Ok(module) = bytecode::spirv_module::parse(words) else { return Vec::new() };
    let types = type_hashes(&module);
    let definitions: HashMap<Word, _> =
        module.all_inst_iter().filter_map(|line| Some((line.result_id?, operation(line)))).collect();
    let mut points = Vec::new();
    for line in module.functions.iter().flat_map(|function| function.all_inst_iter()) {
        points.push(point((operation(line), line.result_type.and_then(|ty| types.get(&ty)))));
        for id in line.operands.iter().filter_map(Operand::id_ref_any) {
            if let Some(definition) = definitions.get(&id) {
                points.push(point((operation(line), definition)));
            }
        }
    }
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_value(value: &str) -> BTreeSet<CoveragePoint> {
        let source = format!(
            "RWByteAddressBuffer o : register(u0);\n\
             [numthreads(1, 1, 1)] void main(uint i : SV_GroupIndex) {{ o.Store(0, {value}); }}"
        );
        let program = hlsl::analyse(&source, &Flags::compute(6, 0)).unwrap();
        shapes(&hlsl::lower(&program, hlsl::Reconvergence::Unspecified).unwrap()).into_iter().collect()
    }

    #[test]
    fn an_operation_a_type_or_an_order_is_new_and_a_number_is_not() {
        let first = of_value("(i ^ 5) * 3");
        assert_eq!(of_value("(i ^ 6) * 7"), first);
        for other in ["(i | 5) * 3", "((uint2(i, i) ^ 5) * 3).x", "(i * 3) ^ 5"] {
            assert!(!of_value(other).is_subset(&first), "{other}");
        }
    }
}
