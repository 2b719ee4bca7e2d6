use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{GlslStd450Op as Glsl, Op as Spv};

use super::{Lowering, id, literal, unknown};
use crate::Result;
use crate::alu::{self, Compute, float};
use crate::program::Slot;

fn core(opcode: Spv) -> Option<Compute> {
    Some(match opcode {
        Spv::CopyObject | Spv::CopyLogical | Spv::Bitcast => alu::COPY,
        Spv::Select => alu::SELECT,
        Spv::IAdd => alu::ADD,
        Spv::ISub => alu::SUBTRACT,
        Spv::IMul => alu::MULTIPLY,
        Spv::SNegate => alu::NEGATE,
        Spv::UDiv => alu::UNSIGNED_DIVIDE,
        Spv::SDiv => alu::SIGNED_DIVIDE,
        Spv::UMod => alu::UNSIGNED_REMAINDER,
        // Vulkan leaves both undefined on a negative operand.
        Spv::SRem | Spv::SMod => {
            |v @ [a, b, ..]| if (a | b) >> 31 == 1 { alu::JUNK } else { alu::UNSIGNED_REMAINDER(v) }
        }
        Spv::BitwiseAnd | Spv::LogicalAnd => alu::AND,
        Spv::BitwiseOr | Spv::LogicalOr => alu::OR,
        Spv::BitwiseXor => alu::XOR,
        Spv::Not => alu::COMPLEMENT,
        Spv::LogicalNot => alu::NOT,
        Spv::ShiftLeftLogical => alu::SHIFT_LEFT,
        Spv::ShiftRightLogical => alu::UNSIGNED_SHIFT_RIGHT,
        Spv::ShiftRightArithmetic => alu::SIGNED_SHIFT_RIGHT,
        Spv::BitCount => alu::COUNT_BITS,
        Spv::BitReverse => alu::REVERSE_BITS,
        Spv::BitFieldUExtract => alu::UNSIGNED_FIELD,
        Spv::BitFieldSExtract => alu::SIGNED_FIELD,
        Spv::BitFieldInsert => alu::INSERT_FIELD,
        Spv::IEqual | Spv::LogicalEqual => alu::EQUAL,
        Spv::INotEqual | Spv::LogicalNotEqual => alu::NOT_EQUAL,
        Spv::ULessThan => alu::UNSIGNED_LESS,
        Spv::ULessThanEqual => alu::UNSIGNED_LESS_EQUAL,
        Spv::UGreaterThan => alu::UNSIGNED_GREATER,
        Spv::UGreaterThanEqual => alu::UNSIGNED_GREATER_EQUAL,
        Spv::SLessThan => alu::SIGNED_LESS,
        Spv::SLessThanEqual => alu::SIGNED_LESS_EQUAL,
        Spv::SGreaterThan => alu::SIGNED_GREATER,
        Spv::SGreaterThanEqual => alu::SIGNED_GREATER_EQUAL,
        Spv::FOrdEqual | Spv::FUnordEqual => alu::FLOAT_EQUAL,
        Spv::FOrdNotEqual | Spv::FUnordNotEqual => alu::FLOAT_NOT_EQUAL,
        Spv::FOrdLessThan | Spv::FUnordLessThan => alu::FLOAT_LESS,
        Spv::FOrdLessThanEqual | Spv::FUnordLessThanEqual => alu::FLOAT_LESS_EQUAL,
        Spv::FOrdGreaterThan | Spv::FUnordGreaterThan => alu::FLOAT_GREATER,
        Spv::FOrdGreaterThanEqual | Spv::FUnordGreaterThanEqual => alu::FLOAT_GREATER_EQUAL,
        Spv::IsNan => |[a, ..]| float(a).is_nan().into(),
        Spv::FAdd => alu::FLOAT_ADD,
        Spv::FSub => alu::FLOAT_SUBTRACT,
        Spv::FMul | Spv::VectorTimesScalar => alu::FLOAT_MULTIPLY,
        Spv::FDiv => alu::FLOAT_DIVIDE,
        Spv::FNegate => alu::FLOAT_NEGATE,
        Spv::ConvertFToS => alu::FLOAT_TO_SIGNED,
        Spv::ConvertFToU => alu::FLOAT_TO_UNSIGNED,
        Spv::ConvertSToF => alu::SIGNED_TO_FLOAT,
        Spv::ConvertUToF => alu::UNSIGNED_TO_FLOAT,
        _ => return None,
    })
}

fn clamp(max: Compute, min: Compute, [value, low, high, _]: [u32; 4]) -> u32 {
    min([max([value, low, 0, 0]), high, 0, 0])
}

