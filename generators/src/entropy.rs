use std::ops::RangeInclusive;

use arbitrary::Unstructured;

/// Choices that cannot fail: once the bytes run out, each takes its first option.
pub(crate) struct Entropy<'a, 'bytes> {
    bytes: &'a mut Unstructured<'bytes>,
}

impl<'a, 'bytes> Entropy<'a, 'bytes> {
    pub fn new(bytes: &'a mut Unstructured<'bytes>) -> Self {
        Self { bytes }
    }

    pub fn range(&mut self, range: RangeInclusive<u32>) -> u32 {
        let first = *range.start();
        self.bytes.int_in_range(range).unwrap_or(first)
    }

    pub fn signed(&mut self, range: RangeInclusive<i32>) -> i32 {
        range.start().wrapping_add_unsigned(self.range(0..=range.end().abs_diff(*range.start())))
    }

    /// False once the bytes run out.
    pub fn percent(&mut self, chance: u32) -> bool {
        self.range(0..=255) * 100 >= (100 - chance) * 256
    }

    pub fn choose<T: Clone>(&mut self, options: &[T]) -> Option<T> {
        self.bytes.choose(options).ok().cloned()
    }

    pub fn pick<T: Clone, const N: usize>(&mut self, options: [T; N]) -> T {
        options[self.range(0..=N as u32 - 1) as usize].clone()
    }

    /// An index, chosen in proportion to `weights`. `None` if all are zero.
    pub fn weighted(&mut self, weights: &[u32]) -> Option<usize> {
        // Two bytes, so that the remainder's bias stays small.
        let mut ticket = self.range(0..=0xffff).checked_rem(weights.iter().sum())?;
        weights.iter().position(|&weight| ticket.checked_sub(weight).map(|rest| ticket = rest).is_none())
    }
}
