use hlsl::Scalar::Float;
use hlsl::Type;
use hlsl::syntax::{Attribute, BinaryOp, Block, Expr, ExprKind, Stmt, StmtKind, Variable};

use super::Grammar;

impl Grammar<'_, '_> {
    pub(super) fn statements(&mut self, most: u32) -> Block {
        (0..self.entropy.range(1..=most))
            .map(|_| self.statement().unwrap_or_else(|| self.declaration()))
            .collect()
    }

    pub(super) fn declaration(&mut self) -> Stmt {
        let (width, depth) = (self.width(), self.entropy.range(0..=2));
        let value = self.value(width, depth);
        Variable::new(Float.times(width), self.declare("v", Float.times(width), true), value).into()
    }

    /// A writable variable, or distinct components of one, with its width.
    fn place(&mut self, wanted: Option<u8>) -> Option<(Expr, u8)> {
        let fitting: Vec<_> = self
            .variables
            .iter()
            .filter(|variable| variable.writable && variable.ty.size() >= wanted.unwrap_or(1).into())
            .collect();
        let variable = self.entropy.choose(&fitting)?;
        let (whole, have) = (Expr::name(&variable.name), variable.ty.size() as u8);
        let width = wanted.unwrap_or_else(|| {
            if self.entropy.percent(50) { self.entropy.range(1..=have.into()) as u8 } else { have }
        });
        if width == have && (have == 1 || !self.entropy.percent(25)) {
            return Some((whole, have));
        }
        let mut letters: Vec<char> = "xyzw".chars().take(have.into()).collect();
        let picked =
            (0..width).map(|_| letters.remove(self.entropy.range(0..=letters.len() as u32 - 1) as usize));
        Some((whole.member(picked.collect::<String>()), width))
    }

    fn body(&mut self, is_loop: bool) -> Block {
        let (scope, outer) = (self.variables.len(), (self.nesting, self.in_loop));
        (self.nesting, self.in_loop) = (self.nesting + 1, self.in_loop || is_loop);
        let mut body = self.statements(2);
        // Only what outlives the block shows that it ran.
        let inner = self.variables.split_off(scope);
        if let Some(((place, width), last)) = self.place(None).zip(inner.last()) {
            body.push(place.assign(None, self.part_of(last, width)).into());
        }
        (self.nesting, self.in_loop) = outer;
        body
    }

    fn hinted(&mut self, kind: StmtKind, hints: [&str; 2]) -> Stmt {
        let hint = self.entropy.percent(50).then(|| Attribute::new(self.entropy.pick(hints), &[]));
        Stmt { attributes: hint.into_iter().collect(), ..kind.into() }
    }

    fn statement(&mut self) -> Option<Stmt> {
        let only_if = |condition, kind: StmtKind| {
            StmtKind::If { condition, accept: vec![kind.into()], reject: Vec::new() }.into()
        };
        Some(match self.entropy.range(0..=19) {
            0..=5 => {
                let ((place, width), depth) = (self.place(None)?, self.entropy.range(0..=2));
                place.assign(None, self.value(width, depth)).into()
            }
            6..=7 => {
                let ((place, width), op) = (
                    self.place(None)?,
                    self.entropy.pick([BinaryOp::Add, BinaryOp::Subtract, BinaryOp::Multiply]),
                );
                let update = place.assign(Some(op), self.value(width, 1));
                self.exactly(update, &[width; 2]).into()
            }
            8..=9 if self.nesting < 2 => {
                let (condition, accept) = (self.condition(), self.body(false));
                let reject = if self.entropy.percent(50) { self.body(false) } else { Vec::new() };
                self.hinted(StmtKind::If { condition, accept, reject }, ["branch", "flatten"])
            }
            10..=11 if self.nesting < 2 && !self.in_loop => self.counted_loop(),
            12 if self.in_loop => only_if(self.condition(), StmtKind::Break),
            13 if self.in_main && self.nesting == 0 && self.entropy.percent(50) => {
                match self.entropy.percent(50) {
                    true => only_if(self.condition(), StmtKind::Discard),
                    false => Expr::call("clip", [self.value(1, 1)]).into(),
                }
            }
            14..=15 => {
                let helper = self.entropy.choose(&self.helpers)?;
                let (updated, _) = self.place(Some(helper.updated?))?;
                let call = Expr::call(helper.name, [self.value(helper.value, 1), updated]);
                Variable::new(
                    Float.times(helper.result),
                    self.declare("v", Float.times(helper.result), true),
                    call,
                )
                .into()
            }
            _ => return None,
        })
    }

    fn counted_loop(&mut self) -> Stmt {
        let (count, counter) = (self.entropy.signed(1..=4), self.declare("i", Type::INT, false));
        let kind = StmtKind::For {
            start: Some(Box::new(Variable::new(Type::INT, &counter, Expr::int(0)).into())),
            condition: Some(Expr::name(&counter).binary(BinaryOp::Less, Expr::int(count))),
            step: Some(
                ExprKind::Step { down: false, postfix: true, target: Expr::name(&counter).into() }.into(),
            ),
            body: self.body(true),
        };
        self.variables.pop();
        self.hinted(kind, ["loop", "unroll"])
    }
}
