//! Arithmetic on 32-bit words. Comparisons give 0 or 1.

pub(crate) type Compute = fn([u32; 4]) -> u32;

/// Stands for any undefined value.
pub(crate) const JUNK: u32 = 0x6bad_f00d;

pub(crate) fn float(bits: u32) -> f32 {
    f32::from_bits(bits)
}

fn int(bits: u32) -> i32 {
    bits.cast_signed()
}

fn or_junk(result: Option<i32>) -> u32 {
    result.map_or(JUNK, i32::cast_unsigned)
}

fn low_bits(count: u32) -> u32 {
    1u32.checked_shl(count).map_or(u32::MAX, |bit| bit - 1)
}

pub(crate) const COPY: Compute = |[a, ..]| a;
pub(crate) const SELECT: Compute = |[condition, a, b, _]| if condition != 0 { a } else { b };

pub(crate) const ADD: Compute = |[a, b, ..]| a.wrapping_add(b);
pub(crate) const SUBTRACT: Compute = |[a, b, ..]| a.wrapping_sub(b);
pub(crate) const MULTIPLY: Compute = |[a, b, ..]| a.wrapping_mul(b);
pub(crate) const MAD: Compute = |[a, b, c, _]| a.wrapping_mul(b).wrapping_add(c);
pub(crate) const UNSIGNED_HIGH_PRODUCT: Compute = |[a, b, ..]| ((u64::from(a) * u64::from(b)) >> 32) as u32;
pub(crate) const SIGNED_HIGH_PRODUCT: Compute =
    |[a, b, ..]| ((i64::from(int(a)) * i64::from(int(b))) >> 32) as u32;
pub(crate) const NEGATE: Compute = |[a, ..]| a.wrapping_neg();
pub(crate) const ABS: Compute = |[a, ..]| int(a).unsigned_abs();
pub(crate) const SIGN: Compute = |[a, ..]| int(a).signum().cast_unsigned();
pub(crate) const UNSIGNED_DIVIDE: Compute = |[a, b, ..]| a.checked_div(b).unwrap_or(JUNK);
pub(crate) const UNSIGNED_REMAINDER: Compute = |[a, b, ..]| a.checked_rem(b).unwrap_or(JUNK);
pub(crate) const SIGNED_DIVIDE: Compute = |[a, b, ..]| or_junk(int(a).checked_div(int(b)));
pub(crate) const SIGNED_REMAINDER: Compute = |[a, b, ..]| or_junk(int(a).checked_rem(int(b)));
pub(crate) const UNSIGNED_MIN: Compute = |[a, b, ..]| a.min(b);
pub(crate) const UNSIGNED_MAX: Compute = |[a, b, ..]| a.max(b);
pub(crate) const SIGNED_MIN: Compute = |[a, b, ..]| int(a).min(int(b)).cast_unsigned();
pub(crate) const SIGNED_MAX: Compute = |[a, b, ..]| int(a).max(int(b)).cast_unsigned();

pub(crate) const AND: Compute = |[a, b, ..]| a & b;
pub(crate) const OR: Compute = |[a, b, ..]| a | b;
pub(crate) const XOR: Compute = |[a, b, ..]| a ^ b;
pub(crate) const COMPLEMENT: Compute = |[a, ..]| !a;
pub(crate) const NOT: Compute = |[a, ..]| (a == 0).into();
pub(crate) const SHIFT_LEFT: Compute = |[a, b, ..]| a.checked_shl(b).unwrap_or(JUNK);
pub(crate) const UNSIGNED_SHIFT_RIGHT: Compute = |[a, b, ..]| a.checked_shr(b).unwrap_or(JUNK);
pub(crate) const SIGNED_SHIFT_RIGHT: Compute = |[a, b, ..]| or_junk(int(a).checked_shr(b));
pub(crate) const COUNT_BITS: Compute = |[a, ..]| a.count_ones();
pub(crate) const REVERSE_BITS: Compute = |[a, ..]| a.reverse_bits();
pub(crate) const LOWEST_BIT: Compute = |[a, ..]| if a == 0 { u32::MAX } else { a.trailing_zeros() };
pub(crate) const HIGHEST_BIT: Compute = |[a, ..]| a.checked_ilog2().unwrap_or(u32::MAX);
/// Direct3D counts from the top.
pub(crate) const HIGHEST_BIT_FROM_TOP: Compute = |[a, ..]| if a == 0 { u32::MAX } else { a.leading_zeros() };

