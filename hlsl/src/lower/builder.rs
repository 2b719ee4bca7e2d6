//! Builds one naga function: expressions, variables, and values taken apart or put together.

use std::collections::HashMap;

use naga::{BinaryOperator, Block, Expression, Handle, Literal, Statement};

use super::{Globals, NOWHERE, internal, types};
use crate::error::Result;
use crate::ir::VariableId;
use crate::{Scalar, Type};

pub(super) type Value = Handle<Expression>;

pub(super) struct Builder<'a, 'p> {
    pub globals: &'a mut Globals<'p>,
    pub function: naga::Function,
    pub pointers: HashMap<VariableId, Value>,
    block: Block,
}

impl<'a, 'p> Builder<'a, 'p> {
    pub fn new(globals: &'a mut Globals<'p>, name: &str) -> Self {
        let function = naga::Function { name: Some(name.into()), ..Default::default() };
        Self { globals, function, pointers: HashMap::new(), block: Block::new() }
    }

    pub fn finish(self) -> naga::Function {
        naga::Function { body: self.block, ..self.function }
    }

    pub fn push(&mut self, statement: Statement) {
        self.block.push(statement, NOWHERE);
    }

    /// Collects what `inside` emits into a block of its own.
    pub fn nested(&mut self, inside: impl FnOnce(&mut Self) -> Result<()>) -> Result<Block> {
        let outer = std::mem::take(&mut self.block);
        inside(self)?;
        Ok(std::mem::replace(&mut self.block, outer))
    }

    /// An expression that a statement is about to produce.
    pub fn result_of_statement(&mut self, expression: Expression) -> Value {
        self.function.expressions.append(expression, NOWHERE)
    }

    /// Evaluates `expression` at this point.
    pub fn emit(&mut self, expression: Expression) -> Value {
        let always_in_scope = expression.needs_pre_emit();
        let value = self.function.expressions.append(expression, NOWHERE);
        if !always_in_scope {
            self.push(Statement::Emit(naga::Range::new_from_bounds(value, value)));
        }
        value
    }

    pub fn argument(&mut self, ty: Handle<naga::Type>, built_in: Option<naga::BuiltIn>) -> Value {
        self.function.arguments.push(naga::FunctionArgument {
            name: None,
            ty,
            binding: built_in.map(naga::Binding::BuiltIn),
        });
        self.emit(Expression::FunctionArgument(self.function.arguments.len() as u32 - 1))
    }

    /// A pointer to a new local variable.
    pub fn temporary(&mut self, ty: &Type) -> Result<Value> {
        let ty = self.globals.ty(ty)?;
        let local =
            self.function.local_variables.append(naga::LocalVariable { name: None, ty, init: None }, NOWHERE);
        Ok(self.emit(Expression::LocalVariable(local)))
    }

    /// A pointer to the variable.
    pub fn variable(&mut self, id: VariableId) -> Result<Value> {
        let pointer = match (self.pointers.get(&id), self.globals.statics[id]) {
            (Some(&pointer), _) => pointer,
            (None, Some(global)) => self.emit(Expression::GlobalVariable(global)),
            (None, None) => self.temporary(&self.globals.program.variables[id].ty)?,
        };
        self.pointers.insert(id, pointer);
        Ok(pointer)
    }

    pub fn load(&mut self, pointer: Value) -> Value {
        self.emit(Expression::Load { pointer })
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        self.push(Statement::Store { pointer, value });
    }

    pub fn constant(&mut self, kind: Scalar, bits: u32) -> Value {
        self.emit(Expression::Literal(match kind {
            Scalar::Bool => Literal::Bool(bits != 0),
            Scalar::Int => Literal::I32(bits.cast_signed()),
            Scalar::Uint => Literal::U32(bits),
            Scalar::Float => Literal::F32(f32::from_bits(bits)),
        }))
    }

    pub fn splat(&mut self, value: Value, width: u8) -> Value {
        types::vector_size(width).map_or(value, |size| self.emit(Expression::Splat { size, value }))
    }

    pub fn part(&mut self, base: Value, index: usize) -> Value {
        self.emit(Expression::AccessIndex { base, index: index as u32 })
    }

    pub fn operator(&mut self, op: BinaryOperator, left: Value, right: Value) -> Value {
        self.emit(Expression::Binary { op, left, right })
    }

    pub fn math(&mut self, fun: naga::MathFunction, operands: &[Value]) -> Value {
        let (arg1, arg2) = (operands.get(1).copied(), operands.get(2).copied());
        self.emit(Expression::Math { fun, arg: operands[0], arg1, arg2, arg3: None })
    }

    /// Converts a scalar or a vector by value.
    pub fn convert(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        if from == to { value } else { self.emit(Expression::As { expr: value, target: types::scalar(to) }) }
    }

    pub fn reinterpret(&mut self, value: Value, to: &Type) -> Result<Value> {
        let ty = self.globals.ty(to)?;
        Ok(self.emit(Expression::Bitcast { expr: value, ty }))
    }

    pub fn flatten(&mut self, value: Value, ty: &Type) -> Vec<(Value, Scalar)> {
        if let Type::Numeric(kind, 1) = *ty {
            return vec![(value, kind)];
        }
        let mut scalars = Vec::new();
        for (index, part) in ty.parts().iter().enumerate() {
            let inner = self.part(value, index);
            scalars.extend(self.flatten(inner, part));
        }
        scalars
    }

    /// Builds a value from scalars that `next` gives in order, each of the kind asked for.
    pub fn assemble(
        &mut self,
        ty: &Type,
        next: &mut impl FnMut(&mut Self, Scalar) -> Result<Value>,
    ) -> Result<Value> {
        if let Type::Numeric(kind, 1) = *ty {
            return next(self, kind);
        }
        let components = ty.parts().iter().map(|part| self.assemble(part, next)).collect::<Result<_>>()?;
        let ty = self.globals.ty(ty)?;
        Ok(self.emit(Expression::Compose { ty, components }))
    }

    pub fn construct(&mut self, parts: &[(Value, &Type)], to: &Type) -> Result<Value> {
        if let (&[(value, &Type::Numeric(from, given))], &Type::Numeric(kind, width)) = (parts, to)
            && given == width
        {
            return Ok(self.convert(value, from, kind));
        }
        let scalars: Vec<_> = parts.iter().flat_map(|&(value, ty)| self.flatten(value, ty)).collect();
        let mut scalars = scalars.into_iter().cycle();
        self.assemble(to, &mut |builder, kind| {
            let (value, from) = scalars.next().ok_or_else(|| internal("a constructor without parts"))?;
            Ok(builder.convert(value, from, kind))
        })
    }

    /// Picks components of a scalar or a vector.
    pub fn swizzle(&mut self, value: Value, from: &Type, components: &[u8]) -> Value {
        let pattern = [0, 1, 2, 3]
            .map(|at| naga::SwizzleComponent::from_index(components.get(at).copied().unwrap_or(0).into()));
        match (from, types::vector_size(components.len() as u8)) {
            (Type::Numeric(_, 1), _) => self.splat(value, components.len() as u8),
            (_, Some(size)) => self.emit(Expression::Swizzle { size, vector: value, pattern }),
            (_, None) => self.part(value, components[0].into()),
        }
    }
}
