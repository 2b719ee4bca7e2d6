//! The whole product on the real compilers and drivers, which `scripts/test` installs.
#![cfg(test)]

mod witnesses;
