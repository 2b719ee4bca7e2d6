//! What one program may use: its share of the feature sets, its flags and its scalar kinds.

use std::collections::BTreeSet;

use hlsl::Construct;
use hlsl::Scalar::{self, *};
use model::{Flags, Format, Language};

use crate::entropy::Entropy;
use crate::fixed::TYPES_16;
use crate::wide::Stage;
use crate::{Feature, Settings, ShaderModel};

pub(crate) struct Dialect {
    features: BTreeSet<Feature>,
    pub flags: Flags,
    /// With the likelier ones repeated.
    pub kinds: Vec<Scalar>,
    /// Whether SPIR-V lays out structs and arrays in memory as DXIL does.
    pub direct3d_layout: bool,
    /// What a frame will make of the program. Until then it is a compute shader, and the flags say so.
    pub stage: Option<Stage>,
}

impl Dialect {
    pub fn draw(entropy: &mut Entropy<'_, '_>, settings: &Settings) -> Self {
        // Of a few that were asked for, most are wanted. One that was asked for alone always is.
        let asked = || {
            settings
                .features
                .iter()
                .copied()
                .filter(|&feature| feature != Feature::Pixel && !feature.is_wide())
        };
        let chance = match asked().count() {
            1 => None,
            2..=4 => Some(65),
            _ => Some(45),
        };
        let wanted = |feature: &Feature| {
            let has_its_base = *feature != Feature::BuiltinStructs || settings.has(Construct::RayDesc);
            feature.exists_in(settings.shader_model)
                && has_its_base
                && chance.is_none_or(|chance| entropy.percent(chance))
        };
        let features = asked().filter(wanted).collect();
        let is_pixel = settings.features.contains(&Feature::Pixel);
        let kinds = vec![Uint, Uint, Uint, Int, Int, Float, Float, Bool];
        let mut dialect = Self {
            features,
            flags: Flags::compute(5, entropy.percent(12).into()),
            kinds,
            direct3d_layout: true,
            stage: None,
        };
        dialect.draw_wide_sets(entropy, settings);
        if settings.shader_model == ShaderModel::Six {
            dialect.draw_shader_model_6(entropy, settings, is_pixel);
        }
        if let Some(profile) = &settings.fixed_flags.profile {
            dialect.flags.profile = profile.clone();
        }
        if is_pixel {
            dialect.flags.profile.stage = "ps".into();
        } else if dialect.has(Feature::Stages) {
            dialect.draw_stage(entropy, settings);
        }
        if dialect.has(Feature::Types) {
            dialect.draw_kinds(entropy, settings);
            dialect
                .kinds
                .retain(|&kind| Construct::of_scalar(kind).is_none_or(|construct| settings.has(construct)));
        }
        let matrix_order = if dialect.has(Feature::Matrices) { 35 } else { 0 };
        // FXC writes debug information with a library that only Windows has.
        let debugging = if dialect.is_model_5() { 0 } else { 10 };
        let choices: [(u32, &[&str]); 4] = [
            (30, &["-Od", "-Od", "-O0", "-O1", "-O2", "-O3"]),
            (matrix_order, &["-Zpr", "-Zpr", "-Zpc"]),
            (debugging, &["-Zi"]),
            (4, &["-Gfp", "-Gfp", "-Gfp", "-Gis"]),
        ];
        for (chance, options) in choices {
            if entropy.percent(chance)
                && let Some(option) = entropy.choose(options)
            {
                dialect.flags.push(&[option]);
            }
        }
        dialect.flags.options.retain(|option| settings.has(&option[0]));
        settings.fixed_flags.impose(&mut dialect.flags, true);
        dialect
    }

    fn draw_wide_sets(&mut self, entropy: &mut Entropy<'_, '_>, settings: &Settings) {
        let mut sets = settings.wide_sets();
        // These two rule each other out, and cost the program half of its pipelines.
        if sets.contains(&Feature::Vulkan) && sets.contains(&Feature::Direct3d) {
            let dropped = entropy.pick([Feature::Vulkan, Feature::Direct3d]);
            sets.retain(|&set| set != dropped);
        }
        let Some(certain) = entropy.choose(&sets) else { return };
        for set in sets {
            if set == certain || set == Feature::Stages || entropy.percent(35) {
                self.features.insert(set);
            }
        }
    }

    fn draw_stage(&mut self, entropy: &mut Entropy<'_, '_>, settings: &Settings) {
        let has_dxil = settings.back_ends.contains(&Format::Dxil) && !self.has(Feature::Vulkan);
        let is_open = settings.fixed_flags.profile.is_none();
        self.stage = Stage::draw(entropy, &self.flags.profile, is_open, has_dxil);
        if self.stage.is_some_and(Stage::is_only_for_dxil) {
            self.features.insert(Feature::Direct3d);
        }
        self.flags.profile.stage = "cs".into();
        // No other stage has a lane layout that is known.
        self.features.remove(&Feature::Wave);
    }

