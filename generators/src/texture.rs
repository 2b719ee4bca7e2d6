//! The `gather` feature: gathers, loads and point samples, with offsets.

use hlsl::Scalar::{Bool, Float, Int, Uint};
use hlsl::syntax::{BinaryOp, Expr, UnaryOp};
use model::{Shape, TexelFormat};

use crate::Feature;

use crate::expression::Want;
use crate::resources::Name;
use crate::state::Generator;

impl Generator<'_, '_> {
    pub fn texture_read(&mut self, want: Want) -> Option<Expr> {
        if !self.dialect.has(Feature::Gather) || want.kind == Bool {
            return None;
        }
        let depth = want.depth.min(1);
        let (name, kind) = match self.resources.texture(Name::Labels).format {
            _ if want.kind.is_float() => (Name::Colors, Float),
            TexelFormat::Int => (Name::Labels, Int),
            _ => (Name::Labels, Uint),
        };
        let (texel, kind) = match self.entropy.range(0..=9) {
            5..=6 => (self.gather_compare(depth), Float),
            7..=8 if self.shape(name) != Shape::Cube => (self.texture_load(name, depth), kind),
            9 => (self.sample_level(depth), Float),
            _ => (self.gather(name, depth), kind),
        };
        let components = self.narrowed(texel, 4, want.width);
        Some(self.converted(components, kind, want))
    }

    pub fn shape(&self, name: Name) -> Shape {
        self.resources.texture(name).shape
    }

    /// An offset that is known at compile time.
    fn int2(&mut self, offset: [i32; 2]) -> Expr {
        let spelled = |sign: i32| Expr::call("int2", offset.map(|axis| Expr::int(sign * axis)));
        if self.entropy.percent(2) { spelled(-1).unary(UnaryOp::Negate) } else { spelled(1) }
    }

    pub fn immediate_offset(&mut self, reach: i32) -> Expr {
        let offset = self.spelled_offset(reach);
        self.int2(offset)
    }

    pub fn uint_below(&mut self, bound: u32, depth: u32) -> Expr {
        self.varying_uint(depth).binary(BinaryOp::Remainder, Expr::uint(bound))
    }

    pub fn coordinate(&mut self, name: Name, level: u32, within: f32, depth: u32) -> Expr {
        match self.shape(name) {
            Shape::Array => {
                let layer = self.uint_below(self.resources.texture(name).layers(), 0);
                Expr::call("float3", [self.point(name, level, within, depth), layer])
            }
            Shape::Cube => self.direction(self.resources.texture(name).size(level)[0], within, depth),
            _ => self.point(name, level, within, depth),
        }
    }

    /// Towards a point `within` texels past a corner, from which a read stays on one face of a cube.
    fn direction(&mut self, side: u32, within: f32, depth: u32) -> Expr {
        let (first, count) = if within == 0.0 { (1.0, side - 1) } else { (within, side) };
        let minor = |_| {
            let position = self
                .uint_below(count, depth)
                .cast(hlsl::Type::FLOAT)
                .binary(BinaryOp::Add, Expr::float(first - side as f32 / 2.0));
            position.binary(BinaryOp::Multiply, Expr::float(2.0 / side as f32))
        };
        let mut axes: Vec<Expr> = (0..2).map(minor).collect();
        axes.insert(self.entropy.range(0..=2) as usize, Expr::float(self.entropy.pick([1.0, -1.0])));
        Expr::call("float3", axes)
    }

    /// A point `within` texels past a corner, inside or outside the texture.
    fn point(&mut self, name: Name, level: u32, within: f32, depth: u32) -> Expr {
        let size = self.resources.texture(name).size(level);
        if self.entropy.percent(25) {
            let axis = |side: u32| Expr::float((self.entropy.signed(-2..=17) as f32 + within) / side as f32);
            return Expr::call("float2", size.map(axis));
        }
        let texel = self.numeric(Want::new(Uint, 2, depth)).binary(BinaryOp::And, Expr::uint(15));
        let mut position = Expr::call("float2", [texel]);
        let shift = self.entropy.pick([0.0, 0.0, -4.0]) + within;
        if shift != 0.0 {
            position = position.binary(BinaryOp::Add, Expr::float(shift));
        }
        position
            .binary(BinaryOp::Multiply, Expr::call("float2", size.map(|side| Expr::float(1.0 / side as f32))))
    }

    /// An offset in `-reach..reach`, often at an end.
    fn spelled_offset(&mut self, reach: i32) -> [i32; 2] {
        [(); 2].map(|()| {
            if self.entropy.percent(25) {
                self.entropy.pick([-reach, reach - 1])
            } else {
                self.entropy.signed(-reach..=reach - 1)
            }
        })
    }

