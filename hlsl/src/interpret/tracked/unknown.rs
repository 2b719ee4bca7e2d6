//! Values of which some bits, or all, are not known.

use super::bounded::{Bounded, least_normal, width_of};
use crate::Scalar;
use crate::interpret::undefined::Undefined;
use crate::interpret::value::Word;

/// Why a value is not known, and where that began.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::interpret) struct Doubt {
    pub why: Undefined,
    /// The offset in the source. It is 0 until the expression that gave the value has ended.
    pub at: u32,
}

impl From<Undefined> for Doubt {
    fn from(why: Undefined) -> Self {
        Self { why, at: 0 }
    }
}

/// What it would take for a value to be its nominal one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::interpret) enum Order {
    /// Nothing. It was only loaded and copied, or it is an infinity or a NaN that `precise` has settled.
    Untouched,
    /// The operations would have to follow IEEE 754 in the order of the source, as `precise` demands.
    OfSource,
    /// Not even that would do.
    Any,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::interpret) struct Unknown {
    pub kind: Scalar,
    /// Of the nominal value. A signed integer is sign-extended.
    pub bits: u64,
    /// The bits of an integer that may differ. Only rounding leaves any of them closed.
    pub open: u64,
    pub doubt: Doubt,
    pub order: Order,
}

fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count).unwrap_or(0)
}

/// The bits in which the numbers from `low` to `high` differ.
pub(super) fn differing_bits(low: u64, high: u64) -> u64 {
    low_bits(64 - (low ^ high).leading_zeros())
}

impl Unknown {
    pub const ANYTHING: u64 = u64::MAX;

    pub fn new(kind: Scalar, doubt: impl Into<Doubt>) -> Self {
        Self { kind, bits: 0, open: Self::ANYTHING, doubt: doubt.into(), order: Order::Any }
    }

    pub fn float(kind: Scalar, nominal: f64, doubt: impl Into<Doubt>) -> Word {
        Word::Unknown(Self { bits: width_of(kind).encode(nominal), ..Self::new(kind, doubt) })
    }
}

impl Word {
    pub fn unknown(kind: Scalar, doubt: impl Into<Doubt>) -> Self {
        Self::Unknown(Unknown::new(kind, doubt))
    }

    /// The same nominal value, of which nothing is known any more.
    pub fn doubted(self, doubt: impl Into<Doubt>) -> Self {
        Self::Unknown(Unknown { bits: self.nominal_bits(), ..Unknown::new(self.kind(), doubt) })
    }

    /// The same nominal integer, with these `open` bits.
    pub fn with_open_bits(self, open: u64, doubt: impl Into<Doubt>) -> Self {
        let (kind, bits) = (self.kind(), self.nominal_bits());
        let open = if open == Unknown::ANYTHING { open } else { open & low_bits(kind.bits()) };
        if open == 0 {
            return Self::Integer(kind, bits);
        }
        Self::Unknown(Unknown { bits, open, ..Unknown::new(kind, doubt) })
    }

    /// A `bool` that rounding decides, unless `decided` has it.
    pub fn verdict(decided: Option<bool>, nominal: bool) -> Self {
        decided
            .map_or_else(|| Self::bool(nominal).with_open_bits(1, Undefined::DecidedByRounding), Self::bool)
    }

    pub fn nominal_bits(self) -> u64 {
        match self {
            Self::Integer(_, bits) | Self::Unknown(Unknown { bits, .. }) => bits,
            Self::Bounded(float) => match float.held_as {
                Some(kind) => Self::truncated(kind, float.bits().into(), kind.bits()).nominal_bits(),
                None => float.bits(),
            },
            Self::Float(exact) => exact.bits(),
            Self::Loose { value, .. } => (value as f32).to_bits().into(),
        }
    }

