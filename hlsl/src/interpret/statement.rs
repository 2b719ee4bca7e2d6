//! Control flow. Each function takes the threads that enter and returns those that come out below.

use super::rigour::Rigour;
use super::tracked::operator;
use super::tracked::stray::Region;
use super::value::Value;
use super::{Machine, Thread};
use crate::error::{Cause, ErrorKind, Result};
use crate::ir::{Block, Expr, Label, Stmt};
use crate::syntax::Span;

/// Lavapipe silently leaves a loop after this many rounds.
const MAX_ROUNDS: u32 = 65_535;
/// After this many rounds, a loop that has used half of all steps goes on with one thread or wave, only to see if it ends.
const SUSPECT_ROUNDS: u32 = 256;
/// A thread whose loop is in doubt leaves it after this many rounds. All that the loop writes is unknown by then.
const STRAY_ROUNDS: u32 = 64;

#[derive(Default)]
pub(super) struct Flow {
    broken: Vec<Thread>,
    continued: Vec<Thread>,
    pub returned: Vec<(Thread, Value)>,
    /// Each enclosing switch's selector, by thread.
    pub selectors: Vec<Vec<i64>>,
    open_loops: usize,
    /// Whether threads have parted since the outermost open loop began. Without maximal
    /// reconvergence they need not meet again before it ends.
    pub parted_in_loop: bool,
}

fn joined(mut threads: Vec<Thread>, more: Vec<Thread>) -> Vec<Thread> {
    threads.extend(more);
    threads.sort_unstable();
    threads
}