    fn extended_offset(&mut self, depth: u32) -> Expr {
        let reach = self.entropy.pick([8, 32]);
        if self.entropy.percent(50) {
            return self.immediate_offset(reach);
        }
        let bits = self.numeric(Want::new(Int, 2, depth)).binary(BinaryOp::And, Expr::int(2 * reach - 1));
        bits.binary(BinaryOp::Subtract, Expr::int(reach))
    }

    /// None, one, or four if the method names a channel.
    fn gather_offsets(&mut self, name: Name, names_channel: bool, depth: u32) -> Vec<Expr> {
        match self.entropy.range(0..=5) {
            _ if self.shape(name) == Shape::Cube => Vec::new(),
            0 => Vec::new(),
            3..=4 if self.settings.extended_gathers => vec![self.extended_offset(depth)],
            5 if self.settings.extended_gathers && names_channel => {
                (0..4).map(|_| self.extended_offset(0)).collect()
            }
            _ => vec![self.immediate_offset(8)],
        }
    }

    fn gather(&mut self, name: Name, depth: u32) -> Expr {
        let channel = self.entropy.pick(["", "Red", "Green", "Blue", "Alpha"]);
        let mut arguments = vec![self.resource(Name::Nearest), self.coordinate(name, 0, 0.0, depth)];
        arguments.extend(self.gather_offsets(name, !channel.is_empty(), depth));
        self.resource(name).method(format!("Gather{channel}"), arguments)
    }

    fn gather_compare(&mut self, depth: u32) -> Expr {
        let channel = self.entropy.pick(["", "Red"]);
        let sixteenths =
            Expr::call("float", [self.varying_uint(depth).binary(BinaryOp::And, Expr::uint(15))]);
        let reference = sixteenths.binary(BinaryOp::Multiply, Expr::float(0.0625));
        let mut arguments =
            vec![self.resource(Name::Shadow), self.coordinate(Name::Depths, 0, 0.0, depth), reference];
        arguments.extend(self.gather_offsets(Name::Depths, !channel.is_empty(), depth));
        self.resource(Name::Depths).method(format!("GatherCmp{channel}"), arguments)
    }

    fn level(&mut self, name: Name) -> u32 {
        let levels = self.resources.texture(name).levels;
        self.entropy.range(0..=levels - 1)
    }

    /// The location stays inside the texture both before and after the offset.
    fn texture_load(&mut self, name: Name, depth: u32) -> Expr {
        let level = self.level(name);
        let (mut arguments, mut offset) = (Vec::new(), [0; 2]);
        for (axis, side) in
            self.resources.texture(name).size(level).map(u32::cast_signed).into_iter().enumerate()
        {
            offset[axis] = self.entropy.signed((1 - side).max(-8)..=(side - 1).min(7));
            let (first, count) = ((-offset[axis]).max(0), side - offset[axis].abs());
            let step = self.uint_below(count.cast_unsigned(), depth);
            arguments.push(if first == 0 {
                step
            } else {
                step.binary(BinaryOp::Add, Expr::uint(first.cast_unsigned()))
            });
        }
        if self.shape(name) == Shape::Array {
            arguments.push(self.uint_below(self.resources.texture(name).layers(), 0));
        }
        arguments.push(Expr::uint(level));
        let location = Expr::call(Int.times(arguments.len() as u8), arguments);
        let offset = self.entropy.percent(85).then(|| self.int2(offset));
        self.resource(name).method("Load", [location].into_iter().chain(offset))
    }

    /// How far a coordinate in `colors` moves from one pixel to the next, on each axis, if every device is to take this level.
    pub fn gradient_for(&self, level: u32) -> [f32; 2] {
        self.resources
            .texture(Name::Colors)
            .size(0)
            .map(|side| crate::pixel::SAFE_STEP * (1 << level) as f32 / side as f32)
    }

    pub fn sample_level(&mut self, depth: u32) -> Expr {
        let (level, is_cube) = (self.level(Name::Colors), self.shape(Name::Colors) == Shape::Cube);
        let mut arguments =
            vec![self.resource(Name::Nearest), self.coordinate(Name::Colors, level, 0.5, depth)];
        let method = if !is_cube && self.entropy.percent(35) {
            let [across, down] = self.gradient_for(level);
            let gradients = self.entropy.pick([
                [[across, 0.0], [0.0, down]],
                [[0.0, -down], [across, 0.0]],
                [[0.0; 2], [-across, 0.0]],
            ]);
            arguments.extend(gradients.map(|gradient| Expr::call("float2", gradient.map(Expr::float))));
            "SampleGrad"
        } else {
            arguments.push(Expr::float(level as f32));
            "SampleLevel"
        };
        if !is_cube && self.entropy.percent(85) {
            arguments.push(self.immediate_offset(8));
        }
        self.resource(Name::Colors).method(method, arguments)
    }
}
