//! Gathers the outputs of a graphics stage.

use model::signature::{CALLS, KEPT_PIXELS, MOST_CALLS, ROW_WORDS, STRIP_STARTS};
use model::{Outputs, Raster, ShaderStage};

use super::{Thread, apply};
use crate::program::{FIRST_SHARED_CELL, Program};
use crate::record::{Record, RecordName};
use crate::stage::{Rows, StageOutput};

/// No geometry shader may emit more.
const MOST_VERTICES: usize = 32 * 1024;

pub(super) struct StageOutputs<'a> {
    program: &'a Program,
    /// For each output of the program.
    words: Vec<Vec<u32>>,
    emitted: Vec<Vertex>,
    kept_pixels: Vec<u32>,
    records: Outputs,
    calls: usize,
}

/// What a geometry shader emits.
struct Vertex {
    thread: u32,
    starts_strip: bool,
    /// One for each output of the program.
    rows: Vec<[u32; ROW_WORDS]>,
}

fn row(output: &StageOutput, cells: &[u64], first: usize) -> [u32; ROW_WORDS] {
    let (function, widths) = output.widen;
    std::array::from_fn(|at| {
        let cell = cells.get(first + at).filter(|_| at < output.width);
        cell.map_or(0, |&cell| apply(function, widths, [cell; 4]) as u32)
    })
}

impl<'a> StageOutputs<'a> {
    pub fn new(program: &'a Program, threads: usize) -> Self {
        let length = |output: &StageOutput| match (output.rows, program.stage) {
            (Rows::Shared { .. }, _) | (_, Some(ShaderStage::Geometry)) => 0,
            (_, Some(ShaderStage::Pixel) | None) => Raster::cleared_target().len(),
            (_, Some(_)) => ROW_WORDS * threads,
        };
        Self {
            program,
            words: program.outputs.iter().map(|output| vec![0; length(output)]).collect(),
            emitted: Vec::new(),
            kept_pixels: Raster::cleared_target(),
            records: Outputs::new(),
            calls: 0,
        }
    }

    pub fn start_group(&mut self) {
        self.records.clear();
        self.calls = 0;
    }

    pub fn record(&mut self, record: &Record, thread: &Thread) {
        if thread.index != 0 {
            return;
        }
        let name = match &record.name {
            RecordName::Fixed(name) => name.clone(),
            RecordName::OfCall(call) => {
                self.calls += 1;
                if self.calls > MOST_CALLS {
                    return;
                }
                call.output_name(self.calls - 1)
            }
        };
        self.records.insert(name, record.words.iter().map(|&slot| thread.slots[slot] as u32).collect());
    }

    pub fn end_thread(&mut self, thread: &Thread) {
        let first = match self.program.stage {
            _ if thread.is_helper => return,
            Some(ShaderStage::Geometry) => return,
            Some(ShaderStage::Pixel) | None => Raster::first_word(thread.index as usize),
            Some(_) => ROW_WORDS * thread.index as usize,
        };
        if let Some(is_kept) = self.kept_pixels.get_mut(first) {
            *is_kept = 1;
        }
        for (output, words) in self.program.outputs.iter().zip(&mut self.words) {
            if let Some(own) = words.get_mut(first..first + ROW_WORDS) {
                own.copy_from_slice(&row(output, &thread.cells, output.first_cell));
            }
        }
    }

    pub fn emit(&mut self, thread: &mut Thread) {
        if self.emitted.len() < MOST_VERTICES {
            let rows =
                self.program.outputs.iter().map(|output| row(output, &thread.cells, output.first_cell));
            self.emitted.push(Vertex {
                thread: thread.index,
                starts_strip: !thread.is_in_strip,
                rows: rows.collect(),
            });
        }
        thread.is_in_strip = true;
    }

    /// `shared` has the cells that the group shares.
    pub fn finish(mut self, shared: &[u64], outputs: &mut Outputs) {
        // Instances take turns at a wave operation, but the stream has the vertices of one after those of another.
        self.emitted.sort_by_key(|vertex| vertex.thread);
        for (at, (output, mut words)) in self.program.outputs.iter().zip(self.words).enumerate() {
            words.extend(self.emitted.iter().flat_map(|vertex| vertex.rows[at]));
            if let Rows::Shared { count, stride } = output.rows {
                let first = output.first_cell.saturating_sub(FIRST_SHARED_CELL);
                words.extend((0..count).flat_map(|at| row(output, shared, first + at * stride)));
            }
            outputs.insert(output.name.clone(), words);
        }
        outputs.extend(self.records);
        if self.program.counts_calls {
            outputs.insert(CALLS.into(), vec![self.calls as u32]);
        } else if self.program.stage == Some(ShaderStage::Geometry) {
            let starts = self.emitted.iter().flat_map(|vertex| [vertex.starts_strip.into(), 0, 0, 0]);
            outputs.insert(STRIP_STARTS.into(), starts.collect());
        } else if self.program.stage == Some(ShaderStage::Pixel) && self.program.outputs.is_empty() {
            outputs.insert(KEPT_PIXELS.into(), self.kept_pixels);
        }
    }
}
