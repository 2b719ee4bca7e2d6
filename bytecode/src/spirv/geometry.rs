//! The functions of GLSL's set that take floats apart, or that work on whole vectors of them.

use rspirv::spirv::GlslStd450Op as Glsl;

use crate::alu::{self, Compute, Widths};
use crate::program::{Program, Slot};

fn exponent(number: f64) -> f64 {
    if number == 0.0 { 0.0 } else { number.abs().log2().floor() + 1.0 }
}

fn length(program: &mut Program, bits: u32, vector: &[Slot]) -> Vec<Slot> {
    let squared = program.dot(bits, vector, vector);
    vec![program.compute_in(bits, alu::ROOT, &[squared])]
}

/// `None` for any other function.
pub(super) fn lower(
    program: &mut Program,
    function: Glsl,
    bits: u32,
    operands: &[Vec<Slot>],
) -> Option<Vec<Slot>> {
    let with_dot = |program: &mut Program, [one, other]: [usize; 2], each: Compute| {
        let dot = program.dot(bits, &operands[one], &operands[other]);
        let all = [&operands[..2], &[vec![dot]], &operands[2..]].concat();
        program.by_component(bits, each, &all[..all.len().min(4)])
    };
    Some(match (function, operands) {
        (Glsl::Length, [vector]) => length(program, bits, vector),
        (Glsl::Distance, [_, _]) => {
            let between = program.by_component(bits, alu::FLOAT_SUBTRACT, operands);
            length(program, bits, &between)
        }
        (Glsl::Normalize, [vector]) => {
            let length = length(program, bits, vector);
            program.by_component(bits, alu::FLOAT_DIVIDE, &[vector.clone(), length])
        }
        (Glsl::Reflect, [_, _]) => {
            with_dot(program, [0, 1], |o| o.rounded(o.float(0) - 2.0 * o.float(2) * o.float(1)))
        }
        (Glsl::Refract, [_, _, _]) => with_dot(program, [0, 1], |o| {
            let (cosine, ratio) = (o.float(2), o.float(3));
            let square = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
            o.rounded(if square < 0.0 {
                0.0
            } else {
                ratio * o.float(0) - (ratio * cosine + square.sqrt()) * o.float(1)
            })
        }),
        (Glsl::FaceForward, [_, _, _]) => {
            with_dot(program, [1, 2], |o| o.rounded(if o.float(2) < 0.0 { o.float(0) } else { -o.float(0) }))
        }
        (Glsl::ModfStruct, [_]) => {
            let fraction = program.by_component(bits, |o| o.rounded(o.float(0).fract()), operands);
            [fraction, program.by_component(bits, alu::TRUNCATE, operands)].concat()
        }
        (Glsl::FrexpStruct, [_]) => {
            let significand =
                program.by_component(bits, |o| o.rounded(o.float(0) / exponent(o.float(0)).exp2()), operands);
            let to_integer = Widths { operands: bits, result: 32 };
            [
                significand,
                program.by_component(to_integer, |o| (exponent(o.float(0)) as i64).cast_unsigned(), operands),
            ]
            .concat()
        }
        _ => return None,
    })
}
