//! Buffers, textures and samplers, and their methods.

use model::RegisterClass;

use super::convert::implicit;
use super::{Checker, Symbol, invalid, unsupported};
use crate::error::Result;
use crate::ir::{Expr, ExprKind, Resource, ResourceId, ResourceKind};
use crate::syntax::{self, ResourceDecl, Span};
use crate::{Scalar, Type};

const INT2: Type = Type::Numeric(Scalar::Int, 2);
const FLOAT2: Type = Type::Numeric(Scalar::Float, 2);

struct MethodCall<'a> {
    name: &'a str,
    arguments: &'a [syntax::Expr],
    span: Span,
}

impl MethodCall<'_> {
    fn unsupported<T>(&self) -> Result<T> {
        unsupported(self.span, format!("this form of the method `{}`", self.name))
    }
}

impl Checker {
    pub(super) fn resource(&mut self, declaration: &ResourceDecl) -> Result<()> {
        let ResourceDecl { name, register, span, .. } = declaration;
        let (kind, class) = match (declaration.kind.as_str(), declaration.element.as_deref()) {
            ("ByteAddressBuffer", None) => {
                (ResourceKind::Buffer { writable: false }, RegisterClass::ReadOnly)
            }
            ("RWByteAddressBuffer", None) => {
                (ResourceKind::Buffer { writable: true }, RegisterClass::Writable)
            }
            ("SamplerState", None) => (ResourceKind::Sampler { comparison: false }, RegisterClass::Sampler),
            ("SamplerComparisonState", None) => {
                (ResourceKind::Sampler { comparison: true }, RegisterClass::Sampler)
            }
            ("Texture2D", element) => match self.named_type(element.unwrap_or("float4"), *span)?.numeric() {
                Some((scalar, width)) if scalar != Scalar::Bool => {
                    (ResourceKind::Texture { scalar, width, compared: None }, RegisterClass::ReadOnly)
                }
                _ => return unsupported(*span, "a texture of this type"),
            },
            (other, _) => return unsupported(*span, format!("the resource type `{other}`")),
        };
        if register.class != class {
            return invalid(*span, format!("`{name}` needs a `{}` register", class.letter()));
        } else if self.program.resources.iter().any(|other| other.register == *register) {
            return unsupported(*span, format!("two resources in `{register}`"));
        } else if register.space != 0 {
            self.need_shader_model_6(*span, "a register space")?;
        }
        self.define(name, Symbol::Resource(self.program.resources.len()), *span)?;
        self.program.resources.push(Resource { name: name.clone(), kind, register: *register });
        Ok(())
    }

    fn use_resource(&mut self, name: &str, span: Span) -> Result<(ResourceId, ResourceKind)> {
        match self.lookup(name) {
            Some(&Symbol::Resource(id)) => {
                *self.resource_uses.entry(id).or_default() += 1;
                Ok((id, self.program.resources[id].kind))
            }
            Some(_) => invalid(span, format!("`{name}` is not a resource")),
            None => invalid(span, format!("`{name}` is not declared")),
        }
    }

    pub(super) fn method(
        &mut self,
        resource: &str,
        name: &str,
        type_argument: Option<&str>,
        arguments: &[syntax::Expr],
        span: Span,
    ) -> Result<Expr> {
        let call = MethodCall { name, arguments, span };
        match (self.use_resource(resource, span)?, type_argument) {
            ((id, ResourceKind::Buffer { writable }), _) => {
                self.buffer_method(id, writable, type_argument, &call)
            }
            ((id, ResourceKind::Texture { scalar, width, .. }), None) => {
                self.texture_method(id, scalar, width, &call)
            }
            _ => call.unsupported(),
        }
    }

    fn buffer_method(
        &mut self,
        id: ResourceId,
        writable: bool,
        type_argument: Option<&str>,
        call: &MethodCall<'_>,
    ) -> Result<Expr> {
        let (verb, count) = call.name.split_at(call.name.find(char::is_numeric).unwrap_or(call.name.len()));
        let ty = match (type_argument, Type::builtin(&format!("uint{count}"))) {
            (Some(ty), _) if count.is_empty() && ty != "void" => {
                self.need_shader_model_6(call.span, "a templated load or store")?;
                self.named_type(ty, call.span)?
            }
            (None, Some(words)) => words,
            _ => return call.unsupported(),
        };
        match (verb, call.arguments) {
            ("Load", [address]) => {
                Ok(Expr::new(ExprKind::Load(id), vec![self.argument(address, &Type::UINT)?], ty, call.span))
            }
            ("Store", [_, _]) if !writable => invalid(call.span, "this buffer is read-only"),
            ("Store", [address, value]) => {
                let (address, value) = (self.argument(address, &Type::UINT)?, self.expression(value)?);
                // DXC deduces a plain `Store`'s type from the value, where FXC converts it to `uint`.
                if type_argument.is_none()
                    && count.is_empty()
                    && !matches!(value.ty, Type::Numeric(Scalar::Int | Scalar::Uint, 1))
                {
                    return unsupported(
                        call.span,
                        format!("`Store` of `{}` without a type argument", value.ty),
                    );
                }
                Ok(Expr::new(
                    ExprKind::Store(id),
                    vec![address, implicit(value, &ty)?],
                    Type::Void,
                    call.span,
                ))
            }
            _ => call.unsupported(),
        }
    }

