//! The whole product on the real compilers and drivers, which `scripts/test` installs.
#![cfg(test)]

mod bisect;
mod campaigns;
mod chains;
mod checks;
mod construct_table;
mod corpus_cases;
mod dashboard;
mod executor;
mod feedback;
mod import;
mod life_cycle;
mod manual;
mod nightly;
mod oracles_fire;
mod pixels;
mod reduce;
mod regress;
mod reproduce;
mod support;
mod toolchains;
mod usage;
mod witnesses;
