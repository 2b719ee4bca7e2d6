//! Differences between two sets of outputs that mean nothing: rounding, and channels that the shader does not write.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use model::{Closeness, Content, FloatWidth, Hazard, Outputs, Tolerance};
use regex::Regex;

use crate::reference::Reference;

/// Two floats count as the same if they lie at most this many steps apart. That is 1 part in 2,000 to 4,000.
const FLOAT_STEPS: u32 = 1 << 12;
/// Where a sum cancels, its error is large beside its value. Direct3D allows `sin` and `cos` about as much.
const ABSOLUTE_ERROR: f32 = 1.0 / 1024.0;
/// A word that reads as a smaller float is far more likely an integer.
const LEAST_LIKELY_FLOAT: f32 = 1e-12;
/// This is the same share of a `double` as [`FLOAT_STEPS`] is of a `float`.
const DOUBLE_STEPS: u64 = (FLOAT_STEPS as u64) << 29;
const HALF_STEPS: u16 = 8;

/// Stands for a word that the compiled code may give other values too, so that two builds need not agree on it.
const OPEN_WORD: u32 = 0x6bad_f00d;

/// Marks each word of `outputs` that one of the `others` has another value in.
pub(crate) fn mark_open_words(mut outputs: Outputs, others: &[(Hazard, Outputs)]) -> Outputs {
    for (_, other) in others.iter().filter(|(hazard, _)| *hazard != Hazard::Regrouping) {
        for (name, words) in &mut outputs {
            for (word, other) in words.iter_mut().zip(other.get(name).into_iter().flatten()) {
                *word = if word == other { *word } else { OPEN_WORD };
            }
        }
    }
    outputs
}

static FLOAT_WORD: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"float|half|double|\bmatrix\b|\bvector\b|Texture|f16to|\d\.\d").ok());

/// Which differences to forgive. Outputs have no types, so this goes by what a word looks like, and by which
/// types the shader has at all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Noise {
    floats: bool,
    halves: bool,
    doubles: bool,
    /// The channels of each writable texture, by its name.
    channels: BTreeMap<String, Channels>,
}

/// A texture may have more channels than the shader's type for it. Those that the type lacks may hold anything.
#[derive(Clone, Copy, Debug)]
struct Channels {
    used: usize,
    total: usize,
}

impl Channels {
    fn is_unused(self, word: usize) -> bool {
        word % self.total.max(1) >= self.used
    }
}

impl Noise {
    /// Guesses the noise from the text of a shader that no interpreter of ours runs.
    pub fn of(reference: &Reference<'_>) -> Self {
        let text = match reference.unit() {
            Some(unit) => hlsl::syntax::print(&unit.module),
            None => reference.case().source.clone(),
        };
        let floats = FLOAT_WORD.as_ref().is_some_and(|pattern| pattern.is_match(&text));
        let halves = ["half", "float16_t", "min16float", "min10float", "f32tof16"];
        Self {
            floats,
            halves: halves.iter().any(|word| text.contains(word)),
            doubles: text.contains("double") || text.contains("float64_t"),
            channels: BTreeMap::new(),
        }
        .without_unused_channels(reference)
    }

    fn without_unused_channels(mut self, reference: &Reference<'_>) -> Self {
        let Some(unit) = reference.unit() else { return self };
        let Some(inputs) = &reference.case().inputs else { return self };
        let declarations = unit.declarations();
        for resource in &inputs.resources {
            if let Content::RwTexture(texture) = &resource.content
                && let Some(used) = declarations.texel_width(resource.register())
            {
                let channels = Channels { used: used.into(), total: texture.channels as usize };
                self.channels.insert(resource.name.clone(), channels);
            }
        }
        self
    }

