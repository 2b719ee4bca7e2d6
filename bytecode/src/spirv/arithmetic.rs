use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{GlslStd450Op as Glsl, Op as Spv};

use super::{Lowering, id, unknown};
use crate::Result;
use crate::alu::{self, Compute, Operands, Widths};
use crate::program::{Op, Slot};

fn core(opcode: Spv) -> Option<Compute> {
    Some(match opcode {
        Spv::CopyObject | Spv::CopyLogical => alu::COPY,
        Spv::UConvert => alu::ZERO_EXTEND,
        Spv::SConvert => alu::SIGN_EXTEND,
        Spv::FConvert => alu::FLOAT_TO_FLOAT,
        Spv::QuantizeToF16 => |o| alu::FROM_HALF_BITS(o.with([alu::TO_HALF_BITS(o); 4])),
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
            |o| if o.signed(0) < 0 || o.signed(1) < 0 { alu::JUNK } else { alu::UNSIGNED_REMAINDER(o) }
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
        Spv::FOrdEqual => alu::FLOAT_EQUAL,
        Spv::FOrdNotEqual => alu::ORDERED_NOT_EQUAL,
        Spv::FOrdLessThan => alu::FLOAT_LESS,
        Spv::FOrdLessThanEqual => alu::FLOAT_LESS_EQUAL,
        Spv::FOrdGreaterThan => alu::FLOAT_GREATER,
        Spv::FOrdGreaterThanEqual => alu::FLOAT_GREATER_EQUAL,
        Spv::FUnordEqual => alu::UNORDERED_EQUAL,
        Spv::FUnordNotEqual => alu::FLOAT_NOT_EQUAL,
        Spv::FUnordLessThan => alu::UNORDERED_LESS,
        Spv::FUnordLessThanEqual => alu::UNORDERED_LESS_EQUAL,
        Spv::FUnordGreaterThan => alu::UNORDERED_GREATER,
        Spv::FUnordGreaterThanEqual => alu::UNORDERED_GREATER_EQUAL,
        Spv::IsNan => alu::IS_NAN,
        Spv::IsInf => alu::IS_INFINITE,
        Spv::FAdd => alu::FLOAT_ADD,
        Spv::FSub => alu::FLOAT_SUBTRACT,
        Spv::FMul | Spv::VectorTimesScalar | Spv::MatrixTimesScalar => alu::FLOAT_MULTIPLY,
        Spv::FDiv => alu::FLOAT_DIVIDE,
        Spv::FRem => alu::FLOAT_REMAINDER,
        // This one has the divisor's sign.
        Spv::FMod => |o| o.rounded(o.float(0) - o.float(1) * (o.float(0) / o.float(1)).floor()),
        Spv::FNegate => alu::FLOAT_NEGATE,
        Spv::ConvertFToS => alu::FLOAT_TO_SIGNED,
        Spv::ConvertFToU => alu::FLOAT_TO_UNSIGNED,
        Spv::ConvertSToF => alu::SIGNED_TO_FLOAT,
        Spv::ConvertUToF => alu::UNSIGNED_TO_FLOAT,
        _ => return None,
    })
}

fn clamp(max: Compute, min: Compute, o: Operands) -> u64 {
    min(o.with([max(o), o.raw[2], 0, 0]))
}

fn extended(instruction: Glsl) -> Option<Compute> {
    Some(match instruction {
        Glsl::RoundEven => alu::ROUND_EVEN,
        // This one may round a half either way.
        Glsl::Round => |o| o.rounded(o.float(0).round()),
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
        Glsl::Step => |o| o.rounded(alu::FLOAT_LESS_EQUAL(o) as f64),
        Glsl::FMix => |o| o.rounded(o.float(0) * (1.0 - o.float(2)) + o.float(1) * o.float(2)),
        Glsl::Sqrt => alu::ROOT,
        Glsl::InverseSqrt => alu::RECIPROCAL_ROOT,
        Glsl::Exp2 => alu::EXP2,
        Glsl::Log2 => alu::LOG2,
        Glsl::Sin => alu::SINE,
        Glsl::Cos => alu::COSINE,
        Glsl::Tan => alu::TANGENT,
        Glsl::Asin => alu::ARCSINE,
        Glsl::Acos => alu::ARCCOSINE,
        Glsl::Atan => alu::ARCTANGENT,
        Glsl::Atan2 => |o| o.rounded(o.float(0).atan2(o.float(1))),
        Glsl::Sinh => alu::HYPERBOLIC_SINE,
        Glsl::Cosh => alu::HYPERBOLIC_COSINE,
        Glsl::Tanh => alu::HYPERBOLIC_TANGENT,
        Glsl::Pow => |o| if o.float(0) < 0.0 { alu::JUNK } else { o.rounded(o.float(0).powf(o.float(1))) },
        Glsl::Exp => |o| o.rounded(o.float(0).exp()),
        Glsl::Log => |o| o.rounded(o.float(0).ln()),
        Glsl::Radians => |o| o.rounded(o.float(0).to_radians()),
        Glsl::Degrees => |o| o.rounded(o.float(0).to_degrees()),
        Glsl::Ldexp => |o| o.rounded(o.float(0) * f64::from(o.raw[1] as i32).exp2()),
        Glsl::SmoothStep => |o| {
            let share = ((o.float(2) - o.float(0)) / (o.float(1) - o.float(0))).clamp(0.0, 1.0);
            o.rounded(share * share * (3.0 - 2.0 * share))
        },
        Glsl::FindSMsb => alu::HIGHEST_SIGNED_BIT,
        Glsl::Fma => alu::FLOAT_MAD,
        Glsl::FindILsb => alu::LOWEST_BIT,
        Glsl::FindUMsb => alu::HIGHEST_BIT,
        _ => return None,
    })
}

