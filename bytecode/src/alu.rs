//! Arithmetic on scalars of up to 64 bits. Comparisons give 0 or 1.

pub(crate) type Compute = fn(Operands) -> u64;

/// Stands for any undefined value.
pub(crate) const JUNK: u64 = 0x6bad_f00d_6bad_f00d;

/// What a run does where the code's format allows several things.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Choices {
    /// Undefined values are [`JUNK`], and all arithmetic has its full precision.
    #[default]
    Junk,
    /// Undefined values are zero, and so are denormals of 32 bits in arithmetic.
    Zeros,
    /// As `Junk`, but with 16 bits for what has relaxed precision.
    LeastPrecision,
    /// As `Junk`, but a sum does not round its operand first, wherever the code allows that.
    Fused,
}

impl Choices {
    /// The value that this run has for `value`, which may be undefined.
    pub fn settle(self, value: u64) -> u64 {
        if value == JUNK && self == Self::Zeros { 0 } else { value }
    }
}

/// In bits. The machine cuts each result to its width.
#[derive(Clone, Copy)]
pub(crate) struct Widths {
    pub operands: u32,
    pub result: u32,
}

impl From<u32> for Widths {
    fn from(bits: u32) -> Self {
        Self { operands: bits, result: bits }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Operands {
    pub raw: [u64; 4],
    pub widths: Widths,
    pub choices: Choices,
}

pub(crate) fn low_bits(count: u64) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

fn sign_extended(value: u64, bits: u64) -> i64 {
    (value << (64 - bits)).cast_signed() >> (64 - bits)
}

pub(crate) fn float(value: u64, bits: u32) -> f64 {
    match bits {
        16 => half::f16::from_bits(value as u16).into(),
        32 => f32::from_bits(value as u32).into(),
        _ => f64::from_bits(value),
    }
}

pub(crate) fn float_bits(value: f64, bits: u32) -> u64 {
    match bits {
        16 => half::f16::from_f64(value).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

impl Operands {
    fn bits(self) -> u64 {
        self.widths.operands.into()
    }

    pub fn unsigned(self, at: usize) -> u64 {
        self.raw[at] & low_bits(self.bits())
    }

    pub fn signed(self, at: usize) -> i64 {
        sign_extended(self.raw[at], self.bits())
    }

    pub fn float(self, at: usize) -> f64 {
        let value = float(self.raw[at], self.widths.operands);
        let is_flushed =
            self.choices == Choices::Zeros && self.widths.operands == 32 && (value as f32).is_subnormal();
        if is_flushed { 0f64.copysign(value) } else { value }
    }

    /// The bits of a float result.
    pub fn rounded(self, value: f64) -> u64 {
        float_bits(value, self.widths.result)
    }

    pub fn with(self, raw: [u64; 4]) -> Self {
        Self { raw, ..self }
    }

    /// `shifted` by the second operand, unless that is too great.
    fn shift(self, shifted: impl FnOnce(u64) -> u64) -> u64 {
        if self.raw[1] < self.bits() { shifted(self.raw[1]) } else { JUNK }
    }

    fn bytes(self, at: usize, signed: bool) -> impl Iterator<Item = i64> {
        (self.raw[at] as u32)
            .to_le_bytes()
            .into_iter()
            .map(move |byte| if signed { byte.cast_signed().into() } else { byte.into() })
    }

    fn dot_of_bytes(self, signed: bool) -> u64 {
        self.bytes(0, signed).zip(self.bytes(1, signed)).map(|(a, b)| a * b).sum::<i64>().cast_unsigned()
    }
}

fn position(bit: Option<u32>) -> u64 {
    bit.map_or(u64::MAX, u64::from)
}

pub(crate) const COPY: Compute = |o| o.raw[0];
pub(crate) const SELECT: Compute = |o| if o.raw[0] as u32 != 0 { o.raw[1] } else { o.raw[2] };
pub(crate) const ZERO_EXTEND: Compute = |o| o.unsigned(0);
pub(crate) const SIGN_EXTEND: Compute = |o| o.signed(0).cast_unsigned();
/// Two words, the low one first.
pub(crate) const JOIN: Compute = |o| o.raw[1] << 32 | o.raw[0] & 0xffff_ffff;

pub(crate) const ADD: Compute = |o| o.raw[0].wrapping_add(o.raw[1]);
pub(crate) const SUBTRACT: Compute = |o| o.raw[0].wrapping_sub(o.raw[1]);
pub(crate) const MULTIPLY: Compute = |o| o.raw[0].wrapping_mul(o.raw[1]);
pub(crate) const MAD: Compute = |o| MULTIPLY(o).wrapping_add(o.raw[2]);
pub(crate) const UNSIGNED_HIGH_PRODUCT: Compute =
    |o| ((u128::from(o.unsigned(0)) * u128::from(o.unsigned(1))) >> o.bits()) as u64;
pub(crate) const SIGNED_HIGH_PRODUCT: Compute =
    |o| ((i128::from(o.signed(0)) * i128::from(o.signed(1))) >> o.bits()) as u64;
pub(crate) const NEGATE: Compute = |o| o.raw[0].wrapping_neg();
pub(crate) const ABS: Compute = |o| o.signed(0).unsigned_abs();
pub(crate) const SIGN: Compute = |o| o.signed(0).signum().cast_unsigned();
pub(crate) const UNSIGNED_DIVIDE: Compute = |o| o.unsigned(0).checked_div(o.unsigned(1)).unwrap_or(JUNK);
pub(crate) const UNSIGNED_REMAINDER: Compute = |o| o.unsigned(0).checked_rem(o.unsigned(1)).unwrap_or(JUNK);
pub(crate) const SIGNED_DIVIDE: Compute =
    |o| o.signed(0).checked_div(o.signed(1)).map_or(JUNK, i64::cast_unsigned);
pub(crate) const SIGNED_REMAINDER: Compute =
    |o| o.signed(0).checked_rem(o.signed(1)).map_or(JUNK, i64::cast_unsigned);
pub(crate) const UNSIGNED_MIN: Compute = |o| o.unsigned(0).min(o.unsigned(1));
pub(crate) const UNSIGNED_MAX: Compute = |o| o.unsigned(0).max(o.unsigned(1));
pub(crate) const SIGNED_MIN: Compute = |o| o.signed(0).min(o.signed(1)).cast_unsigned();
pub(crate) const SIGNED_MAX: Compute = |o| o.signed(0).max(o.signed(1)).cast_unsigned();

pub(crate) const AND: Compute = |o| o.raw[0] & o.raw[1];
pub(crate) const OR: Compute = |o| o.raw[0] | o.raw[1];
pub(crate) const XOR: Compute = |o| o.raw[0] ^ o.raw[1];
pub(crate) const COMPLEMENT: Compute = |o| !o.raw[0];
pub(crate) const NOT: Compute = |o| (o.unsigned(0) == 0).into();
pub(crate) const SHIFT_LEFT: Compute = |o| o.shift(|count| o.raw[0] << count);
pub(crate) const UNSIGNED_SHIFT_RIGHT: Compute = |o| o.shift(|count| o.unsigned(0) >> count);
pub(crate) const SIGNED_SHIFT_RIGHT: Compute = |o| o.shift(|count| (o.signed(0) >> count).cast_unsigned());
pub(crate) const COUNT_BITS: Compute = |o| o.unsigned(0).count_ones().into();
pub(crate) const REVERSE_BITS: Compute = |o| o.raw[0].reverse_bits() >> (64 - o.bits());
pub(crate) const LOWEST_BIT: Compute = |o| position((o.unsigned(0) != 0).then(|| o.raw[0].trailing_zeros()));
pub(crate) const HIGHEST_BIT: Compute = |o| position(o.unsigned(0).checked_ilog2());
/// In a negative number, the highest zero.
pub(crate) const HIGHEST_SIGNED_BIT: Compute = |o| position(o.signed(0).max(!o.signed(0)).checked_ilog2());
/// Direct3D counts from the top.
pub(crate) const HIGHEST_BIT_FROM_TOP: Compute =
    |o| (o.bits() - 1).checked_sub(HIGHEST_BIT(o)).unwrap_or(u64::MAX);
pub(crate) const HIGHEST_SIGNED_BIT_FROM_TOP: Compute =
    |o| (o.bits() - 1).checked_sub(HIGHEST_SIGNED_BIT(o)).unwrap_or(u64::MAX);

pub(crate) const SIGNED_DOT_OF_BYTES: Compute = |o| o.dot_of_bytes(true);
pub(crate) const UNSIGNED_DOT_OF_BYTES: Compute = |o| o.dot_of_bytes(false);
/// Reference, source, sum so far.
pub(crate) const MASKED_DIFFERENCES: Compute = |o| {
    let pairs = o.bytes(0, false).zip(o.bytes(1, false)).filter(|&(reference, _)| reference != 0);
    pairs.map(|(a, b)| a.abs_diff(b)).sum::<u64>().wrapping_add(o.raw[2])
};

/// SPIR-V's bit fields: value, (insert,) offset, count.
fn field(o: Operands, at: usize, pick: impl FnOnce(u64, u64) -> u64) -> u64 {
    match (o.raw[at], o.raw[at + 1]) {
        (offset, count) if offset.saturating_add(count) > o.bits() => JUNK,
        (offset, count) => pick(offset % 64, count),
    }
}
pub(crate) const UNSIGNED_FIELD: Compute =
    |o| field(o, 1, |offset, count| o.raw[0] >> offset & low_bits(count));
pub(crate) const SIGNED_FIELD: Compute = |o| {
    field(
        o,
        1,
        |offset, count| if count == 0 { 0 } else { sign_extended(o.raw[0] >> offset, count).cast_unsigned() },
    )
};
pub(crate) const INSERT_FIELD: Compute = |o| {
    field(o, 2, |offset, count| {
        o.raw[0] & !(low_bits(count) << offset) | (o.raw[1] & low_bits(count)) << offset
    })
};

/// Direct3D's bit fields: width, offset, (insert,) value. Both numbers are masked, and the field is cut at bit 31.
fn cut(o: Operands) -> u64 {
    (o.raw[0] & 31).min(32 - (o.raw[1] & 31))
}
pub(crate) const D3D_UNSIGNED_FIELD: Compute =
    |o| UNSIGNED_FIELD(o.with([o.raw[2], o.raw[1] & 31, cut(o), 0]));
pub(crate) const D3D_SIGNED_FIELD: Compute = |o| SIGNED_FIELD(o.with([o.raw[2], o.raw[1] & 31, cut(o), 0]));
pub(crate) const D3D_INSERT_FIELD: Compute =
    |o| INSERT_FIELD(o.with([o.raw[3], o.raw[2], o.raw[1] & 31, cut(o)]));

pub(crate) const EQUAL: Compute = |o| (o.unsigned(0) == o.unsigned(1)).into();
pub(crate) const NOT_EQUAL: Compute = |o| (o.unsigned(0) != o.unsigned(1)).into();
pub(crate) const UNSIGNED_LESS: Compute = |o| (o.unsigned(0) < o.unsigned(1)).into();
pub(crate) const UNSIGNED_LESS_EQUAL: Compute = |o| (o.unsigned(0) <= o.unsigned(1)).into();
pub(crate) const UNSIGNED_GREATER: Compute = |o| (o.unsigned(0) > o.unsigned(1)).into();
pub(crate) const UNSIGNED_GREATER_EQUAL: Compute = |o| (o.unsigned(0) >= o.unsigned(1)).into();
pub(crate) const SIGNED_LESS: Compute = |o| (o.signed(0) < o.signed(1)).into();
pub(crate) const SIGNED_LESS_EQUAL: Compute = |o| (o.signed(0) <= o.signed(1)).into();
pub(crate) const SIGNED_GREATER: Compute = |o| (o.signed(0) > o.signed(1)).into();
pub(crate) const SIGNED_GREATER_EQUAL: Compute = |o| (o.signed(0) >= o.signed(1)).into();
pub(crate) const FLOAT_EQUAL: Compute = |o| (o.float(0) == o.float(1)).into();
pub(crate) const FLOAT_NOT_EQUAL: Compute = |o| (o.float(0) != o.float(1)).into();
pub(crate) const FLOAT_LESS: Compute = |o| (o.float(0) < o.float(1)).into();
pub(crate) const FLOAT_LESS_EQUAL: Compute = |o| (o.float(0) <= o.float(1)).into();
pub(crate) const FLOAT_GREATER: Compute = |o| (o.float(0) > o.float(1)).into();
pub(crate) const FLOAT_GREATER_EQUAL: Compute = |o| (o.float(0) >= o.float(1)).into();
pub(crate) const UNORDERED: Compute = |o| (o.float(0).is_nan() || o.float(1).is_nan()).into();
pub(crate) const ORDERED_NOT_EQUAL: Compute = |o| FLOAT_LESS(o) | FLOAT_GREATER(o);
pub(crate) const UNORDERED_EQUAL: Compute = |o| FLOAT_EQUAL(o) | UNORDERED(o);
pub(crate) const UNORDERED_LESS: Compute = |o| FLOAT_LESS(o) | UNORDERED(o);
pub(crate) const UNORDERED_LESS_EQUAL: Compute = |o| FLOAT_LESS_EQUAL(o) | UNORDERED(o);
pub(crate) const UNORDERED_GREATER: Compute = |o| FLOAT_GREATER(o) | UNORDERED(o);
pub(crate) const UNORDERED_GREATER_EQUAL: Compute = |o| FLOAT_GREATER_EQUAL(o) | UNORDERED(o);

pub(crate) const FLOAT_ADD: Compute = |o| o.rounded(o.float(0) + o.float(1));
pub(crate) const FLOAT_SUBTRACT: Compute = |o| o.rounded(o.float(0) - o.float(1));
pub(crate) const FLOAT_MULTIPLY: Compute = |o| o.rounded(o.float(0) * o.float(1));
pub(crate) const FLOAT_DIVIDE: Compute = |o| o.rounded(o.float(0) / o.float(1));
pub(crate) const FLOAT_MAD: Compute = |o| o.rounded(o.float(0) * o.float(1) + o.float(2));
pub(crate) const FLOAT_SIGN: Compute =
    |o| o.rounded(if o.float(0) == 0.0 { 0.0 } else { o.float(0).signum() });
pub(crate) const FLOAT_MIN: Compute = |o| o.rounded(o.float(0).min(o.float(1)));
pub(crate) const FLOAT_MAX: Compute = |o| o.rounded(o.float(0).max(o.float(1)));
pub(crate) const SATURATE: Compute = |o| o.rounded(if o.float(0) > 0.0 { o.float(0).min(1.0) } else { 0.0 });
pub(crate) const ROUND_EVEN: Compute = |o| o.rounded(o.float(0).round_ties_even());
pub(crate) const FLOOR: Compute = |o| o.rounded(o.float(0).floor());
pub(crate) const CEIL: Compute = |o| o.rounded(o.float(0).ceil());
pub(crate) const TRUNCATE: Compute = |o| o.rounded(o.float(0).trunc());
pub(crate) const FRACTION: Compute = |o| o.rounded(o.float(0) - o.float(0).floor());
pub(crate) const RECIPROCAL: Compute = |o| o.rounded(o.float(0).recip());
pub(crate) const ROOT: Compute = |o| o.rounded(o.float(0).sqrt());
pub(crate) const RECIPROCAL_ROOT: Compute = |o| o.rounded(o.float(0).sqrt().recip());
pub(crate) const EXP2: Compute = |o| o.rounded(o.float(0).exp2());
pub(crate) const LOG2: Compute = |o| o.rounded(o.float(0).log2());
pub(crate) const SINE: Compute = |o| o.rounded(o.float(0).sin());
pub(crate) const COSINE: Compute = |o| o.rounded(o.float(0).cos());
pub(crate) const TANGENT: Compute = |o| o.rounded(o.float(0).tan());
pub(crate) const ARCSINE: Compute = |o| o.rounded(o.float(0).asin());
pub(crate) const ARCCOSINE: Compute = |o| o.rounded(o.float(0).acos());
pub(crate) const ARCTANGENT: Compute = |o| o.rounded(o.float(0).atan());
pub(crate) const HYPERBOLIC_SINE: Compute = |o| o.rounded(o.float(0).sinh());
pub(crate) const HYPERBOLIC_COSINE: Compute = |o| o.rounded(o.float(0).cosh());
pub(crate) const HYPERBOLIC_TANGENT: Compute = |o| o.rounded(o.float(0).tanh());
/// It has the dividend's sign.
pub(crate) const FLOAT_REMAINDER: Compute = |o| o.rounded(o.float(0) % o.float(1));
pub(crate) const IS_NAN: Compute = |o| o.float(0).is_nan().into();
pub(crate) const IS_INFINITE: Compute = |o| o.float(0).is_infinite().into();
pub(crate) const FLOAT_TO_FLOAT: Compute = |o| o.rounded(o.float(0));
pub(crate) const SIGNED_TO_FLOAT: Compute = |o| o.rounded(o.signed(0) as f64);
pub(crate) const UNSIGNED_TO_FLOAT: Compute = |o| o.rounded(o.unsigned(0) as f64);
pub(crate) const FLOAT_NEGATE: Compute = |o| o.raw[0] ^ 1 << (o.bits() - 1);
pub(crate) const FLOAT_ABS: Compute = |o| o.raw[0] & low_bits(o.bits() - 1);
pub(crate) const FLOAT_TO_SIGNED: Compute = |o| (o.float(0) as i64).cast_unsigned();
pub(crate) const FLOAT_TO_UNSIGNED: Compute = |o| o.float(0) as u64;
pub(crate) const TO_HALF_BITS: Compute = |o| float_bits(o.float(0), 16);
pub(crate) const FROM_HALF_BITS: Compute = |o| o.rounded(float(o.raw[0], 16));

/// What is left of a 32-bit value that has `RelaxedPrecision`, in a run that gives it no more than it must.
fn relaxed(o: Operands, narrowed: u64) -> u64 {
    if o.choices == Choices::LeastPrecision { narrowed } else { o.raw[0] }
}
pub(crate) const RELAXED_FLOAT: Compute = |o| relaxed(o, o.rounded(float(TO_HALF_BITS(o), 16)));
pub(crate) const RELAXED_SIGNED: Compute = |o| relaxed(o, sign_extended(o.raw[0], 16).cast_unsigned());
pub(crate) const RELAXED_UNSIGNED: Compute = |o| relaxed(o, o.raw[0] & 0xffff);

/// Ways to combine lanes, each with what gives its identity.
pub(crate) mod fold {
    use super::*;

    pub(crate) type Fold = (Compute, Compute);

    pub(crate) const SUM: Fold = (ADD, |_| 0);
    pub(crate) const PRODUCT: Fold = (MULTIPLY, |_| 1);
    pub(crate) const FLOAT_SUM: Fold = (FLOAT_ADD, |_| 0);
    pub(crate) const FLOAT_PRODUCT: Fold = (FLOAT_MULTIPLY, |o| o.rounded(1.0));
    pub(crate) const LEAST_SIGNED: Fold = (SIGNED_MIN, |o| low_bits(o.bits() - 1));
    pub(crate) const GREATEST_SIGNED: Fold = (SIGNED_MAX, |o| 1 << (o.bits() - 1));
    pub(crate) const LEAST_UNSIGNED: Fold = (UNSIGNED_MIN, |_| u64::MAX);
    pub(crate) const GREATEST_UNSIGNED: Fold = (UNSIGNED_MAX, |_| 0);
    pub(crate) const LEAST_FLOAT: Fold = (FLOAT_MIN, |o| o.rounded(f64::INFINITY));
    pub(crate) const GREATEST_FLOAT: Fold = (FLOAT_MAX, |o| o.rounded(f64::NEG_INFINITY));
    pub(crate) const ALL: Fold = (AND, |_| u64::MAX);
    pub(crate) const ANY: Fold = (OR, |_| 0);
    pub(crate) const PARITY: Fold = (XOR, |_| 0);
}

/// What atomic operations store, given the old value, the new one and the one to compare with.
pub(crate) const EXCHANGE: Compute = |o| o.raw[1];
pub(crate) const COMPARE_EXCHANGE: Compute =
    |o| if o.unsigned(0) == o.unsigned(2) { o.raw[1] } else { o.raw[0] };
