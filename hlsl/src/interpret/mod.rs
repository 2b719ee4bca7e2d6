//! The reference interpreter.
//!
//! It runs all threads of a group in step. Every statement and expression is evaluated for a list of
//! active threads, and control flow splits and rejoins those lists exactly as the source shows. It
//! stops at the first thing that has no single right answer.

mod arithmetic;
mod call;
mod expression;
mod float;
pub(crate) mod guess;
mod history;
mod inexact;
mod intrinsic;
mod latitude;
mod layout;
mod loans;
mod memory;
mod pixel;
mod place;
mod ray;
mod rigour;
mod rounded;
mod run;
mod statement;
mod texture;
mod tolerance;
mod trace;
mod undefined;
mod value;
mod variables;
mod wave;

use model::Inputs;

use crate::error::{Cause, ErrorKind, Result};
use crate::ir::{Program, SystemValue};
use crate::syntax::Span;
use latitude::Latitude;
use rigour::Rigour;
use undefined::Undefined;
use value::{Value, Word};

pub use history::{History, ValueSeries};
pub use layout::Layout;
pub use run::Run;
pub use trace::{Trace, UsedWord};

/// The most operations that one dispatch may take, summed over its threads.
const MAX_STEPS: u64 = 20_000_000;
/// The most scalars that the variables of a whole group may hold.
const MAX_GROUP_SCALARS: usize = 1 << 24;
/// Bounds the stack, which calls add to the nesting of each function.
const MAX_DEPTH: usize = 700;

/// How to run a program.
pub struct Interpreter<'a> {
    program: &'a Program,
    inputs: &'a Inputs,
    rigour: Rigour,
    max_steps: u64,
    trace: Option<&'a mut Trace>,
    latitude: Option<&'a Latitude>,
}

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a Program, inputs: &'a Inputs) -> Self {
        Self { program, inputs, rigour: Rigour::Strict, max_steps: MAX_STEPS, trace: None, latitude: None }
    }

    /// Gives up earlier on a program that may not end.
    pub fn max_steps(self, max_steps: u64) -> Self {
        Self { max_steps: max_steps.min(MAX_STEPS), ..self }
    }

    /// Adds to `trace` what each expression evaluates to.
    pub fn tracing(self, trace: &'a mut Trace) -> Self {
        Self { trace: Some(trace), ..self }
    }

    pub fn run(&mut self, layout: &Layout) -> Result<Run> {
        self.dispatch(layout).map_err(|error| self.program.source.place(error))
    }

    fn dispatch(&mut self, layout: &Layout) -> Result<Run> {
        let (program, inputs, quads) = (self.program, self.inputs, Layout::linear(4, model::Raster::THREADS));
        let layout = if program.pixel_inputs.is_some() { &quads } else { layout };
        if layout.threads() != program.group_size() {
            return Err(ErrorKind::Internal.at(Span::default(), "the lane layout is for another group size"));
        } else if program.variables.iter().map(|variable| variable.ty.size()).sum::<usize>()
            * layout.threads()
            > MAX_GROUP_SCALARS
        {
            return Err(ErrorKind::Unsupported.at(
                Span::default(),
                format!("more than {MAX_GROUP_SCALARS} scalars in a group's variables"),
            ));
        }
        let mut machine = Machine {
            program,
            layout,
            variables: variables::Variables::new(program),
            loans: loans::Loans::default(),
            memory: memory::Memory::bind(program, inputs, self.rigour, self.latitude)?,
            rigour: self.rigour,
            flow: statement::Flow::default(),
            pixels: pixel::Pixels::default(),
            first_thread: 0,
            steps: 0,
            max_steps: self.max_steps,
            depth: 0,
            needs_reconvergence: false,
            lane_counts_read: 0,
            lane_visits: 0,
            trace: self.trace.as_deref_mut(),
            latitude: self.latitude,
        };
        if let Some(pixel_inputs) = &program.pixel_inputs {
            machine
                .start_draw(pixel_inputs, inputs.raster.as_ref())
                .map_err(|why| ErrorKind::Unsupported.at(Span::default(), why.to_string()))?;
        }
        let [columns, rows, layers] = if program.pixel_inputs.is_some() { [1; 3] } else { inputs.groups };
        for z in 0..layers {
            for y in 0..rows {
                (0..columns).try_for_each(|x| machine.group([x, y, z]))?;
            }
        }
        let colors = program.pixel_inputs.as_ref().map(|_| machine.colors());
        let Machine {
            memory, needs_reconvergence, lane_counts_read, lane_visits, pixels, steps, trace, ..
        } = machine;
        if let Some(trace) = trace {
            trace.writers = memory.writers();
            trace.used_words = memory.used_words();
        }
        let (outputs, slack) = memory.into_outputs(inputs);
        let reads_wave_size = lane_counts_read > u32::from(program.layout_record().is_some());
        let needs_demotion = pixels.needs_demotion;
        let mut run =
            Run { outputs, slack, needs_reconvergence, needs_demotion, steps, lane_visits, reads_wave_size };
        located(colors.map_or(Ok(()), |colors| run.paint(colors)), Span::default()).map(|()| run)
    }

    /// Runs under each of [`Layout::sample`] that can make a difference.
    pub fn run_sampled_layouts(&mut self) -> Result<Vec<Run>> {
        let layouts = match self.program.wave_size {
            Some(size) => Layout::sample_of_size(size, self.program.group_size()).into(),
            None => Layout::sample(self.program.group_size()),
        };
        let needed = if self.program.uses_waves() { layouts.len() } else { 1 };
        let mut runs: Vec<(&Layout, Run)> = Vec::new();
        for layout in layouts.iter().take(needed) {
            if !runs.iter().any(|(earlier, run)| !run.reads_wave_size && earlier.has_seats_of(layout)) {
                runs.push((layout, self.run(layout)?));
            }
        }
        Ok(runs.into_iter().map(|(_, run)| run).collect())
    }
}

