//! Expected against actual: a table by lane, or pictures.

use maud::{Markup, html};
use model::{JobResult, Raster};
use reports::TypedWords;

use crate::layout::wide;

const MAX_ROWS: usize = 128;

pub(crate) fn compared(words: &TypedWords<'_>, result: &JobResult) -> Markup {
    let buffers = result
        .expected
        .iter()
        .flatten()
        .filter_map(|(name, expected)| Some((name, expected, result.actual.as_ref()?.get(name)?)));
    html! {
        @for (name, expected, actual) in buffers.filter(|(_, expected, actual)| expected != actual) {
            h2 { "Values in " code { (name) } }
            @if name == Raster::TARGET { (pictures(expected, actual)) }
            (table(words, result, name, expected, actual))
        }
    }
}

/// The wrong words, and the right ones that some thread wrote.
fn table(
    words: &TypedWords<'_>,
    result: &JobResult,
    buffer: &str,
    expected: &[u32],
    actual: &[u32],
) -> Markup {
    let writer =
        |at: usize| result.writers.iter().find(|writer| writer.word == at && writer.buffer == buffer);
    let word = |all: &[u32], at: usize| html! { (words.read(buffer, all, at)) " " small { code { (format!("{:#010x}", all[at])) } } };
    let is_wrong = |at: usize| expected[at] != actual[at];
    let written = result.writers.iter().filter(|writer| writer.buffer == buffer).map(|writer| writer.word);
    let length = expected.len().min(actual.len());
    let mut rows: Vec<usize> = (0..length)
        .filter(|&at| is_wrong(at))
        .chain(written.filter(|&at| at < length && !is_wrong(at)))
        .take(MAX_ROWS)
        .collect();
    rows.sort_by_key(|&at| (writer(at).map_or(u64::MAX, |writer| writer.thread), at));
    let (is_target, has_waves) =
        (buffer == Raster::TARGET, result.writers.iter().any(|writer| writer.wave_and_lane.is_some()));
    html! {
        p { (format!("{} of {length} words differ.", (0..length).filter(|&at| is_wrong(at)).count())) }
        (wide(&html! { table.values {
            thead { tr {
                th { @if is_target { "Pixel" } @else { "Thread" } } @if has_waves { th { "Wave" } th { "Lane" } }
                th { "Word" } th { "Type" } th { "Expected" } th { "Actual" }
            } }
            @for at in rows {
                tr {
                    td {
                        @if is_target { (format!("{}, {} .{}", at / 4 % Raster::WIDTH as usize, at / 4 / Raster::WIDTH as usize, ["r", "g", "b", "a"][at % 4])) }
                        @else if let Some(writer) = writer(at) { (writer.thread) }
                    }
                    @if has_waves {
                        @match writer(at).and_then(|writer| writer.wave_and_lane) { Some((wave, lane)) => { td { (wave) } td { (lane) } }, None => { td {} td {} } }
                    }
                    td { (at) } td { (words.type_of(buffer, at)) } td.whole { (word(expected, at)) } td.whole.fails[is_wrong(at)] { (word(actual, at)) }
                }
            }
        } }))
    }
}

/// Results can be any number, so each channel's values are spread over its range by their order.
fn pictures(expected: &[u32], actual: &[u32]) -> Markup {
    let levels = [0, 1, 2].map(|channel| {
        let mut values: Vec<f32> = expected
            .iter()
            .chain(actual)
            .skip(channel)
            .step_by(4)
            .map(|&bits| f32::from_bits(bits))
            .collect();
        values.sort_by(f32::total_cmp);
        values.dedup_by_key(|value| value.to_bits());
        values
    });
    let colour = |pixel: &[u32; 4]| {
        let shade = |channel: usize| {
            255 * levels[channel]
                .partition_point(|level| level.total_cmp(&f32::from_bits(pixel[channel])).is_lt())
                / (levels[channel].len().max(2) - 1)
        };
        format!("rgb({},{},{})", shade(0), shade(1), shade(2))
    };
    let (expected, actual) = (expected.as_chunks().0, actual.as_chunks().0);
    let differences = expected
        .iter()
        .zip(actual)
        .map(|(one, other)| if one == other { "#ddd" } else { "#d1242f" }.to_owned());
    let all: [(_, Vec<String>); 3] = [
        ("Expected", expected.iter().map(colour).collect()),
        ("Actual", actual.iter().map(colour).collect()),
        ("Pixels that differ", differences.collect()),
    ];
    html! {
        div.plots {
            @for (caption, colours) in all {
                figure {
                    figcaption { (caption) }
                    svg viewBox={ "0 0 " (Raster::WIDTH) " " (Raster::HEIGHT) } role="img" aria-label=(caption) shape-rendering="crispEdges" {
                        @for (at, fill) in (0..).zip(colours) { rect x=(at % Raster::WIDTH) y=(at / Raster::WIDTH) width="1" height="1" fill=(fill) {} }
                    }
                }
            }
        }
    }
}
