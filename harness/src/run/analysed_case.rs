//! A case, with what our own front end and interpreter make of it.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use executors::AdapterFacts;
use hlsl::{Construct, Declarations, Unit};
use model::{Case, Language};
use oracles::Reference;

/// Each analysis is made when it is first needed, and then serves all pipelines.
pub(crate) struct AnalysedCase<'a> {
    pub case: &'a Case,
    /// Whether the case was a bare shader, for which we made up the inputs.
    pub inputs_are_made_up: bool,
    as_hlsl_2018: OnceCell<Reference<'a>>,
    as_hlsl_2021: OnceCell<Reference<'a>>,
    /// The same two, for a pipeline that is not the one that the flags are for.
    for_another_compiler: [OnceCell<Reference<'a>>; 2],
    declarations: OnceCell<Option<Declarations>>,
    wave_size_demand: OnceCell<WaveSizeDemand>,
    /// A case with the same program, whose parsing and checking this one shares.
    sibling: Option<&'a AnalysedCase<'a>>,
}

impl<'a> AnalysedCase<'a> {
    pub fn new(case: &'a Case) -> Self {
        Self {
            case,
            inputs_are_made_up: false,
            as_hlsl_2018: OnceCell::new(),
            as_hlsl_2021: OnceCell::new(),
            for_another_compiler: Default::default(),
            declarations: OnceCell::new(),
            wave_size_demand: OnceCell::new(),
            sibling: None,
        }
    }

    pub fn with_made_up_inputs(case: &'a Case) -> Self {
        Self { inputs_are_made_up: true, ..Self::new(case) }
    }

    /// `case` must differ from this one only in its inputs and its expected outputs.
    pub fn with_inputs_of(&'a self, case: &'a Case) -> Self {
        Self { sibling: Some(self), ..Self::new(case) }
    }

    pub fn reference(&self, language: Language) -> &Reference<'a> {
        let cell = match language {
            Language::Hlsl2018 => &self.as_hlsl_2018,
            Language::Hlsl2021 => &self.as_hlsl_2021,
        };
        cell.get_or_init(|| match self.sibling {
            Some(sibling) => sibling.reference(language).with_inputs_of(self.case),
            None => Reference::new(self.case, language),
        })
    }

    /// The same, for a pipeline that is not the compiler and the back end that the flags name.
    pub fn reference_for_another_compiler(&self, language: Language) -> &Reference<'a> {
        let usual = self.reference(language);
        if !usual.is_for_one_compiler() {
            return usual;
        }
        let cell = &self.for_another_compiler[usize::from(language == Language::Hlsl2021)];
        cell.get_or_init(|| Reference::for_another_compiler(self.case, language))
    }

    /// The reference in the language version that the case's flags give.
    pub fn own_reference(&self) -> &Reference<'a> {
        self.reference(self.case.flags.language())
    }

    /// Those of the parts that our front end takes.
    pub fn constructs(&self) -> BTreeSet<Construct> {
        self.own_reference().constructs()
    }

    pub fn wave_size_demand(&self) -> WaveSizeDemand {
        *self.wave_size_demand.get_or_init(|| WaveSizeDemand::of(self.case, self.own_reference().unit()))
    }

    /// The resources that the source declares. `None` if the case has no inputs, or if our parser does not take it.
    pub fn declarations(&self, language: Language) -> Option<&Declarations> {
        self.case.inputs.as_ref()?;
        self.declarations.get_or_init(|| self.reference(language).unit().map(Unit::declarations)).as_ref()
    }
}

/// What a shader's `[WaveSize]` attribute asks for.
#[derive(Clone, Copy)]
pub(crate) enum WaveSizeDemand {
    Nothing,
    Size(u32),
    /// It has the attribute, and is beyond our front end.
    Unknown,
}

impl WaveSizeDemand {
    pub fn of(case: &Case, unit: Option<&Unit>) -> Self {
        let Some(unit) = unit else { return Self::Nothing };
        if !case.texts().any(|text| text.contains("[WaveSize")) {
            return Self::Nothing;
        }
        match unit.runnable() {
            Ok(program) => program.wave_size().map_or(Self::Nothing, Self::Size),
            Err(_) => Self::Unknown,
        }
    }

    /// SPIR-V has no `[WaveSize]`, so it is for the executor to meet it.
    pub fn is_met_by(self, adapter: &AdapterFacts) -> bool {
        match self {
            Self::Nothing => true,
            Self::Size(size) => adapter.fixed_wave_size() == Some(size),
            // Without waves, nothing would be executed at a wrong size.
            Self::Unknown => adapter.wave_sizes.is_none(),
        }
    }
}
