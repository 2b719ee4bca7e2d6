//! Where two sets of outputs differ.

use model::{Case, JobResult, Outputs, Raster};

/// Says where `actual` is not what the case itself expects.
pub fn missed_expectation(case: &Case, actual: &Outputs) -> Option<String> {
    first_difference(&case.expected_near(actual)?, actual)
}

/// Describes the first word of `expected` that `actual` does not match, and counts the others in its buffer.
pub fn first_difference(expected: &Outputs, actual: &Outputs) -> Option<String> {
    for (name, words) in expected {
        let length = words.len();
        let actual_words = match actual.get(name) {
            Some(actual_words) if actual_words.len() == length => actual_words,
            // A compiler may leave out a target that nothing is drawn to, and the outputs of a stream that gets no vertex.
            None if words.is_empty() => continue,
            None if is_target(name) && *words == Raster::cleared_target() => continue,
            _ => return Some(format!("`{name}` does not have {length} words")),
        };
        let differs = |at: &usize| words[*at] != actual_words[*at];
        if let Some(at) = (0..length).find(differs) {
            let count = (at..length).filter(differs).count();
            return Some(format!(
                "word {at} of `{name}` is {:#x}, not {:#x} ({count} of {length} differ)",
                actual_words[at], words[at]
            ));
        }
    }
    None
}

/// Only the first target keeps the usual spelling of its semantic. The others are named in capitals.
fn is_target(name: &str) -> bool {
    name.to_uppercase().starts_with(&Raster::TARGET.to_uppercase())
}

/// Lists the buffer and the position of each word that `result` has wrong. The list is sorted.
pub(crate) fn wrong_words(result: &JobResult) -> Vec<(&str, usize)> {
    let mut wrong = Vec::new();
    let Some(expected) = &result.expected else { return wrong };
    let Some(actual) = &result.actual else { return wrong };
    for (name, words) in expected {
        for (at, &word) in words.iter().enumerate() {
            if word_at(actual, name, at) != Some(word) {
                wrong.push((name.as_str(), at));
            }
        }
    }
    wrong
}

pub(crate) fn word_at(outputs: &Outputs, buffer: &str, at: usize) -> Option<u32> {
    outputs.get(buffer)?.get(at).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_output_that_gets_nothing_may_be_missing() {
        let is_missed = |name: &str, words| {
            first_difference(&Outputs::from([(name.into(), words)]), &Outputs::new()).is_some()
        };
        assert!(!is_missed("SV_Target", Raster::cleared_target()));
        assert!(!is_missed("SV_TARGET3", Raster::cleared_target()));
        assert!(!is_missed("SV_POSITION0", Vec::new()));
        assert!(is_missed("SV_POSITION0", vec![0; 4]));
        assert!(is_missed("SV_Target", vec![1; Raster::cleared_target().len()]));
        assert!(is_missed("output", Raster::cleared_target()));
    }
}
