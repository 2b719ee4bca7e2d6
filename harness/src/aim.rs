//! What a user wants programs to have, and the search for bytes that give it.
//!
//! The grammar knows nothing of aims. A draft is cheap, so many are drawn and the best is kept, which works for anything that
//! the grammar can write.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use arbitrary::Unstructured;
use generators::{Draft, ENOUGH_BYTES, Feature, FixedFlags, Settings};
use hlsl::Construct;
use model::{Case, Flags};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::error::{Result, UsageError};

/// The search for a target ends after so many drafts.
const MAX_DRAFTS: u32 = 3000;
/// So many drafts show how common each part of a shader is.
const SURVEY_DRAFTS: u32 = 500;
/// The best of so many drafts is taken for a program that is to be like a shader.
const LIKE_DRAFTS: u32 = 60;

/// Something that a program can have.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Construct(Construct),
    /// An intrinsic, a method or a rule of the wide grammar, by its name.
    Call(String),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Construct(construct) => construct.fmt(f),
            Self::Call(name) => f.write_str(name),
        }
    }
}

/// What programs are made of.
#[derive(Clone, Debug)]
pub struct Aim {
    pub features: Vec<Feature>,
    /// Each program has one of these.
    pub(crate) targets: Vec<Target>,
    /// The parts of a shader that programs should be like.
    pub(crate) model: BTreeSet<Target>,
    pub(crate) flags: FixedFlags,
}

impl Aim {
    /// Each name is a feature set, `all`, `none`, a construct or an intrinsic. All sets are used unless some are named.
    pub fn of(names: &[String]) -> Self {
        let (mut features, mut targets, mut names_sets) = (Vec::new(), Vec::new(), false);
        for name in names {
            match (name.as_str(), name.parse::<Feature>()) {
                ("all", _) => features.extend(Feature::ALL),
                ("none", _) => {}
                (_, Ok(feature)) => features.push(feature),
                _ => {
                    targets.push(name.parse().map_or_else(|_| Target::Call(name.clone()), Target::Construct));
                    continue;
                }
            }
            names_sets = true;
        }
        if !names_sets && (!targets.is_empty() || names.is_empty()) {
            features.extend(Feature::ALL);
        }
        Self { features, targets, model: BTreeSet::new(), flags: FixedFlags::default() }
    }

    /// Gives every program these `words` of a command line.
    pub fn fix_flags(&mut self, words: &[String]) -> Result<()> {
        let under =
            |profile| Flags::parse(["-T", profile].into_iter().chain(words.iter().map(String::as_str)));
        let flags = under("cs_6_0").map_err(UsageError::FixedFlags)?;
        if flags.entry != "main" {
            return Err(UsageError::FixedEntry.into());
        }
        let names_profile = under("cs_6_1").is_ok_and(|other| other.profile == flags.profile);
        self.flags = FixedFlags { profile: names_profile.then_some(flags.profile), options: flags.options };
        Ok(())
    }

    pub fn resemble(&mut self, shader: &Case) {
        if let Ok(unit) = hlsl::Unit::of(shader) {
            self.model.extend(unit.partly_typed().constructs().iter().copied().map(Target::Construct));
        }
        self.model.extend(calls_in(&shader.source).map(|name| Target::Call(name.into())));
    }

    pub(crate) fn is_free(&self) -> bool {
        self.targets.is_empty() && self.model.is_empty()
    }
}

/// Each name that stands before a parenthesis or a template's arguments.
fn calls_in(text: &str) -> impl Iterator<Item = &str> {
    let befores = text.split_inclusive(['(', '<']).filter_map(|part| part.strip_suffix(['(', '<']));
    let names =
        befores.filter_map(|before| before.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next());
    names.filter(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()))
}

