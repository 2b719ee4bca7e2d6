//! The intrinsics that are about matrices.

use hlsl::Scalar::{Bool, Float};
use hlsl::syntax::{Expr, Stmt};

use crate::Feature;
use crate::expression::Want;
use crate::guard::Guard;
use crate::state::Generator;

impl Generator<'_, '_> {
    /// Only on square matrices is a swapped product or a lost transpose valid code, and chance seldom writes one.
    pub fn square_matrix_operation(&mut self) -> Option<Stmt> {
        let side = self.matrix_side();
        let want = Want::new(Float, 1, 0).matrix(side, side);
        let value = self.matrix_operation_over(side, want)?;
        Some(self.declaration_of(&want.ty(), value))
    }

    pub fn matrix_operation(&mut self, want: Want) -> Option<Expr> {
        let side = self.dialect.has(Feature::Matrices).then(|| self.matrix_side())?;
        self.matrix_operation_over(side, want)
    }

    /// `side` is the operands' length that the result does not fix.
    fn matrix_operation_over(&mut self, side: u8, want: Want) -> Option<Expr> {
        let (name, operands) = match (want.rows, want.width) {
            (Some(rows), columns)
                if want.kind == Bool || rows == 1 || columns == 1 || self.entropy.percent(40) =>
            {
                return Some(Expr::call("transpose", [self.numeric(want.matrix(columns, rows))]));
            }
            (None, 1) if want.kind == Bool => {
                let operand = want.of(self.scalar_kind()).matrix(side, self.matrix_side());
                return Some(Expr::call(self.entropy.pick(["any", "all"]), [self.numeric(operand)]));
            }
            (None, 1) if want.kind == Float => ("determinant", vec![want.matrix(side, side)]),
            (None, width) if width == 1 || want.kind == Bool => return None,
            (Some(rows), columns) => ("mul", vec![want.matrix(rows, side), want.matrix(side, columns)]),
            (None, width) if self.entropy.percent(50) => {
                ("mul", vec![want.wide(side), want.matrix(side, width)])
            }
            (None, width) => ("mul", vec![want.matrix(width, side), want.wide(side)]),
        };
        let call =
            Expr::call(name, operands.iter().map(|&operand| self.numeric(operand)).collect::<Vec<_>>());
        Some(self.guarded_if(call, Guard::small(&operands.into_iter().map(Want::ty).collect::<Vec<_>>())))
    }
}