    /// Says in the flags which pipelines the program is for.
    pub fn mark_if_wide(&mut self) {
        if self.has(Feature::Direct3d) {
            self.flags.push(&[Flags::WIDE_FOR_DIRECT3D]);
        } else if self.is_wide() {
            self.flags.push(&[Flags::WIDE]);
        }
        if self.has(Feature::Vulkan) {
            self.flags.push(&["-spirv"]);
        }
    }

    fn draw_shader_model_6(&mut self, entropy: &mut Entropy<'_, '_>, settings: &Settings, is_pixel: bool) {
        let fixed = &settings.fixed_flags;
        let mut minor = entropy
            .pick([0, 0, 1, 2, 3, 4, 5, 5, 5, 6, 6, 6, 6, 6, 7, 7, 8, 9, 9])
            .min(settings.newest_minor_model);
        if fixed.has(TYPES_16) {
            minor = minor.max(2);
        }
        self.flags = Flags::compute(6, minor);
        let year = match settings.language {
            Some(Language::Hlsl2018) => "2018",
            Some(Language::Hlsl2021) => "2021",
            None => entropy.pick(["2021", "2021", "2021", "2018"]),
        };
        self.flags.push(&["-HV", year]);
        if self.has(Feature::BuiltinStructs)
            && minor >= 3
            && !is_pixel
            && !self.has(Feature::Stages)
            && fixed.profile.is_none()
            && entropy.percent(14)
        {
            self.flags.profile.stage = "lib".into();
            self.features.remove(&Feature::Wave);
        } else if !self.has(Feature::Memory)
            && !self.has(Feature::BuiltinStructs)
            && !self.has(Feature::Resources)
            && settings.has_byte_addresses()
            && entropy.percent(15)
        {
            self.flags.push(&[entropy.pick(["-fvk-use-gl-layout", "-fvk-use-scalar-layout"])]);
            self.direct3d_layout = false;
        }
    }

    fn draw_kinds(&mut self, entropy: &mut Entropy<'_, '_>, settings: &Settings) {
        if self.has_model_6(0) && settings.integers_64 && entropy.percent(45) {
            self.kinds.extend([Uint64, Uint64, Int64]);
        }
        if settings.doubles && entropy.percent(30) {
            self.kinds.extend([Double, Double]);
        }
        if settings.fixed_flags.has(TYPES_16)
            || (self.has_model_6(2) && settings.types_16 && entropy.percent(45))
        {
            self.flags.push(&[TYPES_16]);
            self.kinds.extend([Uint16, Uint16, Int16, Half, Half]);
        } else if entropy.percent(35) {
            self.kinds.extend([Min16Uint, Min16Uint, Min16Int, Min16Float]);
        }
    }

    /// Ray tracing needs SPIR-V 1.4, so this waits until the program is written.
    pub fn draw_spirv_target(&mut self, entropy: &mut Entropy<'_, '_>, traces_rays: bool) {
        let is_recent = self.is_library()
            || self.stage.is_some_and(|stage| ["lib", "ms", "as"].contains(&stage.profile()));
        if traces_rays
            || is_recent
            || self.has(Feature::Vulkan)
            || (self.has_model_6(0) && entropy.percent(20))
        {
            self.flags.push(&[entropy.pick(["-fspv-target-env=vulkan1.2", "-fspv-target-env=vulkan1.3"])]);
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub fn has_model_6(&self, minor: u8) -> bool {
        self.flags.profile.at_least(6, minor)
    }

    pub fn is_model_5(&self) -> bool {
        !self.has_model_6(0)
    }

    pub fn is_library(&self) -> bool {
        self.flags.profile.is_library()
    }

    pub fn is_wide(&self) -> bool {
        self.features.iter().any(|feature| feature.is_wide())
    }

    pub fn ends_as_library(&self) -> bool {
        self.is_library() || self.stage.is_some_and(|stage| stage.profile() == "lib")
    }

    /// Whether its threads come in groups, which have `groupshared` memory and barriers.
    pub fn has_groups(&self) -> bool {
        self.flags.profile.is_compute() && self.stage.is_none_or(Stage::has_groups)
    }

    /// As the grammar's conditions have it.
    pub fn stage_name(&self) -> String {
        match self.stage {
            Some(stage) => stage.to_string(),
            None if self.is_library() => Stage::Raygeneration.to_string(),
            None if self.is_pixel() => "pixel".into(),
            None => "compute".into(),
        }
    }

    pub fn is_pixel(&self) -> bool {
        self.flags.profile.is_pixel()
    }

    pub fn is_hlsl_2021(&self) -> bool {
        self.flags.language() == Language::Hlsl2021
    }
}
