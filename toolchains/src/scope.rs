//! How much of HLSL a stage or a pipeline is meant for.

use std::collections::BTreeSet;

use hlsl::Construct;
use model::{Case, Flags, Format, Language};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    /// The newest shader model that a campaign gives it. Only a scope with 3 gets shader model 3.
    pub shader_model: u8,
    /// Set if it has one meaning for `&&` and `?:`, whatever the flags say.
    pub language: Option<Language>,
    /// The constructs that it is never given.
    pub declines: BTreeSet<Construct>,
    /// The same for flags, and for words of the source such as an intrinsic's name.
    pub lacks: BTreeSet<String>,
    /// Whether it has a flag like `-Zpr`.
    pub can_default_to_rows: bool,
    /// Set for `builtin`, which takes whatever the other pipelines need.
    pub is_universal: bool,
    /// Whether a campaign draws passes of spirv-opt for it.
    pub wants_passes: bool,
    /// Set if it gets wide programs, to the format that it makes of them. No chain gets any.
    pub wide_back_end: Option<Format>,
}

impl Default for Scope {
    /// All of shader model 6.
    fn default() -> Self {
        Self {
            shader_model: 6,
            language: None,
            declines: BTreeSet::new(),
            lacks: BTreeSet::new(),
            can_default_to_rows: true,
            is_universal: false,
            wants_passes: false,
            wide_back_end: None,
        }
    }
}

impl Scope {
    /// What all stages of a chain are meant for.
    pub fn common<'a>(scopes: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut common = Self { is_universal: true, ..Self::default() };
        for (position, scope) in scopes.into_iter().enumerate() {
            common.wide_back_end = scope.wide_back_end.filter(|_| position == 0);
            common.shader_model = common.shader_model.min(scope.shader_model);
            common.language = common.language.or(scope.language);
            common.declines.extend(&scope.declines);
            common.lacks.extend(scope.lacks.iter().cloned());
            common.can_default_to_rows &= scope.can_default_to_rows;
            common.is_universal &= scope.is_universal;
            common.wants_passes |= scope.wants_passes;
        }
        common
    }

    fn takes_wide(&self, flags: &Flags) -> bool {
        match self.wide_back_end {
            None => false,
            Some(Format::Spirv) => flags.option(Flags::WIDE_FOR_DIRECT3D).is_none(),
            Some(_) => flags.option("-spirv").is_none(),
        }
    }

    /// Whether a campaign gives it such a program.
    pub fn takes(&self, case: &Case, constructs: &BTreeSet<Construct>) -> bool {
        let flags = &case.flags;
        if flags.is_wide() && !self.takes_wide(flags) {
            return false;
        }
        if self.is_universal {
            return true;
        }
        let has_shader_model = flags.profile.is_direct3d9() == (self.shader_model == 3)
            && flags.profile.major <= self.shader_model;
        has_shader_model
            && self.language.is_none_or(|own| own == flags.language())
            && (self.can_default_to_rows || flags.option("-Zpr").is_none())
            && self.declines.is_disjoint(constructs)
            && !self.lacks_a_word_of(case)
    }

    fn lacks_a_word_of(&self, case: &Case) -> bool {
        let words = case.source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let mut words = words.chain(case.flags.options.iter().flatten().map(String::as_str));
        !self.lacks.is_empty() && words.any(|word| self.lacks.contains(word))
    }

    /// Keeps it from programs with what the probe of this `name` has.
    pub fn rule_out(&mut self, name: &str) {
        match name.parse() {
            Ok(construct) => self.declines.insert(construct),
            Err(_) => self.lacks.insert(name.into()),
        };
    }
}
