//! Pixel shaders and effects for shader model 3. That has only floats, so it gets a small grammar of its own.

mod expression;
mod statement;

use hlsl::Scalar::Float;
use hlsl::syntax::{
    BinaryOp, Declarator, Direction, Expr, Function, Item, Module, Parameter, StmtKind, Variable,
};
use hlsl::{Declarations, Packing, Type};
use model::{
    Address, Content, Filter, Flags, Inputs, Profile, Raster, Register, RegisterClass, Resource, Sampler,
    Shape, TexelFormat, Texture,
};

use crate::contents::{Plan, Recipe, draw_texture};
use crate::entropy::Entropy;
use crate::guard::Guards;
use crate::pixel::{SAFE_STEP, draw_interpolant, entry_point, input};

const SAMPLER: &str = "image";
/// The interpolant that steps through the texture at a safe pace.
const PLACE: &str = "place";

#[derive(Clone)]
struct Named {
    name: String,
    ty: Type,
    writable: bool,
}

/// A function of one value, which may also update a second.
#[derive(Clone)]
struct Helper {
    name: String,
    result: u8,
    value: u8,
    updated: Option<u8>,
}

pub(crate) struct Grammar<'a, 'bytes> {
    pub entropy: Entropy<'a, 'bytes>,
    pub guards: Guards,
    variables: Vec<Named>,
    helpers: Vec<Helper>,
    texture: Option<Texture>,
    in_main: bool,
    nesting: u32,
    in_loop: bool,
    names: u32,
}

impl<'a, 'bytes> Grammar<'a, 'bytes> {
    pub fn new(entropy: Entropy<'a, 'bytes>) -> Self {
        let (guards, variables, helpers) = Default::default();
        Self {
            entropy,
            guards,
            variables,
            helpers,
            texture: None,
            in_main: false,
            nesting: 0,
            in_loop: false,
            names: 0,
        }
    }

    fn declare(&mut self, prefix: &str, ty: Type, writable: bool) -> String {
        self.names += 1;
        let name = format!("{prefix}{}", self.names);
        self.variables.push(Named { name: name.clone(), ty, writable });
        name
    }

    fn width(&mut self) -> u8 {
        self.entropy.pick([4, 4, 3, 3, 2, 1])
    }

    pub fn program(&mut self) -> (Module, Flags, Inputs) {
        let mut flags = Flags { profile: Profile::new("ps", 3, 0), ..Flags::compute(3, 0) };
        flags.options.extend(
            self.entropy
                .pick([None, None, Some("-Od"), Some("-Od"), Some("-O0"), Some("-O3")])
                .map(|level| vec![level.into()]),
        );
        flags.options.extend(
            self.entropy
                .pick([None, None, None, None, None, Some("-Gfp"), None, Some("-Zpr")])
                .map(|option| vec![option.into()]),
        );
        let (mut items, mut resources) = self.globals(&flags);
        for _ in 0..self.entropy.range(0..=2) {
            items.push(Item::Function(self.helper()));
        }
        let (main, raster) = self.main();
        items.push(Item::Function(main));
        if self.entropy.percent(25) {
            flags.profile = Profile::new("fx", 2, 0);
            flags.push(&["-Op"]);
            items.push(Item::Effect(
                "technique Only { pass First { PixelShader = compile ps_3_0 main(); } }".into(),
            ));
        }
        resources.extend(self.texture.clone().map(|texture| {
            bound(format!("{SAMPLER}{}", Declarations::TEXTURE_SUFFIX), Content::Texture(texture))
        }));
        (Module { items }, flags, Inputs { raster: Some(raster), ..Inputs::new(resources) })
    }

