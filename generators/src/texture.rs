//! The `gather` feature: gathers, loads and point samples, with offsets.

use hlsl::Scalar::{Bool, Float, Int, Uint};
use hlsl::syntax::{BinaryOp, Expr};
use model::{TexelFormat, Texture};

use crate::expression::Want;
use crate::resources::Name;
use crate::state::Generator;

fn int2([x, y]: [i32; 2]) -> Expr {
    Expr::call("int2", [Expr::int(x), Expr::int(y)])
}

impl Generator<'_, '_> {
    pub fn texture_read(&mut self, want: Want) -> Option<Expr> {
        if !self.textures || want.kind == Bool {
            return None;
        }
        let depth = want.depth.min(1);
        let (name, kind) = match self.resources.labels.format {
            _ if want.kind == Float => (Name::Colors, Float),
            TexelFormat::Int => (Name::Labels, Int),
            _ => (Name::Labels, Uint),
        };
        let (texel, kind) = match self.entropy.range(0..=9) {
            5..=6 => (self.gather_compare(depth), Float),
            7..=8 => (self.texture_load(name, depth), kind),
            9 => (self.sample_level(depth), Float),
            _ => (self.gather(name, depth), kind),
        };
        let components = self.narrowed(texel, 4, want.width);
        Some(self.converted(components, kind, want.kind, want.width))
    }

    fn texture(&self, name: Name) -> &Texture {
        match name {
            Name::Labels => &self.resources.labels,
            Name::Depths => &self.resources.depths,
            _ => &self.resources.colors,
        }
    }

    /// A point `within` texels past a corner, inside or outside the texture.
    fn coordinate(&mut self, name: Name, level: u32, within: f32, depth: u32) -> Expr {
        let size = self.texture(name).size(level);
        if self.entropy.percent(25) {
            let axis = |side: u32| Expr::float((self.entropy.signed(-2..=17) as f32 + within) / side as f32);
            return Expr::call("float2", size.map(axis));
        }
        let texel = self.numeric(Want { kind: Uint, width: 2, depth }).binary(BinaryOp::And, Expr::uint(15));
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
            return int2(self.spelled_offset(reach));
        }
        let bits =
            self.numeric(Want { kind: Int, width: 2, depth }).binary(BinaryOp::And, Expr::int(2 * reach - 1));
        bits.binary(BinaryOp::Subtract, Expr::int(reach))
    }

    /// None, one, or four if the method names a channel.
    fn gather_offsets(&mut self, names_channel: bool, depth: u32) -> Vec<Expr> {
        match self.entropy.range(0..=5) {
            0 => Vec::new(),
            3..=4 if self.settings.extended_gathers => vec![self.extended_offset(depth)],
            5 if self.settings.extended_gathers && names_channel => {
                (0..4).map(|_| self.extended_offset(0)).collect()
            }
            _ => vec![int2(self.spelled_offset(8))],
        }
    }

    fn gather(&mut self, name: Name, depth: u32) -> Expr {
        let channel = self.entropy.pick(["", "Red", "Green", "Blue", "Alpha"]);
        let mut arguments =
            vec![Expr::name(self.resources.name(Name::Nearest)), self.coordinate(name, 0, 0.0, depth)];
        arguments.extend(self.gather_offsets(!channel.is_empty(), depth));
        Expr::method(self.resources.name(name), format!("Gather{channel}"), arguments)
    }

    fn gather_compare(&mut self, depth: u32) -> Expr {
        let channel = self.entropy.pick(["", "Red"]);
        let sixteenths =
            Expr::call("float", [self.varying_uint(depth).binary(BinaryOp::And, Expr::uint(15))]);
        let reference = sixteenths.binary(BinaryOp::Multiply, Expr::float(0.0625));
        let mut arguments = vec![
            Expr::name(self.resources.name(Name::Shadow)),
            self.coordinate(Name::Depths, 0, 0.0, depth),
            reference,
        ];
        arguments.extend(self.gather_offsets(!channel.is_empty(), depth));
        Expr::method(self.resources.name(Name::Depths), format!("GatherCmp{channel}"), arguments)
    }

    fn level(&mut self, name: Name) -> u32 {
        let levels = self.texture(name).levels;
        self.entropy.range(0..=levels - 1)
    }

    /// The location stays inside the texture both before and after the offset.
    fn texture_load(&mut self, name: Name, depth: u32) -> Expr {
        let level = self.level(name);
        let (mut arguments, mut offset) = (Vec::new(), [0; 2]);
        for (axis, side) in self.texture(name).size(level).map(u32::cast_signed).into_iter().enumerate() {
            offset[axis] = self.entropy.signed((1 - side).max(-8)..=(side - 1).min(7));
            let (first, count) = ((-offset[axis]).max(0), side - offset[axis].abs());
            let step =
                self.varying_uint(depth).binary(BinaryOp::Remainder, Expr::uint(count.cast_unsigned()));
            arguments.push(if first == 0 {
                step
            } else {
                step.binary(BinaryOp::Add, Expr::uint(first.cast_unsigned()))
            });
        }
        arguments.push(Expr::uint(level));
        let offset = self.entropy.percent(85).then(|| int2(offset));
        Expr::method(
            self.resources.name(name),
            "Load",
            [Expr::call("int3", arguments)].into_iter().chain(offset),
        )
    }

    fn sample_level(&mut self, depth: u32) -> Expr {
        let level = self.level(Name::Colors);
        let sampler = Expr::name(self.resources.name(Name::Nearest));
        let mut arguments =
            vec![sampler, self.coordinate(Name::Colors, level, 0.5, depth), Expr::float(level as f32)];
        if self.entropy.percent(85) {
            arguments.push(int2(self.spelled_offset(8)));
        }
        Expr::method(self.resources.name(Name::Colors), "SampleLevel", arguments)
    }
}