/// SPIR-V's bit fields: value, (insert,) offset, count.
pub(crate) const UNSIGNED_FIELD: Compute = |[value, offset, count, _]| match offset.saturating_add(count) {
    ..=32 => value.unbounded_shr(offset) & low_bits(count),
    _ => JUNK,
};
pub(crate) const SIGNED_FIELD: Compute = |[value, offset, count, _]| match offset.saturating_add(count) {
    _ if count == 0 => 0,
    end @ ..=32 => (int(value << (32 - end)) >> (32 - count)).cast_unsigned(),
    _ => JUNK,
};
pub(crate) const INSERT_FIELD: Compute = |[value, insert, offset, count]| match offset.saturating_add(count) {
    ..=32 => {
        (value & !low_bits(count).unbounded_shl(offset)) | (insert & low_bits(count)).unbounded_shl(offset)
    }
    _ => JUNK,
};

/// Direct3D's bit fields: width, offset, (insert,) value. Both numbers are masked, and the field is cut at bit 31.
fn cut(width: u32, offset: u32) -> u32 {
    (width & 31).min(32 - (offset & 31))
}
pub(crate) const D3D_UNSIGNED_FIELD: Compute =
    |[width, offset, value, _]| UNSIGNED_FIELD([value, offset & 31, cut(width, offset), 0]);
pub(crate) const D3D_SIGNED_FIELD: Compute =
    |[width, offset, value, _]| SIGNED_FIELD([value, offset & 31, cut(width, offset), 0]);
pub(crate) const D3D_INSERT_FIELD: Compute =
    |[width, offset, insert, value]| INSERT_FIELD([value, insert, offset & 31, cut(width, offset)]);

pub(crate) const EQUAL: Compute = |[a, b, ..]| (a == b).into();
pub(crate) const NOT_EQUAL: Compute = |[a, b, ..]| (a != b).into();
pub(crate) const UNSIGNED_LESS: Compute = |[a, b, ..]| (a < b).into();
pub(crate) const UNSIGNED_LESS_EQUAL: Compute = |[a, b, ..]| (a <= b).into();
pub(crate) const UNSIGNED_GREATER: Compute = |[a, b, ..]| (a > b).into();
pub(crate) const UNSIGNED_GREATER_EQUAL: Compute = |[a, b, ..]| (a >= b).into();
pub(crate) const SIGNED_LESS: Compute = |[a, b, ..]| (int(a) < int(b)).into();
pub(crate) const SIGNED_LESS_EQUAL: Compute = |[a, b, ..]| (int(a) <= int(b)).into();
pub(crate) const SIGNED_GREATER: Compute = |[a, b, ..]| (int(a) > int(b)).into();
pub(crate) const SIGNED_GREATER_EQUAL: Compute = |[a, b, ..]| (int(a) >= int(b)).into();

// A well-defined program has no NaN, so ordered and unordered comparisons are one.
pub(crate) const FLOAT_EQUAL: Compute = |[a, b, ..]| (float(a) == float(b)).into();
pub(crate) const FLOAT_NOT_EQUAL: Compute = |[a, b, ..]| (float(a) != float(b)).into();
pub(crate) const FLOAT_LESS: Compute = |[a, b, ..]| (float(a) < float(b)).into();
pub(crate) const FLOAT_LESS_EQUAL: Compute = |[a, b, ..]| (float(a) <= float(b)).into();
pub(crate) const FLOAT_GREATER: Compute = |[a, b, ..]| (float(a) > float(b)).into();
pub(crate) const FLOAT_GREATER_EQUAL: Compute = |[a, b, ..]| (float(a) >= float(b)).into();

