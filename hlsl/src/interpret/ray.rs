//! Traces a ray through a few opaque triangles.

use model::Triangle;

use super::Defined;
use super::inexact::loose;
use super::undefined::Undefined;
use super::value::{Value, Word};
use crate::Scalar;

/// How far a hit must be from an edge, from the ray's ends and from the next hit.
const MARGIN: f64 = 1.0 / 256.0;
/// A ray whose numbers are known this closely stays well inside the margin.
pub(super) const FINEST_STEP: f64 = MARGIN / REACH / 8.0;
/// Within this, a `float`'s rounding stays far inside the margin.
const REACH: f64 = 64.0;

type Vector = [f64; 3];

fn minus(a: Vector, b: Vector) -> Vector {
    [0, 1, 2].map(|axis| a[axis] - b[axis])
}

fn dot(a: Vector, b: Vector) -> f64 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}

fn cross(a: Vector, b: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(one, other)| a[one] * b[other] - a[other] * b[one])
}

/// `operands` are the flags, the mask and the ray.
pub(super) fn trace(scene: &[Triangle], operands: &[&Value]) -> Defined<Value> {
    let (flags, mask, ray) = (operands[0][0], operands[1][0].integer(), operands[2]);
    let [origin, direction] = [0, 4].map(|first| [0, 1, 2].map(|axis| ray[first + axis].number()));
    let (nearest, farthest) = (ray[3].number(), ray[7].number());
    if flags.is_true() || ray.iter().any(|word| word.number().abs() > REACH) {
        return Err(Undefined::UnmodelledRay);
    } else if nearest < 0.0 || nearest > farthest || dot(direction, direction) < MARGIN {
        return Err(Undefined::DegenerateRay);
    }
    let mut hits = Vec::new();
    for (index, triangle) in scene.iter().enumerate().filter(|_| mask & 0xff != 0) {
        let [a, b, c] = triangle.map(|corner| corner.map(|bits| f64::from(f32::from_bits(bits))));
        let (along, across, offset) = (minus(b, a), minus(c, a), minus(origin, a));
        let normal = cross(along, across);
        let (approach, height) = (-dot(direction, normal), dot(offset, normal));
        if approach == 0.0 && height.abs() > MARGIN * dot(normal, normal).sqrt() {
            continue;
        } else if approach.powi(2) <= MARGIN * dot(direction, direction) * dot(normal, normal) {
            return Err(Undefined::GrazingRay);
        }
        let turn = cross(offset, direction);
        let (u, v, distance) =
            (dot(across, turn) / approach, -dot(along, turn) / approach, height / approach);
        let clearance =
            [u, v, 1.0 - u - v, distance - nearest, farthest - distance].into_iter().fold(f64::MAX, f64::min);
        if clearance.abs() < MARGIN {
            return Err(Undefined::GrazingRay);
        }
        hits.extend((clearance > 0.0).then_some((distance, index as u32)));
    }
    hits.sort_by(|one, other| one.0.total_cmp(&other.0));
    let unknown = |kind| Word::Loose { kind, value: 0.0, error: f64::INFINITY };
    let result = match hits[..] {
        [(first, _), (second, _), ..] if second - first < MARGIN => return Err(Undefined::GrazingRay),
        [(distance, index), ..] => [Word::uint(1), Word::uint(index), loose(distance, MARGIN)],
        [] => [Word::uint(0), unknown(Scalar::Uint), unknown(Scalar::Float)],
    };
    Ok(ray.iter().map(|word| word.computed()).chain(result).collect())
}