impl Machine<'_> {
    pub(super) fn block(&mut self, block: &Block, mut active: Vec<Thread>) -> Result<Vec<Thread>> {
        for statement in block {
            if active.is_empty() {
                break;
            }
            let run = |machine: &mut Self| {
                machine.deeper(Span::default(), |machine| machine.statement(statement, active))
            };
            active = match self.rigour {
                Rigour::Strict => run(self)?,
                Rigour::Tracking => self.in_region(Region::Statement(statement), run)?.0,
            };
        }
        Ok(active)
    }

    /// For a block that a branch or a loop leads to.
    fn branch(&mut self, block: &Block, active: Vec<Thread>) -> Result<Vec<Thread>> {
        if self.rigour == Rigour::Tracking && !active.is_empty() && !block.is_empty() {
            self.branches_taken.insert(std::ptr::from_ref(block).addr());
        }
        self.block(block, active)
    }

    /// The threads for which `condition` holds, and the others.
    pub(super) fn split(
        &mut self,
        condition: &Expr,
        active: &[Thread],
    ) -> Result<(Vec<Thread>, Vec<Thread>)> {
        let (mut passed, mut failed) = (Vec::new(), Vec::new());
        for (&thread, value) in active.iter().zip(self.evaluate(condition, active)?) {
            if let Some(doubt) = value[0].doubt() {
                self.strays.begin(thread, doubt);
            }
            if value[0].is_true() { &mut passed } else { &mut failed }.push(thread);
        }
        self.note_parting(!passed.is_empty() && !failed.is_empty());
        Ok((passed, failed))
    }

    pub(super) fn note_parting(&mut self, parted: bool) {
        self.flow.parted_in_loop |= parted && self.flow.open_loops > 0;
    }

    fn statement(&mut self, statement: &Stmt, active: Vec<Thread>) -> Result<Vec<Thread>> {
        match statement {
            Stmt::Declare(variable, value) => {
                active.iter().for_each(|&thread| self.variables.set(*variable, thread, None));
                if let Some(value) = value {
                    for (&thread, value) in active.iter().zip(self.evaluate(value, &active)?) {
                        self.variables.set(*variable, thread, Some(&value));
                    }
                }
                let declared = &self.program.variables[*variable];
                if let Some(&bits) =
                    declared.specialization.and_then(|id| self.inputs.specialization.get(&id))
                {
                    let value =
                        declared.ty.scalars().into_iter().map(|kind| operator::decode(kind, bits)).collect();
                    active.iter().for_each(|&thread| self.variables.set(*variable, thread, Some(&value)));
                }
                return Ok(active);
            }
            Stmt::Expr(expr) => return self.evaluate(expr, &active).map(|_| active),
            Stmt::If(condition, accept, reject) => {
                let (passed, failed) = self.split(condition, &active)?;
                return Ok(joined(self.branch(accept, passed)?, self.branch(reject, failed)?));
            }
            Stmt::Loop { before, body, step, after, span } => {
                return self.run_loop([before, step, after], body, *span, active);
            }
            Stmt::Switch(selector, cases) => return self.switch(selector, cases, active),
            Stmt::Break => self.flow.broken.extend(active),
            Stmt::Continue => self.flow.continued.extend(active),
            Stmt::Return(None) => {}
            Stmt::Return(Some(value)) => {
                let values = self.evaluate(value, &active)?;
                self.flow.returned.extend(active.into_iter().zip(values));
            }
        }
        Ok(Vec::new())
    }

    fn run_loop(
        &mut self,
        [before, step, after]: [&Option<Expr>; 3],
        body: &Block,
        span: Span,
        mut active: Vec<Thread>,
    ) -> Result<Vec<Thread>> {
        let outer = (std::mem::take(&mut self.flow.broken), std::mem::take(&mut self.flow.continued));
        self.flow.open_loops += 1;

        let (mut rounds, mut is_probing, first_step) = (0, false, self.steps);
        while !active.is_empty() {
            rounds += 1;
            if rounds > MAX_ROUNDS + 1 {
                let message =
                    format!("a loop that goes round more than {MAX_ROUNDS} times, and may be endless");
                return Err(ErrorKind::Limit.at(span, message).caused_by(Cause::MayNotEnd));
            } else if rounds > SUSPECT_ROUNDS
                && self.steps - first_step > self.max_steps / 2
                && self.waves_are_apart()
            {
                let (first, count) = (active[0], active.len());
                let shares_wave = |thread| {
                    self.program.uses_waves && self.layout.seat(thread).wave == self.layout.seat(first).wave
                };
                active.retain(|&thread| thread == first || shares_wave(thread));
                is_probing |= active.len() < count;
            }
            if rounds > STRAY_ROUNDS {
                let strays = active.extract_if(.., |&mut thread| self.strays.leaves_innermost(thread));
                self.flow.broken.extend(strays);
            }
            self.spend(active.len(), Span::default())?;
            active = self.loop_test(before, active)?;
            if let Some(trace) = self.trace.as_deref_mut().filter(|_| rounds == 1 && !active.is_empty()) {
                trace.reach(span);
            }
            active = joined(self.branch(body, active)?, std::mem::take(&mut self.flow.continued));
            if let Some(step) = step {
                self.evaluate(step, &active)?;
            }
            active = self.loop_test(after, active)?;
        }
        if is_probing {
            return Err(self.out_of_steps(span));
        }
        self.flow.open_loops -= 1;
        self.flow.parted_in_loop &= self.flow.open_loops > 0;
        self.flow.continued = outer.1;
        Ok(joined(std::mem::replace(&mut self.flow.broken, outer.0), Vec::new()))
    }

    /// Whether one wave does the same without the others.
    fn waves_are_apart(&self) -> bool {
        ![crate::Construct::Barrier, crate::Construct::Atomic]
            .iter()
            .any(|shared| self.program.constructs.contains(shared))
    }

    fn loop_test(&mut self, test: &Option<Expr>, active: Vec<Thread>) -> Result<Vec<Thread>> {
        let Some(test) = test else { return Ok(active) };
        let (passed, failed) = self.split(test, &active)?;
        self.flow.broken.extend(failed);
        Ok(passed)
    }

    fn switch(
        &mut self,
        selector: &Expr,
        cases: &[(Vec<Label>, Block)],
        active: Vec<Thread>,
    ) -> Result<Vec<Thread>> {
        let mut selectors = vec![0; self.layout.threads()];
        // One list for each case, and a last one for threads that match none.
        let mut entering = vec![Vec::new(); cases.len() + 1];
        let case_with = |label: Label| cases.iter().position(|(labels, _)| labels.contains(&label));
        for (&thread, value) in active.iter().zip(self.exact(selector, &active)?) {
            if let Some(doubt) = value[0].doubt() {
                self.strays.begin(thread, doubt);
            }
            selectors[thread] = value[0].integer() as i64;
            let case = case_with(Label::Value(selectors[thread])).or_else(|| case_with(Label::Default));
            entering[case.unwrap_or(cases.len())].push(thread);
        }
        self.note_parting(active.iter().any(|&thread| selectors[thread] != selectors[active[0]]));
        let outer = std::mem::take(&mut self.flow.broken);
        self.flow.selectors.push(selectors);
        let unmatched = entering.pop().unwrap_or_default();
        let mut falling = Vec::new();
        for ((_, body), entering) in cases.iter().zip(entering) {
            falling = self.branch(body, joined(falling, entering))?;
        }
        self.flow.selectors.pop();
        Ok(joined(joined(falling, unmatched), std::mem::replace(&mut self.flow.broken, outer)))
    }
}