pub(crate) const FLOAT_ADD: Compute = |[a, b, ..]| (float(a) + float(b)).to_bits();
pub(crate) const FLOAT_SUBTRACT: Compute = |[a, b, ..]| (float(a) - float(b)).to_bits();
pub(crate) const FLOAT_MULTIPLY: Compute = |[a, b, ..]| (float(a) * float(b)).to_bits();
pub(crate) const FLOAT_DIVIDE: Compute = |[a, b, ..]| (float(a) / float(b)).to_bits();
pub(crate) const FLOAT_MAD: Compute = |[a, b, c, _]| (float(a) * float(b) + float(c)).to_bits();
pub(crate) const FLOAT_NEGATE: Compute = |[a, ..]| a ^ 1 << 31;
pub(crate) const FLOAT_ABS: Compute = |[a, ..]| a & !(1 << 31);
pub(crate) const FLOAT_SIGN: Compute =
    |[a, ..]| if float(a) == 0.0 { 0 } else { float(a).signum().to_bits() };
pub(crate) const FLOAT_MIN: Compute = |[a, b, ..]| float(a).min(float(b)).to_bits();
pub(crate) const FLOAT_MAX: Compute = |[a, b, ..]| float(a).max(float(b)).to_bits();
pub(crate) const SATURATE: Compute = |[a, ..]| if float(a) > 0.0 { float(a).min(1.0).to_bits() } else { 0 };
pub(crate) const ROUND_EVEN: Compute = |[a, ..]| float(a).round_ties_even().to_bits();
pub(crate) const FLOOR: Compute = |[a, ..]| float(a).floor().to_bits();
pub(crate) const CEIL: Compute = |[a, ..]| float(a).ceil().to_bits();
pub(crate) const TRUNCATE: Compute = |[a, ..]| float(a).trunc().to_bits();
pub(crate) const FRACTION: Compute = |[a, ..]| (float(a) - float(a).floor()).to_bits();

pub(crate) const FLOAT_TO_SIGNED: Compute = |[a, ..]| (float(a) as i32).cast_unsigned();
pub(crate) const FLOAT_TO_UNSIGNED: Compute = |[a, ..]| float(a) as u32;
pub(crate) const SIGNED_TO_FLOAT: Compute = |[a, ..]| (int(a) as f32).to_bits();
pub(crate) const UNSIGNED_TO_FLOAT: Compute = |[a, ..]| (a as f32).to_bits();

/// Ways to combine lanes, each with its identity.
pub(crate) mod fold {
    use super::*;

    pub(crate) const SUM: (Compute, u32) = (ADD, 0);
    pub(crate) const PRODUCT: (Compute, u32) = (MULTIPLY, 1);
    pub(crate) const FLOAT_SUM: (Compute, u32) = (FLOAT_ADD, 0);
    pub(crate) const FLOAT_PRODUCT: (Compute, u32) = (FLOAT_MULTIPLY, 1f32.to_bits());
    pub(crate) const LEAST_SIGNED: (Compute, u32) = (SIGNED_MIN, i32::MAX.cast_unsigned());
    pub(crate) const GREATEST_SIGNED: (Compute, u32) = (SIGNED_MAX, i32::MIN.cast_unsigned());
    pub(crate) const LEAST_UNSIGNED: (Compute, u32) = (UNSIGNED_MIN, u32::MAX);
    pub(crate) const GREATEST_UNSIGNED: (Compute, u32) = (UNSIGNED_MAX, 0);
    pub(crate) const LEAST_FLOAT: (Compute, u32) = (FLOAT_MIN, f32::INFINITY.to_bits());
    pub(crate) const GREATEST_FLOAT: (Compute, u32) = (FLOAT_MAX, f32::NEG_INFINITY.to_bits());
    pub(crate) const ALL: (Compute, u32) = (AND, u32::MAX);
    pub(crate) const ANY: (Compute, u32) = (OR, 0);
    pub(crate) const PARITY: (Compute, u32) = (XOR, 0);
}
