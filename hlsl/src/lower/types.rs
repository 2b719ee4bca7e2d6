use std::collections::HashMap;

use naga::proc::{Alignment, Layouter};
use naga::{Handle, TypeInner, VectorSize};

use super::{NOWHERE, internal};
use crate::error::Result;
use crate::{Scalar, Type};

pub(super) fn scalar(kind: Scalar) -> naga::Scalar {
    match kind {
        Scalar::Bool => naga::Scalar::BOOL,
        Scalar::Int => naga::Scalar::I32,
        Scalar::Uint => naga::Scalar::U32,
        Scalar::Float => naga::Scalar::F32,
    }
}

/// `None` for a scalar.
pub(super) fn vector_size(width: u8) -> Option<VectorSize> {
    [VectorSize::Bi, VectorSize::Tri, VectorSize::Quad].into_iter().find(|&size| size as u8 == width)
}

pub(super) fn insert(module: &mut naga::Module, inner: TypeInner) -> Handle<naga::Type> {
    module.types.insert(naga::Type { name: None, inner }, NOWHERE)
}

/// naga wants offsets and strides even for local variables. Buffers never see them: they are read by word.
#[derive(Default)]
pub(super) struct Types {
    known: HashMap<Type, Handle<naga::Type>>,
    layouter: Layouter,
}

impl Types {
    pub fn lower(&mut self, module: &mut naga::Module, ty: &Type) -> Result<Handle<naga::Type>> {
        if let Some(&handle) = self.known.get(ty) {
            return Ok(handle);
        }
        let inner = match ty {
            Type::Void => return Err(internal("a value of type void")),
            &Type::Numeric(kind, width) => match vector_size(width) {
                Some(size) => TypeInner::Vector { size, scalar: scalar(kind) },
                None => TypeInner::Scalar(scalar(kind)),
            },
            Type::Array(element, length) => {
                let base = self.lower(module, element)?;
                let length = std::num::NonZeroU32::new(*length).ok_or_else(|| internal("an empty array"))?;
                TypeInner::Array {
                    base,
                    size: naga::ArraySize::Constant(length),
                    stride: self.layouter[base].to_stride(),
                }
            }
            Type::Struct(definition) => {
                let (mut members, mut end, mut alignment) = (Vec::new(), 0, Alignment::ONE);
                for (name, member) in &definition.members {
                    let ty = self.lower(module, member)?;
                    let layout = self.layouter[ty];
                    let offset = layout.alignment.round_up(end);
                    members.push(naga::StructMember { name: Some(name.clone()), ty, binding: None, offset });
                    (end, alignment) = (offset + layout.size, alignment.max(layout.alignment));
                }
                TypeInner::Struct { members, span: alignment.round_up(end) }
            }
        };
        let handle = insert(module, inner);
        self.layouter.update(module.to_ctx()).map_err(internal)?;
        self.known.insert(ty.clone(), handle);
        Ok(handle)
    }
}
