//! Points at the instruction at which a stage's output first departs from the source.

use bytecode::locate::{self, Evidence, SourceValues};
use hlsl::Scalar;
use hlsl::interpret::{Interpreter, Layout, Trace, ValueSeries};
use hlsl::syntax::Span;
use model::{Certainty, Raster, WrongInstruction};

use super::Reference;
use super::judgement::enough_steps;

/// Recording a longer run would take too much time and memory.
const MAX_RECORDED_STEPS: u64 = 2_000_000;

impl Reference<'_> {
    /// `listing` is the text of `code`. `None` if our interpreters cannot tell.
    pub fn wrong_instruction(
        &self,
        code: &bytecode::Code,
        listing: &str,
        semantics: &[String],
        layout: &Layout,
    ) -> Option<WrongInstruction> {
        let program = self.program().ok()?;
        let inputs = self.case.inputs.as_ref()?;
        let mut trace = Trace::with_history();
        let right = Interpreter::new(program, inputs).tracing(&mut trace).run(layout).ok()?;
        let series = trace.history?.into_series();
        let source: Vec<SourceValues<'_>> = series.iter().map(source_values).collect();

        let group = self.thread_group(semantics, layout).ok()?;
        let max_steps = enough_steps(&right).min(MAX_RECORDED_STEPS);
        let expected = right.nearest(&bytecode::run(code, inputs, &group, max_steps).ok()?.outputs);
        let found =
            locate::first_wrong_instruction(code, inputs, &group, max_steps, &expected, &source).ok()??;

        let (certainty, origin) = match found.evidence {
            Evidence::Mended(Some(position)) => {
                // What the checker adds to a program has no place in the source, but what reads it does.
                let is_the_same = |other: &&ValueSeries| {
                    other.values == series[position].values && other.span != Span::default()
                };
                (Certainty::First, series[position..].iter().find(is_the_same).map(|series| series.span))
            }
            Evidence::Mended(None) => (Certainty::First, None),
            Evidence::StoredConstant => (Certainty::Constant, store_in_source(&series, &found)),
            Evidence::Stored => (Certainty::Store, store_in_source(&series, &found)),
        };
        let line = found.position.line_in(listing)?;
        Some(WrongInstruction {
            line: line + 1,
            text: listing.lines().nth(line)?.trim().into(),
            thread: found.thread,
            value: found.value,
            right_value: found.right_value,
            certainty,
            source: origin.and_then(|span| program.line_of(span)),
        })
    }
}

/// The last store of the right value in that thread. A pixel's colour is the last value of all.
fn store_in_source(series: &[ValueSeries], found: &locate::WrongInstruction) -> Option<Span> {
    let has_it = |series: &&ValueSeries| {
        let mut values = series.values.get(&found.thread).into_iter().flatten();
        values.any(|&value| has_word(value, found.output.expected))
    };
    let mut latest_first = series.iter().rev().filter(has_it);
    if found.output.buffer == Raster::TARGET {
        latest_first.next().map(|series| series.span)
    } else {
        latest_first.find_map(|series| series.stored_at)
    }
}

fn source_values(series: &ValueSeries) -> SourceValues<'_> {
    SourceValues {
        values: &series.values,
        is_condition: series.kind == Scalar::Bool,
        is_constant: series.is_constant,
    }
}

/// Whether either half of a scalar's bits is `word`.
fn has_word(bits: u64, word: u32) -> bool {
    bits as u32 == word || (bits >> 32 != 0 && (bits >> 32) as u32 == word)
}
