//! Walks over the tree, parents before children.

use super::{Block, Declarator, Expr, ExprKind, Function, Item, Module, Path, Span, Stmt, StmtKind};

impl Path {
    pub fn walk(&mut self, visit: &mut impl FnMut(&mut Path)) {
        visit(self);
        for argument in &mut self.arguments {
            if let super::TemplateArgument::Path(path) = argument {
                path.walk(visit);
            }
        }
    }
}

impl Expr {
    /// The direct operands, in source order.
    pub fn operands(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            ExprKind::Literal(_) | ExprKind::Name(_) | ExprKind::Named(_) | ExprKind::Text(_) => Vec::new(),
            ExprKind::Unary(_, only)
            | ExprKind::Step { target: only, .. }
            | ExprKind::Member(only, _)
            | ExprKind::Plus(only)
            | ExprKind::Cast(_, only) => vec![only],
            ExprKind::Binary(_, left, right)
            | ExprKind::Assign(_, left, right)
            | ExprKind::Index(left, right)
            | ExprKind::Comma(left, right) => {
                vec![left, right]
            }
            ExprKind::Conditional(condition, accept, reject) => vec![condition, accept, reject],
            ExprKind::Method { object, arguments, .. } => {
                [&mut **object].into_iter().chain(arguments).collect()
            }
            ExprKind::Call(_, arguments) | ExprKind::List(arguments) => arguments.iter_mut().collect(),
        }
    }

    /// The same, to read.
    pub fn parts(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Literal(_) | ExprKind::Name(_) | ExprKind::Named(_) | ExprKind::Text(_) => Vec::new(),
            ExprKind::Unary(_, only)
            | ExprKind::Step { target: only, .. }
            | ExprKind::Member(only, _)
            | ExprKind::Plus(only)
            | ExprKind::Cast(_, only) => vec![only],
            ExprKind::Binary(_, left, right)
            | ExprKind::Assign(_, left, right)
            | ExprKind::Index(left, right)
            | ExprKind::Comma(left, right) => vec![left, right],
            ExprKind::Conditional(condition, accept, reject) => vec![condition, accept, reject],
            ExprKind::Method { object, arguments, .. } => [&**object].into_iter().chain(arguments).collect(),
            ExprKind::Call(_, arguments) | ExprKind::List(arguments) => arguments.iter().collect(),
        }
    }

    pub fn walk(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        visit(self);
        super::with_stack(|| self.operands().into_iter().for_each(|operand| operand.walk(visit)));
    }
}

impl Stmt {
    /// The blocks directly inside.
    pub fn blocks(&mut self) -> Vec<&mut Block> {
        match &mut self.kind {
            StmtKind::Block(body)
            | StmtKind::For { body, .. }
            | StmtKind::While { body, .. }
            | StmtKind::DoWhile { body, .. } => vec![body],
            StmtKind::If { accept, reject, .. } => vec![accept, reject],
            StmtKind::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
            _ => Vec::new(),
        }
    }

    /// The full expressions outside the statement's blocks.
    pub fn expressions(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            StmtKind::Declare(variable) => variable.initializer.iter_mut().collect(),
            StmtKind::Expr(only)
            | StmtKind::If { condition: only, .. }
            | StmtKind::While { condition: only, .. }
            | StmtKind::DoWhile { condition: only, .. }
            | StmtKind::Switch { selector: only, .. } => vec![only],
            StmtKind::For { start, condition, step, .. } => {
                let start = start.iter_mut().flat_map(|start| start.expressions());
                start.chain(condition).chain(step).collect()
            }
            StmtKind::Return(value) => value.iter_mut().collect(),
            StmtKind::Block(_)
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Discard
            | StmtKind::Item(_) => Vec::new(),
        }
    }

    /// The variable that a declaration or a `for` introduces.
    pub fn declarator(&mut self) -> Option<&mut Declarator> {
        match &mut self.kind {
            StmtKind::Declare(variable) => Some(&mut variable.declarator),
            StmtKind::For { start, .. } => start.as_mut()?.declarator(),
            _ => None,
        }
    }

    pub fn walk(&mut self, visit: &mut impl FnMut(&mut Stmt)) {
        visit(self);
        for inner in self.blocks().into_iter().flatten() {
            inner.walk(visit);
        }
    }

    pub fn walk_expressions(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.walk(&mut |statement| statement.expressions().into_iter().for_each(|expr| expr.walk(visit)));
    }

    /// Forgets where everything stood, so that statements compare by content.
    pub fn clear_spans(&mut self) {
        self.walk_expressions(&mut |expr| expr.span = Span::default());
        self.walk(&mut |statement| {
            statement.span = Span::default();
            if let StmtKind::For { start: Some(start), .. } = &mut statement.kind {
                start.span = Span::default();
            }
            if let Some(declarator) = statement.declarator() {
                declarator.span = Span::default();
            }
        });
    }
}

