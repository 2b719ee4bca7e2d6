use std::collections::BTreeSet;

use model::{Format, Language};

use crate::FixedFlags;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Feature {
    Wave,
    Gather,
    BuiltinStructs,
    Types,
    Matrices,
    Functions,
    Memory,
    Intrinsics,
    /// Pixel shaders in place of compute shaders.
    Pixel,
    /// Any other stage in place of compute shaders, and more of a pixel shader's signature.
    Stages,
    Floats,
    Resources,
    Language,
    Idioms,
    Vulkan,
    #[strum(to_string = "direct3d")]
    Direct3d,
}

impl Feature {
    pub const ALL: [Self; 16] = [
        Self::Wave,
        Self::Gather,
        Self::BuiltinStructs,
        Self::Types,
        Self::Matrices,
        Self::Functions,
        Self::Memory,
        Self::Intrinsics,
        Self::Pixel,
        Self::Stages,
        Self::Floats,
        Self::Resources,
        Self::Language,
        Self::Idioms,
        Self::Vulkan,
        Self::Direct3d,
    ];

    /// The sets that go beyond the strict check. Each is a rule of the grammar.
    pub const WIDE: [Self; 7] = [
        Self::Stages,
        Self::Floats,
        Self::Resources,
        Self::Language,
        Self::Idioms,
        Self::Vulkan,
        Self::Direct3d,
    ];

    pub fn is_wide(self) -> bool {
        Self::WIDE.contains(&self)
    }

    pub fn exists_in(self, shader_model: ShaderModel) -> bool {
        !matches!(self, Self::Wave | Self::BuiltinStructs | Self::Vulkan) || shader_model == ShaderModel::Six
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShaderModel {
    /// Pixel shaders and effects on floats alone, whatever the features.
    Three,
    /// Also keeps to what this model's instructions can do: no fall-through, no `continue` in a
    /// `switch`, and stores through a run-time index only into plain arrays.
    Five,
    Six,
}

/// What programs may contain. Each program uses some of it, and with [`Feature::Pixel`] each is a pixel shader.
#[derive(Clone, Debug)]
pub struct Settings {
    pub features: BTreeSet<Feature>,
    pub shader_model: ShaderModel,
    /// Wave operations inside branches, loops and functions.
    pub divergent_waves: bool,
    /// Gather offsets that are computed, come in fours, or lie outside -8..7.
    pub extended_gathers: bool,
    /// The 9 of shader model 6.9.
    pub newest_minor_model: u8,
    /// Those at which the adapter can be made to run. Each wave program asks for one.
    pub wave_sizes: Vec<u32>,
    /// Those that a `[WaveSize]` attribute may name.
    pub required_wave_sizes: Vec<u32>,
    /// Inputs of pixel shaders that vary across the triangle.
    pub interpolation: bool,
    pub types_16: bool,
    pub integers_64: bool,
    pub doubles: bool,
    pub ray_queries: bool,
    pub fixed_flags: FixedFlags,
    /// What the pipelines that take wide programs compile to. Without any, no program is wide.
    pub back_ends: Vec<Format>,
    /// The constructs, flags and words that the compiler lacks for which the program is meant.
    pub lacks: BTreeSet<String>,
    /// Set if that compiler has only one version of the language.
    pub language: Option<Language>,
}

impl Settings {
    pub fn new(features: impl IntoIterator<Item = Feature>, shader_model: ShaderModel) -> Self {
        Self {
            features: features.into_iter().collect(),
            shader_model,
            divergent_waves: true,
            extended_gathers: true,
            newest_minor_model: 9,
            wave_sizes: Vec::new(),
            required_wave_sizes: Vec::new(),
            interpolation: true,
            types_16: true,
            integers_64: true,
            doubles: true,
            ray_queries: true,
            fixed_flags: FixedFlags::default(),
            back_ends: Vec::new(),
            lacks: BTreeSet::new(),
            language: None,
        }
    }

    pub(crate) fn has(&self, name: impl ToString) -> bool {
        self.lacks.is_empty() || !self.lacks.contains(&name.to_string())
    }

    /// Without them, structured buffers of words take their place.
    pub(crate) fn has_byte_addresses(&self) -> bool {
        self.has("ByteAddressBuffer") && self.has("RWByteAddressBuffer")
    }

    /// Those of the wide feature sets that are asked for, and that some pipeline takes in this shader model.
    pub fn wide_sets(&self) -> Vec<Feature> {
        let is_taken = |set: Feature, back_end: Format| match back_end {
            Format::Dxbc => self.shader_model == ShaderModel::Five,
            Format::Spirv => set != Feature::Direct3d,
            _ => set != Feature::Vulkan,
        };
        let mut sets = Vec::from(Feature::WIDE);
        sets.retain(|&set| self.features.contains(&set) && set.exists_in(self.shader_model));
        sets.retain(|&set| self.back_ends.iter().any(|&back_end| is_taken(set, back_end)));
        sets
    }
}
