//! Which function is run, and on how many threads.

use model::ShaderStage;

use super::last_word;
use super::text::{Metadata, inside, symbol};

/// These are tags in an entry point's list of properties.
const GEOMETRY_STATE: &str = "i32 1";
const HULL_STATE: &str = "i32 3";
const THREADS: &str = "i32 4";
const SHADER_KIND: &str = "i32 8";
const RAY_GENERATION: &str = "i32 7";

#[derive(Default)]
pub(super) struct Entry<'a> {
    /// It is named only where there are several.
    pub function: Option<&'a str>,
    /// The function that a hull shader runs once for the patch.
    pub patch_function: Option<&'a str>,
    pub group_size: Option<[u32; 3]>,
}

pub(super) fn stage(metadata: &Metadata<'_>) -> Option<ShaderStage> {
    let model = metadata.node(metadata.node("!dx.shaderModel")?.first()?)?;
    model::Profile::new(inside(model.first()?, '"', '"').ok()?, 6, 0).classic_stage()
}

/// Of a library, the first ray-generation shader is run, for one ray.
pub(super) fn entry<'a>(metadata: &Metadata<'a>) -> Entry<'a> {
    for name in metadata.node("!dx.entryPoints").unwrap_or_default() {
        let Some([function, .., properties]) =
            metadata.node(name).as_deref().and_then(<[_]>::first_chunk::<5>).copied()
        else {
            continue;
        };
        for [tag, value] in metadata.node(properties).unwrap_or_default().as_chunks().0 {
            let state = metadata.node(value).unwrap_or_default();
            let number = |at: usize| last_word(state.get(at)?).parse().ok();
            let row_of = |at: usize| Some([number(at)?, 1, 1]);
            let function = symbol(function);
            return match *tag {
                THREADS => {
                    let group_size = number(0).zip(number(1)).zip(number(2)).map(|((x, y), z)| [x, y, z]);
                    Entry { group_size, ..Entry::default() }
                }
                GEOMETRY_STATE => Entry { group_size: row_of(4), ..Entry::default() },
                HULL_STATE => Entry {
                    function,
                    patch_function: state.first().and_then(|first| symbol(first)),
                    group_size: row_of(2),
                },
                SHADER_KIND if *value == RAY_GENERATION => {
                    Entry { function, patch_function: None, group_size: Some([1; 3]) }
                }
                _ => continue,
            };
        }
    }
    Entry::default()
}