    /// Why it is not known, unless it is a known integer or a bounded float.
    pub fn doubt(self) -> Option<Doubt> {
        match self {
            Self::Unknown(unknown) => Some(unknown.doubt),
            Self::Bounded(Bounded { held_as: Some(_), .. }) => Some(Undefined::DependsOnRounding.into()),
            _ => None,
        }
    }

    /// Whether it has one right value.
    pub fn is_certain(self) -> bool {
        match self {
            Self::Bounded(float) => float.is_point() && float.held_as.is_none(),
            other => other.doubt().is_none(),
        }
    }

    pub fn is_anything(self) -> bool {
        matches!(self, Self::Unknown(Unknown { open: Unknown::ANYTHING, .. }))
    }

    pub fn order(self) -> Order {
        match self {
            Self::Bounded(Bounded { order, .. }) | Self::Unknown(Unknown { order, .. }) => order,
            _ => Order::Untouched,
        }
    }

    /// Notes how an operation got this value. It cannot take away what holds for a point.
    pub fn with_order(mut self, order: Order) -> Self {
        let number = self.number();
        let is_denormal = self.kind().is_float() && number != 0.0 && number.abs() < least_normal(self.kind());
        let order =
            if is_denormal || self.kind().is_minimum() { Order::Any } else { order.max(Order::OfSource) };
        match &mut self {
            Self::Bounded(float) if !float.is_point() => float.order = order,
            Self::Unknown(unknown) => unknown.order = order,
            _ => {}
        }
        self
    }

    /// What it is where all operations that lead to it must follow IEEE 754 in the order of the source.
    pub fn settled(self) -> Self {
        match self {
            _ if self.order() != Order::OfSource => self,
            Self::Bounded(Bounded { held_as: Some(_), .. }) => self,
            _ if !self.kind().is_float() => Self::Integer(self.kind(), self.nominal_bits()),
            Self::Unknown(unknown) if !self.number().is_finite() => {
                Self::Unknown(Unknown { order: Order::Untouched, ..unknown })
            }
            _ => Self::Bounded(Bounded::point(self.kind(), self.number())),
        }
    }

    /// A value that covers this one and the `other` of its kind. It keeps this one's nominal value.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Bounded(one), Self::Bounded(two)) if one.held_as.is_none() && two.held_as.is_none() => {
                let ([a, b], [c, d]) = (one.range(), two.range());
                Bounded::between(one.kind, one.value, [a.min(c), b.max(d)])
            }
            _ if self.kind().is_float() || self.is_anything() || other.is_anything() => {
                self.doubted(self.doubt().or(other.doubt()).unwrap_or(Undefined::DecidedByRounding.into()))
            }
            _ => {
                let open =
                    self.open_bits() | other.open_bits() | (self.nominal_bits() ^ other.nominal_bits());
                self.with_open_bits(open & low_bits(self.kind().bits()), Undefined::DecidedByRounding)
            }
        }
    }

    /// The bits that may differ from the nominal ones.
    pub fn open_bits(self) -> u64 {
        let Self::Bounded(float) = self else {
            return match self {
                Self::Unknown(Unknown { order: Order::Untouched, .. }) if self.number().is_infinite() => 0,
                Self::Unknown(unknown) => unknown.open,
                _ => 0,
            };
        };
        let (width, [low, high]) = (width_of(float.kind), float.range());
        if float.has_fixed_bits() {
            0
        } else if low > 0.0 || high < 0.0 {
            differing_bits(width.encode(low), width.encode(high))
        } else {
            1 << (width.bits() - 1) | differing_bits(0, width.encode(float.greatest()))
        }
    }

    /// The same value as a tracking run holds it, if a strict operation made it.
    pub fn tracked(self) -> Self {
        match self {
            Self::Float(exact) => Self::Bounded(Bounded::point(exact.kind, exact.value())),
            Self::Loose { kind, error: f64::INFINITY, .. } => Self::unknown(kind, Undefined::NoHit),
            Self::Loose { kind, value, error } => {
                Bounded::between(kind, value, [value - error, value + error])
            }
            other => other,
        }
    }
}