/// Those of `wanted` that the program of these `bytes` has.
fn found<'t>(bytes: &[u8], settings: &Settings, wanted: impl Iterator<Item = &'t Target>) -> Vec<&'t Target> {
    let draft = Draft::new(&mut Unstructured::new(bytes), settings);
    if !draft.is_within(settings) {
        return Vec::new();
    }
    let (mut text, mut constructs) = (None, None);
    let has = |target: &&Target| match target {
        Target::Construct(construct) => {
            constructs.get_or_insert_with(|| draft.constructs()).contains(construct)
        }
        Target::Call(name) if draft.rules().contains(&name.as_str()) => true,
        Target::Call(name) => {
            let text: &String = text.get_or_insert_with(|| draft.text());
            text.contains(name) && calls_in(text).any(|call| call == name)
        }
    };
    wanted.filter(has).collect()
}

pub(crate) fn random_bytes(random: &mut ChaCha8Rng, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    random.fill_bytes(&mut bytes);
    bytes
}

/// Draws bytes until their program has nothing that the `settings` say is lacking.
pub(crate) fn bytes_within(settings: &Settings, random: &mut ChaCha8Rng) -> Vec<u8> {
    let mut bytes = random_bytes(random, ENOUGH_BYTES);
    for _ in 0..MAX_DRAFTS {
        if settings.lacks.is_empty()
            || Draft::new(&mut Unstructured::new(&bytes), settings).is_within(settings)
        {
            break;
        }
        bytes = random_bytes(random, ENOUGH_BYTES);
    }
    bytes
}

/// They are the same in every campaign, so that its programs depend on its seed alone.
fn samples(count: u32) -> impl Iterator<Item = Vec<u8>> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    (0..count).map(move |_| random_bytes(&mut random, ENOUGH_BYTES))
}

/// What one kind of program, such as a pixel shader of model 6, can have of an aim.
pub(crate) struct Reach {
    pub settings: Settings,
    pub targets: BTreeSet<Target>,
    /// The parts of the aim's model. The rarer one is, the more it counts.
    pub weights: BTreeMap<Target, f64>,
}

impl Reach {
    pub fn survey(aim: &Aim, settings: Settings) -> Self {
        let mut targets = BTreeSet::new();
        for bytes in samples(MAX_DRAFTS) {
            let missing: Vec<_> = aim.targets.iter().filter(|&target| !targets.contains(target)).collect();
            if missing.is_empty() {
                break;
            }
            targets.extend(found(&bytes, &settings, missing.into_iter()).into_iter().cloned());
        }
        let mut counts = BTreeMap::<&Target, u32>::new();
        for bytes in samples(if aim.model.is_empty() { 0 } else { SURVEY_DRAFTS }) {
            for target in found(&bytes, &settings, aim.model.iter()) {
                *counts.entry(target).or_default() += 1;
            }
        }
        let weight = |count: u32| 1.0 - f64::from(count) / f64::from(SURVEY_DRAFTS);
        Self {
            settings,
            targets,
            weights: counts.into_iter().map(|(target, count)| (target.clone(), weight(count))).collect(),
        }
    }

    /// Draws bytes until their program has the `target`. With a model, it takes the most similar of several.
    pub fn search(&self, target: Option<&Target>, random: &mut ChaCha8Rng) -> Vec<u8> {
        let mut best: Option<(f64, Vec<u8>)> = None;
        for drawn in 1..=MAX_DRAFTS {
            let bytes = random_bytes(random, ENOUGH_BYTES);
            if target.is_none() || !found(&bytes, &self.settings, target.into_iter()).is_empty() {
                let parts = if self.weights.is_empty() {
                    Vec::new()
                } else {
                    found(&bytes, &self.settings, self.weights.keys())
                };
                let score = parts.into_iter().map(|part| self.weights[part]).sum();
                if best.as_ref().is_none_or(|(most, _)| score > *most) {
                    best = Some((score, bytes));
                }
            }
            if best.is_some() && (self.weights.is_empty() || drawn >= LIKE_DRAFTS) {
                break;
            }
        }
        best.map_or_else(|| random_bytes(random, ENOUGH_BYTES), |(_, bytes)| bytes)
    }
}
