//! When two floats count as the same, by the rules of llvm/offload-test-suite.

use serde::{Deserialize, Serialize};

/// Equal numbers always match, and so do two NaNs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tolerance {
    pub width: FloatWidth,
    pub closeness: Closeness,
    /// Whether a zero may stand for an expected denormal of the same sign. Never for a `half`.
    pub may_flush: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatWidth {
    Half = 2,
    Single = 4,
    Double = 8,
}

/// Distances are the bits of a `double`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Closeness {
    /// At most so many units in the last place apart. If either is within `near_zero` of 0, that far apart instead.
    Ulps { most: u64, near_zero: u64 },
    /// Less than this far apart.
    Epsilon(u64),
}

impl FloatWidth {
    pub fn bits(self) -> u32 {
        8 * self as u32
    }

    /// The bits of the float that is nearest to `value`.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::Half => half::f16::from_f64(value).to_bits().into(),
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => value.to_bits(),
        }
    }

    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::Half => half::f16::from_bits(bits as u16).into(),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }
}

impl Tolerance {
    fn allows(self, expected: u64, actual: u64) -> bool {
        let [wanted, got] = [expected, actual].map(|bits| self.width.value(bits));
        let sign = 1 << (8 * self.width as u32 - 1);
        let is_denormal = match self.width {
            FloatWidth::Half => false,
            FloatWidth::Single => (wanted as f32).is_subnormal(),
            FloatWidth::Double => wanted.is_subnormal(),
        };
        if wanted == got || (self.may_flush && is_denormal && actual == expected & sign) {
            return true;
        } else if wanted.is_nan() || got.is_nan() {
            return wanted.is_nan() && got.is_nan();
        }
        match self.closeness {
            Closeness::Epsilon(epsilon) => (wanted - got).abs() < f64::from_bits(epsilon),
            Closeness::Ulps { near_zero, .. }
                if near_zero != 0 && wanted.abs().min(got.abs()) <= f64::from_bits(near_zero) =>
            {
                (wanted - got).abs() <= f64::from_bits(near_zero)
            }
            Closeness::Ulps { most, .. } => {
                let rank =
                    |bits: u64| if bits & sign == 0 { i128::from(bits) } else { !i128::from(bits ^ sign) };
                rank(expected).abs_diff(rank(actual)) <= most.into()
            }
        }
    }

    /// `expected`, with each number replaced by the actual one where that is close enough.
    pub fn nearest(self, expected: &[u32], actual: &[u32]) -> Vec<u32> {
        let [mut wanted, got] = [expected, actual]
            .map(|words| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>());
        let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let size = self.width as usize;
        for (wanted, got) in wanted.chunks_exact_mut(size).zip(got.chunks_exact(size)) {
            if self.allows(bits(wanted), bits(got)) {
                wanted.copy_from_slice(got);
            }
        }
        wanted.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(closeness: Closeness, may_flush: bool, expected: f32, actual: f32) -> bool {
        let tolerance = Tolerance { width: FloatWidth::Single, closeness, may_flush };
        tolerance.nearest(&[expected.to_bits()], &[actual.to_bits()]) == [actual.to_bits()]
    }

    #[test]
    fn each_rule_allows_its_distance_and_no_more() {
        let ulps = |most, near_zero: f64| Closeness::Ulps { most, near_zero: near_zero.to_bits() };
        assert!(allows(ulps(1, 0.0), false, 1.0, 1f32.next_up()));
        assert!(!allows(ulps(1, 0.0), false, 1.0, 1f32.next_up().next_up()));
        assert!(allows(ulps(0, 0.0), false, 0.0, -0.0) && allows(ulps(0, 0.0), false, f32::NAN, -f32::NAN));
        assert!(!allows(ulps(u64::MAX, 0.0), false, 1.0, f32::NAN));
        assert!(allows(ulps(0, 0.5), false, 0.0, -0.5) && !allows(ulps(0, 0.5), false, 0.25, -0.5));
        assert!(allows(ulps(0, 0.0), true, 1e-40, 0.0) && !allows(ulps(0, 0.0), false, 1e-40, 0.0));
        assert!(!allows(ulps(0, 0.0), true, 1e-40, -0.0));
        let epsilon = Closeness::Epsilon(0.5f64.to_bits());
        assert!(allows(epsilon, false, 1.0, 1.25) && !allows(epsilon, false, 1.0, 1.5));
    }

    #[test]
    fn halves_of_a_word_are_judged_apart() {
        let closeness = Closeness::Ulps { most: 1, near_zero: 0 };
        let tolerance = Tolerance { width: FloatWidth::Half, closeness, may_flush: true };
        assert_eq!(tolerance.nearest(&[0x3c00_3c00], &[0x3c02_3c01]), [0x3c00_3c01]);
    }
}
