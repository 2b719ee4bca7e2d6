//! Subscripts of textures and typed buffers.

use super::buffer::memory;
use super::intrinsic::Arguments;
use super::{Checker, unsupported};
use crate::error::Result;
use crate::ir::{Expr, ExprKind, ResourceKind};
use crate::syntax::Span;
use crate::{Packing, Scalar, Type};

impl Checker<'_> {
    /// `texture[position]`
    pub(super) fn texel(&mut self, texture: Expr, position: Expr, span: Span) -> Result<Expr> {
        self.texel_at_level(texture, position, Expr::constant(0, Type::INT), span)
    }

    pub(super) fn texel_at_level(
        &mut self,
        texture: Expr,
        position: Expr,
        level: Expr,
        span: Span,
    ) -> Result<Expr> {
        let Type::Resource(kind) = texture.ty.clone() else { return unsupported(span, "this subscript") };
        let (ResourceKind::Texels { shape, scalar, width, .. }
        | ResourceKind::Texture { shape, scalar, width }) = *kind
        else {
            return unsupported(span, "this subscript");
        };
        let axes = shape.coordinates();
        if !matches!(position.ty, Type::Numeric(Scalar::Int | Scalar::Uint, given) if given == axes) {
            self.rules.doubt(position.span, format!("a position of type `{}`", position.ty));
        }
        let position = self.rules.implicit(position, &Scalar::Int.times(axes))?;
        if shape.is_multisampled() {
            let arguments = Arguments { name: "Load", list: vec![position, level], span, rules: self.rules };
            return self.texture_method(texture, (shape, scalar, width), arguments);
        } else if let ResourceKind::Texture { .. } = *kind {
            let at_level =
                self.rules.construct(vec![position, level], &Scalar::Int.times(axes + 1), Span::default())?;
            let arguments = Arguments { name: "Load", list: vec![at_level], span, rules: self.rules };
            return self.texture_method(texture, (shape, scalar, width), arguments);
        } else if !self.is_pure(&texture) {
            return unsupported(span, "a choice of texture that has side effects");
        }
        let address = Expr::new(ExprKind::TexelAddress, vec![texture.clone(), position], Type::UINT, span);
        let ty = scalar.times(width);
        let cells = Packing::structured(self.flags).pack(&ty.of(scalar.widened())).cells;
        Ok(Expr { span, ..memory(texture, address, cells, ty) })
    }
}