    fn globals(&mut self, flags: &Flags) -> (Vec<Item>, Vec<Resource>) {
        let (mut items, mut members) = (Vec::new(), Vec::new());
        for _ in 0..self.entropy.range(1..=3) {
            let ty = match self.entropy.range(0..=5) {
                4 => Type::matrix(Float, self.entropy.pick([2, 3, 4]), self.entropy.pick([2, 3, 4])),
                5 => Float.times(self.width()).array(2),
                _ => Float.times(self.width()),
            };
            let name = self.declare("c", ty.clone(), false);
            items.push(Item::Global(Variable {
                constant: false,
                declarator: Declarator::new(&ty, &name),
                initializer: None,
            }));
            members.push(hlsl::Member::new(name, ty));
        }
        let mut plan = Plan::of(Type::structure("globals", members), Packing::constants(flags));
        plan.bytes = plan.bytes.next_multiple_of(16);
        let constants =
            Recipe::Buffer { class: Content::Constants, plan, stride: None }.draw(&mut self.entropy);
        let mut resources = vec![bound("$Globals".into(), constants)];
        self.texture = Some(draw_texture(&mut self.entropy, TexelFormat::Float))
            .filter(|texture| texture.shape == Shape::Flat);
        if self.texture.is_some() {
            items.push(Item::Resource(
                Declarator::new("sampler2D", SAMPLER),
                Register { class: RegisterClass::Sampler, index: 0, space: 0 },
            ));
            let address = self.entropy.pick([Address::Repeat, Address::Clamp, Address::Mirror]);
            resources.push(bound(
                SAMPLER.into(),
                Content::Sampler(Sampler { filter: Filter::Nearest, address, comparison: None }),
            ));
        }
        (items, resources)
    }

    fn helper(&mut self) -> Function {
        let (scope, result, value) = (self.variables.len(), self.width(), self.width());
        let updated = self.entropy.percent(40).then(|| self.width());
        let slots =
            [(Direction::In, value)].into_iter().chain(updated.map(|width| (Direction::InOut, width)));
        let parameter = |(direction, width)| {
            Parameter::new(
                direction,
                Declarator::new(Float.times(width), self.declare("p", Float.times(width), true)),
            )
        };
        let (parameters, mut body) = (slots.map(parameter).collect(), self.statements(3));
        body.push(StmtKind::Return(Some(self.value(result, 2))).into());
        self.variables.truncate(scope);
        let name = format!("f{}", self.helpers.len());
        self.helpers.push(Helper { name: name.clone(), result, value, updated });
        Function::new(Declarator::new(Float.times(result), name), parameters, body)
    }

    fn main(&mut self) -> (Function, Raster) {
        let (mut parameters, mut raster) = (Vec::new(), Raster::default());
        for semantic in
            ["TEXCOORD0", "TEXCOORD3", "COLOR0"].into_iter().take(self.entropy.range(1..=3) as usize)
        {
            let width = self.width();
            let mut interpolant = draw_interpolant(&mut self.entropy, semantic.into(), width);
            // Older hardware clamps a colour to 0..1.
            for corner in
                interpolant.components.as_flattened_mut().iter_mut().filter(|_| semantic == "COLOR0")
            {
                *corner = (self.entropy.range(0..=2) as f32 / 2.0).to_bits();
            }
            parameters.push(input(
                Float.times(width),
                &self.declare("in", Float.times(width), false),
                semantic,
            ));
            raster.interpolants.push(interpolant);
        }
        if let Some(texture) = &self.texture {
            let step = SAFE_STEP * self.entropy.pick([1.0, 2.0]);
            let [across, down] = [
                step * Raster::WIDTH as f32 / texture.width as f32,
                step * Raster::HEIGHT as f32 / texture.height as f32,
            ];
            let components =
                [[0.0, across, 0.0], [0.0, 0.0, down]].map(|corners| corners.map(f32::to_bits)).into();
            raster.interpolants.push(model::Interpolant { semantic: "TEXCOORD1".into(), components });
            parameters.push(input(Float.times(2), PLACE, "TEXCOORD1"));
        }
        self.in_main = true;
        let mut body = vec![self.declaration()];
        body.extend(self.statements(9));
        let mut color = self.value(4, 0);
        for last in self.variables.clone().iter().rev().filter(|variable| variable.writable).take(3) {
            let term = self.part_of(last, 4);
            color = self.exactly(color.binary(BinaryOp::Add, term), &[4, 4]);
        }
        body.push(StmtKind::Return(Some(color)).into());
        (entry_point("COLOR0", parameters, body), raster)
    }
}

fn bound(name: String, content: Content) -> Resource {
    Resource { name, index: 0, space: 0, content }
}

fn splat(width: u8, value: f32) -> Expr {
    Expr::float(value).cast(Float.times(width))
}
