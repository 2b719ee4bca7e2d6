//! The program's inputs and outputs. Of those that have a fixed name, only the used ones are declared.

use std::collections::{BTreeMap, BTreeSet};

use hlsl::syntax::{BinaryOp, Block, Declarator, Expr, Item, Variable};
use hlsl::{Packing, ResourceKind, Scalar, Type};
use model::{
    Address, Buffer, Comparison, Content, Filter, Inputs, Register, RegisterClass, Resource, Sampler,
    TexelFormat, Texture, Triangle,
};

use crate::Feature;
use crate::buffer::INPUT_WORDS;
use crate::contents::{Plan, Recipe, draw_scene, draw_texture};
use crate::dispatch::Dispatch;
use crate::entropy::Entropy;
use crate::state::{Generator, Home};

/// The position in this list is the register, so that no two resources share a Vulkan binding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub(crate) enum Name {
    Output,
    Words,
    Reals,
    Colors,
    Labels,
    Depths,
    Nearest,
    Shadow,
    LaneLayout,
    /// What templated loads read.
    Packed,
    /// What templated stores write.
    Records,
    /// Inexact results.
    Estimates,
    Counters,
    Scene = CONSTANTS_REGISTER as isize + 1,
    /// What the snippets of a wide program write.
    Results = RESULTS_REGISTER as isize,
}

/// The last that shader model 5.0 has.
const CONSTANTS_REGISTER: u32 = 13;
/// The last writable one that it has.
const RESULTS_REGISTER: u32 = 63;

impl Name {
    /// Each thread's share of an output, in bytes.
    pub fn share(self) -> u32 {
        match self {
            Self::Output => 128,
            Self::Records | Self::Results => 192,
            Self::Estimates => 32,
            Self::LaneLayout => 12,
            _ => 0,
        }
    }
}

/// How many resources an array of them has.
const POOL_LENGTH: u32 = 2;

pub(crate) struct Resources {
    /// Before shader model 6, a pixel shader's target takes `u0`.
    is_pixel: bool,
    /// The element of the buffers of words, if they are structured ones.
    word: Option<Type>,
    used: BTreeSet<Name>,
    /// Those that are also in the descriptor heap, at their register's number.
    in_heap: BTreeSet<Name>,
    /// Those that also have an array of their like, with its first register.
    pooled: BTreeMap<Name, u32>,
    /// The rest, in the registers after the named ones.
    others: Vec<(String, u32, Option<Recipe>)>,
    free_constants: Vec<u32>,
    free_samplers: Vec<u32>,
    /// How many bytes of each thread's share of an output are taken.
    pub filled: BTreeMap<Name, u32>,
    pub packed: Plan,
    colors: Texture,
    labels: Texture,
    depths: Texture,
    scene: Vec<Triangle>,
    addresses: [Address; 2],
    comparison: Comparison,
}

impl Resources {
    pub fn draw(entropy: &mut Entropy<'_, '_>, is_pixel: bool, has_byte_addresses: bool) -> Self {
        let label_format = entropy.pick([TexelFormat::Uint, TexelFormat::Int]);
        Self {
            is_pixel,
            word: (!has_byte_addresses).then_some(Type::UINT),
            used: BTreeSet::from([Name::Output]),
            in_heap: BTreeSet::new(),
            pooled: BTreeMap::new(),
            others: Vec::new(),
            free_constants: (0..CONSTANTS_REGISTER).collect(),
            free_samplers: (Name::Shadow as u32 + 1..16).collect(),
            filled: BTreeMap::new(),
            packed: Plan::default(),
            colors: draw_texture(entropy, TexelFormat::Float),
            labels: draw_texture(entropy, label_format),
            depths: draw_texture(entropy, TexelFormat::Depth),
            scene: draw_scene(entropy),
            addresses: [(); 2].map(|()| entropy.pick([Address::Repeat, Address::Clamp, Address::Mirror])),
            comparison: entropy.pick([
                Comparison::Less,
                Comparison::LessEqual,
                Comparison::Greater,
                Comparison::GreaterEqual,
            ]),
        }
    }

    pub fn global(&mut self, name: Name) -> Expr {
        self.used.insert(name);
        Expr::name(<&str>::from(name))
    }

    fn register_of(&self, name: Name) -> u32 {
        if self.is_pixel && name == Name::Output { Name::LaneLayout as u32 } else { name as u32 }
    }

    pub fn uses(&self, name: Name) -> bool {
        self.used.contains(&name)
    }

    pub fn texture(&self, name: Name) -> &Texture {
        match name {
            Name::Labels => &self.labels,
            Name::Depths => &self.depths,
            _ => &self.colors,
        }
    }

