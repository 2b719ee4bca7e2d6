//! LLVM's own instructions that compute, load and store.

use super::text::fields;
use super::{Lowering, Type};
use crate::alu::{self, Compute, Widths};
use crate::program::{Location, Slot};
use crate::{Result, unsupported};

fn arithmetic(opcode: &str, predicate: &str) -> Option<Compute> {
    Some(match (opcode, predicate) {
        ("add", _) => alu::ADD,
        ("sub", _) => alu::SUBTRACT,
        ("mul", _) => alu::MULTIPLY,
        ("udiv", _) => alu::UNSIGNED_DIVIDE,
        ("sdiv", _) => alu::SIGNED_DIVIDE,
        ("urem", _) => alu::UNSIGNED_REMAINDER,
        ("srem", _) => alu::SIGNED_REMAINDER,
        ("shl", _) => alu::SHIFT_LEFT,
        ("lshr", _) => alu::UNSIGNED_SHIFT_RIGHT,
        ("ashr", _) => alu::SIGNED_SHIFT_RIGHT,
        ("and", _) => alu::AND,
        ("or", _) => alu::OR,
        ("xor", _) => alu::XOR,
        ("fadd", _) => alu::FLOAT_ADD,
        ("fsub", _) => alu::FLOAT_SUBTRACT,
        ("fmul", _) => alu::FLOAT_MULTIPLY,
        ("fdiv", _) => alu::FLOAT_DIVIDE,
        ("frem", _) => alu::FLOAT_REMAINDER,
        ("icmp", "eq") => alu::EQUAL,
        ("icmp", "ne") => alu::NOT_EQUAL,
        ("icmp", "ult") => alu::UNSIGNED_LESS,
        ("icmp", "ule") => alu::UNSIGNED_LESS_EQUAL,
        ("icmp", "ugt") => alu::UNSIGNED_GREATER,
        ("icmp", "uge") => alu::UNSIGNED_GREATER_EQUAL,
        ("icmp", "slt") => alu::SIGNED_LESS,
        ("icmp", "sle") => alu::SIGNED_LESS_EQUAL,
        ("icmp", "sgt") => alu::SIGNED_GREATER,
        ("icmp", "sge") => alu::SIGNED_GREATER_EQUAL,
        ("fcmp", "oeq") => alu::FLOAT_EQUAL,
        ("fcmp", "one") => alu::ORDERED_NOT_EQUAL,
        ("fcmp", "olt") => alu::FLOAT_LESS,
        ("fcmp", "ole") => alu::FLOAT_LESS_EQUAL,
        ("fcmp", "ogt") => alu::FLOAT_GREATER,
        ("fcmp", "oge") => alu::FLOAT_GREATER_EQUAL,
        ("fcmp", "ueq") => alu::UNORDERED_EQUAL,
        ("fcmp", "une") => alu::FLOAT_NOT_EQUAL,
        ("fcmp", "ult") => alu::UNORDERED_LESS,
        ("fcmp", "ule") => alu::UNORDERED_LESS_EQUAL,
        ("fcmp", "ugt") => alu::UNORDERED_GREATER,
        ("fcmp", "uge") => alu::UNORDERED_GREATER_EQUAL,
        ("fcmp", "ord") => |o| 1 - alu::UNORDERED(o),
        ("fcmp", "uno") => alu::UNORDERED,
        _ => return None,
    })
}

fn conversion(opcode: &str) -> Option<Compute> {
    Some(match opcode {
        "zext" | "trunc" | "addrspacecast" => alu::ZERO_EXTEND,
        "sext" => alu::SIGN_EXTEND,
        "fpext" | "fptrunc" => alu::FLOAT_TO_FLOAT,
        "fptosi" => alu::FLOAT_TO_SIGNED,
        "fptoui" => alu::FLOAT_TO_UNSIGNED,
        "sitofp" => alu::SIGNED_TO_FLOAT,
        "uitofp" => alu::UNSIGNED_TO_FLOAT,
        _ => return None,
    })
}

fn atomic_function(name: &str) -> Option<Compute> {
    Some(match name {
        "xchg" => alu::EXCHANGE,
        "min" => alu::SIGNED_MIN,
        "max" => alu::SIGNED_MAX,
        "umin" => alu::UNSIGNED_MIN,
        "umax" => alu::UNSIGNED_MAX,
        _ => return arithmetic(name, ""),
    })
}

/// An atomic instruction's last operand, without the orderings after it.
fn unordered(field: &str) -> &str {
    field.trim_end_matches(" seq_cst")
}

