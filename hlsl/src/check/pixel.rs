//! Pixel shaders: their signature, and the operations that only they have.

use super::intrinsic::Arguments;
use super::signature::{Interface, semantic_of};
use super::{Checker, invalid, unsupported};
use crate::error::Result;
use crate::ir::{Axis, Expr, ExprKind, Intrinsic, PixelInput};
use crate::signature::{Holder, Leaf};
use crate::syntax::{BinaryOp, Declarator, Direction, Function, Modifier, Span};
use crate::{Construct, Scalar, Type};

/// What every Vulkan adapter can take from a vertex buffer, beside the position.
const MAX_INTERPOLANTS: usize = 15;

/// The draw has no perspective and one sample, so only the first of these makes a difference.
const INTERPOLATIONS: [Modifier; 3] = [Modifier::NoInterpolation, Modifier::Linear, Modifier::NoPerspective];

impl Checker<'_> {
    pub(super) fn is_pixel(&self) -> bool {
        self.flags.profile.is_pixel()
    }

    /// Takes out what [`Self::signature`] checks.
    pub(super) fn without_signature(&self, declarator: &Declarator) -> Declarator {
        let mut bare = declarator.clone();
        if self.is_pixel() {
            let count = INTERPOLATIONS.into_iter().filter(|&modifier| bare.ty.take(modifier)).count();
            if count > 1 || (count > 0 && self.flags.profile.is_direct3d9()) {
                self.rules.doubt(bare.span, "this kind of interpolation");
            }
            if semantic_of(&bare).is_some() && bare.suffixes.len() == 1 {
                bare.suffixes.clear();
            }
        }
        bare
    }

    /// Finds the inputs that the draw gives values to. A driver gets only a shader that has no others, and one target.
    pub(super) fn check_draw(&mut self, entry: &Function, interface: &mut Interface) -> Result<()> {
        let (span, is_old) = (entry.declarator.span, self.flags.profile.is_direct3d9());
        if !entry.attributes.is_empty() {
            self.rules.doubt(span, "an attribute on a pixel shader");
        }
        let target = if is_old { "COLOR0" } else { "SV_TARGET0" };
        let is_target = |leaf: &Leaf| {
            leaf.semantic.as_deref() == Some(target) && leaf.width == 4 && leaf.kind == Scalar::Float
        };
        let what = format!("a result other than one `float4` in `{target}`");
        match &mut interface.outputs[..] {
            [only] if is_target(only) => {
                if only.holder != Holder::Result || only.flat {
                    self.rules.doubt(span, what);
                }
                only.semantic = Some("SV_TARGET0".into());
            }
            _ if is_old => return unsupported(span, what),
            _ => self.rules.leave_to_interpreter(span, what),
        }
        let is_plain = |parameter: &crate::syntax::Parameter, ty: &Type| {
            let is_unusual = |part: &Type| {
                matches!(part, Type::Array(..)) || part.definition().is_some_and(|own| own.base().is_some())
            };
            let is_marked = parameter.semantic.is_some()
                || parameter.declarator.ty.modifiers.contains(&Modifier::NoInterpolation);
            parameter.direction == Direction::In
                && parameter.default.is_none()
                && !ty.holds(&is_unusual)
                && !(ty.definition().is_some() && is_marked)
        };
        const INPUT: &str = "this input of a pixel shader";
        let types = self.parameter_types(self.program.entry);
        if let Some((other, _)) =
            entry.parameters.iter().zip(types).find(|(parameter, ty)| !is_plain(parameter, ty))
        {
            self.rules.leave_to_interpreter(other.declarator.span, INPUT);
        }
        let mut inputs: Vec<PixelInput> = Vec::new();
        for (leaf, &location) in interface.inputs.iter().zip(&interface.locations) {
            let name = leaf.semantic.as_deref().unwrap_or("SV_");
            let is_position = name == "SV_POSITION0" && !is_old;
            let count = inputs.iter().filter(|input| input.semantic.is_some()).count();
            let is_known_to_old = ["COLOR0", "COLOR1"].contains(&name)
                || matches!(name.strip_prefix("TEXCOORD").map(str::parse), Some(Ok(0..8)));
            if (is_old && !is_known_to_old)
                || inputs.iter().any(|other| other.semantic.as_deref() == Some(name))
            {
                return unsupported(span, INPUT);
            } else if ["POSITION", "VPOS", "VFACE"].iter().any(|start| name.starts_with(start))
                || (is_position && (leaf.width != 4 || leaf.flat))
            {
                self.rules.doubt(span, INPUT);
            }
            let is_drawn = is_position || (leaf.kind.is_float() && !name.starts_with("SV_"));
            let is_in_place = is_position || location.is_none_or(|location| location as usize == count);
            if !is_drawn || leaf.kind != Scalar::Float || !is_in_place || inputs.len() > MAX_INTERPOLANTS {
                self.rules.leave_to_interpreter(span, INPUT);
            }
            if is_drawn {
                inputs.push(PixelInput {
                    semantic: (!is_position).then(|| name.into()),
                    width: leaf.width,
                    flat: leaf.flat,
                });
            }
        }
        if inputs.iter().any(|input| input.semantic.is_some()) {
            self.note(Construct::Interpolant);
        }
        if [Construct::Groupshared, Construct::Barrier]
            .iter()
            .any(|shared| self.program.constructs.contains(shared))
        {
            return unsupported(span, "`groupshared` memory or a barrier in a pixel shader");
        } else if self.program.constructs.contains(&Construct::Atomic) {
            self.rules.doubt(span, "atomics in a pixel shader, which give helper lanes no result");
        }
        // Before shader model 6, the target takes the first writable register.
        let takes_target = |register: model::Register| {
            register.class == model::RegisterClass::Writable && register.index == 0
        };
        if !self.shader_model_6() && self.program.registers().any(takes_target) {
            self.rules.doubt(span, "the register `u0` in a pixel shader, before shader model 6");
        }
        self.program.pixel_inputs = Some(inputs);
        Ok(())
    }

    pub(super) fn need_pixel_shader(&self, span: Span, what: &str) -> Result<()> {
        if self.is_pixel() { Ok(()) } else { unsupported(span, format!("`{what}` outside a pixel shader")) }
    }

    pub(super) fn discard(&mut self, condition: Expr, span: Span) -> Result<Expr> {
        self.need_pixel_shader(span, "discard")?;
        self.note(Construct::Discard);
        Ok(Expr::new(ExprKind::Discard, vec![condition], Type::Void, span))
    }

    /// `Err` gives the arguments back, if they are for another function.
    pub(super) fn pixel_function<'n>(
        &mut self,
        arguments: Arguments<'n>,
    ) -> std::result::Result<Result<Expr>, Arguments<'n>> {
        let (name, precision) = arguments.name.split_once('_').unwrap_or((arguments.name, ""));
        Ok(match (name, precision) {
            ("ddx", "" | "fine" | "coarse") => self.derivative(Axis::X, precision, arguments),
            ("ddy", "" | "fine" | "coarse") => self.derivative(Axis::Y, precision, arguments),
            ("fwidth", "") => self.derivative(Axis::Width, precision, arguments),
            ("clip", "") => self.clip(arguments),
            ("EvaluateAttributeAtSample" | "EvaluateAttributeCentroid" | "EvaluateAttributeSnapped", "")
                if let Some(ty) = arguments.list.first().map(|attribute| attribute.ty.clone()) =>
            {
                self.unmodelled(arguments.list, &ty, name, arguments.span)
            }
            ("IsHelperLane", "") => self.is_helper_lane(arguments),
            ("tex2D" | "tex2Dgrad" | "tex2Dlod" | "tex2Dbias", "") => self.combined_sample(arguments),
            _ => return Err(arguments),
        })
    }

    fn derivative(&mut self, axis: Axis, precision: &str, arguments: Arguments<'_>) -> Result<Expr> {
        let Arguments { name, span, .. } = arguments;
        self.need_pixel_shader(span, name)?;
        if !precision.is_empty() && self.flags.profile.is_direct3d9() {
            return invalid(span, format!("`{name}` needs shader model 5"));
        }
        self.note(Construct::Derivative);
        match arguments.alike(1, super::intrinsic::FLOAT_LIKE)? {
            (operands, ty @ Type::Numeric(kind, _)) => {
                if kind != Scalar::Float {
                    self.rules.doubt(span, format!("`{name}` on `{ty}`"));
                }
                Ok(Expr::new(ExprKind::Derivative { axis, fine: precision == "fine" }, operands, ty, span))
            }
            (_, ty) => unsupported(span, format!("`{name}` on `{ty}`")),
        }
    }

    fn clip(&mut self, arguments: Arguments<'_>) -> Result<Expr> {
        let span = arguments.span;
        let (mut operands, ty) = arguments.alike(1, super::intrinsic::FLOAT_LIKE)?;
        if ty.component() != Some(Scalar::Float) {
            self.rules.doubt(span, format!("`clip` on `{ty}`"));
        }
        operands.push(self.rules.implicit(Expr::constant(0, Type::FLOAT), &ty)?);
        let below = Expr::implied(ExprKind::Binary(BinaryOp::Less), operands, ty.of(Scalar::Bool));
        self.discard(Expr::implied(ExprKind::Intrinsic(Intrinsic::Any), vec![below], Type::BOOL), span)
    }

    fn is_helper_lane(&mut self, arguments: Arguments<'_>) -> Result<Expr> {
        let Arguments { name, span, .. } = arguments;
        self.need_pixel_shader(span, name)?;
        self.need_shader_model_6(6, span, name)?;
        self.note(Construct::HelperLane);
        Ok(Expr::new(ExprKind::IsHelperLane, arguments.converted(&[])?, Type::BOOL, span))
    }
}
