//! Loops. Each has a counter that its body cannot write, so each ends.

use hlsl::Type;
use hlsl::syntax::{BinaryOp, Block, Expr, ExprKind, Stmt, StmtKind, Variable};

use crate::access::Access;
use crate::expression::Want;
use crate::state::Generator;
use crate::wave::WaveMode;

/// The most times that nested loops may repeat one statement.
const MAX_REPEATS: u32 = 40;

fn stepped(counter: &str, down: bool) -> Expr {
    ExprKind::Step { down, postfix: true, target: Expr::name(counter).into() }.into()
}

impl Generator<'_, '_> {
    /// An iteration count that the enclosing loops leave room for.
    fn iterations(&mut self) -> Option<u32> {
        let count = self.entropy.pick([2, 3, 3, 4, 1, 5]);
        (self.can_nest() && self.context.repeats * count <= MAX_REPEATS).then_some(count)
    }

    /// Runs `inside` as the head and body of a loop.
    fn looping<T>(&mut self, iterations: u32, can_continue: bool, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.diverging(|generator| {
            generator.context.repeats *= iterations;
            (generator.context.can_break, generator.context.can_continue) = (true, can_continue);
            inside(generator)
        })
    }

    /// At most `iterations`, and often different in each thread.
    fn bound(&mut self, iterations: u32) -> Expr {
        match self.entropy.range(0..=4) {
            2 => self.varying_uint(1).binary(BinaryOp::Remainder, Expr::uint(iterations + 1)),
            3..=4 => self
                .varying_uint(1)
                .binary(BinaryOp::Remainder, Expr::uint(iterations))
                .binary(BinaryOp::Add, Expr::uint(1)),
            _ => Expr::uint(iterations),
        }
    }

    pub fn counted_loop(&mut self) -> Option<Block> {
        let (iterations, counter, down) =
            (self.iterations()?, self.fresh_name("i"), self.entropy.percent(25));
        let kind = self.looping(iterations, true, |generator| {
            let bound = generator.bound(iterations);
            let (ty, first, condition) = match down {
                true => (
                    Type::INT,
                    Expr::call("int", [bound]),
                    Expr::name(&counter).binary(BinaryOp::Greater, Expr::int(0)),
                ),
                false => (Type::UINT, Expr::uint(0), Expr::name(&counter).binary(BinaryOp::Less, bound)),
            };
            generator.declare(&counter, &ty, false);
            let start = Some(Box::new(Variable::new(&ty, &counter, first).into()));
            StmtKind::For {
                start,
                condition: Some(condition),
                step: Some(stepped(&counter, down)),
                body: generator.body(),
            }
        });
        Some(vec![self.with_hint(kind, &["loop", "loop", "fastopt"])])
    }

    /// `while`, `do` or `for (;;)`. The counter steps first, so that `continue` cannot skip it.
    pub fn open_loop(&mut self) -> Option<Block> {
        let (iterations, counter) = (self.iterations()?, self.fresh_name("n"));
        let kind = self.looping(iterations, true, |generator| {
            let mut condition = Expr::name(&counter).binary(BinaryOp::Less, generator.bound(iterations));
            generator.declare(&counter, &Type::UINT, false);
            if generator.entropy.percent(30) {
                condition = condition.binary(BinaryOp::LogicalAnd, generator.condition());
            }
            let mut body = vec![stepped(&counter, false).into()];
            body.extend(generator.body());
            match generator.entropy.range(0..=2) {
                0 => StmtKind::While { condition, body },
                1 => StmtKind::DoWhile { body, condition },
                _ => {
                    let condition = condition.unary(hlsl::syntax::UnaryOp::Not);
                    body.insert(
                        0,
                        StmtKind::If { condition, accept: vec![StmtKind::Break.into()], reject: Vec::new() }
                            .into(),
                    );
                    StmtKind::For { start: None, condition: None, step: None, body }
                }
            }
        });
        self.declare(&counter, &Type::UINT, false);
        Some(vec![
            Variable::new(&Type::UINT, &counter, Expr::uint(0)).into(),
            self.with_hint(kind, &["loop", "loop", "fastopt"]),
        ])
    }

    /// Fills a vector, a matrix or an array, part by part.
    pub fn copy_loop(&mut self) -> Option<Block> {
        let (place, ty) =
            self.part(Access::Write, 40, |_| true).filter(|(_, ty)| ty.definition().is_none())?;
        // A part of a matrix's swizzle is no place.
        if let ExprKind::Member(_, name) = &place.kind {
            let is_swizzle = name.chars().all(|letter| "xyzwrgba".contains(letter));
            if name.starts_with('_') || (is_swizzle && !self.stores_into_swizzles()) {
                return None;
            }
        }
        let (parts, counter) = (ty.parts(), self.fresh_name("i"));
        // A row of one column is a vector to DXC, and a scalar to us.
        let part = parts.first().filter(|part| !matches!(ty, Type::Matrix(_)) || part.size() > 1)?;
        let source = self.read(&ty, 0).filter(|_| self.entropy.percent(70));
        let value = self.looping(parts.len() as u32, false, |generator| {
            generator.declare(&counter, &Type::UINT, false);
            source.map_or_else(|| generator.value(part, 1), |source| source.index(Expr::name(&counter)))
        });
        let kind = StmtKind::For {
            start: Some(Box::new(Variable::new(Type::UINT, &counter, Expr::uint(0)).into())),
            condition: Some(Expr::name(&counter).binary(BinaryOp::Less, Expr::uint(parts.len() as u32))),
            step: Some(stepped(&counter, false)),
            body: vec![place.index(Expr::name(&counter)).assign(None, value).into()],
        };
        // Shader model 5 can store through few run-time indices.
        let unrolled = self.dialect.is_model_5() || self.entropy.percent(50);
        Some(vec![Stmt {
            attributes: unrolled.then(|| hlsl::syntax::Attribute::new("unroll", &[])).into_iter().collect(),
            ..kind.into()
        }])
    }

    /// The idiom that serves one key's lanes in each round. It ends because the first lane always leaves.
    pub fn loop_over_keys(&mut self) -> Option<Block> {
        let mode = self
            .waves
            .filter(|_| self.context.waves_allowed && self.settings.divergent_waves && self.can_nest())?;
        self.used_waves = true;
        let key = self.fresh_name("key");
        let value = self.varying_uint(1).binary(BinaryOp::Remainder, Expr::uint(3));
        self.declare(&key, &Type::UINT, false);
        let leader = if mode == WaveMode::Recorded { "WaveReadLaneFirst" } else { "WaveActiveMin" };
        let condition = Expr::name(&key).binary(BinaryOp::Equal, Expr::call(leader, [Expr::name(&key)]));
        let accept = self.looping(1, false, |generator| {
            // A function that does nothing else gives its result here.
            let result = Want::like(&generator.context.result, 0).filter(|_| generator.entropy.percent(50));
            match result.and_then(|want| generator.wave_operation(want)) {
                Some(value) => Some(vec![StmtKind::Return(Some(value)).into()]),
                None => Some([generator.body(), generator.exit()?].concat()),
            }
        })?;
        let body: Vec<Stmt> = vec![StmtKind::If { condition, accept, reject: Vec::new() }.into()];
        Some(vec![
            Variable::new(&Type::UINT, &key, value).into(),
            StmtKind::For { start: None, condition: None, step: None, body }.into(),
        ])
    }
}