    /// Copies `expected`, but takes the words of `actual` wherever the difference is noise.
    pub fn nearest(&self, expected: &Outputs, actual: &Outputs) -> Outputs {
        let mut nearest = expected.clone();
        // A compiler may leave out an output that the shader never sets.
        nearest.retain(|name, words| actual.contains_key(name) || !words.contains(&OPEN_WORD));
        for (name, words) in &mut nearest {
            let Some(got) = actual.get(name) else { continue };
            let channels = self.channels.get(name);
            for (at, (word, &got)) in words.iter_mut().zip(got).enumerate() {
                let is_unused = channels.is_some_and(|channels| channels.is_unused(at));
                if is_unused || [*word, got].contains(&OPEN_WORD) || self.is_rounding(*word, got) {
                    *word = got;
                }
            }
            if self.doubles {
                forgive_doubles(words, got);
            }
        }
        nearest
    }

    fn is_rounding(&self, word: u32, other: u32) -> bool {
        let one = f32::from_bits(word);
        let another = f32::from_bits(other);
        let are_zeros = one == 0.0 && another == 0.0;
        let are_close = one.is_normal() && word.abs_diff(other) <= FLOAT_STEPS;
        let is_likely = |value: f32| value == 0.0 || value.abs() >= LEAST_LIKELY_FLOAT;
        let cancel = is_likely(one) && is_likely(another) && (one - another).abs() <= ABSOLUTE_ERROR;
        // A `half` that was widened has the steps of a `half`.
        let are_widened = one.is_normal() && word.abs_diff(other) <= u32::from(HALF_STEPS) << 13;
        let are_packed = are_close_halves(word as u16, other as u16)
            && are_close_halves((word >> 16) as u16, (other >> 16) as u16);
        are_zeros || (self.floats && (are_close || cancel)) || (self.halves && (are_widened || are_packed))
    }
}

fn are_close_halves(one: u16, other: u16) -> bool {
    let is_normal = FloatWidth::Half.value(one.into()).abs() >= 2f64.powi(-14);
    one == other || (is_normal && one.abs_diff(other) <= HALF_STEPS)
}

fn forgive_doubles(words: &mut [u32], actual: &[u32]) {
    let closeness = Closeness::Ulps { most: DOUBLE_STEPS, near_zero: 0 };
    let tolerance = Tolerance { width: FloatWidth::Double, closeness, may_flush: false };
    for (pair, got) in words.chunks_exact_mut(2).zip(actual.chunks_exact(2)) {
        // Two small integers read as a denormal.
        if f64::from_bits(u64::from(pair[1]) << 32).is_normal() {
            let nearest = tolerance.nearest(pair, got);
            pair.copy_from_slice(&nearest);
        }
    }
}

#[cfg(test)]
mod tests {
    use model::{Case, Flags, Language};

    use super::*;

    fn is_forgiven(noise: &Noise, expected: &[u32], actual: &[u32]) -> bool {
        let outputs = |words: &[u32]| Outputs::from([("out".to_owned(), words.to_vec())]);
        noise.nearest(&outputs(expected), &outputs(actual)) == outputs(actual)
    }

    fn noise_of(ty: &str) -> Noise {
        let case = Case::bare(format!("RWStructuredBuffer<{ty}> o; // float"), Flags::compute(6, 0));
        Noise::of(&Reference::new(&case, Language::Hlsl2021))
    }

    #[test]
    fn floats_may_round_and_integers_may_not() {
        let bits = f32::to_bits;
        let words = |value: f64| [value.to_bits() as u32, (value.to_bits() >> 32) as u32];
        for (ty, expected, actual, forgiven) in [
            ("float", &[bits(1.0)][..], &[bits(1.0001)][..], true),
            ("float", &[bits(1.0)], &[bits(1.01)], false),
            ("float", &[bits(0.0)], &[bits(-1e-6)], true),
            ("float", &[7], &[8], false),
            ("float", &[0], &[0x1234_5678], false),
            ("uint", &[bits(1.0)], &[bits(1.0) + 1], false),
            ("half", &[0x3c00_3c00], &[0x3c01_3bff], true),
            ("half", &[7], &[8], false),
            ("double", &words(0.1), &words(0.100_000_001), true),
            ("double", &words(0.1), &words(0.11), false),
            ("double", &[7, 7], &[8, 7], false),
        ] {
            assert_eq!(
                is_forgiven(&noise_of(ty), expected, actual),
                forgiven,
                "{ty} {expected:x?} {actual:x?}"
            );
        }
    }
}
