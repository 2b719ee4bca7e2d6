//! Reads and writes cases as files. A file is a shader with its flags in a comment, a lit test, or an execution test in the
//! format of llvm/offload-test-suite.

mod buffers;
mod command_line;
mod comments;
mod data;
mod draw;
mod error;
mod file_check;
mod includes;
mod malformed;
mod parts;
mod pipeline;
mod quoting;
mod read;
mod read_test;
mod resources;
mod results;
mod root_signature;
mod scene;
mod text;
mod textures;
mod write;
mod write_sections;
mod write_test;
mod write_upstream;
mod yaml;

pub(crate) use command_line::names_compiler;
pub use error::{FileError, Problem, Unsupported};
pub use malformed::Malformed;
pub use quoting::split_words;
pub use read::{Reading, read_case, read_stream};
pub(crate) use text::read_text_file;
pub use write::{check_writable, extension_for, to_hlsl, write_case};
pub use write_test::to_test;
pub use write_upstream::{NotForUpstream, to_upstream_test};

const MAX_FILE_BYTES: u64 = 64 << 20;
/// This starts the comment in which a test states its wave size, since the format has no field for that.
const WAVE_SIZE_MARK: &str = "# WAVE-SIZE:";
/// The included files of a written shader go into a folder with this extension.
pub(crate) const INCLUDES_EXTENSION: &str = "includes";