impl Lowering<'_> {
    /// Gives the result's scalars.
    pub(super) fn operation(&mut self, opcode: &str, rest: &str) -> Result<Vec<Slot>> {
        let unknown = || unsupported(format!("`{opcode} {rest}`"));
        let first_word = rest.split(' ').find(|word| *word != "fast").unwrap_or_default();
        Ok(match (opcode, fields(rest).as_slice()) {
            ("alloca", [ty, ..]) => vec![self.program.allocate(self.types.split(ty)?.0.size(), &[])?],
            ("getelementptr", [ty, pointer, indices @ ..]) => {
                vec![self.element(self.types.split(ty)?.0, pointer, indices)?]
            }
            ("load", [ty, pointer, ..]) => {
                let first = self.cell(pointer)?;
                self.program.load_all(first, self.types.split(ty)?.0.size())
            }
            ("store", [value, pointer, ..]) => {
                let (value, first) = (self.operand(value)?, self.cell(pointer)?);
                self.program.store_all(first, &value.slots);
                Vec::new()
            }
            ("atomicrmw", [pointer, value]) => {
                let function = atomic_function(first_word).ok_or_else(unknown)?;
                let bits = self.types.split(value)?.0.bits();
                let (cell, value) = (self.cell(pointer)?, self.scalar(unordered(value))?);
                vec![self.program.atomic(bits, function, cell, value, None)]
            }
            ("cmpxchg", [pointer, compared, value]) => {
                let bits = self.types.split(value)?.0.bits();
                let (cell, compared, value) =
                    (self.cell(pointer)?, self.scalar(compared)?, self.scalar(unordered(value))?);
                let old = self.program.atomic(bits, alu::COMPARE_EXCHANGE, cell, value, Some(compared));
                vec![old, self.program.compute_in(bits, alu::EQUAL, &[old, compared])]
            }
            ("extractvalue", [whole, index]) => {
                let whole = self.operand(whole)?;
                let (part, start) =
                    index.parse().ok().and_then(|index| whole.ty.part(index)).ok_or_else(unknown)?;
                whole.slots.get(start..start.saturating_add(part.size())).ok_or_else(unknown)?.into()
            }
            ("extractelement", [vector, index]) => {
                let (vector, index) = (self.operand(vector)?, self.scalar(index)?);
                vec![self.program.extract(&vector.slots, index)]
            }
            ("insertelement", [vector, new, index]) => {
                let (vector, new, index) = (self.operand(vector)?, self.scalar(new)?, self.scalar(index)?);
                self.program.insert(&vector.slots, new, index)
            }
            ("shufflevector", [left, right, picks]) => {
                let both = [self.operand(left)?.slots, self.operand(right)?.slots].concat();
                self.operand(picks)?.slots.into_iter().map(|pick| self.program.extract(&both, pick)).collect()
            }
            ("select", operands) => {
                let operands = operands
                    .iter()
                    .map(|field| Ok(self.operand(field)?.slots))
                    .collect::<Result<Vec<_>>>()?;
                self.program.by_component(64, alu::SELECT, &operands)
            }
            (_, [only]) => {
                let (value, to) = only.rsplit_once(" to ").ok_or_else(unknown)?;
                let value = self.operand(value)?;
                let widths = Widths { operands: value.ty.bits(), result: self.types.split(to)?.0.bits() };
                match opcode {
                    "bitcast" => self.program.regrouped(&value.slots, widths),
                    _ => self.program.by_component(
                        widths,
                        conversion(opcode).ok_or_else(unknown)?,
                        &[value.slots],
                    ),
                }
            }
            (_, [left, right]) => {
                let left = self.operand(left)?;
                let right = self.value(&left.ty, right)?;
                self.program.by_component(
                    left.ty.bits(),
                    arithmetic(opcode, first_word).ok_or_else(unknown)?,
                    &[left.slots, right],
                )
            }
            _ => return Err(unknown()),
        })
    }

    fn cell(&mut self, pointer: &str) -> Result<Location> {
        self.scalar(pointer).map(Location::Cell)
    }

    fn element(&mut self, pointee: Type, pointer: &str, indices: &[&str]) -> Result<Slot> {
        let (mut ty, mut address) = (&Type::Sequence(1, pointee.into()), self.scalar(pointer)?);
        for field in indices {
            let member = matches!(ty, Type::Struct(_)).then(|| super::last_word(field).parse().ok());
            let (part, before) = member
                .unwrap_or(Some(0))
                .and_then(|index| ty.part(index))
                .ok_or_else(|| unsupported("this `getelementptr`"))?;
            let index = self.scalar(field)?;
            address = match member {
                Some(_) => self.program.compute_with(alu::ADD, address, before as u32),
                None => self.program.advanced(address, index, part.size() as u32),
            };
            ty = part;
        }
        Ok(address)
    }
}
