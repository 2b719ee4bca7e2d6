use serde::{Deserialize, Serialize};

/// Something that a compiled shader's format leaves open. A driver may happen to give the right outputs for code that
/// relies on one, and the next driver may not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
pub enum Hazard {
    #[strum(to_string = "a race between threads")]
    Race,
    #[strum(to_string = "an undefined value, or a denormal that may be flushed")]
    UndefinedValue,
    #[strum(to_string = "a derivative in divergent flow")]
    DivergentDerivative,
    #[strum(to_string = "more precision than `RelaxedPrecision` promises")]
    RelaxedPrecision,
    #[strum(to_string = "an order of float operations that it does not mark as precise")]
    Regrouping,
}