fn extended(instruction: Glsl) -> Option<Compute> {
    Some(match instruction {
        Glsl::RoundEven => alu::ROUND_EVEN,
        // This one may round a half either way.
        Glsl::Round => |[a, ..]| float(a).round().to_bits(),
        Glsl::Trunc => alu::TRUNCATE,
        Glsl::Floor => alu::FLOOR,
        Glsl::Ceil => alu::CEIL,
        Glsl::Fract => alu::FRACTION,
        Glsl::FAbs => alu::FLOAT_ABS,
        Glsl::SAbs => alu::ABS,
        Glsl::FSign => alu::FLOAT_SIGN,
        Glsl::SSign => alu::SIGN,
        Glsl::FMin | Glsl::NMin => alu::FLOAT_MIN,
        Glsl::FMax | Glsl::NMax => alu::FLOAT_MAX,
        Glsl::UMin => alu::UNSIGNED_MIN,
        Glsl::UMax => alu::UNSIGNED_MAX,
        Glsl::SMin => alu::SIGNED_MIN,
        Glsl::SMax => alu::SIGNED_MAX,
        Glsl::FClamp | Glsl::NClamp => |v| clamp(alu::FLOAT_MAX, alu::FLOAT_MIN, v),
        Glsl::UClamp => |v| clamp(alu::UNSIGNED_MAX, alu::UNSIGNED_MIN, v),
        Glsl::SClamp => |v| clamp(alu::SIGNED_MAX, alu::SIGNED_MIN, v),
        Glsl::Step => |v| alu::UNSIGNED_TO_FLOAT([alu::FLOAT_LESS_EQUAL(v); 4]),
        Glsl::Fma => alu::FLOAT_MAD,
        Glsl::FindILsb => alu::LOWEST_BIT,
        Glsl::FindUMsb => alu::HIGHEST_BIT,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn arithmetic(&mut self, line: &Instruction) -> Result<Vec<Slot>> {
        let opcode = line.class.opcode;
        let (function, first) = match (opcode, line.operands.get(1)) {
            (Spv::ExtInst, Some(&Operand::LiteralExtInstInteger(number))) => {
                let is_glsl = self.definition(id(line, 0)?)?.operands
                    == [Operand::LiteralString("GLSL.std.450".into())];
                (
                    Glsl::from_u32(number)
                        .filter(|_| is_glsl)
                        .and_then(extended)
                        .ok_or_else(|| unknown(line))?,
                    2,
                )
            }
            _ => match core(opcode) {
                Some(function) => (function, 0),
                None => return self.composite(line),
            },
        };
        if self.resources.contains_key(&id(line, first)?) {
            return Err(unknown(line));
        }
        let operands = self.operands_from(line, first)?;
        let size = operands.iter().map(Vec::len).max().unwrap_or(0);
        Ok(self.by_component(function, &operands, size))
    }

    /// A scalar operand serves every component.
    pub(super) fn by_component(
        &mut self,
        function: Compute,
        operands: &[Vec<Slot>],
        size: usize,
    ) -> Vec<Slot> {
        let component = |at: usize| {
            let scalars: Vec<Slot> =
                operands.iter().filter_map(|operand| operand.get(at).or(operand.first())).copied().collect();
            self.program.compute(function, &scalars)
        };
        (0..size).map(component).collect()
    }

    /// The scalars of the part that the literals from `first` on pick in operand `whole`.
    fn picked(&self, line: &Instruction, whole: usize, first: usize) -> Result<std::ops::Range<usize>> {
        let step = |(ty, start): (u32, usize), index| {
            self.part(ty, literal(line, index)? as usize).map(|(part, before)| (part, start + before))
        };
        let (ty, start) =
            (first..line.operands.len()).try_fold((self.type_of(id(line, whole)?)?, 0), step)?;
        Ok(start..start + self.size(ty)?)
    }

    fn composite(&mut self, line: &Instruction) -> Result<Vec<Slot>> {
        match line.class.opcode {
            Spv::CompositeConstruct | Spv::ConstantComposite => Ok(self.operands_from(line, 0)?.concat()),
            Spv::CompositeExtract => self
                .operand(line, 0)?
                .get(self.picked(line, 0, 1)?)
                .map(Vec::from)
                .ok_or_else(|| unknown(line)),
            Spv::CompositeInsert => {
                let (part, mut whole, range) =
                    (self.operand(line, 0)?, self.operand(line, 1)?, self.picked(line, 1, 2)?);
                whole
                    .get_mut(range)
                    .ok_or_else(|| unknown(line))?
                    .iter_mut()
                    .zip(part)
                    .for_each(|(slot, new)| *slot = new);
                Ok(whole)
            }
            Spv::VectorShuffle => {
                let (both, junk) =
                    ([self.operand(line, 0)?, self.operand(line, 1)?].concat(), self.program.slot());
                (2..line.operands.len())
                    .map(|index| Ok(both.get(literal(line, index)? as usize).copied().unwrap_or(junk)))
                    .collect()
            }
            Spv::VectorExtractDynamic => {
                let (vector, index, junk) =
                    (self.operand(line, 0)?, self.scalar(line, 1)?, self.program.slot());
                Ok(vec![
                    (0..)
                        .zip(vector)
                        .fold(junk, |other, (at, component)| self.select_at(index, at, component, other)),
                ])
            }
            Spv::VectorInsertDynamic => {
                let (vector, new, index) =
                    (self.operand(line, 0)?, self.scalar(line, 1)?, self.scalar(line, 2)?);
                Ok((0..).zip(vector).map(|(at, old)| self.select_at(index, at, new, old)).collect())
            }
            Spv::Any | Spv::All => {
                let combine = if line.class.opcode == Spv::Any { alu::OR } else { alu::AND };
                Ok(self
                    .operand(line, 0)?
                    .into_iter()
                    .reduce(|a, b| self.program.compute(combine, &[a, b]))
                    .into_iter()
                    .collect())
            }
            Spv::Dot => {
                let (left, right) = (self.operand(line, 0)?, self.operand(line, 1)?);
                Ok(vec![self.program.dot(&left, &right)])
            }
            Spv::UMulExtended | Spv::SMulExtended => {
                let high = if line.class.opcode == Spv::UMulExtended {
                    alu::UNSIGNED_HIGH_PRODUCT
                } else {
                    alu::SIGNED_HIGH_PRODUCT
                };
                let (operands, size) = (self.operands_from(line, 0)?, self.operand(line, 0)?.len());
                Ok([alu::MULTIPLY, high].map(|half| self.by_component(half, &operands, size)).concat())
            }
            _ => Err(unknown(line)),
        }
    }

    fn select_at(&mut self, index: Slot, wanted: u32, accept: Slot, reject: Slot) -> Slot {
        let matches = self.program.compute_with(alu::EQUAL, index, wanted);
        self.program.compute(alu::SELECT, &[matches, accept, reject])
    }
}
