//! Helps to write the catalogue's triggers.
//!
//!     cargo run --release --example triggers -- FILE...    # the entries that each case matches, and the trigger that it teaches
//!     cargo run --release --example triggers               # for each entry, how many of 500 programs it matches

use std::error::Error;
use std::io::Write;
use std::path::Path;

use arbitrary::Unstructured;
use generators::{ENOUGH_BYTES, Feature, Settings, ShaderModel};
use hlslsmith_corpus::{Catalogue, read_case};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use triggers::{Outline, Trigger};

const PROGRAMS: u64 = 500;

fn main() -> Result<(), Box<dyn Error>> {
    let catalogue = Catalogue::shipped()?;
    let mut out = std::io::stdout();
    let files: Vec<String> = std::env::args().skip(1).collect();
    for file in &files {
        let outline = Outline::of(&read_case(Path::new(file), &[])?.case);
        let Some(outline) = outline else { continue };
        let occurs = |trigger: &Trigger| trigger.occurs_in(&outline);
        let entries =
            catalogue.entries().filter(|entry| entry.triggers.iter().chain(&entry.signs).any(occurs));
        let names: Vec<&str> = entries.map(|entry| entry.name.as_str()).collect();
        let learned = triggers::learn(&outline).map(|trigger| trigger.to_string()).unwrap_or_default();
        writeln!(out, "{file}\t{learned}\t{}", names.join(" "))?;
    }
    if !files.is_empty() {
        return Ok(());
    }

    let mut outlines = Vec::new();
    for seed in 0..PROGRAMS {
        let mut bytes = vec![0; ENOUGH_BYTES];
        ChaCha8Rng::seed_from_u64(seed).fill_bytes(&mut bytes);
        let features = Feature::ALL.into_iter().filter(|&feature| feature != Feature::Pixel || seed % 5 == 4);
        let model = if seed % 3 == 0 { ShaderModel::Five } else { ShaderModel::Six };
        let case =
            generators::generate(&mut Unstructured::new(&bytes), &Settings::new(features, model))?.case;
        outlines.extend(Outline::of(&case));
    }
    for entry in catalogue.entries().filter(|entry| !entry.triggers.is_empty()) {
        let matches = |outline: &&Outline| entry.triggers.iter().any(|trigger| trigger.occurs_in(outline));
        writeln!(out, "{}\t{}", outlines.iter().filter(matches).count(), entry.name)?;
    }
    Ok(())
}
