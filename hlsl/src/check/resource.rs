//! Declarations of resources, constant buffers and `groupshared` variables.

use model::{Register, Shape};

use super::buffer::memory;
use super::{Checker, Symbol, invalid, unsupported};
use crate::error::Result;
use crate::ir::{Expr, ExprKind, Home, Resource, ResourceKind};
use crate::syntax::{self, Declarator, ExprKind as Syntax, Path, Span};
use crate::{Construct, Member, Packing, Scalar, Type};

const MAX_RESOURCES: usize = 256;
const MAX_CONSTANT_BYTES: u32 = 65536;
const MAX_SHARED_BYTES: u32 = 16384;

impl Checker<'_> {
    pub(super) fn resource_kind(&mut self, path: &Path, span: Span) -> Result<Option<ResourceKind>> {
        let (name, writable) = (path.name.trim_start_matches("RW"), path.name.starts_with("RW"));
        let shape = Shape::ALL.into_iter().find(|shape| shape.type_name() == path.name);
        Ok(Some(match (name, path.arguments.as_slice(), shape) {
            ("ByteAddressBuffer", [], _) => ResourceKind::Buffer { writable, element: None },
            ("StructuredBuffer", [element], _) if element.dimensions.is_empty() => {
                let element = self.named_type(element, span)?;
                self.check_storable(&element, span)?;
                // FXC takes no order in the angle brackets, and none from the flags.
                let by_flag = self.flags.option("-Zpr").is_some()
                    && element.holds(&|part| matches!(part, Type::Matrix(_)));
                let unspellable =
                    (by_flag || element.qualified_path().order.is_some()) && !self.shader_model_6();
                if unspellable
                    || matches!(element, Type::Array(..) | Type::Enum(_))
                    || !Packing::structured(self.flags).pack(&element).size.is_multiple_of(4)
                {
                    return unsupported(span, format!("a structured buffer of `{element}`"));
                }
                ResourceKind::Buffer { writable, element: Some(element) }
            }
            _ if writable => return Ok(None),
            ("SamplerState", [], _) => ResourceKind::Sampler { comparison: false },
            ("SamplerComparisonState", [], _) => ResourceKind::Sampler { comparison: true },
            ("RaytracingAccelerationStructure", [], _) => {
                self.need_shader_model_6(3, span, name).map(|()| ResourceKind::Scene)?
            }
            (_, [], Some(shape)) => ResourceKind::Texture { shape, scalar: Scalar::Float, width: 4 },
            (_, [texel], Some(shape)) => match self.named_type(texel, span)? {
                Type::Numeric(scalar @ (Scalar::Int | Scalar::Uint | Scalar::Float), width) => {
                    ResourceKind::Texture { shape, scalar, width }
                }
                _ => return Ok(None),
            },
            _ => return Ok(None),
        }))
    }

    fn add_resource(&mut self, name: &str, kind: &ResourceKind, home: Home, span: Span) -> Result<Expr> {
        let resources = &mut self.program.resources;
        if let Home::Bound(register) = home {
            if register.class != kind.class() {
                return invalid(span, format!("`{name}` needs a `{}` register", kind.class().letter()));
            } else if resources.iter().any(|other| other.home == home) {
                return unsupported(span, format!("two resources in `{register}`"));
            } else if register.class == model::RegisterClass::Constants
                && register.index >= 14
                && !self.flags.profile.at_least(5, 1)
            {
                return invalid(span, "shader model 5.0 has 14 constant buffers");
            } else if register.space != 0 && !self.flags.profile.at_least(5, 1) {
                return invalid(span, "a register space needs shader model 5.1");
            }
        }
        if resources.len() >= MAX_RESOURCES {
            return unsupported(span, format!("more than {MAX_RESOURCES} resources"));
        }
        resources.push(Resource { name: name.into(), kind: kind.clone(), home, compared: false });
        Ok(Expr::constant(resources.len() as i128 - 1, kind.clone().into()))
    }

    pub(super) fn resource(&mut self, declarator: &Declarator, register: Register) -> Result<()> {
        let Declarator { ty, name, span } = declarator;
        let value = match (ty.name.as_str(), ty.arguments.as_slice()) {
            ("ConstantBuffer", [content])
                if ty.dimensions.is_empty() && self.flags.profile.at_least(5, 1) =>
            {
                match self.named_type(content, *span)? {
                    content @ Type::Struct(_) => self.constant_buffer(name, register, content, *span)?,
                    other => {
                        return invalid(*span, format!("a `ConstantBuffer` holds a struct, not `{other}`"));
                    }
                }
            }
            _ => match self.declared_type(declarator)? {
                Type::Resource(kind) => self.add_resource(name, &kind, Home::Bound(register), *span)?,
                Type::Array(ref element, length)
                    if let Type::Resource(kind) = &**element
                        && self.flags.profile.at_least(5, 1) =>
                {
                    self.note(Construct::ResourceArray);
                    let home = |at: u32| Home::Bound(Register { index: register.index + at, ..register });
                    let entries = (0..length)
                        .map(|at| self.add_resource(&format!("{name}{at}"), kind, home(at), *span));
                    Expr::implied(
                        ExprKind::Construct { implicit: false },
                        entries.collect::<Result<_>>()?,
                        Type::Array(element.clone(), length),
                    )
                }
                other => return unsupported(*span, format!("a global of type `{other}` that is not static")),
            },
        };
        self.define(name, Symbol::Value(value), *span)
    }

    fn constant_buffer(&mut self, name: &str, register: Register, content: Type, span: Span) -> Result<Expr> {
        self.note(Construct::ConstantBuffer);
        self.check_storable(&content, span)?;
        self.check_direct3d_layout(span)?;
        let packed = Packing::constants(self.flags).pack(&content);
        if packed.size > MAX_CONSTANT_BYTES {
            return unsupported(span, format!("a constant buffer past {MAX_CONSTANT_BYTES} bytes"));
        }
        let bytes = packed.cells.iter().map(|cell| (cell.offset + cell.width).div_ceil(8)).max().unwrap_or(0);
        let buffer =
            self.add_resource(name, &ResourceKind::Constants { bytes }, Home::Bound(register), span)?;
        Ok(memory(buffer, Expr::constant(0, Type::UINT), packed.cells, content))
    }

    pub(super) fn constants(&mut self, name: &str, register: Register, members: &[Declarator]) -> Result<()> {
        let Some(first) = members.first() else { return unsupported(Span::default(), "an empty `cbuffer`") };
        let fields = members.iter().map(|member| Ok(Member::new(&member.name, self.data_type(member)?)));
        let content = Type::structure(name, fields.collect::<Result<_>>()?);
        let whole = self.constant_buffer(name, register, content, first.span)?;
        for (index, member) in members.iter().enumerate() {
            self.define(
                &member.name,
                Symbol::Value(super::access::nth_member(whole.clone(), index)),
                member.span,
            )?;
        }
        Ok(())
    }

    pub(super) fn shared(&mut self, declarator: &Declarator) -> Result<()> {
        let (ty, span) = (self.data_type(declarator)?, declarator.span);
        let packed = Packing::structured(self.flags).pack(&ty);
        let earlier = self
            .program
            .resources
            .iter()
            .map(|other| if let Home::Shared { bytes } = other.home { bytes } else { 0 });
        if self.program.is_library || earlier.sum::<u32>() + packed.size > MAX_SHARED_BYTES {
            return unsupported(
                span,
                format!("`groupshared` in a library, or past {MAX_SHARED_BYTES} bytes"),
            );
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

    /// `ResourceDescriptorHeap[3]`, which takes its type from the variable that it initializes.
    pub(super) fn heap_entry(&mut self, value: &syntax::Expr, ty: &Type) -> Result<Option<Expr>> {
        let (Syntax::Index(heap, index), Type::Resource(kind)) = (&value.kind, ty) else { return Ok(None) };
        let name = if matches!(**kind, ResourceKind::Sampler { .. }) {
            "SamplerDescriptorHeap"
        } else {
            "ResourceDescriptorHeap"
        };
        if !matches!(&heap.kind, Syntax::Name(given) if given == name) {
            return Ok(None);
        }
        self.need_shader_model_6(6, value.span, name)?;
        self.note(Construct::DescriptorHeap);
        let index =
            self.expression(index)?.spelled_integers().and_then(|spelled| u16::try_from(spelled[0]).ok());
        let Some(index) = index else {
            return unsupported(value.span, "a heap index that is not a plain number");
        };
        let home =
            Home::Bound(Register { class: kind.class(), index: index.into(), space: Register::HEAP_SPACE });
        let entry = match self
            .program
            .resources
            .iter()
            .position(|other| other.home == home && other.kind == **kind)
        {
            Some(known) => Expr::constant(known as i128, ty.clone()),
            None => self.add_resource(&format!("heap{index}"), kind, home, value.span)?,
        };
        Ok(Some(Expr { span: value.span, ..entry }))
    }
}