    /// Takes the next free register. One without a recipe is for an array's element.
    pub fn add(&mut self, name: &str, class: RegisterClass, recipe: Option<Recipe>) -> Register {
        let index = if class == RegisterClass::Constants {
            CONSTANTS_REGISTER
        } else {
            Name::Scene as u32 + 1 + self.others.len() as u32
        };
        self.others.push((name.into(), index, recipe));
        Register { class, index, space: 0 }
    }

    /// For a snippet's resource. Shader model 5.0 has few constant buffers and samplers, so those fill the gaps that the
    /// named resources of other classes leave.
    pub fn free_register(&mut self, class: RegisterClass) -> Option<Register> {
        let index = match class {
            RegisterClass::Constants => self.free_constants.pop()?,
            RegisterClass::Sampler => self.free_samplers.pop()?,
            RegisterClass::ReadOnly | RegisterClass::Writable => {
                return Some(self.add("", class, None)).filter(|register| register.index < RESULTS_REGISTER);
            }
        };
        Some(Register { class, index, space: 0 })
    }

    pub fn kind(&self, name: Name) -> ResourceKind {
        let texture =
            |scalar, width| ResourceKind::Texture { shape: self.texture(name).shape, scalar, width };
        match name {
            Name::Words | Name::Reals | Name::Packed => {
                ResourceKind::Buffer { writable: false, element: self.word.clone() }
            }
            Name::Output
            | Name::LaneLayout
            | Name::Records
            | Name::Estimates
            | Name::Counters
            | Name::Results => ResourceKind::Buffer { writable: true, element: self.word.clone() },
            Name::Colors => texture(Scalar::Float, 4),
            Name::Labels => {
                texture(if self.labels.format == TexelFormat::Int { Scalar::Int } else { Scalar::Uint }, 4)
            }
            Name::Depths => texture(Scalar::Float, 1),
            Name::Nearest | Name::Shadow => ResourceKind::Sampler { comparison: name == Name::Shadow },
            Name::Scene => ResourceKind::Scene,
        }
    }

    pub fn declarations(&self) -> Vec<Item> {
        let declare = |ty: Type, name: String, kind: Name, index| {
            Item::Resource(
                Declarator::new(ty, name),
                Register { class: self.kind(kind).class(), index, space: 0 },
            )
        };
        let single = self.used.iter().map(|&name| {
            declare(self.kind(name).into(), <&str>::from(name).into(), name, self.register_of(name))
        });
        let pools = self.pooled.iter().map(|(&name, &first)| {
            declare(Type::from(self.kind(name)).array(POOL_LENGTH), pool_name(name), name, first)
        });
        single.chain(pools).collect()
    }
}

fn pool_name(name: Name) -> String {
    format!("{}Pool", <&str>::from(name))
}

impl Generator<'_, '_> {
    /// The resource itself, or a variable that stands for it.
    pub fn resource(&mut self, name: Name) -> Expr {
        match self.variables.iter().rev().find(|variable| variable.home == Home::Handle(name)) {
            Some(handle) => Expr::name(&handle.name),
            None => self.resources.global(name),
        }
    }

    /// One that a variable may hold, and that later code is likely to use.
    pub fn readable_resource(&mut self) -> Name {
        match self.entropy.range(0..=3) {
            0 if self.dialect.has(Feature::Gather) => {
                self.entropy.pick([Name::Colors, Name::Labels, Name::Nearest])
            }
            1 if self.resources.packed.bytes > 0 => Name::Packed,
            _ => Name::Words,
        }
    }

    /// A local that holds a resource, from the descriptor heap or an array if the program has those.
    pub fn resource_local(&mut self) -> Option<Block> {
        let name = self.readable_resource();
        let (kind, binds_freely) = (self.resources.kind(name), !self.dialect.is_pixel());
        // Only the interpreter executes these two, so few programs have them.
        let value = if binds_freely
            && self.dialect.has_model_6(6)
            && !self.dialect.ends_as_library()
            && self.likes(Feature::Memory, "heap", 14)
        {
            self.resources.in_heap.insert(name);
            Expr::name(if name == Name::Nearest { "SamplerDescriptorHeap" } else { "ResourceDescriptorHeap" })
                .index(Expr::int(name as i32))
        } else if binds_freely
            && self.dialect.has_model_6(0)
            && self.likes(Feature::Memory, "resource arrays", 5)
        {
            self.pool_element(name, kind.class())
        } else if self.likes(Feature::Functions, "resource variables", 40) {
            self.resource(name)
        } else {
            return None;
        };
        let (local, ty) = (self.fresh_name("r"), Type::from(kind));
        self.declare_in(Home::Handle(name), &local, &ty, false);
        Some(vec![Variable::new(ty, local, value).into()])
    }

