//! Operations that may round. Their results go straight to a buffer of their own.

use hlsl::Scalar::Float;
use hlsl::syntax::{BinaryOp, Block, Expr};

use crate::Feature;
use crate::expression::Want;
use crate::guard::{Guard, Limit};
use crate::resources::Name;
use crate::state::Generator;

impl Generator<'_, '_> {
    pub fn inexact_store(&mut self) -> Option<Block> {
        if !self.dialect.has(Feature::Intrinsics) || !self.context.in_main {
            return None;
        }
        let want = Want::new(Float, self.width(), self.expression_depth());
        let (operand, positive) = (self.numeric(want), Limit::From(Expr::float(0.25)));
        let (operation, limits) =
            match self.entropy.pick(["/", "/", "rcp", "sqrt", "rsqrt", "exp2", "log2", "sin", "cos"]) {
                "/" => (operand.binary(BinaryOp::Divide, self.numeric(want)), vec![Limit::Keep, positive]),
                name @ "exp2" => (Expr::call(name, [operand]), vec![Limit::around_zero(Float, 20)]),
                name @ ("sin" | "cos") => (Expr::call(name, [operand]), vec![Limit::around_zero(Float, 3)]),
                name => (Expr::call(name, [operand]), vec![positive]),
            };
        let result = self.risky(operation, Guard::Confine(limits));
        Some(vec![self.store_words(Name::Estimates, Expr::call("asuint", [result]), want.width)?])
    }
}
