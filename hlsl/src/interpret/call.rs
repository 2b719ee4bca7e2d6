//! Calls of the program's own functions.

use super::expression::in_thread_order;
use super::loans::Loan;
use super::place::Place;
use super::tracked::stray::Region;
use super::undefined::Undefined;
use super::value::{Value, Word, all_of};
use super::{Defined, Machine, Thread, located};
use crate::Type;
use crate::error::Result;
use crate::ir::{Expr, VariableId};
use crate::syntax::Direction;

/// An `out` or `inout` argument.
struct Outgoing<'e> {
    argument: &'e Expr,
    direction: Direction,
    parameter: VariableId,
    /// One for each active thread.
    places: Vec<Place<'e>>,
}

impl Machine<'_> {
    /// Arguments are copied in before the body, and out after it.
    pub(super) fn call(&mut self, callee: usize, call: &Expr, active: &[Thread]) -> Result<Vec<Value>> {
        let function = &self.program.functions[callee];
        let mut incoming = Vec::new();
        let mut outgoing = Vec::new();
        for (&(direction, parameter), argument) in function.parameters.iter().zip(&call.operands) {
            if direction == Direction::In {
                incoming.push(Some(self.evaluate(argument, active)?));
                continue;
            }
            let places = self.places(argument, active)?;
            if direction == Direction::InOut {
                incoming.push(Some(located(self.copy_in(&places, parameter), argument.span)?));
            } else {
                incoming.push(None);
            }
            outgoing.push(Outgoing { argument, direction, parameter, places });
        }
        for (&(_, parameter), values) in function.parameters.iter().zip(&incoming) {
            for (position, &thread) in active.iter().enumerate() {
                self.variables.set(parameter, thread, values.as_ref().map(|values| &values[position]));
            }
        }

        let loans = self.loans_for(&outgoing, active);
        for loan in &loans {
            located(self.loans.begin(loan), call.span)?;
        }
        let earlier_words = self.memory.lent_words();
        for place in outgoing.iter().flat_map(|outgoing| &outgoing.places) {
            if let &Place::Memory(address, cells, _) = place {
                self.memory.lend(address, cells);
            }
        }
        let results = self.run_function(callee, active)?;
        self.memory.end_loans_after(earlier_words);
        for loan in &loans {
            self.loans.end(loan);
        }

        located(self.copy_out(&outgoing, active), call.span)?;
        Ok(results)
    }

    /// Runs a function whose parameters are set, and gives each thread's result.
    pub(super) fn run_function(&mut self, index: usize, active: &[Thread]) -> Result<Vec<Value>> {
        let function = &self.program.functions[index];
        let outer = std::mem::take(&mut self.flow.returned);
        let (fell_off, strayed) = self
            .in_region(Region::Function(index), |machine| machine.block(&function.body, active.to_vec()))?;
        let mut returned = std::mem::replace(&mut self.flow.returned, outer);
        if function.result == Type::Void {
            return Ok(vec![Value::new(); active.len()]);
        }
        for thread in fell_off {
            let kinds = function.result.scalars().into_iter();
            returned.push((thread, kinds.map(|kind| Word::unknown(kind, Undefined::NoResult)).collect()));
        }
        for (thread, doubt) in strayed {
            let words = returned.iter_mut().filter(|(own, _)| *own == thread).flat_map(|(_, value)| value);
            words.for_each(|word| *word = word.doubted(doubt));
        }
        Ok(in_thread_order(returned))
    }

    fn copy_in(&mut self, places: &[Place<'_>], parameter: VariableId) -> Defined<Vec<Value>> {
        let kinds = self.program.variables[parameter].ty.scalars();
        all_of(places.iter().map(|place| {
            let value = self.read(place)?;
            self.rigour.converted(value.iter(), &kinds)
        }))
    }

    fn copy_out(&mut self, outgoing: &[Outgoing<'_>], active: &[Thread]) -> Defined<()> {
        let kinds: Vec<_> = outgoing.iter().map(|outgoing| outgoing.argument.ty.scalars()).collect();
        for (position, &thread) in active.iter().enumerate() {
            let mut writes = Vec::new();
            for (Outgoing { parameter, places, .. }, kinds) in outgoing.iter().zip(&kinds) {
                let value = self.variables.read_whole(*parameter, thread);
                let value = value.or(Err(Undefined::UnwrittenOutParameter))?;
                writes.push((&places[position], self.rigour.converted(value.iter(), kinds)?));
            }
            self.write_all(&writes)?;
        }
        Ok(())
    }

    /// The variables for which a compiler may pass the address of a static.
    fn loans_for<'p>(&self, outgoing: &'p [Outgoing<'_>], active: &[Thread]) -> Vec<Loan<'p>> {
        let mut loans = Vec::new();
        for (at, Outgoing { argument, direction, parameter, places }) in outgoing.iter().enumerate() {
            let is_static = argument.root().is_some_and(|root| self.program.variables[root].global);
            if !is_static && self.loans.is_empty() {
                continue;
            }
            let keeps_type = argument.ty.scalars() == self.program.variables[*parameter].ty.scalars();
            for (position, &thread) in active.iter().enumerate() {
                let Place::Scalars(scalars) = &places[position] else { continue };
                let mut others = outgoing[..at].iter().chain(&outgoing[at + 1..]);
                let must_be_copied = others.any(|other| match &other.places[position] {
                    Place::Scalars(theirs) => theirs.iter().any(|scalar| scalars.contains(scalar)),
                    Place::Memory(..) | Place::Somewhere(..) => false,
                });
                if !must_be_copied {
                    loans.push(Loan {
                        argument: scalars,
                        is_static,
                        parameter: self.variables.range(*parameter, thread),
                        starts_equal: *direction == Direction::InOut && keeps_type,
                    });
                }
            }
        }
        loans
    }
}
