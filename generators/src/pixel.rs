//! The `pixel` feature: interpolants, derivatives, samples with implicit gradients, quads and `discard`.

use hlsl::Scalar::{Bool, Float};
use hlsl::Type;
use hlsl::syntax::{
    Attribute, BinaryOp, Block, Declarator, Direction, Expr, Function, Modifier, Parameter, StmtKind,
    Variable,
};
use model::{Interpolant, Raster, Shape};

use crate::Feature;
use crate::entropy::Entropy;
use crate::expression::Want;
use crate::guard::Guard;
use crate::literal::small_float;
use crate::program::THREAD;
use crate::resources::Name;
use crate::state::Generator;

/// A pixel's number counts along the rows, and is below this.
pub(crate) const PIXEL_NUMBERS: u32 = 28;
/// In texels for each pixel. Every estimate of the level that Vulkan allows rounds to the same one, and no
/// pixel's centre falls on a texel's edge.
pub(crate) const SAFE_STEP: f32 = 0.875;
const POSITION: &str = "position";

pub(crate) fn input(ty: Type, name: &str, semantic: &str) -> Parameter {
    Parameter { semantic: Some(semantic.into()), ..Parameter::new(Direction::In, Declarator::new(ty, name)) }
}

pub(crate) fn entry_point(target: &str, parameters: Vec<Parameter>, body: Block) -> Function {
    let declarator =
        Declarator { suffixes: vec![Attribute::new(target, &[])], ..Declarator::new(Float.times(4), "main") };
    Function::new(declarator, parameters, body)
}

/// Its value at each pixel is a multiple of a quarter.
pub(crate) fn draw_interpolant(entropy: &mut Entropy<'_, '_>, semantic: String, width: u8) -> Interpolant {
    let component = |_| {
        let (first, [across, down]) =
            (small_float(entropy) as f32, [(); 2].map(|()| entropy.signed(-3..=3) as f32 / 2.0));
        [first, first + across * Raster::WIDTH as f32, first + down * Raster::HEIGHT as f32].map(f32::to_bits)
    };
    Interpolant { semantic, components: (0..width).map(component).collect() }
}

fn semantic(position: usize) -> String {
    format!("{}{position}", ["TEXCOORD", "COLOR", "NORMAL"][position % 3])
}

