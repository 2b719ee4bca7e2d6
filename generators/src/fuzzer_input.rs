//! Programs as bytes: relatives of one that was kept, and what a coverage-guided fuzzer's input stands for.

use arbitrary::Unstructured;
use model::{Format, Genome};

use crate::entropy::Entropy;
use crate::{Feature, Generated, GeneratorFault, Settings, ShaderModel};

/// The first bytes of a relative of `parent`. Random ones should follow them.
///
/// The flags, the types and the program's tastes are drawn before its first statement, so a relative has the same.
pub fn mutate(parent: &Genome, mate: &Genome, choices: &mut Unstructured<'_>) -> Vec<u8> {
    let mut entropy = Entropy::new(choices);
    let mut cut =
        |genome: &Genome| (entropy.choose(&genome.cuts).unwrap_or_default() as usize).min(genome.bytes.len());
    let (kept, mates) = (cut(parent).max(cut(parent)), cut(mate));
    match entropy.range(0..=3) {
        0 | 1 => parent.bytes[..kept].to_vec(),
        2 => [&parent.bytes[..kept], &mate.bytes[mates..]].concat(),
        _ => {
            let (mut bytes, first) = (parent.bytes.clone(), parent.cuts.first().copied().unwrap_or_default());
            for _ in 0..entropy.range(2..=8) {
                let at = entropy.range(first..=(bytes.len() as u32).max(first)) as usize;
                bytes.get_mut(at).into_iter().for_each(|byte| *byte ^= entropy.range(1..=255) as u8);
            }
            bytes
        }
    }
}

/// A program of shader model 5 or 6, with any features. The first byte chooses its model, its stage, and whether it is wide.
pub fn from_fuzzer_input(input: &[u8]) -> Result<Generated, GeneratorFault> {
    let (kind, rest) = input.split_first().unwrap_or((&0, &[]));
    let (is_pixel, is_wide) = (kind % 5 == 4, *kind >= 128);
    let features = Feature::ALL.into_iter().filter(|&feature| match feature {
        Feature::Pixel => is_pixel,
        Feature::Stages => kind % 5 >= 2,
        _ => true,
    });
    let model = if kind % 3 == 2 { ShaderModel::Five } else { ShaderModel::Six };
    let mut settings = Settings::new(features, model);
    if is_wide {
        settings.back_ends = vec![Format::Dxil];
    }
    crate::generate(&mut Unstructured::new(rest), &settings)
}
