use std::collections::HashMap;

use naga::proc::{Alignment, Layouter};
use naga::{Handle, TypeInner, VectorSize};

use super::{NOWHERE, internal};
use crate::error::Result;
use crate::{Scalar, Type};

/// Minimum precision gets 32 bits.
pub(super) fn scalar(kind: Scalar) -> naga::Scalar {
    match kind {
        Scalar::Bool => naga::Scalar::BOOL,
        Scalar::Int16 => naga::Scalar::I16,
        Scalar::Uint16 => naga::Scalar::U16,
        Scalar::Int | Scalar::Min16Int => naga::Scalar::I32,
        Scalar::Uint | Scalar::Min16Uint => naga::Scalar::U32,
        Scalar::Int64 => naga::Scalar::I64,
        Scalar::Uint64 => naga::Scalar::U64,
        Scalar::Half => naga::Scalar::F16,
        Scalar::Float | Scalar::Min16Float => naga::Scalar::F32,
        Scalar::Double => naga::Scalar::F64,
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
            Type::Enum(_) | Type::Resource(_) => TypeInner::Scalar(scalar(ty.scalars()[0])),
            // naga has only float matrices, of at least two rows and columns.
            Type::Matrix(matrix) => {
                return self.lower(module, &matrix.scalar.times(matrix.columns).array(matrix.rows.into()));
            }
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
                for member in &definition.members {
                    let ty = self.lower(module, &member.ty)?;
                    let layout = self.layouter[ty];
                    let offset = layout.alignment.round_up(end);
                    members.push(naga::StructMember { name: None, ty, binding: None, offset });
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
