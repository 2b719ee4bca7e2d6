//! The program that a coverage-guided fuzzer's input stands for.

use arbitrary::Unstructured;
use model::Format;

use crate::{Feature, Generated, GeneratorFault, Settings, ShaderModel};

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
