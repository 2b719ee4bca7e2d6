use hlsl::syntax::{Attribute, BinaryOp, Block, Expr, ExprKind, Label, Stmt, StmtKind, SwitchCase, Variable};
use hlsl::{Scalar, Type};

use crate::access::leaves;
use crate::expression::Want;
use crate::function::CHECKSUM;
use crate::state::{Construct, Generator, construct};

const MAX_NESTING: u32 = 4;

type Emit = fn(&mut Generator<'_, '_>) -> Option<Block>;

const STATEMENTS: &[Construct<Emit>] = &[
    construct("declaration", 8, |g| Some(vec![g.any_declaration()])),
    construct("assignment", 8, |g| g.assignment()),
    construct("compound assignment", 10, |g| g.compound_assignment()),
    construct("wave declaration", 7, |g| g.wave_declaration()),
    construct("step", 1, |g| g.step()),
    construct("call statement", 8, |g| g.call_statement()),
    construct("store", 2, |g| g.early_store()),
    construct("if", 8, |g| g.branch()),
    construct("exit", 5, |g| g.conditional_exit()),
    construct("switch", 3, |g| g.switch()),
    construct("for", 4, |g| g.counted_loop()),
    construct("while", 3, |g| g.open_loop()),
    construct("loop over keys", 1, |g| g.loop_over_keys()),
];

impl Generator<'_, '_> {
    /// Up to `count` statements, as far as the function's fuel lasts.
    pub fn statements(&mut self, count: u32) -> Block {
        let mut block = Vec::new();
        for _ in 0..count {
            let Some(fuel) = self.fuel.checked_sub(1) else { break };
            self.fuel = fuel;
            self.cost += self.context.repeats;
            block.extend(
                self.first_that_applies(STATEMENTS, |generator, emit| emit(generator)).unwrap_or_default(),
            );
        }
        block
    }

    pub fn can_nest(&self) -> bool {
        self.context.nesting < MAX_NESTING && self.fuel > 0
    }

    /// The body of a branch or a loop. It leaves a trace of its variables, and of having run.
    pub fn body(&mut self) -> Block {
        let inside = |generator: &mut Self| {
            let (scope, count) = (generator.variables.len(), generator.entropy.range(1..=3));
            let mut block = generator.diverging_statements(count);
            if generator.variables.len() > scope || block.is_empty() || generator.entropy.percent(30) {
                block.extend(generator.checksum_update());
            }
            block
        };
        self.within(|context| context.nesting += 1, inside)
    }

    fn diverging_statements(&mut self, count: u32) -> Block {
        self.context.waves_allowed &= self.settings.divergent_waves;
        self.statements(count)
    }

    /// Folds a part of the newest variable into the checksum or, in a pure function, into a local.
    pub fn checksum_update(&mut self) -> Option<Stmt> {
        let newest = self.variables.last()?.clone();
        let (leaf, ty) = self.entropy.choose(&leaves(Expr::name(&newest.name), &newest.ty))?;
        let (kind, width) = ty.numeric()?;
        let component = if width > 1 { self.narrowed(leaf, width, 1) } else { leaf };
        let word = if kind == Scalar::Float {
            self.bits_of(component, kind, Scalar::Uint)
        } else {
            self.converted(component, kind, Scalar::Uint, 1)
        };
        let is_sink =
            |variable: &&crate::state::Variable| self.can_write(variable) && variable.ty == Type::UINT;
        let sink = Expr::name(if self.context.pure {
            self.variables.iter().find(is_sink)?.name.as_str()
        } else {
            CHECKSUM
        });
        let mixed = sink.clone().binary(BinaryOp::Multiply, Expr::uint(self.entropy.range(1..=15) * 2 + 1));
        Some(sink.assign(None, mixed.binary(BinaryOp::Add, word)).into())
    }

    pub fn expression_depth(&mut self) -> u32 {
        self.entropy.pick([1, 1, 2, 2, 2, 3])
    }

    fn any_declaration(&mut self) -> Stmt {
        let (ty, constant) = (self.any_type(), self.entropy.percent(10));
        self.declaration(&ty, constant).1
    }

    pub fn declaration(&mut self, ty: &Type, constant: bool) -> (String, Stmt) {
        let (name, depth) = (self.fresh_name("v"), self.expression_depth());
        let variable = Variable { constant, ..Variable::new(ty, &name, self.initializer(ty, depth)) };
        self.declare(&name, ty, !constant);
        (name, variable.into())
    }

    /// Declares a variable for an expression that is already written.
    pub fn declaration_of(&mut self, ty: &Type, value: Expr) -> Stmt {
        let name = self.fresh_name("v");
        self.declare(&name, ty, true);
        Variable::new(ty, &name, value).into()
    }

    /// Inside a block the result reaches the checksum, which shows which lanes were active there.
    fn wave_declaration(&mut self) -> Option<Block> {
        let want = Want { kind: self.scalar_kind(), width: self.width(), depth: 1 };
        let value = self.wave_operation(want)?;
        Some(vec![self.declaration_of(&want.ty(), value)])
    }

    fn assignment(&mut self) -> Option<Block> {
        let ((place, ty), depth) = (self.place()?, self.expression_depth());
        Some(vec![place.assign(None, self.value(&ty, depth)?).into()])
    }

    fn compound_assignment(&mut self) -> Option<Block> {
        let ((place, ty), depth) = (self.place()?, self.expression_depth());
        let (kind, width) = ty.numeric()?;
        let (op, value, guard) = self.operator(Want { kind, width, depth })?;
        Some(vec![self.guarded_if(place.assign(Some(op), value), guard).into()])
    }

