//! The inputs and the outputs of a graphics stage.

use model::signature::{Input, KEPT_PIXELS, ROW_WORDS, STRIP_STARTS, output_name};
use model::{Raster, ShaderStage};

use super::rigour::Rigour;
use super::run::{Answer, Slack};
use super::tracked::{Doubt, operator};
use super::undefined::Undefined;
use super::value::{Value, Word};
use super::{Defined, Machine, Thread, located};
use crate::error::Result;
use crate::signature::{Holder, Leaf, Signature};
use crate::syntax::Span;
use crate::{Construct, Scalar};

/// One row of each output: what a thread gave, or a vertex that it emitted.
pub(super) struct Row<'a> {
    index: usize,
    /// Each output's words.
    leaves: Vec<(&'a Leaf, Value)>,
    /// Set if it is not known whether the row is written at all.
    doubt: Option<Doubt>,
}

#[derive(Default)]
pub(super) struct Stream {
    /// Each with its thread, and whether it starts a strip.
    vertices: Vec<(Thread, Value, bool)>,
    /// The threads whose next vertex continues a strip.
    in_strip: Vec<Thread>,
}

impl Stream {
    /// Without a vertex, it ends the strip.
    pub fn emit(&mut self, thread: Thread, vertex: Option<&Value>) {
        let starts_strip = !self.in_strip.contains(&thread);
        self.in_strip.retain(|&other| other != thread);
        if let Some(vertex) = vertex {
            self.vertices.push((thread, vertex.clone(), starts_strip));
            self.in_strip.push(thread);
        }
    }
}

impl Row<'_> {
    /// FXC cuts the tessellation factors to `[maxtessfactor]` in the shader, and DXC leaves that to the device.
    fn doubt_large_factors(&mut self) {
        for (leaf, value) in &mut self.leaves {
            let semantic = leaf.semantic.as_deref().unwrap_or_default().to_uppercase();
            if !semantic.starts_with("SV_") || !semantic.contains("TESSFACTOR") {
                continue;
            }
            for word in value.iter_mut().filter(|word| word.number() > 1.0) {
                *word = word.doubted(Undefined::FactorAboveLimit);
            }
        }
    }
}

impl<'a> Machine<'a> {
    fn input(&self, stage: ShaderStage, leaf: &Leaf, component: usize, thread: Thread) -> Defined<Word> {
        let Some(semantic) = &leaf.semantic else {
            return Ok(Word::unknown(leaf.kind, Undefined::UnmodelledInput));
        };
        let drawn = self
            .inputs
            .raster
            .iter()
            .flat_map(|raster| &raster.interpolants)
            .find(|one| one.semantic == *semantic);
        let number = match drawn {
            Some(drawn) => Raster::interpolate(drawn.components[component], thread, leaf.flat),
            None if stage == ShaderStage::Pixel && semantic == "SV_POSITION0" => {
                Raster::position(thread)[component]
            }
            None => {
                let vertex =
                    leaf.vertex.unwrap_or(if stage == ShaderStage::Vertex { thread as u32 } else { 0 });
                let input = Input { semantic, component: component as u32, is_float: leaf.kind.is_float() };
                input.value(thread as u32, vertex)
            }
        };
        let word = self.rigour.convert(self.rigour.float(Scalar::Float, number)?, leaf.kind)?;
        let is_rough = drawn.is_some_and(|drawn| !leaf.flat && !super::pixel::is_exact(drawn));
        Ok(if is_rough { word.doubted(Undefined::InexactInterpolant) } else { word })
    }

    /// Gives the parameters of `function` their values in each of `threads`.
    fn feed(
        &mut self,
        stage: ShaderStage,
        function: usize,
        inputs: &[Leaf],
        threads: &[Thread],
    ) -> Defined<()> {
        for &thread in threads {
            for &(_, parameter) in &self.program.functions[function].parameters {
                self.variables.set(parameter, thread, None);
            }
            for leaf in inputs {
                let Holder::Parameter(parameter) = leaf.holder else { continue };
                let first = self.variables.range(parameter, thread).start + leaf.first as u32;
                for component in 0..usize::from(leaf.width) {
                    let word = self.input(stage, leaf, component, thread)?;
                    self.variables.write(&[first + component as u32], &[word]);
                }
            }
        }
        Ok(())
    }

