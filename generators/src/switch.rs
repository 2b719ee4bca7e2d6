use hlsl::syntax::{BinaryOp, Block, Expr, Label, StmtKind, SwitchCase};

use crate::state::Generator;

impl Generator<'_, '_> {
    pub fn switch(&mut self) -> Option<Block> {
        let mut selector = self.can_nest().then(|| self.varying_uint(1))?;
        let mut values: Vec<i64> = (0..4).collect();
        // Translators wrap a block in such a switch, to leave it with `break`.
        let is_wrapper = self.entropy.percent(5);
        if is_wrapper {
            selector = Expr::uint(0);
        } else if !self.entropy.percent(10) {
            selector = selector.binary(BinaryOp::And, Expr::uint(3));
            if self.entropy.percent(25) {
                selector = Expr::call("int", [selector]).binary(BinaryOp::Subtract, Expr::int(2));
                values = (-2..2).collect();
            }
        }
        let mut labels = Vec::new();
        for _ in 0..if is_wrapper { 0 } else { self.entropy.pick([2, 2, 2, 3, 3, 3, 1, 1, 4, 0]) } {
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
            let falls = !labels.is_empty() && !self.dialect.is_model_5() && self.entropy.percent(12);
            // Lanes with different selectors may or may not run together, so wave operations stay out.
            let one_selector = !fallen_into && matches!(own[..], [Label::Value(_)]);
            cases.push(SwitchCase { labels: own, body: self.case_body(one_selector, falls) });
            fallen_into = falls;
        }
        Some(vec![self.with_hint(StmtKind::Switch { selector, cases }, &["branch", "forcecase", "flatten"])])
    }

    fn case_body(&mut self, one_selector: bool, falls: bool) -> Block {
        let shader_model_5 = self.dialect.is_model_5();
        let mut body = self.within(
            |context| {
                context.can_break = true;
                context.can_continue &= !shader_model_5;
                context.waves_allowed &= one_selector;
            },
            |generator| {
                // A function often does nothing in a case but return.
                if !falls && !generator.context.in_main && generator.entropy.percent(20) {
                    return vec![generator.return_statement()];
                }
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
