//! Buffers, as arrays of words, and textures.

use naga::{
    AddressSpace, BinaryOperator, Expression, Handle, ImageClass, SampleLevel, StorageAccess,
    SwizzleComponent, TypeInner,
};

use super::builder::{Builder, Value};
use super::expression::numeric;
use super::{NOWHERE, global, internal, types};
use crate::error::Result;
use crate::ir::{Expr, ExprKind, Resource, ResourceId, ResourceKind};
use crate::{Scalar, Type};

const XYZW: [u8; 4] = [0, 1, 2, 3];

pub(super) fn declare(module: &mut naga::Module, resource: &Resource) -> Handle<naga::GlobalVariable> {
    let (space, inner) = match resource.kind {
        ResourceKind::Buffer { writable } => {
            let access =
                if writable { StorageAccess::LOAD | StorageAccess::STORE } else { StorageAccess::LOAD };
            let base = types::insert(module, TypeInner::Scalar(naga::Scalar::U32));
            (
                AddressSpace::Storage { access },
                TypeInner::Array { base, size: naga::ArraySize::Dynamic, stride: 4 },
            )
        }
        ResourceKind::Texture { scalar, compared, .. } => {
            let sampled = ImageClass::Sampled { kind: types::scalar(scalar).kind, multi: false };
            let class = if compared == Some(true) { ImageClass::Depth { multi: false } } else { sampled };
            (AddressSpace::Handle, TypeInner::Image { dim: naga::ImageDimension::D2, arrayed: false, class })
        }
        ResourceKind::Sampler { comparison } => (AddressSpace::Handle, TypeInner::Sampler { comparison }),
    };
    let binding =
        naga::ResourceBinding { group: resource.register.space, binding: resource.register.binding() };
    let variable = global(&resource.name, space, types::insert(module, inner), Some(binding));
    module.global_variables.append(variable, NOWHERE)
}

impl Builder<'_, '_> {
    fn resource(&mut self, id: ResourceId) -> Value {
        self.emit(Expression::GlobalVariable(self.globals.resources[id]))
    }

    /// A pointer to the `position`th word from the byte `address`.
    fn word(&mut self, buffer: ResourceId, address: Value, position: usize) -> Value {
        let (two, position) = (self.constant(Scalar::Uint, 2), self.constant(Scalar::Uint, position as u32));
        let first = self.operator(BinaryOperator::ShiftRight, address, two);
        let (base, index) = (self.resource(buffer), self.operator(BinaryOperator::Add, first, position));
        self.emit(Expression::Access { base, index })
    }

    pub(super) fn buffer_load(&mut self, buffer: ResourceId, address: Value, ty: &Type) -> Result<Value> {
        let mut position = 0;
        self.assemble(ty, &mut |builder, kind| {
            let pointer = builder.word(buffer, address, position);
            position += 1;
            let bits = builder.load(pointer);
            if kind == Scalar::Float {
                builder.reinterpret(bits, &Type::FLOAT)
            } else {
                Ok(builder.convert(bits, Scalar::Uint, kind))
            }
        })
    }

    pub(super) fn buffer_store(
        &mut self,
        buffer: ResourceId,
        address: Value,
        value: Value,
        ty: &Type,
    ) -> Result<()> {
        for (position, (scalar, kind)) in self.flatten(value, ty).into_iter().enumerate() {
            let bits = if kind == Scalar::Float {
                self.reinterpret(scalar, &Type::UINT)?
            } else {
                self.convert(scalar, kind, Scalar::Uint)
            };
            let pointer = self.word(buffer, address, position);
            self.store(pointer, bits);
        }
        Ok(())
    }

    pub(super) fn texture_read(&mut self, expr: &Expr, operands: &[Value]) -> Result<Value> {
        let (kind, width) = numeric(&expr.ty)?;
        let texel = match expr.kind {
            ExprKind::TextureLoad(texture) => {
                let position = self.swizzle(operands[0], &Scalar::Int.times(3), &XYZW[..2]);
                let coordinate = self.operator(BinaryOperator::Add, position, operands[1]);
                let (image, level) = (self.resource(texture), Some(self.part(operands[0], 2)));
                self.emit(Expression::ImageLoad { image, coordinate, array_index: None, sample: None, level })
            }
            ExprKind::SampleLevel { texture, sampler } => {
                let read = Sample {
                    texture,
                    sampler,
                    gather: None,
                    level: SampleLevel::Exact(operands[1]),
                    reference: None,
                };
                self.sample(&read, operands[0], &expr.operands[2], operands[2])?
            }
            ExprKind::Gather { texture, sampler, channel, compare } => {
                let gather = Some(SwizzleComponent::from_index(channel.into()));
                let read = Sample {
                    texture,
                    sampler,
                    gather,
                    level: SampleLevel::Zero,
                    reference: compare.then(|| operands[1]),
                };
                let offsets = expr.operands.iter().zip(operands).skip(1 + usize::from(compare));
                let gathers = offsets
                    .map(|(offset, &value)| self.sample(&read, operands[0], offset, value))
                    .collect::<Result<Vec<_>>>()?;
                // naga has no gather with four offsets: take one component from each of four gathers.
                let mut components = gathers.into_iter().cycle().enumerate();
                return self.assemble(&expr.ty, &mut |builder, _| {
                    let (component, gather) =
                        components.next().ok_or_else(|| internal("a gather without an offset"))?;
                    Ok(builder.part(gather, component))
                });
            }
            _ => return Err(internal("not a texture operation")),
        };
        Ok(self.swizzle(texel, &kind.times(4), &XYZW[..width.into()]))
    }

    fn sample(
        &mut self,
        read: &Sample,
        mut coordinate: Value,
        offset: &Expr,
        offset_value: Value,
    ) -> Result<Value> {
        let (image, sampler) = (self.resource(read.texture), self.resource(read.sampler));
        let offset = match offset.spelled_integers().filter(|_| offset.is_immediate_offset()) {
            Some(steps) => {
                let components = steps.iter().map(|&step| self.constant(Scalar::Int, step as u32)).collect();
                let ty = self.globals.ty(&offset.ty)?;
                Some(self.emit(Expression::Compose { ty, components }))
            }
            // naga takes only constant offsets, so move the coordinate by as many texels.
            None => {
                let size = self
                    .emit(Expression::ImageQuery { image, query: naga::ImageQuery::Size { level: None } });
                let (steps, size) = (
                    self.convert(offset_value, Scalar::Int, Scalar::Float),
                    self.convert(size, Scalar::Uint, Scalar::Float),
                );
                let shift = self.operator(BinaryOperator::Divide, steps, size);
                coordinate = self.operator(BinaryOperator::Add, coordinate, shift);
                None
            }
        };
        let Sample { gather, level, reference: depth_ref, .. } = *read;
        let (array_index, clamp_to_edge) = (None, false);
        Ok(self.emit(Expression::ImageSample {
            image,
            sampler,
            gather,
            coordinate,
            array_index,
            offset,
            level,
            depth_ref,
            clamp_to_edge,
        }))
    }
}

struct Sample {
    texture: ResourceId,
    sampler: ResourceId,
    gather: Option<SwizzleComponent>,
    level: SampleLevel,
    reference: Option<Value>,
}