    fn texture_method(
        &mut self,
        texture: ResourceId,
        scalar: Scalar,
        width: u8,
        call: &MethodCall<'_>,
    ) -> Result<Expr> {
        let (kind, operands, width) = match (call.name, call.arguments) {
            ("Load", [location, offset @ ..]) if offset.len() <= 1 => {
                let location = self.argument(location, &Scalar::Int.times(3))?;
                (
                    ExprKind::TextureLoad(texture),
                    vec![location, self.immediate_offset(offset.first())?],
                    width,
                )
            }
            ("SampleLevel", [sampler, coordinate, level, offset @ ..])
                if offset.len() <= 1 && scalar == Scalar::Float =>
            {
                let kind = ExprKind::SampleLevel { texture, sampler: self.sampler(sampler, false)? };
                let (coordinate, level) =
                    (self.argument(coordinate, &FLOAT2)?, self.argument(level, &Type::FLOAT)?);
                (kind, vec![coordinate, level, self.immediate_offset(offset.first())?], width)
            }
            (name, [sampler, coordinate, rest @ ..]) if name.starts_with("Gather") => {
                let compare = name.starts_with("GatherCmp");
                let colour = name.trim_start_matches("Gather").trim_start_matches("Cmp");
                let channel = ["Red", "Green", "Blue", "Alpha"].iter().position(|&channel| channel == colour);
                let most_offsets = if channel.is_some() { 4 } else { 1 };
                let (Some(channel), Some((reference, offsets))) =
                    (channel.or(colour.is_empty().then_some(0)), rest.split_at_checked(compare.into()))
                else {
                    return call.unsupported();
                };
                if channel >= width.into()
                    || ![0, 1, most_offsets].contains(&offsets.len())
                    || (compare && (channel > 0 || scalar != Scalar::Float))
                {
                    return call.unsupported();
                }
                let kind = ExprKind::Gather {
                    texture,
                    sampler: self.sampler(sampler, compare)?,
                    channel: channel as u8,
                    compare,
                };
                let mut operands = vec![self.argument(coordinate, &FLOAT2)?];
                operands.extend(
                    reference
                        .iter()
                        .map(|value| self.argument(value, &Type::FLOAT))
                        .collect::<Result<Vec<_>>>()?,
                );
                operands.extend(
                    offsets.iter().map(|offset| self.argument(offset, &INT2)).collect::<Result<Vec<_>>>()?,
                );
                if offsets.is_empty() {
                    operands.push(self.immediate_offset(None)?);
                }
                (kind, operands, 4)
            }
            _ => return call.unsupported(),
        };
        self.settle_texture_use(texture, matches!(kind, ExprKind::Gather { compare: true, .. }), call.span)?;
        Ok(Expr::new(kind, operands, scalar.times(width), call.span))
    }

    /// A texture is either compared or read, since only depth textures can be compared in Vulkan.
    fn settle_texture_use(&mut self, texture: ResourceId, compare: bool, span: Span) -> Result<()> {
        if let ResourceKind::Texture { compared, .. } = &mut self.program.resources[texture].kind
            && *compared.get_or_insert(compare) != compare
        {
            return unsupported(span, "a texture that is both compared and read");
        }
        Ok(())
    }

    fn argument(&mut self, argument: &syntax::Expr, ty: &Type) -> Result<Expr> {
        implicit(self.expression(argument)?, ty)
    }

    fn sampler(&mut self, argument: &syntax::Expr, comparison: bool) -> Result<ResourceId> {
        let syntax::ExprKind::Name(name) = &argument.kind else {
            return unsupported(argument.span, "a sampler that is not a plain name");
        };
        match self.use_resource(name, argument.span)? {
            (id, kind) if kind == (ResourceKind::Sampler { comparison }) => Ok(id),
            _ => {
                invalid(argument.span, format!("`{name}` is not the kind of sampler that this method takes"))
            }
        }
    }

    fn immediate_offset(&mut self, offset: Option<&syntax::Expr>) -> Result<Expr> {
        let Some(offset) = offset else {
            return implicit(Expr::new(ExprKind::Constant(0), Vec::new(), Type::INT, Span::default()), &INT2);
        };
        let checked = self.argument(offset, &INT2)?;
        if checked.is_immediate_offset() {
            Ok(checked)
        } else {
            unsupported(offset.span, "an offset that is not spelled out in -8..7")
        }
    }
}
