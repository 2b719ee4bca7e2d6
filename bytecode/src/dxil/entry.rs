//! Which function is run, and on how many threads.

use super::last_word;
use super::text::{Metadata, symbol};

/// These are tags in an entry point's list of properties.
const THREADS: &str = "i32 4";
const SHADER_KIND: &str = "i32 8";
const RAY_GENERATION: &str = "i32 7";

#[derive(Default)]
pub(super) struct Entry<'a> {
    /// It is named only in a library.
    pub function: Option<&'a str>,
    pub group_size: Option<[u32; 3]>,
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
            if *tag == THREADS {
                return Entry { function: None, group_size: sizes(metadata, value) };
            } else if *tag == SHADER_KIND && *value == RAY_GENERATION {
                return Entry { function: symbol(function), group_size: Some([1; 3]) };
            }
        }
    }
    Entry::default()
}

fn sizes(metadata: &Metadata<'_>, node: &str) -> Option<[u32; 3]> {
    let [x, y, z] = metadata.node(node)?[..] else { return None };
    let number = |field| last_word(field).parse().ok();
    Some([number(x)?, number(y)?, number(z)?])
}