impl Module {
    /// All items but the namespaces and buffers that hold them.
    pub fn leaves(&mut self) -> Vec<&mut Item> {
        fn leaves(item: &mut Item) -> Vec<&mut Item> {
            match item {
                Item::Namespace(_, items) | Item::Buffer(_, items) => {
                    items.iter_mut().flat_map(leaves).collect()
                }
                leaf => vec![leaf],
            }
        }
        self.items.iter_mut().flat_map(leaves).collect()
    }

    /// Also methods.
    pub fn functions(&mut self) -> impl Iterator<Item = &mut Function> {
        self.leaves().into_iter().flat_map(|item| match item {
            Item::Function(function) => std::slice::from_mut(function),
            Item::Struct(definition) => &mut definition.methods,
            _ => &mut [],
        })
    }

    fn bodies(&mut self) -> impl Iterator<Item = &mut Block> {
        self.functions().map(|function| &mut function.body)
    }

    pub fn walk_blocks(&mut self, visit: &mut impl FnMut(&mut Block)) {
        fn walk(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
            visit(block);
            for inner in block.iter_mut().flat_map(Stmt::blocks) {
                walk(inner, visit);
            }
        }
        self.bodies().for_each(|body| walk(body, visit));
    }

    pub fn walk_statements(&mut self, visit: &mut impl FnMut(&mut Stmt)) {
        self.bodies().flatten().for_each(|statement| statement.walk(visit));
    }

    pub fn walk_expressions(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        for item in self.leaves() {
            if let Item::Static(variable) | Item::Global(variable) = item {
                variable.initializer.iter_mut().for_each(|expr| expr.walk(visit));
            }
        }
        for function in self.functions() {
            let defaults = function.parameters.iter_mut().flat_map(|parameter| &mut parameter.default);
            defaults.for_each(|expr| expr.walk(visit));
            function.body.iter_mut().for_each(|statement| statement.walk_expressions(visit));
        }
    }

    pub fn walk_declarators(&mut self, visit: &mut impl FnMut(&mut Declarator)) {
        for item in self.leaves() {
            match item {
                Item::Struct(definition) => {
                    definition.members.iter_mut().for_each(|member| visit(&mut member.declarator))
                }
                Item::Constants { members, .. } => members.iter_mut().for_each(&mut *visit),
                Item::Static(variable) | Item::Global(variable) => visit(&mut variable.declarator),
                Item::Typedef(only) | Item::Alias(only) | Item::Resource(only, _) | Item::Shared(only) => {
                    visit(only)
                }
                _ => {}
            }
        }
        for function in self.functions() {
            visit(&mut function.declarator);
            function.parameters.iter_mut().for_each(|parameter| visit(&mut parameter.declarator));
            for statement in &mut function.body {
                statement.walk(&mut |inner| inner.declarator().into_iter().for_each(&mut *visit));
            }
        }
    }

    /// Visits each use of a type or a function, and each template argument.
    pub fn walk_paths(&mut self, visit: &mut impl FnMut(&mut Path)) {
        for item in self.leaves() {
            if let Item::Struct(definition) = item {
                definition.base.iter_mut().for_each(|base| base.walk(visit));
            }
        }
        self.walk_declarators(&mut |declarator| declarator.ty.walk(visit));
        self.walk_expressions(&mut |expr| {
            if let ExprKind::Call(path, _) | ExprKind::Cast(path, _) | ExprKind::Method { name: path, .. } =
                &mut expr.kind
            {
                path.walk(visit);
            }
        });
    }

    /// Forgets where everything stood, so that modules compare by content.
    pub fn clear_spans(&mut self) {
        self.bodies().flatten().for_each(Stmt::clear_spans);
        self.walk_expressions(&mut |expr| expr.span = Span::default());
        self.walk_declarators(&mut |declarator| declarator.span = Span::default());
    }
}
