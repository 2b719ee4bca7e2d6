//! What an execution test expects: by its `Results`, or by FileCheck on the printed buffers.

use model::{Case, Closeness, FloatWidth, Inputs, Outputs, Tolerance};

use super::data::Format;
use super::pipeline::{Buffer, Check, Pipeline};
use super::read_test::directives;
use super::{Problem, beyond, malformed};

struct Expected<'a> {
    buffer: &'a Buffer,
    contents: Vec<Vec<u32>>,
    tolerance: Option<Tolerance>,
}

pub(super) fn expect(
    case: &mut Case,
    pipeline: &Pipeline,
    inputs: &Inputs,
    text: &str,
    notes: &mut Vec<String>,
) -> Result<(), Problem> {
    let (writable, mut outputs, mut tolerances) =
        (inputs.untouched_outputs(), Outputs::new(), case.tolerances.clone());
    let is_writable = |buffer: &Buffer| buffer.names().iter().all(|name| writable.contains_key(name));
    let is_printed = directives(text, "RUN:")
        .any(|command| command.contains("%offloader") && command.contains("FileCheck"));
    let printed = if is_printed { printed(pipeline, text, is_writable, notes) } else { Vec::new() };
    for expected in
        printed.into_iter().map(Ok).chain(pipeline.results.iter().map(|check| by_rule(pipeline, check)))
    {
        let Expected { buffer, contents, tolerance } = expected?;
        if !is_writable(buffer) {
            return malformed(format!("the result `{}` is not a writable buffer", buffer.name));
        }
        for (name, words) in buffer.names().into_iter().zip(contents) {
            if writable.get(&name).is_some_and(|bound| bound.len() != words.len()) {
                return malformed(format!("`{name}` is expected in another size than it is bound in"));
            }
            tolerances.extend(tolerance.map(|tolerance| (name.clone(), tolerance)));
            outputs.insert(name, words);
        }
    }
    (case.expected, case.tolerances) = (Some(outputs).filter(|outputs| !outputs.is_empty()), tolerances);
    Ok(())
}

fn by_rule<'a>(pipeline: &'a Pipeline, check: &Check) -> Result<Expected<'a>, Problem> {
    let (buffer, expected) = (pipeline.buffer(&check.actual)?, pipeline.buffer(&check.expected)?);
    let contents = expected.contents()?;
    let words = |buffer: &Buffer| (buffer.names().len(), buffer.byte_size().div_ceil(4));
    if words(buffer) != words(expected) {
        return malformed(format!("`{}` and `{}` differ in size", check.actual, check.expected));
    }
    let closeness = match (check.rule.as_str(), check.ulps, check.epsilon) {
        ("BufferExact", ..) => return Ok(Expected { buffer, contents, tolerance: None }),
        ("BufferFloatULP", Some(most), _) => {
            Closeness::Ulps { most, near_zero: check.zero_tolerance.to_bits() }
        }
        ("BufferFloatEpsilon", _, Some(epsilon)) => Closeness::Epsilon(epsilon.to_bits()),
        ("BufferFloatULP" | "BufferFloatEpsilon", ..) => {
            return malformed(format!("the rule `{}` lacks its `ULPT` or `Epsilon`", check.rule));
        }
        (other, ..) if other.starts_with("Buffer") => return beyond(format!("the rule `{other}`")),
        (other, ..) => return malformed(format!("`{other}` is not a rule")),
    };
    let Some(width) = expected.format.float_width() else {
        return malformed(format!("the rule `{}` needs floats in `{}`", check.rule, check.expected));
    };
    let may_flush = check.denorm_mode.as_deref().is_none_or(|mode| mode == "Any");
    Ok(Expected { buffer, contents, tolerance: Some(Tolerance { width, closeness, may_flush }) })
}

/// The buffers whose every number the `CHECK` lines spell out.
fn printed<'a>(
    pipeline: &'a Pipeline,
    text: &str,
    is_writable: impl Fn(&Buffer) -> bool,
    notes: &mut Vec<String>,
) -> Vec<Expected<'a>> {
    let patterns = directives(text, "CHECK").filter_map(|line| line.split_once(':'));
    let patterns: Vec<&str> = patterns
        .filter(|(kind, _)| ["", "-NEXT", "-LABEL", "-SAME"].contains(kind))
        .map(|(_, pattern)| pattern)
        .collect();
    let patterns = patterns.join(" ");
    let mut words =
        patterns.split([' ', '\t', ',', '[', ']']).filter(|word| !["", "-"].contains(word)).peekable();
    let (mut found, mut ahead, mut is_named) = (Vec::new(), &pipeline.buffers[..], false);
    while let Some(word) = words.next() {
        if word == "Name:"
            && let Some(at) =
                words.peek().and_then(|name| ahead.iter().position(|buffer| buffer.name.starts_with(name)))
        {
            (ahead, is_named) = (&ahead[at..], true);
        } else if word == "Data:" {
            let numbers: Vec<&str> =
                std::iter::from_fn(|| words.next_if(|word| !word.ends_with(':'))).collect();
            let candidates = ahead.iter().take(if std::mem::take(&mut is_named) { 1 } else { ahead.len() });
            let mut candidates = candidates.filter(|buffer| is_writable(buffer)).peekable();
            let is_checked = !numbers.is_empty() && candidates.peek().is_some();
            match candidates.find_map(|buffer| spelled_out(buffer, &numbers)) {
                Some(expected) => found.push(expected),
                None if is_checked => {
                    notes.push("a `CHECK` of data is left out, as it does not list a whole buffer".into())
                }
                None => {}
            }
            ahead = ahead.get(1..).unwrap_or_default();
        }
    }
    found
}

fn spelled_out<'a>(buffer: &'a Buffer, numbers: &[&str]) -> Option<Expected<'a>> {
    let bytes = buffer
        .format
        .bytes(numbers.iter().copied(), "")
        .ok()
        .filter(|bytes| bytes.len() as u64 == buffer.byte_size())?;
    // Floats are printed with six digits, which may be off by five millionths.
    let tolerance = match buffer.format {
        Format::Float32 => Some((FloatWidth::Single, 84)),
        Format::Float64 => Some((FloatWidth::Double, 84 << 29)),
        _ => None,
    };
    let tolerance = tolerance.map(|(width, most)| Tolerance {
        width,
        closeness: Closeness::Ulps { most, near_zero: 0 },
        may_flush: false,
    });
    Some(Expected { buffer, contents: buffer.share_out(&bytes).ok()?, tolerance })
}
