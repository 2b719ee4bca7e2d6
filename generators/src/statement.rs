use hlsl::Type;
use hlsl::syntax::{self, Attribute, Block, Expr, ExprKind, Stmt, StmtKind};

use crate::Feature;
use crate::access::Access;
use crate::expression::Want;
use crate::observe::CHECKSUM;
use crate::state::{Construct, Generator, Home, Variable, construct};

const MAX_NESTING: u32 = 4;

type Emit = fn(&mut Generator<'_, '_>) -> Option<Block>;

const STATEMENTS: &[Construct<Emit>] = &[
    construct("declaration", 8, |g| Some(g.any_declaration())),
    construct("late initialization", 1, |g| Some(g.late_initialization())),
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
    construct("loop over keys", 2, |g| g.loop_over_keys()),
    construct("copy loop", 2, |g| g.copy_loop()),
    construct("memory read", 5, |g| g.memory_read()),
    construct("memory write", 5, |g| g.memory_write()),
    construct("templated store", 4, |g| g.templated_store()),
    construct("exchange", 5, |g| g.exchange()),
    construct("atomic", 6, |g| g.atomic()),
    construct("resource local", 4, |g| g.resource_local()),
    construct("inexact store", 3, |g| g.inexact_store()),
    construct("split double", 3, |g| g.split_double()),
    construct("discard", 3, |g| g.discard()),
    construct("pixel declaration", 8, |g| g.pixel_declaration()),
    construct("ray query", 2, |g| g.ray_query()),
    construct("trace ray", 4, |g| g.trace_ray()),
    construct("snippet", 24, |g| g.snippet()),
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

    pub fn expression_depth(&mut self) -> u32 {
        self.entropy.pick([1, 1, 2, 2, 2, 3])
    }

    fn any_declaration(&mut self) -> Block {
        let (ty, constant, mut block) = (self.any_type(), self.entropy.percent(10), Vec::new());
        self.declaration(&ty, constant, &mut block);
        block
    }

    /// Adds a new variable to `block`.
    pub fn declaration(&mut self, ty: &Type, constant: bool, block: &mut Block) -> Variable {
        let (name, depth) = (self.fresh_name("v"), self.expression_depth());
        block.push(
            syntax::Variable {
                constant,
                ..syntax::Variable::new(self.spelled(ty), &name, self.initializer(ty, depth))
            }
            .into(),
        );
        let variable = Variable { name, ty: ty.clone(), writable: !constant, home: Home::Local };
        self.variables.push(variable.clone());
        // It may have started as zeros, for want of another way to write it.
        for _ in 0..if ty.has_bit_fields() { 3 } else { 0 } {
            if let Some((place, part)) = self.part(Access::Write, 95, |other| other.name == variable.name) {
                block.push(place.assign(None, self.value(&part, 1)).into());
            }
        }
        variable
    }

    /// Declares a variable for an expression that is already written.
    pub fn declaration_of(&mut self, ty: &Type, value: Expr) -> Stmt {
        let name = self.fresh_name("v");
        self.declare(&name, ty, true);
        syntax::Variable::new(self.spelled(ty), &name, value).into()
    }

    /// A variable without an initializer, which each path through a branch then assigns.
    fn late_initialization(&mut self) -> Block {
        let (name, ty) = (self.fresh_name("v"), self.any_type());
        let declarator = syntax::Declarator::new(self.spelled(&ty), &name);
        let condition = self.condition();
        let [mut accept, reject] = [(); 2].map(|()| {
            self.diverging(|generator| {
                vec![Stmt::from(Expr::name(&name).assign(None, generator.value(&ty, 1)))]
            })
        });
        let branch = if self.entropy.percent(60) {
            StmtKind::If { condition, accept, reject }
        } else {
            // As translators write it: a block that `break` leaves.
            accept.push(StmtKind::Break.into());
            let body = [
                vec![StmtKind::If { condition, accept, reject: Vec::new() }.into()],
                reject,
                vec![StmtKind::Break.into()],
            ]
            .concat();
            match self.entropy.range(0..=2) {
                0 => StmtKind::DoWhile { body, condition: Expr::bool(false) },
                1 => StmtKind::While { condition: Expr::bool(true), body },
                _ => StmtKind::Switch {
                    selector: Expr::uint(0),
                    cases: vec![syntax::SwitchCase { labels: vec![syntax::Label::Default], body }],
                },
            }
        };
        self.declare(&name, &ty, true);
        vec![syntax::Variable { constant: false, declarator, initializer: None }.into(), branch.into()]
    }

    /// Inside a block the result reaches the checksum, which shows which lanes were active there.
    fn wave_declaration(&mut self) -> Option<Block> {
        let mut want = Want::new(self.scalar_kind(), self.width(), 1);
        if self.sometimes(Feature::Matrices, 15) {
            want = want.matrix(2, self.matrix_side());
        }
        let value = self.wave_operation(want)?;
        Some(vec![self.declaration_of(&want.ty(), value)])
    }

    fn assignment(&mut self) -> Option<Block> {
        let ((place, ty), depth) = (self.place()?, self.expression_depth());
        Some(vec![place.assign(None, self.value(&ty, depth)).into()])
    }

    fn compound_assignment(&mut self) -> Option<Block> {
        let ((place, ty), depth) = (self.place()?, self.expression_depth());
        let (op, value, guard) = self.operator(Want::like(&ty, depth)?)?;
        Some(vec![self.guarded_if(place.assign(Some(op), value), guard).into()])
    }

    fn step(&mut self) -> Option<Block> {
        let (place, _) =
            self.place().filter(|(_, ty)| ty.component().is_some_and(|kind| kind == kind.unsigned()))?;
        let (down, postfix) = (self.entropy.percent(50), self.entropy.percent(50));
        Some(vec![Expr::from(ExprKind::Step { down, postfix, target: place.into() }).into()])
    }

    /// Leaves most of the output for the variables at the end.
    fn early_store(&mut self) -> Option<Block> {
        if !self.context.in_main || !self.output_has_room(22) {
            return None;
        }
        let want = Want::new(self.scalar_kind(), self.width(), self.expression_depth());
        let value = self.numeric(want);
        Some(vec![self.store(value, &want.ty())?])
    }

    pub fn with_hint(&mut self, kind: StmtKind, hints: &[&str]) -> Stmt {
        let hint = self.entropy.percent(15).then(|| self.entropy.choose(hints)).flatten();
        // FXC refuses to flatten side effects.
        let hint = hint.filter(|&hint| hint != "flatten" || self.context.pure || self.dialect.has_model_6(0));
        Stmt { attributes: hint.iter().map(|name| Attribute::new(name, &[])).collect(), ..kind.into() }
    }

    fn branch(&mut self) -> Option<Block> {
        let condition = self.can_nest().then(|| self.condition())?;
        let mut accept = self.body();
        if self.entropy.percent(20) {
            accept.extend(self.exit().unwrap_or_default());
        }
        let reject = if self.entropy.percent(45) { self.body() } else { Vec::new() };
        Some(vec![
            self.with_hint(StmtKind::If { condition, accept, reject }, &["branch", "branch", "flatten"]),
        ])
    }

    fn conditional_exit(&mut self) -> Option<Block> {
        let accept = self.exit()?;
        Some(vec![StmtKind::If { condition: self.condition(), accept, reject: Vec::new() }.into()])
    }

    /// Whether no thread may leave `main` early. Another stage has outputs to write at its end.
    pub fn keeps_all_threads(&self) -> bool {
        self.memory.has_barriers || self.dialect.stage.is_some()
    }

    /// `break`, `continue` or `return`.
    pub fn exit(&mut self) -> Option<Block> {
        // Leaving `main` skips its stores, and may leave a later wave operation in divergent flow.
        let may_return = !self.context.in_main
            || (self.context.nesting > 0
                && !self.keeps_all_threads()
                && self.settings.divergent_waves
                && self.output_has_room(22)
                && !self.keeps_quads_whole());
        let weights = [
            3 * u32::from(self.context.can_break),
            3 * u32::from(self.context.can_continue),
            u32::from(may_return),
        ];
        Some(match self.entropy.weighted(&weights)? {
            0 => vec![StmtKind::Break.into()],
            1 => vec![StmtKind::Continue.into()],
            _ if self.context.in_main => {
                vec![self.store(Expr::name(CHECKSUM), &Type::UINT)?, self.return_statement()]
            }
            _ => vec![self.return_statement()],
        })
    }

    pub fn return_statement(&mut self) -> Stmt {
        let (result, depth) = (self.context.result.clone(), self.expression_depth());
        StmtKind::Return((result != Type::Void).then(|| self.value(&result, depth))).into()
    }
}