    fn row(&self, index: usize, outputs: &'a [Leaf], thread: Thread, result: &[Word]) -> Defined<Row<'a>> {
        let mut leaves = Vec::new();
        for leaf in outputs {
            let whole = match leaf.holder {
                Holder::Parameter(parameter) => &self.variables.read_whole(parameter, thread)?,
                Holder::Result => result,
            };
            leaves.push((leaf, whole[leaf.first..][..leaf.width.into()].into()));
        }
        Ok(Row { index, leaves, doubt: self.strays.unsure.get(&thread).copied() })
    }

    /// Runs the entry point in all threads, and then a hull shader's function for the whole patch.
    pub(super) fn run_stage(
        &mut self,
        signature: &'a Signature,
        everyone: &[Thread],
    ) -> Result<Vec<Row<'a>>> {
        let (stage, nowhere) = (signature.stage, Span::default());
        located(self.feed(stage, self.program.entry, &signature.inputs, everyone), nowhere)?;
        let results = self.run_function(self.program.entry, everyone)?;
        let mut rows = Vec::new();
        if stage == ShaderStage::Geometry {
            self.stream.vertices.sort_by_key(|&(thread, ..)| thread);
            for (index, (thread, vertex, _)) in self.stream.vertices.iter().enumerate() {
                rows.push(located(self.row(index, &signature.outputs, *thread, vertex), nowhere)?);
            }
            let count =
                |thread: &Thread| self.stream.vertices.iter().filter(|vertex| vertex.0 == *thread).count();
            if everyone.iter().any(|thread| count(thread) > signature.most_vertices as usize) {
                self.strays.vertices = Some(Undefined::TooManyVertices.into());
            }
            return Ok(rows);
        }
        for (&thread, result) in everyone.iter().zip(&results) {
            let index =
                if stage == ShaderStage::Pixel { Raster::first_word(thread) / ROW_WORDS } else { thread };
            if !self.pixels.is_helper(thread as u64) {
                rows.push(located(self.row(index, &signature.outputs, thread, result), nowhere)?);
            }
        }
        if let Some(patch) = &signature.patch {
            // It runs as a shader of its own, with static variables of its own.
            self.block(&self.program.prologue, vec![0])?;
            located(self.feed(stage, patch.function, &patch.inputs, &[0]), nowhere)?;
            if let Some(control_points) = patch.control_points {
                self.variables.set(control_points, 0, Some(&results.concat().into()));
            }
            let result = self.run_function(patch.function, &[0])?.concat();
            let mut row = located(self.row(0, &patch.outputs, 0, &result), nowhere)?;
            if patch.limits_factors {
                row.doubt_large_factors();
            }
            rows.push(row);
        }
        Ok(rows)
    }

    /// Adds the stage's outputs to `answer`.
    pub(super) fn paint(&self, signature: &Signature, rows: &[Row<'_>], answer: &mut Answer) -> Defined<()> {
        let length = match signature.stage {
            ShaderStage::Pixel => Raster::cleared_target().len(),
            ShaderStage::Geometry => ROW_WORDS * rows.len(),
            _ => ROW_WORDS * self.layout.threads(),
        };
        let of_patch = signature.patch.iter().flat_map(|patch| &patch.outputs).map(|leaf| (leaf, ROW_WORDS));
        let mut idle = Vec::new();
        // A pixel shader need not have the first target.
        answer.outputs.remove(Raster::TARGET);
        for (leaf, length) in signature.outputs.iter().map(|leaf| (leaf, length)).chain(of_patch) {
            if let Some(name) = leaf.semantic.as_deref().and_then(output_name) {
                answer.outputs.insert(name.clone(), vec![0; length]);
                idle.push(name);
            }
        }
        for row in rows {
            for (leaf, value) in &row.leaves {
                let Some(name) = leaf.semantic.as_deref().and_then(output_name) else { continue };
                let compared = answer.reach.words_compared;
                for component in 0..ROW_WORDS {
                    let doubt = row.doubt.or(self.strays.vertices);
                    let word =
                        value.get(component).map(|&word| doubt.map_or(word, |doubt| word.doubted(doubt)));
                    self.paint_word(answer, &name, ROW_WORDS * row.index + component, word)?;
                }
                if answer.reach.words_compared > compared {
                    idle.retain(|other| *other != name);
                }
            }
        }
        if signature.stage == ShaderStage::Pixel
            && signature.outputs.is_empty()
            && self.program.constructs.contains(&Construct::Discard)
        {
            answer.outputs.insert(KEPT_PIXELS.into(), vec![0; length]);
            for thread in (0..Raster::THREADS).filter(|&thread| Raster::covers(thread)) {
                let is_kept = Word::uint((!self.pixels.was_discarded(thread)).into());
                let word = self.strays.unsure.get(&thread).map_or(is_kept, |&doubt| is_kept.doubted(doubt));
                self.paint_word(answer, KEPT_PIXELS, Raster::first_word(thread), Some(word))?;
            }
        }
        if signature.stage == ShaderStage::Geometry && self.strays.vertices.is_none() && !rows.is_empty() {
            let starts = self.stream.vertices.iter().flat_map(|&(.., starts)| [starts.into(), 0, 0, 0]);
            answer.outputs.insert(STRIP_STARTS.into(), starts.collect());
        }
        // A compiler may leave out an output that the shader never sets.
        if self.rigour == Rigour::Tracking && !rows.is_empty() || self.strays.vertices.is_some() {
            idle.iter().for_each(|name| answer.allow(name, Slack::All));
        }
        Ok(())
    }

    /// Every output has 32 bits. `word` is `None` past its width.
    pub(super) fn paint_word(
        &self,
        answer: &mut Answer,
        name: &str,
        position: usize,
        word: Option<Word>,
    ) -> Defined<()> {
        let open = |open: u32| Slack::Bits { word: position, open };
        let is_unset = |word: &Word| {
            word.doubt().is_some_and(|doubt| doubt.why == Undefined::UninitializedValue && doubt.at == 0)
        };
        let Some(word) = word.filter(|word| !is_unset(word)) else {
            answer.allow(name, open(u32::MAX));
            return Ok(());
        };
        let word = match word {
            Word::Loose { error: f64::INFINITY, .. } => return Err(Undefined::InexactOperand),
            _ if word.kind().bits() == 16 => operator::convert(word, word.kind().widened()),
            _ => word,
        };
        let slack = match Slack::of_float(word, 32 * position) {
            Some(range) => Some(range),
            // Even a zero that was only copied may get another sign on its way out.
            None if word.kind().is_float() && word.is_certain() && word.number() == 0.0 => {
                Some(open(1 << 31))
            }
            None => Some(word.open_bits() as u32).filter(|&bits| bits != 0).map(open),
        };
        answer.wrote(name, position, word.nominal_bits() as u32, slack.as_slice(), word.doubt());
        Ok(())
    }
}