    fn step(&mut self) -> Option<Block> {
        let (place, _) = self.place().filter(|(_, ty)| matches!(ty, Type::Numeric(Scalar::Uint, _)))?;
        let (down, postfix) = (self.entropy.percent(50), self.entropy.percent(50));
        Some(vec![Expr::from(ExprKind::Step { down, postfix, target: place.into() }).into()])
    }

    /// Leaves most of the output for the variables at the end.
    fn early_store(&mut self) -> Option<Block> {
        if !self.context.in_main || !self.output_has_room(22) {
            return None;
        }
        let want = Want { kind: self.scalar_kind(), width: self.width(), depth: self.expression_depth() };
        let value = self.numeric(want);
        Some(vec![self.store(value, &want.ty())?])
    }

    pub fn with_hint(&mut self, kind: StmtKind, hints: &[&str]) -> Stmt {
        let hint = self.entropy.percent(15).then(|| self.entropy.choose(hints)).flatten();
        Stmt { attributes: hint.iter().map(|name| Attribute::new(name, &[])).collect(), ..kind.into() }
    }

    fn branch(&mut self) -> Option<Block> {
        let condition = self.can_nest().then(|| self.condition())?;
        let mut accept = self.body();
        if self.entropy.percent(20) {
            accept.extend(self.exit().unwrap_or_default());
        }
        let reject = if self.entropy.percent(45) { self.body() } else { Vec::new() };
        Some(vec![self.with_hint(StmtKind::If { condition, accept, reject }, &["branch"])])
    }

    fn conditional_exit(&mut self) -> Option<Block> {
        let accept = self.exit()?;
        Some(vec![StmtKind::If { condition: self.condition(), accept, reject: Vec::new() }.into()])
    }

    /// `break`, `continue` or `return`.
    pub fn exit(&mut self) -> Option<Block> {
        // Leaving `main` skips its stores, and may leave a later wave operation in divergent flow.
        let may_return = !self.context.in_main
            || (self.context.nesting > 0 && self.settings.divergent_waves && self.output_has_room(22));
        let weights = [
            3 * u32::from(self.context.can_break),
            3 * u32::from(self.context.can_continue),
            u32::from(may_return),
        ];
        Some(match self.entropy.weighted(&weights)? {
            0 => vec![StmtKind::Break.into()],
            1 => vec![StmtKind::Continue.into()],
            _ if self.context.in_main => {
                vec![self.store(Expr::name(CHECKSUM), &Type::UINT)?, StmtKind::Return(None).into()]
            }
            _ => vec![self.return_statement()],
        })
    }

    pub fn return_statement(&mut self) -> Stmt {
        let (result, depth) = (self.context.result.clone(), self.expression_depth());
        StmtKind::Return(if result == Type::Void { None } else { self.value(&result, depth) }).into()
    }

    fn switch(&mut self) -> Option<Block> {
        let mut selector = self.can_nest().then(|| self.varying_uint(1))?;
        let mut values: Vec<i64> = (0..4).collect();
        if !self.entropy.percent(10) {
            selector = selector.binary(BinaryOp::And, Expr::uint(3));
            if self.entropy.percent(25) {
                selector = Expr::call("int", [selector]).binary(BinaryOp::Subtract, Expr::int(2));
                values = (-2..2).collect();
            }
        }
        let mut labels = Vec::new();
        for _ in 0..self.entropy.pick([2, 2, 2, 3, 3, 3, 1, 1, 4, 0]) {
            let at = self.entropy.range(0..=values.len() as u32 - 1) as usize;
            labels.push(Label::Value(values.remove(at)));
        }
        if labels.is_empty() || self.entropy.percent(70) {
            let at = if self.entropy.percent(20) {
                self.entropy.range(0..=labels.len() as u32) as usize
            } else {
                labels.len()
            };
            labels.insert(at, Label::Default);
        }
        let (mut cases, mut fallen_into) = (Vec::new(), false);
        while !labels.is_empty() {
            let count = if self.entropy.percent(15) { labels.len().min(2) } else { 1 };
            let own: Vec<Label> = labels.drain(..count).collect();
            let falls = !labels.is_empty() && !self.shader_model_5() && self.entropy.percent(12);
            // Lanes with different selectors may or may not run together, so wave operations stay out.
            let one_selector = !fallen_into && matches!(own[..], [Label::Value(_)]);
            cases.push(SwitchCase { labels: own, body: self.case_body(one_selector, falls) });
            fallen_into = falls;
        }
        Some(vec![self.with_hint(StmtKind::Switch { selector, cases }, &["branch"])])
    }

    fn case_body(&mut self, one_selector: bool, falls: bool) -> Block {
        let shader_model_5 = self.shader_model_5();
        let mut body = self.within(
            |context| {
                context.can_break = true;
                context.can_continue &= !shader_model_5;
                context.waves_allowed &= one_selector;
            },
            |generator| {
                let mut body = generator.body();
                if !falls {
                    let exit = generator.entropy.percent(25).then(|| generator.exit()).flatten();
                    body.extend(exit.unwrap_or_else(|| vec![StmtKind::Break.into()]));
                }
                body
            },
        );
        if body.is_empty() || body.iter().any(|statement| matches!(statement.kind, StmtKind::Declare(_))) {
            body = vec![StmtKind::Block(body).into()];
        }
        body
    }
}
