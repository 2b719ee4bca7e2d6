//! Whether a variable can be read before it is set, by the flow of control alone. This is how compilers judge it.

use std::collections::{BTreeSet, HashMap};

use crate::ir::{Block, Expr, ExprKind, Function, Label, Program, Stmt, VariableId};
use crate::syntax::Direction;

/// The scalars that some way here has not set. `None` where no way leads.
type Unset = Option<BTreeSet<(VariableId, usize)>>;

impl Program {
    /// The names of the locals that some way through the branches reads before they are set, and of the `out`
    /// parameters that one leaves unset. No input may take that way. A compiler inlines calls, so it may also name a
    /// parameter that such a local is passed to.
    pub fn possibly_unset(&self) -> Vec<&str> {
        let mut names = Vec::new();
        let mut given_unset = BTreeSet::new();
        // Callers come first, since they decide which parameters start unset.
        for function in self.functions.iter().rev() {
            let mut flow = Flow {
                program: self,
                function,
                here: Some(BTreeSet::new()),
                at_break: None,
                at_continue: None,
                found: BTreeSet::new(),
                given_unset: BTreeSet::new(),
            };
            for &(_, id) in function.parameters.iter().filter(|(_, id)| given_unset.contains(id)) {
                flow.declare(id);
                flow.found.insert(id);
            }
            flow.outputs().for_each(|id| flow.declare(id));
            flow.block(&function.body);
            flow.leave();
            given_unset.append(&mut flow.given_unset);
            names.extend(flow.found.iter().map(|&variable| self.variables[variable].name.as_str()));
        }
        names
    }
}

struct Flow<'a> {
    program: &'a Program,
    function: &'a Function,
    here: Unset,
    at_break: Unset,
    at_continue: Unset,
    found: BTreeSet<VariableId>,
    /// The parameters of other functions to which this one passes an unset value.
    given_unset: BTreeSet<VariableId>,
}

/// Scalars of a variable.
struct Place {
    variable: VariableId,
    scalars: Vec<usize>,
    /// If not, an index chooses among them.
    is_exact: bool,
}

fn join(into: &mut Unset, other: Unset) {
    other.into_iter().for_each(|other| into.get_or_insert_default().extend(other));
}

fn constant(expr: &Expr) -> Option<i128> {
    match expr.kind {
        ExprKind::Below(_) => constant(expr.operands.first()?),
        _ => expr.folded(&HashMap::new()),
    }
}

