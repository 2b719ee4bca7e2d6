//! How many of a campaign's programs had each construct, and each pair.

use std::collections::{BTreeSet, HashMap};

use hlsl::Construct;

#[derive(Default)]
pub struct Census {
    /// With the lesser first. A construct's own count is under its pair with itself.
    counts: HashMap<(Construct, Construct), u64>,
}

impl Census {
    pub(super) fn count(&mut self, constructs: &BTreeSet<Construct>) {
        for &one in constructs {
            constructs.range(one..).for_each(|&other| *self.counts.entry((one, other)).or_default() += 1);
        }
    }

    fn of(&self, one: Construct, other: Construct) -> u64 {
        self.counts.get(&(one, other)).copied().unwrap_or(0)
    }

    /// Every construct, also those that never occurred.
    pub fn constructs(&self) -> impl Iterator<Item = (String, u64)> {
        Construct::ALL.iter().map(|&construct| (construct.to_string(), self.of(construct, construct)))
    }

    /// Every pair, named as `one+other`.
    pub fn pairs(&self) -> impl Iterator<Item = (String, u64)> {
        let later = |one: &Construct| {
            Construct::ALL.iter().filter(|other| one < *other).map(|other| (*one, *other)).collect::<Vec<_>>()
        };
        Construct::ALL
            .iter()
            .flat_map(later)
            .map(|(one, other)| (format!("{one}+{other}"), self.of(one, other)))
    }
}