impl Lowering<'_> {
    /// The instruction of GLSL's set that `line` is, if any.
    pub(super) fn glsl(&self, line: &Instruction) -> Option<Glsl> {
        let Some(&Operand::LiteralExtInstInteger(number)) = line.operands.get(1) else { return None };
        let is_glsl = self.definition(id(line, 0).ok()?).ok()?.operands
            == [Operand::LiteralString("GLSL.std.450".into())];
        Glsl::from_u32(number).filter(|_| is_glsl)
    }

    pub(super) fn arithmetic(&mut self, line: &Instruction) -> Result<Vec<Slot>> {
        let (function, first) =
            self.glsl(line).map_or((core(line.class.opcode), 0), |instruction| (extended(instruction), 2));
        let Some(function) = function else { return self.composite(line) };
        let widths = match line.class.opcode {
            // These may carry any type.
            Spv::Select | Spv::CopyObject | Spv::CopyLogical => 64.into(),
            _ => Widths {
                operands: self.bits(id(line, first)?)?,
                result: self.bits(line.result_id.ok_or_else(|| unknown(line))?)?,
            },
        };
        let operands = self.operands_from(line, first)?;
        let result = self.program.by_component(widths, function, &operands);
        self.fused(line, result)
    }

    /// Unless both have `NoContraction`, a driver may merge a sum with the operation that gives it an operand.
    fn fused(&mut self, line: &Instruction, mut sums: Vec<Slot>) -> Result<Vec<Slot>> {
        let is_free = |line: &Instruction| line.result_id.is_some_and(|id| !self.precise.contains(&id));
        if !matches!(line.class.opcode, Spv::FAdd | Spv::FSub) || !is_free(line) {
            return Ok(sums);
        }
        for side in 0..2 {
            let inner = self.definition(id(line, side)?)?;
            let function: Compute = match (line.class.opcode, side, inner.class.opcode) {
                _ if !is_free(inner) => continue,
                (Spv::FAdd, _, Spv::FAdd) => |o| o.rounded(o.float(0) + o.float(1) + o.float(2)),
                (Spv::FAdd, _, Spv::FSub) => |o| o.rounded(o.float(0) - o.float(1) + o.float(2)),
                (Spv::FAdd, _, Spv::FMul) => alu::FLOAT_MAD,
                (_, 0, Spv::FAdd) => |o| o.rounded(o.float(0) + o.float(1) - o.float(2)),
                (_, 0, Spv::FSub) => |o| o.rounded(o.float(0) - o.float(1) - o.float(2)),
                (_, 0, Spv::FMul) => |o| o.rounded(o.float(0) * o.float(1) - o.float(2)),
                (_, _, Spv::FAdd) => |o| o.rounded(o.float(2) - (o.float(0) + o.float(1))),
                (_, _, Spv::FSub) => |o| o.rounded(o.float(2) - (o.float(0) - o.float(1))),
                (_, _, Spv::FMul) => |o| o.rounded(o.float(2) - o.float(0) * o.float(1)),
                _ => continue,
            };
            let bits = self.bits(id(line, side)?)?;
            let (left, right, other) =
                (self.operand(inner, 0)?, self.operand(inner, 1)?, self.operand(line, 1 - side)?);
            for (((sum, a), b), c) in sums.iter_mut().zip(left).zip(right).zip(other) {
                let to = self.program.slot();
                self.program.ops.push(Op::Fuse(function, bits, to, [a, b, c, *sum]));
                *sum = to;
            }
            break;
        }
        Ok(sums)
    }
}