impl<'a> Flow<'a> {
    fn outputs(&self) -> impl Iterator<Item = VariableId> + use<'a> {
        let parameters = self.function.parameters.iter();
        parameters.filter(|(direction, _)| *direction == Direction::Out).map(|&(_, id)| id)
    }

    fn whole(&self, variable: VariableId) -> Place {
        Place { variable, scalars: (0..self.program.variables[variable].ty.size()).collect(), is_exact: true }
    }

    fn declare(&mut self, id: VariableId) {
        let scalars = self.whole(id).scalars;
        if let Some(unset) = &mut self.here {
            unset.extend(scalars.into_iter().map(|scalar| (id, scalar)));
        }
    }

    fn leave(&mut self) {
        self.outputs().for_each(|id| self.read(&self.whole(id)));
        self.here = None;
    }

    fn is_unset(&self, Place { variable, scalars, .. }: &Place) -> bool {
        self.here.iter().any(|unset| scalars.iter().any(|&scalar| unset.contains(&(*variable, scalar))))
    }

    fn read(&mut self, place: &Place) {
        if self.is_unset(place) {
            self.found.insert(place.variable);
        }
    }

    fn pass(&mut self, argument: &Expr, parameter: VariableId) {
        if let Some(place) = self.place(argument)
            && self.is_unset(&place)
        {
            self.found.insert(place.variable);
            self.given_unset.insert(parameter);
        }
    }

    fn write(&mut self, target: &Expr) {
        if let (Some(Place { variable, scalars, is_exact: true }), Some(unset)) =
            (self.place(target), &mut self.here)
        {
            for scalar in scalars {
                unset.remove(&(variable, scalar));
            }
        }
    }

    /// Evaluates all of `expr` but for the variable that it is a part of.
    fn place(&mut self, expr: &Expr) -> Option<Place> {
        if let ExprKind::Variable(id) = expr.kind {
            return Some(self.whole(id));
        }
        let Some((base, indices)) = expr.root().and(expr.operands.split_first()) else {
            self.operation(expr);
            return None;
        };
        indices.iter().for_each(|index| self.evaluate(index));
        let (place, size) = (self.place(base)?, expr.ty.size());
        let run = |start: usize| Some(place.scalars.get(start..start.checked_add(size)?)?.to_vec());
        let part = match &expr.kind {
            _ if !place.is_exact => None,
            ExprKind::Member(at) => run(base.ty.parts().iter().take(*at).map(crate::Type::size).sum()),
            ExprKind::Swizzle(picks) => {
                picks.iter().map(|&at| place.scalars.get(usize::from(at)).copied()).collect()
            }
            _ => indices
                .first()
                .and_then(constant)
                .and_then(|at| run(usize::try_from(at).ok()?.checked_mul(size)?)),
        };
        Some(Place {
            variable: place.variable,
            is_exact: part.is_some(),
            scalars: part.unwrap_or(place.scalars),
        })
    }

    fn evaluate(&mut self, expr: &Expr) {
        self.place(expr).iter().for_each(|place| self.read(place));
    }

    fn operation(&mut self, expr: &Expr) {
        match (&expr.kind, expr.operands.as_slice()) {
            (ExprKind::Assign { op: None, .. }, [target, value]) => {
                self.evaluate(value);
                self.write(target);
            }
            (ExprKind::Scatter, [value, targets @ ..]) => {
                self.evaluate(value);
                targets.iter().for_each(|target| self.write(target));
            }
            (ExprKind::Conditional, [condition, accept, reject]) => {
                self.evaluate(condition);
                self.either([accept, reject], Self::evaluate);
            }
            (&ExprKind::Call(callee), arguments) => {
                let (outputs, inputs): (Vec<_>, Vec<_>) = arguments
                    .iter()
                    .zip(&self.program.functions[callee].parameters)
                    .partition(|(_, (direction, _))| *direction == Direction::Out);
                inputs.into_iter().for_each(|(argument, &(_, parameter))| self.pass(argument, parameter));
                outputs.into_iter().for_each(|(argument, _)| self.write(argument));
            }
            (_, operands) => operands.iter().for_each(|operand| self.evaluate(operand)),
        }
    }

    fn either<T>(&mut self, [one, other]: [&T; 2], follow: fn(&mut Self, &T)) {
        let before = self.here.clone();
        follow(self, one);
        let after_one = std::mem::replace(&mut self.here, before);
        follow(self, other);
        join(&mut self.here, after_one);
    }

    fn block(&mut self, block: &Block) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Declare(id, None) => self.declare(*id),
            // A variable is in scope in its own initializer.
            Stmt::Declare(id, Some(initializer)) => {
                self.declare(*id);
                self.evaluate(initializer);
                if let Some(unset) = &mut self.here {
                    unset.retain(|(variable, _)| variable != id);
                }
            }
            Stmt::Expr(expr) => self.evaluate(expr),
            Stmt::If(condition, accept, reject) => {
                self.evaluate(condition);
                self.either([accept, reject], Self::block);
            }
            // One turn is enough, as a later one starts with no less set.
            Stmt::Loop { before, body, step, after, .. } => self.breakable(|flow| {
                let outer = flow.at_continue.take();
                before.iter().for_each(|test| flow.test(test));
                flow.block(body);
                join(&mut flow.here, std::mem::replace(&mut flow.at_continue, outer));
                step.iter().for_each(|step| flow.evaluate(step));
                after.iter().for_each(|test| flow.test(test));
                flow.here = None;
            }),
            Stmt::Switch(selector, cases) => self.breakable(|flow| {
                flow.evaluate(selector);
                let start = flow.here.take();
                for (_, body) in cases {
                    join(&mut flow.here, start.clone());
                    flow.block(body);
                }
                if !cases.iter().any(|(labels, _)| labels.contains(&Label::Default)) {
                    join(&mut flow.here, start);
                }
            }),
            Stmt::Break => join(&mut self.at_break, self.here.take()),
            Stmt::Continue => join(&mut self.at_continue, self.here.take()),
            Stmt::Return(value) => {
                value.iter().for_each(|value| self.evaluate(value));
                self.leave();
            }
        }
    }

    fn breakable(&mut self, inside: impl FnOnce(&mut Self)) {
        let outer = self.at_break.take();
        inside(self);
        join(&mut self.here, std::mem::replace(&mut self.at_break, outer));
    }

    fn test(&mut self, condition: &Expr) {
        self.evaluate(condition);
        if constant(condition).is_none_or(|value| value == 0) {
            join(&mut self.at_break, self.here.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use model::Flags;

    fn unset(helpers: &str, body: &str) -> Option<String> {
        let source = format!(
            "RWByteAddressBuffer o : register(u0);\nstruct S {{ uint2 m; uint n; }};\n{helpers}\n\
            [numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {{ {body} }}"
        );
        let program =
            crate::analyse(&source, &Flags::compute(6, 0)).unwrap_or_else(|error| panic!("{error}"));
        program.possibly_unset().first().map(|&name| name.into())
    }

    #[test]
    fn a_variable_is_set_only_if_every_way_sets_it() {
        for (setting, is_set) in [
            ("", false),
            ("a = a + 1u;", false),
            ("a++;", false),
            ("if (id) a = 1u;", false),
            ("if (id) a = 1u; else a = 2u;", true),
            ("if (id) a = 1u; else return;", true),
            ("for (uint i = 0u; i < id; i++) a = 1u;", false),
            ("do { a = 1u; } while (id > 9u);", true),
            ("do { if (id) continue; a = 1u; } while (false);", false),
            ("while (true) { if (id) { a = 1u; break; } a = 2u; break; }", true),
            ("while (true) { if (id) break; a = 2u; break; }", false),
            ("switch (id) { case 0: a = 1u; break; }", false),
            ("switch (id) { case 0: case 1: a = 1u; break; default: a = 2u; break; }", true),
            ("switch (id) { case 0: a = 1u; default: break; }", false),
            ("do { switch (id) { default: break; } a = 1u; } while (false);", true),
            ("uint b; asuint(1.0L, a, b);", true),
            ("InterlockedAdd(total, 1u, a);", true),
            ("set(a);", true),
            ("bump(a);", false),
        ] {
            let helpers =
                "groupshared uint total; void set(out uint p) { p = 1u; } void bump(inout uint p) { p++; }";
            let found = unset(helpers, &format!("uint a; {setting} o.Store(id * 4u, a);"));
            assert_eq!(found.as_deref(), (!is_set).then_some("a"), "{setting}");
        }
    }

    #[test]
    fn parts_are_told_apart() {
        for (setting, reading, is_set) in [
            ("a[1].m.y = 1u;", "a[1].m[1]", true),
            ("a[1].m.y = 1u;", "a[1].m.x", false),
            ("a[1].m = 1u;", "a[1].n", false),
            ("a[1].m = 1u;", "a[1].m[id & 1u]", true),
            ("a[0] = (S)0;", "a[id & 1u].n", false),
            ("a[id & 1u] = (S)0;", "a[0].n", false),
        ] {
            let found = unset("", &format!("S a[2]; {setting} o.Store(id * 4u, {reading});"));
            assert_eq!(found.is_none(), is_set, "{setting} {reading}");
        }
    }

    #[test]
    fn an_out_parameter_must_be_set_at_every_return() {
        let found = |body| unset(&format!("void f(uint n, out uint p) {{ {body} }}"), "uint a; f(id, a);");
        assert_eq!(found("if (n) return; p = 1u;").as_deref(), Some("p"));
        assert_eq!(found("p = 1u; if (n) return;"), None);
    }
}
