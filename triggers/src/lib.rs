//! Patterns that say what in a shader sets off a fault. Knows nothing of compilers, or of how a shader is run.
//!
//! An [`Outline`] is a shader as a tree whose nodes are described by words, such as `swizzle`, `matrix` or `'msad4'`. A
//! [`Trigger`] picks nodes by their words and by their neighbours. The catalogue's triggers are written by hand, and
//! [`learn`] makes one from a reduced case. docs/catalogue.md describes the notation.

mod describe;
mod learn;
mod outline;
mod parse;
mod trigger;
mod word;

pub use describe::{Description, describe};
pub use learn::{learn, share_a_rare_construct};
pub use outline::{NodeId, Outline, Site};
pub use parse::BadTrigger;
pub use trigger::{Trigger, any_occurs_in};
pub use word::Word;