    fn pool_element(&mut self, name: Name, class: RegisterClass) -> Expr {
        if !self.resources.pooled.contains_key(&name) {
            let registers: Vec<Register> =
                (0..POOL_LENGTH).map(|_| self.resources.add("", class, None)).collect();
            self.resources.pooled.insert(name, registers[0].index);
        }
        let index = self.varying_uint(1).binary(BinaryOp::Remainder, Expr::uint(POOL_LENGTH));
        Expr::name(pool_name(name)).index(if self.dispatch.threads() == 1 {
            index
        } else {
            Expr::call("NonUniformResourceIndex", [index])
        })
    }

    fn recipe(&self, name: Name) -> Recipe {
        let resources = &self.resources;
        let buffer = |class: fn(Buffer) -> Content, plan| Recipe::Buffer {
            class,
            plan,
            stride: resources.word.as_ref().map(|_| 4),
        };
        let array =
            |element: Type, length| Plan::of(element.array(length), Packing::structured(&self.dialect.flags));
        let sampler = |address, comparison| {
            Recipe::Fixed(Content::Sampler(Sampler { filter: Filter::Nearest, address, comparison }))
        };
        match name {
            Name::Output | Name::LaneLayout | Name::Records | Name::Estimates | Name::Results => {
                buffer(Content::RwBuffer, Plan::zeros(name.share() * self.dispatch.threads()))
            }
            Name::Counters => buffer(Content::RwBuffer, array(Type::UINT, 12)),
            Name::Words => buffer(Content::Buffer, array(Type::UINT, INPUT_WORDS)),
            Name::Reals => buffer(Content::Buffer, array(Type::FLOAT, INPUT_WORDS)),
            Name::Packed => buffer(Content::Buffer, resources.packed.clone()),
            Name::Colors | Name::Labels | Name::Depths => {
                Recipe::Fixed(Content::Texture(resources.texture(name).clone()))
            }
            Name::Nearest => sampler(resources.addresses[0], None),
            Name::Shadow => sampler(resources.addresses[1], Some(resources.comparison)),
            Name::Scene => Recipe::Fixed(Content::Scene(resources.scene.clone())),
        }
    }

    fn draw_resources(&mut self) -> Vec<Resource> {
        let Resources { used, in_heap, pooled, others, .. } = &self.resources;
        let mut all: Vec<(String, u32, u32, Recipe)> = Vec::new();
        all.extend(used.iter().map(|&name| {
            (<&str>::from(name).into(), self.resources.register_of(name), 0, self.recipe(name))
        }));
        all.extend(in_heap.iter().map(|&name| {
            (format!("heap{}", name as u32), name as u32, Register::HEAP_SPACE, self.recipe(name))
        }));
        for (&name, first) in pooled {
            all.extend(
                (0..POOL_LENGTH)
                    .map(|at| (format!("{}{at}", pool_name(name)), first + at, 0, self.recipe(name))),
            );
        }
        all.extend(
            others
                .iter()
                .filter_map(|(name, index, recipe)| Some((name.clone(), *index, 0, recipe.clone()?))),
        );
        all.into_iter()
            .map(|(name, index, space, recipe)| Resource {
                name,
                index,
                space,
                content: recipe.draw(&mut self.entropy),
            })
            .collect()
    }

    pub fn inputs(&mut self) -> Inputs {
        let Dispatch { wave_size, groups, .. } = self.dispatch;
        let raster = self.dialect.is_pixel().then(|| self.raster());
        Inputs { wave_size, groups, raster, ..Inputs::new(self.draw_resources()) }
    }

    /// The guards fit `first`. With only some words drawn anew they often fit these too.
    pub fn inputs_near(&mut self, first: &Inputs) -> Inputs {
        let mut inputs = first.clone();
        for (resource, drawn) in inputs.resources.iter_mut().zip(self.draw_resources()) {
            if let (
                Content::Constants(old) | Content::Buffer(old) | Content::RwBuffer(old),
                Content::Constants(new) | Content::Buffer(new) | Content::RwBuffer(new),
            ) = (&mut resource.content, drawn.content)
            {
                old.words
                    .iter_mut()
                    .zip(new.words)
                    .filter(|(old, new)| **old != *new && self.entropy.percent(35))
                    .for_each(|(old, new)| *old = new);
            }
        }
        inputs
    }
}
