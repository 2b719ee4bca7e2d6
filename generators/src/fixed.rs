//! Flags that every program must have.

use model::{Flags, Profile};

use crate::ShaderModel;
use crate::wide::Stage;

/// The generator must know of these, since they change what a program may say or what it means.
const OF_THE_LANGUAGE: [&str; 4] = ["-HV", TYPES_16, "-Zpr", "-Zpc"];
pub(crate) const TYPES_16: &str = "-enable-16bit-types";
/// Only one of each group can hold.
const GROUPS: [&[&str]; 4] = [
    &["-Od", "-O0", "-O1", "-O2", "-O3"],
    &["-Zpr", "-Zpc"],
    &["-Gfp", "-Gfa"],
    &["-fvk-use-dx-layout", "-fvk-use-gl-layout", "-fvk-use-scalar-layout"],
];

#[derive(Clone, Debug, Default)]
pub struct FixedFlags {
    pub profile: Option<Profile>,
    /// Each with its values, as in [`Flags::options`].
    pub options: Vec<Vec<String>>,
}

fn name(option: &[String]) -> &str {
    option.first().and_then(|word| word.split('=').next()).unwrap_or_default()
}

fn excludes(fixed: &str, drawn: &str) -> bool {
    fixed == drawn || GROUPS.iter().any(|group| group.contains(&fixed) && group.contains(&drawn))
}

impl FixedFlags {
    pub(crate) fn has(&self, wanted: &str) -> bool {
        self.options.iter().any(|option| name(option) == wanted)
    }

    /// Whether a program of this model can have them.
    pub fn allow(&self, model: ShaderModel) -> bool {
        let fits_profile = self.profile.as_ref().is_none_or(|profile| {
            let has_model = match model {
                ShaderModel::Three => false,
                ShaderModel::Five => profile.major == 5,
                ShaderModel::Six => profile.major == 6 && (profile.minor >= 2 || !self.has(TYPES_16)),
            };
            has_model && (profile.is_pixel() || profile.is_compute() || Stage::exists_for(profile))
        });
        fits_profile && (model == ShaderModel::Six || !(self.has("-HV") || self.has(TYPES_16)))
    }

    /// Puts either the options of the language or all others in place of those that were drawn. Gives whether there were any.
    pub(crate) fn impose(&self, flags: &mut Flags, of_the_language: bool) -> bool {
        let chosen: Vec<_> = self
            .options
            .iter()
            .filter(|option| OF_THE_LANGUAGE.contains(&name(option)) == of_the_language)
            .collect();
        flags.options.retain(|drawn| !chosen.iter().any(|fixed| excludes(name(fixed), name(drawn))));
        flags.options.extend(chosen.iter().map(|&option| option.clone()));
        !chosen.is_empty()
    }
}