/// A thread's index in its group. Lists of active threads are kept in ascending order.
type Thread = usize;

struct Machine<'a> {
    program: &'a Program,
    layout: &'a Layout,
    rigour: Rigour,
    variables: variables::Variables,
    loans: loans::Loans,
    memory: memory::Memory<'a>,
    flow: statement::Flow,
    pixels: pixel::Pixels,
    /// How many threads the earlier groups had.
    first_thread: u64,
    steps: u64,
    max_steps: u64,
    depth: usize,
    needs_reconvergence: bool,
    lane_counts_read: u32,
    lane_visits: u64,
    trace: Option<&'a mut Trace>,
    latitude: Option<&'a Latitude>,
}

/// A value, or why it is undefined. The caller knows where in the source that is.
type Defined<T> = std::result::Result<T, Undefined>;

fn located<T>(result: Defined<T>, span: Span) -> Result<T> {
    result.map_err(|why| why.at(span))
}

impl Machine<'_> {
    fn group(&mut self, group: [u32; 3]) -> Result<()> {
        let program = self.program;
        let everyone: Vec<Thread> = (0..program.group_size()).collect();
        self.spend(everyone.len(), Span::default())?;
        self.flow = statement::Flow::default();
        self.memory.start_group();
        self.block(&program.prologue, everyone.clone())?;
        let entry = &program.functions[program.entry];
        let [width, height, _] = program.threads;
        for (&(_, parameter), system_value) in entry.parameters.iter().zip(&program.system_values) {
            for &thread in &everyone {
                let index = thread as u32;
                let local = [index % width, index / width % height, index / width / height];
                let components = match system_value {
                    SystemValue::GroupIndex => [index; 3],
                    SystemValue::GroupThreadId => local,
                    SystemValue::GroupId => group,
                    SystemValue::DispatchThreadId => [0, 1, 2].map(|axis| {
                        group[axis].wrapping_mul(program.threads[axis]).wrapping_add(local[axis])
                    }),
                };
                let kinds = program.variables[parameter].ty.scalars();
                let value = components
                    .iter()
                    .zip(kinds)
                    .map(|(&component, kind)| Word::uint(component).convert(kind));
                self.variables.set(
                    parameter,
                    thread,
                    Some(&located(value.collect::<Defined<Value>>(), Span::default())?),
                );
            }
        }
        self.block(&entry.body, everyone)?;
        self.first_thread += program.group_size() as u64;
        Ok(())
    }

    /// A strict run stops at something that has several right answers. A lenient one goes on with its own.
    fn left_open(&self, what: Undefined) -> Defined<()> {
        self.rigour.left_open(what, self.latitude)
    }

    fn spend(&mut self, steps: usize, span: Span) -> Result<()> {
        self.steps += steps as u64;
        if self.steps > self.max_steps {
            return Err(self.out_of_steps(span));
        }
        Ok(())
    }

    fn out_of_steps(&self, span: Span) -> crate::Error {
        let message = format!("more than {} steps: the program may never end", self.max_steps);
        ErrorKind::TooLong.at(span, message).caused_by(Cause::MayNotEnd)
    }

    fn deeper<T>(&mut self, span: Span, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            return Err(
                ErrorKind::Unsupported.at(span, format!("calls and nesting deeper than {MAX_DEPTH} levels"))
            );
        }
        self.depth += 1;
        let result = crate::syntax::with_stack(|| inside(self));
        self.depth -= 1;
        result
    }
}
