//! The nodes of expressions.

use std::collections::HashSet;

use hlsl::Type;
use hlsl::syntax::{BinaryOp, Direction, Expr, ExprKind, Literal, Path, UnaryOp};

use super::{Builder, NodeId, Site};
use crate::word::{Word, Words};

fn add_operator(words: &mut Words, op: BinaryOp) {
    words.quote(<&str>::from(op));
    words.add_if(Word::Bitwise, op.is_bitwise());
    words.add_if(Word::Shift, op.is_shift());
    words.add_if(Word::Comparison, op.is_comparison());
    words.add_if(Word::Logical, op.is_logical());
}

fn has_same_operands(operands: &[&Expr]) -> bool {
    let is_access =
        |expr: &&&Expr| matches!(expr.kind, ExprKind::Name(_) | ExprKind::Member(..) | ExprKind::Index(..));
    let accesses: Vec<&&Expr> = operands.iter().filter(is_access).collect();
    if accesses.len() < 2 {
        return false;
    }
    let texts: HashSet<String> = accesses.iter().map(ToString::to_string).collect();
    texts.len() < accesses.len()
}

impl Builder<'_> {
    pub(super) fn expression(&mut self, expr: &Expr) -> NodeId {
        self.node(Site::Expression(expr.span), Words::default(), |builder, node| {
            builder.give_type(node, expr.span);
            let operands = expr.parts();
            builder.words(node).add_if(Word::SameOperands, has_same_operands(&operands));
            for operand in operands {
                let child = builder.expression(operand);
                builder.note_parameter(node, child, operand, &expr.kind);
                // A cast has its own type, whatever it is given.
                if builder.words(child).has(Word::Dependent) && !matches!(expr.kind, ExprKind::Cast(..)) {
                    builder.words(node).add(Word::Dependent);
                }
            }
            builder.describe(node, &expr.kind);
            builder.note_constness(node);
        })
    }

    fn describe(&mut self, node: NodeId, kind: &ExprKind) {
        match kind {
            ExprKind::Literal(literal) => {
                self.words(node).add(Word::Literal);
                self.words(node).add_if(Word::Large, matches!(literal, Literal::Integer(0x10000.., _)));
                if matches!(literal, Literal::Integer(0, _)) {
                    self.words(node).quote("0");
                }
            }
            ExprKind::Name(name) => self.name(node, name),
            ExprKind::Unary(UnaryOp::Negate, _) => self.words(node).add(Word::Negate),
            ExprKind::Unary(UnaryOp::Not, _) => self.words(node).add(Word::Not),
            ExprKind::Unary(UnaryOp::Complement, _) => self.words(node).add(Word::Complement),
            ExprKind::Binary(op, ..) => {
                self.words(node).add(Word::Binary);
                add_operator(self.words(node), *op);
                self.nodes[node].declarations = self.overloaded_operator(node, <&str>::from(op));
            }
            ExprKind::Assign(op, ..) => {
                self.words(node).add(Word::Assign);
                if let Some(op) = op {
                    self.words(node).add(Word::Compound);
                    add_operator(self.words(node), *op);
                }
                self.mark_written(self.nodes[node].children[0]);
            }
            ExprKind::Step { .. } => {
                self.words(node).add(Word::Increment);
                self.mark_written(self.nodes[node].children[0]);
            }
            ExprKind::Conditional(..) => {
                self.words(node).add(Word::Conditional);
                self.words(self.nodes[node].children[0]).add(Word::Condition);
            }
            ExprKind::Call(callee, _) => self.call(node, callee),
            ExprKind::Method { name, .. } => self.method(node, name),
            ExprKind::Member(..) => {
                let is_swizzle =
                    self.first_operand(node).has_any(&[Word::Scalar, Word::Vector, Word::Matrix]);
                self.words(node).add(if is_swizzle { Word::Swizzle } else { Word::Member });
                self.inherit_home(node);
            }
            ExprKind::Index(..) => {
                self.words(node).add(Word::Index);
                self.inherit_home(node);
                self.nodes[node].declarations = self.overloaded_operator(node, "[]");
            }
            ExprKind::Cast(ty, _) => {
                self.words(node).add(Word::Cast);
                self.note_dependence(node, ty);
                self.note_truncation(node);
            }
            ExprKind::List(_) => self.words(node).add(Word::List),
            ExprKind::Comma(..) => self.words(node).add(Word::Comma),
            ExprKind::Plus(_) | ExprKind::Text(_) | ExprKind::Named(_) => {}
        }
    }

    fn first_operand(&self, node: NodeId) -> Words {
        self.nodes[node].children.first().map(|&child| self.nodes[child].words.clone()).unwrap_or_default()
    }

    fn inherit_home(&mut self, node: NodeId) {
        let base = self.first_operand(node);
        self.words(node).inherit(&base, Word::HOMES);
    }

    fn overloaded_operator(&self, node: NodeId, symbol: &str) -> Vec<NodeId> {
        if self.first_operand(node).has(Word::Struct) {
            self.declarations_of(&format!("operator{symbol}"))
        } else {
            Vec::new()
        }
    }

    fn name(&mut self, node: NodeId, name: &str) {
        self.words(node).add(Word::Name);
        self.words(node).add_if(Word::This, name == "this");
        let declarations = self.declarations_of(name);
        if let Some(&declaration) = declarations.first() {
            let declared = self.nodes[declaration].words.clone();
            self.words(node).inherit(&declared, Word::HOMES);
            self.words(node).inherit(&declared, &[Word::Foldable, Word::Dependent]);
        }
        self.nodes[node].declarations = declarations;
    }

    fn call(&mut self, node: NodeId, callee: &Path) {
        let declarations = self.declarations_of(&callee.name);
        let name = callee.name.as_str();

        if !declarations.is_empty() {
            self.words(node).add(Word::Call);
            self.nodes[node].declarations = declarations;
        } else if Type::builtin(name).is_some()
            || (!callee.arguments.is_empty() && !name.starts_with("vk::"))
            || self.aliases.contains(name)
            || self.type_parameters.contains(&callee.name)
        {
            self.note_dependence(node, callee);
            self.words(node).add(Word::Constructor);
            self.note_truncation(node);
        } else {
            self.words(node).add(Word::Intrinsic);
            self.words(node).add_if(Word::Wave, name.starts_with("Wave") || name.starts_with("Quad"));
            self.words(node).quote(name);
        }
    }

    fn method(&mut self, node: NodeId, name: &Path) {
        self.words(node).add(Word::Method);
        let declarations = self.declarations_of(&name.name);
        if !declarations.is_empty() {
            self.words(node).add(Word::Call);
            self.nodes[node].declarations = declarations;
            return;
        }
        // `Load3` is also a `Load`.
        let is_by_words = name.name.starts_with("Load") || name.name.starts_with("Store");
        let plain = if is_by_words { name.name.trim_end_matches(char::is_numeric) } else { &name.name };
        if plain != name.name {
            self.words(node).quote(&name.name);
        }
        self.words(node).quote(plain);
        // The texture, the sampler and the coordinate come before the offsets.
        let has_four_offsets = plain.starts_with("Gather") && self.nodes[node].children.len() >= 3 + 4;
        self.words(node).add_if(Word::FourOffsets, has_four_offsets);
        self.words(node).add_if(Word::Templated, !name.arguments.is_empty());
        self.inherit_home(node);
    }

    /// Marks an access, and what it is a part of.
    fn mark_written(&mut self, mut node: NodeId) {
        loop {
            self.words(node).add(Word::Written);
            if !self.words(node).has_any(&[Word::Member, Word::Swizzle, Word::Index]) {
                return;
            }
            node = self.nodes[node].children[0];
        }
    }

    fn note_parameter(&mut self, call: NodeId, argument: NodeId, expr: &Expr, call_kind: &ExprKind) {
        let Some((direction, ty)) = self.program.and_then(|program| program.parameter_at(expr.span)) else {
            return;
        };
        // The object of a method is passed by reference too, but may be any value.
        let is_object = self.nodes[call].children.len() == 1 && !matches!(call_kind, ExprKind::Call(..));
        if is_object {
            return;
        }
        if *direction != Direction::In {
            self.mark_written(argument);
            self.words(argument).add(Word::ByReference);
        }
        if let Some(own) = self.nodes[argument].ty.clone() {
            self.words(argument).add_if(Word::Converted, own != *ty);
            self.words(argument)
                .add_if(Word::Reordered, own.qualified_path().order != ty.qualified_path().order);
        }
        self.nodes[argument].parameter_type = Some(ty.clone());
    }

    pub(super) fn note_truncation(&mut self, node: NodeId) {
        let size = |node: NodeId| self.nodes[node].ty.as_ref().map(Type::size);
        if let [only] = self.nodes[node].children[..]
            && size(only) > size(node)
        {
            self.words(node).add(Word::Truncating);
        }
    }

    fn note_constness(&mut self, node: NodeId) {
        use Word::*;
        let words = &self.nodes[node].words;
        if words.has_any(&[Name, Assign, Increment, Wave, Call, Method]) {
            return;
        }
        let children = self.nodes[node].children.clone();
        // An intrinsic without arguments asks the device.
        if words.has(Intrinsic) && children.is_empty() {
            return;
        }
        for word in [Constant, Foldable] {
            let holds_for_all = children.iter().all(|&child| self.nodes[child].words.has(word));
            self.words(node).add_if(word, holds_for_all);
        }
    }
}
