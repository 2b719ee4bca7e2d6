//! Calls of functions, constructors and intrinsics.

use model::Language;

use super::convert::{self, common, implicit, numeric, to_scalar};
use super::operator::{eager_logic, select};
use super::{Checker, Symbol, invalid, unsupported};
use crate::Scalar::{self, Bool, Float, Int, Uint};
use crate::Type;
use crate::error::Result;
use crate::ir::{Expr, ExprKind, Intrinsic, WaveOp};
use crate::syntax::{self, Direction, Span};

const NUMBERS: &[Scalar] = &[Int, Uint, Float];

impl Checker {
    pub(super) fn call(&mut self, name: &str, arguments: &[syntax::Expr], span: Span) -> Result<Expr> {
        match self.lookup(name) {
            Some(&Symbol::Function(index)) => return self.function_call(index, arguments, span),
            Some(_) => return unsupported(span, format!("a call of `{name}`")),
            None => {}
        }
        let arguments = self.expressions(arguments)?;
        if let Some(ty @ Type::Numeric(..)) = Type::builtin(name) {
            arguments.iter().try_for_each(|argument| numeric(argument).map(drop))?;
            convert::construct(arguments, &ty, span)
        } else if let Some(op) = name.strip_prefix("Wave").and_then(|rest| rest.parse().ok()) {
            self.need_shader_model_6(span, name)?;
            self.program.uses_waves = true;
            wave(op, Arguments { name, list: arguments, span })
        } else if ["select", "and", "or"].contains(&name) && self.language == Language::Hlsl2018 {
            invalid(span, format!("`{name}` needs HLSL 2021"))
        } else if let "and" | "or" = name {
            let [left, right] = Arguments { name, list: arguments, span }.exactly()?;
            eager_logic(name == "and", left, right, span)
        } else if let Ok(which) = name.parse() {
            intrinsic(which, Arguments { name, list: arguments, span })
        } else {
            unsupported(span, format!("the function `{name}`"))
        }
    }

    fn function_call(&mut self, index: usize, arguments: &[syntax::Expr], span: Span) -> Result<Expr> {
        let parameters = self.program.functions[index].parameters.clone();
        if parameters.len() != arguments.len() {
            return invalid(
                span,
                format!("`{}` takes {} arguments", self.program.functions[index].name, parameters.len()),
            );
        }
        let mut operands = Vec::new();
        for ((direction, id), argument) in parameters.into_iter().zip(arguments) {
            let ty = self.program.variables[id].ty.clone();
            let operand = match direction {
                Direction::In => implicit(self.expression(argument)?, &ty)?,
                Direction::Out | Direction::InOut => self.place(argument)?,
            };
            if operand.ty != ty {
                return unsupported(argument.span, "a conversion on an `out` or `inout` argument");
            }
            operands.push(operand);
        }
        Ok(Expr::new(ExprKind::Call(index), operands, self.program.functions[index].result.clone(), span))
    }
}

struct Arguments<'a> {
    name: &'a str,
    list: Vec<Expr>,
    span: Span,
}

impl Arguments<'_> {
    fn miscounted<T>(&self, count: usize) -> Result<T> {
        unsupported(self.span, format!("`{}` with {} arguments, not {count}", self.name, self.list.len()))
    }

    fn exactly<const N: usize>(self) -> Result<[Expr; N]> {
        self.list.try_into().or_else(|list| Self { list, ..self }.miscounted(N))
    }

    /// `count` operands in their common type, whose kind must be one of `kinds`.
    fn alike(self, count: usize, kinds: &[Scalar]) -> Result<(Vec<Expr>, Scalar, u8)> {
        if self.list.len() != count {
            return self.miscounted(count);
        }
        let (scalar, width) = common(&self.list.iter().collect::<Vec<_>>(), self.span)?;
        // Overload resolution on mixed kinds, or on bare numbers, differs between the compilers.
        let mut typed = self.list.iter().filter(|argument| !argument.literal).peekable();
        let settled = typed.peek().is_some() && typed.all(|argument| argument.ty.scalars()[0] == scalar);
        if !settled || !kinds.contains(&scalar) {
            return unsupported(self.span, format!("`{}` on these types", self.name));
        }
        let operands = self.list.into_iter().map(|argument| implicit(argument, &scalar.times(width)));
        Ok((operands.collect::<Result<_>>()?, scalar, width))
    }
}

fn intrinsic(which: Intrinsic, arguments: Arguments<'_>) -> Result<Expr> {
    use Intrinsic::*;
    let span = arguments.span;
    let (count, kinds): (_, &[Scalar]) = match which {
        Select => {
            let [condition, accept, reject] = arguments.exactly()?;
            return select(to_scalar(condition, Bool)?, accept, reject, span);
        }
        Abs | Sign | AsInt | AsUint | AsFloat => (1, NUMBERS),
        Min | Max | Dot => (2, NUMBERS),
        Clamp | Mad => (3, NUMBERS),
        Floor | Ceil | Trunc | Round | Frac | Saturate => (1, &[Float]),
        Step => (2, &[Float]),
        CountBits | ReverseBits | FirstBitHigh | FirstBitLow => (1, &[Uint]),
        Any | All => (1, &Scalar::ALL),
    };
    let (mut operands, scalar, width) = arguments.alike(count, kinds)?;
    let ty = match which {
        Sign | AsInt => Int.times(width),
        AsUint => Uint.times(width),
        AsFloat => Float.times(width),
        Dot => scalar.times(1),
        Any | All => {
            operands = operands.into_iter().map(|operand| to_scalar(operand, Bool)).collect::<Result<_>>()?;
            Type::BOOL
        }
        _ => scalar.times(width),
    };
    Ok(Expr::new(ExprKind::Intrinsic(which), operands, ty, span))
}

fn wave(op: WaveOp, mut arguments: Arguments<'_>) -> Result<Expr> {
    use WaveOp::*;
    let span = arguments.span;
    let (operands, ty) = match op {
        GetLaneCount | GetLaneIndex => (arguments.exactly::<0>()?.into(), Type::UINT),
        IsFirstLane => (arguments.exactly::<0>()?.into(), Type::BOOL),
        ActiveAnyTrue | ActiveAllTrue | ActiveBallot | ActiveCountBits | PrefixCountBits => {
            let [condition] = arguments.exactly()?;
            if numeric(&condition)?.1 != 1 {
                return unsupported(span, "a wave vote on a vector");
            }
            let ty = match op {
                ActiveBallot => Uint.times(4),
                ActiveCountBits | PrefixCountBits => Type::UINT,
                _ => Type::BOOL,
            };
            (vec![implicit(condition, &Type::BOOL)?], ty)
        }
        ReadLaneAt if arguments.list.len() != 2 => return arguments.miscounted(2),
        _ => {
            let lane = arguments.list.split_off(arguments.list.len().min(if op == ReadLaneAt {
                1
            } else {
                usize::MAX
            }));
            let kinds = match op {
                ActiveBitAnd | ActiveBitOr | ActiveBitXor => &[Uint],
                ActiveAllEqual | ReadLaneFirst | ReadLaneAt => &Scalar::ALL[..],
                _ => NUMBERS,
            };
            let (mut operands, scalar, width) = arguments.alike(1, kinds)?;
            for lane in lane {
                operands.push(implicit(lane, &Type::UINT)?);
            }
            (operands, if op == ActiveAllEqual { Bool } else { scalar }.times(width))
        }
    };
    Ok(Expr::new(ExprKind::Wave(op), operands, ty, span))
}