impl Generator<'_, '_> {
    pub fn pixel_parameters(&mut self) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        for position in 0..self.entropy.range(1..=4) as usize {
            let (name, width) = (format!("in{position}"), self.entropy.pick([1, 2, 2, 3, 4, 4]));
            let mut parameter = input(Float.times(width), &name, &semantic(position));
            if !self.settings.interpolation {
                parameter.declarator.ty.modifiers.push(Modifier::NoInterpolation);
            } else if self.entropy.percent(25) {
                parameter.declarator.ty.modifiers.push(self.entropy.pick([
                    Modifier::NoInterpolation,
                    Modifier::NoPerspective,
                    Modifier::Linear,
                ]));
            }
            parameter.declarator.ty.modifiers.retain(|modifier| self.settings.has(modifier));
            let is_writable = self.entropy.percent(20);
            self.declare(&name, &Float.times(width), is_writable);
            self.interpolants.push(width);
            parameters.push(parameter);
        }
        parameters.insert(
            self.entropy.pick([0, 0, parameters.len()]),
            input(Float.times(4), POSITION, "SV_Position"),
        );
        parameters
    }

    pub fn pixel_entry_point(&mut self, parameters: Vec<Parameter>, mut body: Block) -> Function {
        let [x, y] = ["x", "y"].map(|axis| Expr::call("uint", [Expr::name(POSITION).member(axis)]));
        let number = x.binary(BinaryOp::Add, y.binary(BinaryOp::Multiply, Expr::uint(Raster::WIDTH)));
        body.insert(0, Variable::new(Type::UINT, THREAD, number).into());
        body.push(self.return_statement());
        entry_point("SV_Target", parameters, body)
    }

    pub fn raster(&mut self) -> Raster {
        let interpolant = |(position, &width)| draw_interpolant(&mut self.entropy, semantic(position), width);
        Raster { interpolants: self.interpolants.iter().enumerate().map(interpolant).collect() }
    }

    /// Whether `main` may not return early, which would rule out every later derivative.
    pub fn keeps_quads_whole(&mut self) -> bool {
        self.dialect.is_pixel() && (self.dialect.is_model_5() || self.habit("whole quads", 75))
    }

    pub fn pixel_declaration(&mut self) -> Option<Block> {
        let want = self
            .dialect
            .is_pixel()
            .then(|| Want::new(self.entropy.pick([Float, Float, Bool]), self.width(), 1))?;
        let value = self.pixel_operation(want)?;
        Some(vec![self.declaration_of(&want.ty(), value)])
    }

    pub fn pixel_operation(&mut self, want: Want) -> Option<Expr> {
        // FXC refuses gradients wherever flow could diverge.
        let is_outermost = self.context.in_main && self.context.nesting == 0 && !self.context.can_break;
        if !self.dialect.is_pixel()
            || want.kind.is_minimum()
            || !(is_outermost || (!self.dialect.is_model_5() && self.entropy.percent(25)))
        {
            return None;
        }
        match (self.entropy.range(0..=5), want.kind) {
            (0..=2, Float) => Some(self.derivative(want)),
            (3..=4, Float) => {
                let sample = self.implicit_sample(want.depth.min(1));
                Some(self.narrowed(sample, 4, want.width))
            }
            _ => self.dialect.has(Feature::Wave).then(|| self.quad_operation(want))?,
        }
    }

    fn derivative(&mut self, want: Want) -> Expr {
        let (axis, mut operand) = (self.entropy.pick(["ddx", "ddy"]), self.numeric(want));
        // On a plane, as most operands are, a fine derivative is the same as a coarse one.
        if self.context.in_main && self.entropy.percent(35) {
            let bumps =
                Expr::name(THREAD).binary(BinaryOp::Remainder, Expr::uint(self.entropy.pick([3, 5, 7])));
            let sum = operand.binary(BinaryOp::Add, bumps.cast(Type::FLOAT));
            operand = self.guarded_if(sum, Guard::small(&[want.ty(), Type::FLOAT]));
        }
        let fine = self
            .risky(Expr::call(format!("{axis}_fine"), [operand.clone()]), Guard::instead(operand.clone()));
        match self.entropy.pick(["", "", "_coarse", "_fine", "_fine", "fwidth"]) {
            "_fine" => fine,
            "fwidth" => self.risky(Expr::call("fwidth", [operand]), Guard::instead(fine)),
            suffix => self.risky(Expr::call(format!("{axis}{suffix}"), [operand]), Guard::instead(fine)),
        }
    }

    fn implicit_sample(&mut self, depth: u32) -> Expr {
        let (shape, level) = (self.shape(Name::Colors), self.entropy.range(0..=2));
        let coordinate = if self.context.in_main && shape != Shape::Cube {
            let step = Expr::call("float2", self.gradient_for(level).map(Expr::float));
            let point = Expr::name(POSITION)
                .member(self.entropy.pick(["xy", "xy", "yx"]))
                .binary(BinaryOp::Multiply, step);
            let layers = self.resources.texture(Name::Colors).layers();
            if shape == Shape::Array {
                Expr::call("float3", [point, self.uint_below(layers, 0)])
            } else {
                point
            }
        } else {
            self.coordinate(Name::Colors, 0, 0.5, depth)
        };
        let bias = self.entropy.percent(30).then(|| Expr::float(self.entropy.pick([1.0, -1.0, 2.0])));
        let method = if bias.is_some() { "SampleBias" } else { "Sample" };
        let offset = (shape != Shape::Cube && self.entropy.percent(50)).then(|| self.immediate_offset(8));
        let arguments: Vec<Expr> =
            [self.resource(Name::Nearest), coordinate].into_iter().chain(bias).chain(offset).collect();
        let (sample, explicit) =
            (self.resource(Name::Colors).method(method, arguments), self.sample_level(0));
        self.risky(sample, Guard::instead(explicit))
    }

    fn quad_operation(&mut self, want: Want) -> Option<Expr> {
        // Only its neighbours can tell of a helper lane.
        let helper = (self.dialect.has_model_6(6)
            && !self.context.pure
            && self.context.in_main
            && self.entropy.percent(30))
        .then(|| Expr::call("IsHelperLane", []));
        let is_vote = want.kind == Bool;
        if is_vote && !(want.is_scalar() && self.dialect.has_model_6(7)) {
            return None;
        }
        let operand = helper.map_or_else(|| self.numeric(want), |helper| helper.cast(want.ty()));
        let name = if is_vote {
            self.entropy.pick(["Any", "All"])
        } else {
            self.entropy.pick(["ReadAcrossX", "ReadAcrossY", "ReadAcrossDiagonal", "ReadLaneAt"])
        };
        let lane = (name == "ReadLaneAt").then(|| Expr::uint(self.entropy.range(0..=3)));
        Some(self.risky(
            Expr::call(format!("Quad{name}"), [operand.clone()].into_iter().chain(lane)),
            Guard::instead(operand),
        ))
    }

    /// Of few pixels, so that most still show their results.
    pub fn discard(&mut self) -> Option<Block> {
        if !self.dialect.is_pixel() || self.context.pure || !self.habit("discard", 50) {
            return None;
        } else if self.entropy.percent(30) {
            let want = Want::new(Float, self.entropy.pick([1, 1, 2]), 1);
            let shifted =
                self.numeric(want).binary(BinaryOp::Add, Expr::float(self.entropy.pick([4.0, 8.0])));
            return Some(vec![
                Expr::call("clip", [self.guarded_if(shifted, Guard::small(&[want.ty(), Type::FLOAT]))])
                    .into(),
            ]);
        }
        let condition = self
            .varying_uint(1)
            .binary(BinaryOp::Remainder, Expr::uint(5))
            .binary(BinaryOp::Equal, Expr::uint(self.entropy.range(1..=4)));
        Some(vec![
            StmtKind::If { condition, accept: vec![StmtKind::Discard.into()], reject: Vec::new() }.into(),
        ])
    }
}
