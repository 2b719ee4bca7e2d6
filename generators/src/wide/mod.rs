//! Wide programs, which go beyond the strict check: other stages, ordinary floats, every kind of resource.
//!
//! A wide program is a strict *core* with *snippets* in it. The core is written and guarded like any compute or pixel
//! shader, with an empty block where each snippet will stand. A snippet may read the core's variables, and writes only
//! outputs of its own, so it cannot make the core undefined. [`Additions::merge`] then puts the snippets in, and the
//! *frame* that turns the entry point into one of another stage. A tracking run judges the whole.
//!
//! Snippets and frames are text, in `generators/grammar/`. docs/architecture.md describes the notation.

mod additions;
mod conditions;
mod expansion;
mod grammar;
mod stage;
mod values;

use hlsl::syntax::Block;

use crate::Feature;
use crate::state::Generator;
pub(crate) use additions::Additions;
pub(crate) use stage::Stage;

impl Generator<'_, '_> {
    /// A snippet of one of the program's wide feature sets. Only `main` knows where a thread may write.
    pub fn snippet(&mut self) -> Option<Block> {
        if !self.context.in_main {
            return None;
        }
        let sets: Vec<Feature> = Feature::WIDE.into_iter().filter(|&set| self.dialect.has(set)).collect();
        let set = self.entropy.choose(&sets)?;
        self.snippet_of(&set.to_string())
    }

    /// What a wide program ends with: a snippet of each of its sets, which chance may not have brought in, and its frame.
    pub fn last_snippets(&mut self) -> Block {
        let mut block = Vec::new();
        if !self.dialect.is_wide() {
            return block;
        }
        let mut rules = Vec::new();
        for set in Feature::WIDE {
            if self.dialect.has(set) {
                rules.push(set.to_string());
            }
        }
        rules.push("flags".into());
        if self.dialect.stage.is_some() {
            rules.push("frame".into());
        }
        for rule in rules {
            block.extend(self.snippet_of(&rule).unwrap_or_default());
        }
        block
    }
}
