//! Our own HLSL compiler and the reference interpreter. Knows nothing of I/O or other compilers.
//!
//! Text is preprocessed and parsed into a [`Unit`], which holds a syntax tree, which is [checked](check) into a typed
//! [`Program`]. The program is then [interpreted](interpret) or [lowered](lower) to SPIR-V. The two
//! share the front end and no arithmetic, so each checks the other.

mod check;
mod construct;
mod declarations;
mod error;
pub mod interpret;
mod ir;
mod lower;
mod operation;
mod packing;
mod preprocess;
mod resource;
mod scalar;
mod signature;
pub mod syntax;
mod types;
mod unit;
mod unset;

pub use check::{LAYOUT_BUFFER, check, is_layout_record, layout_record, partly_typed};
pub use construct::Construct;
pub use declarations::{Declarations, Extent};
pub use error::{Cause, Error, ErrorKind};
pub use ir::Program;
pub use lower::{Reconvergence, lower};
pub use packing::{Cell, Packed, Packing};
pub use preprocess::{Wanted, wanted_include};
pub use resource::ResourceKind;
pub use scalar::Scalar;
pub use types::{Enum, Matrix, Member, Order, Struct, Type};
pub use unit::Unit;

/// Reads and checks a shader that includes nothing.
pub fn analyse(source: &str, flags: &model::Flags) -> Result<Program, Error> {
    Unit::read(source, &model::Includes::new(), flags)?.check()
}
