pub mod doctor;
pub mod findings;
pub mod fuzz;
pub mod generate;
pub mod reduce;
pub mod report;
pub mod run;
mod target;
pub mod toolchain;
