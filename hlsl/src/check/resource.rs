//! Types of resources, and `groupshared` variables.

use model::Shape;

use super::buffer::memory;
use super::{Checker, Symbol};
use crate::error::Result;
use crate::ir::{Expr, Home, ResourceKind};
use crate::syntax::{Declarator, Path, Span};
use crate::{Construct, Packing, Scalar, Type};

/// What every Vulkan adapter has. Direct3D has twice as much.
const MAX_SHARED_BYTES: u32 = 16384;

impl Checker<'_> {
    pub(super) fn resource_kind(&mut self, path: &Path, span: Span) -> Result<Option<ResourceKind>> {
        let mut plain = path.name.clone();
        for start in ["Append", "Consume", "RasterizerOrdered"] {
            if let Some(rest) = path.name.strip_prefix(start) {
                self.rules.leave_to_interpreter(span, format!("the type `{path}`"));
                plain = format!("RW{rest}");
            }
        }
        let (name, writable) = (plain.trim_start_matches("RW"), plain.starts_with("RW"));
        let shape = Shape::of_type(&plain).map(|(shape, _)| shape);
        let Some(mut arguments) = path.plain_arguments() else { return Ok(None) };
        if shape.is_some_and(|shape| !matches!(shape, Shape::Flat | Shape::Array | Shape::Cube | Shape::Row))
        {
            self.rules.leave_to_interpreter(span, format!("the type `{path}`"));
            // A multisampled texture may state its number of samples.
            arguments.truncate(1);
        }
        Ok(Some(match (name, &arguments[..], shape) {
            ("ByteAddressBuffer", [], _) => ResourceKind::Buffer { writable, element: None },
            ("StructuredBuffer", [element], _) if element.dimensions.is_empty() => {
                let element = self.named_type(element, span)?;
                self.check_storable(&element, span)?;
                // FXC takes no order in the angle brackets, and none from the flags.
                let by_flag = self.flags.option("-Zpr").is_some()
                    && element.holds(&|part| matches!(part, Type::Matrix(_)))
                    && !self.shader_model_6();
                let unspellable = element.qualified_path().order.is_some() && !self.shader_model_6();
                // FXC stores `true` with all bits set, and DXC as 1.
                let stores_bool =
                    writable && !self.shader_model_6() && element.scalars().contains(&Scalar::Bool);
                if element.size() == 0 {
                    return Ok(None);
                } else if stores_bool
                    || by_flag
                    || (self.matrix_order.is_some() && matches!(element, Type::Matrix(_)))
                {
                    self.rules.leave_open_everywhere(span, format!("a structured buffer of `{element}`"));
                } else if unspellable
                    || matches!(element, Type::Array(..) | Type::Enum(_))
                    || !Packing::structured(self.flags).pack(&element).size.is_multiple_of(4)
                {
                    self.rules.doubt(span, format!("a structured buffer of `{element}`"));
                }
                ResourceKind::Buffer { writable, element: Some(element) }
            }
            (_, [texel], Some(shape)) if writable || shape == Shape::Row => {
                let Some((scalar, width)) = self.texel_type(texel, span)? else { return Ok(None) };
                // Vulkan has no such format, and shader model 5 loads only single values from one that is writable.
                if width == 3 || (writable && width > 1 && !self.shader_model_6()) {
                    self.rules.doubt(span, format!("the type `{path}`"));
                }
                ResourceKind::Texels { writable, shape, scalar, width }
            }
            ("Buffer", [], _) if !writable => {
                self.rules.doubt(span, format!("the type `{path}`"));
                ResourceKind::Texels { writable, shape: Shape::Row, scalar: Scalar::Float, width: 4 }
            }
            _ if writable || shape == Some(Shape::Row) => return Ok(None),
            ("sampler", [], _) if !self.flags.profile.is_direct3d9() => {
                self.rules.doubt(span, format!("the type `{path}`"));
                ResourceKind::Sampler { comparison: false }
            }
            ("SamplerState", [], _) => ResourceKind::Sampler { comparison: false },
            ("SamplerComparisonState", [], _) => ResourceKind::Sampler { comparison: true },
            ("RaytracingAccelerationStructure", [], _) => {
                self.need_shader_model_6(3, span, name).map(|()| ResourceKind::Scene)?
            }
            (_, [], Some(shape)) => ResourceKind::Texture { shape, scalar: Scalar::Float, width: 4 },
            (_, [texel], Some(shape)) => match self.texel_type(texel, span)? {
                Some((scalar, width)) => ResourceKind::Texture { shape, scalar, width },
                None => return Ok(None),
            },
            _ => return Ok(None),
        }))
    }

    fn texel_type(&mut self, texel: &Path, span: Span) -> Result<Option<(Scalar, u8)>> {
        let ty = self.named_type(texel, span)?.numeric();
        if ty.is_some_and(|(scalar, _)| scalar.bits() == 16) {
            self.rules.doubt(span, format!("texels of type `{texel}`"));
        }
        Ok(ty.filter(|(scalar, _)| matches!(scalar.widened(), Scalar::Int | Scalar::Uint | Scalar::Float)))
    }

    pub(super) fn shared(&mut self, declarator: &Declarator) -> Result<()> {
        let (ty, span) = (self.data_type(declarator)?, declarator.span);
        let packed = Packing::shared(self.flags).pack(&ty);
        let earlier = self
            .program
            .resources
            .iter()
            .map(|other| if let Home::Shared { bytes } = other.home { bytes } else { 0 });
        if self.program.is_library || earlier.sum::<u32>() + packed.size > MAX_SHARED_BYTES {
            self.rules.doubt(span, format!("`groupshared` in a library, or past {MAX_SHARED_BYTES} bytes"));
        }
        self.note(Construct::Groupshared);
        let kind = ResourceKind::Buffer { writable: true, element: None };
        let buffer = self.add_resource(&declarator.name, &kind, Home::Shared { bytes: packed.size }, span)?;
        self.define(
            &declarator.name,
            Symbol::Value(memory(buffer, Expr::constant(0, Type::UINT), packed.cells, ty)),
            span,
        )
    }
}
