//! Which stage turned a right program into a wrong result.

use model::Stage;

/// What a second look at one step gave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Opinion {
    Right,
    Wrong,
    /// It could not be had, for this reason.
    Unavailable(String),
}

/// Second looks at one wrong result.
#[derive(Clone, Debug)]
pub struct Witnesses {
    pub compiler: Stage,
    /// Our own execution of the compiler's DXIL or DXBC. `None` if the compiler made SPIR-V itself.
    pub bytecode: Option<Opinion>,
    /// Our own execution of the SPIR-V that the driver got.
    pub spirv: Opinion,
    /// The same SPIR-V on an independent driver, with that driver's name.
    pub second_driver: (String, Opinion),
    /// `builtin`'s code for the same program, on the same driver.
    pub builtin: Opinion,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blame {
    pub stage: Stage,
    pub uncertain: bool,
    pub evidence: Vec<String>,
}

pub fn blame_wrong_code(witnesses: &Witnesses) -> Blame {
    use Opinion::{Right, Unavailable, Wrong};
    let Witnesses { compiler, bytecode, spirv, second_driver: (second_name, second), builtin } = witnesses;
    // Whether the SPIR-V is right, and whether that is settled.
    let (spirv_right, settled) = match (spirv, second, builtin) {
        // Code that relies on something undefined can be right by luck, for a driver or for us.
        (Wrong, Right, _) | (Right, Wrong, _) => (false, false),
        (Right | Wrong, _, _) => (*spirv == Right, true),
        (Unavailable(_), Right, _) => (true, false),
        (Unavailable(_), Wrong, _) => (false, true),
        (Unavailable(_), Unavailable(_), builtin) => {
            (*builtin == Wrong && *compiler != Stage::Builtin, false)
        }
    };
    let (stage, certain) = match bytecode {
        Some(Wrong) => (*compiler, !spirv_right),
        _ if spirv_right => (Stage::Driver, settled),
        None => (*compiler, settled),
        Some(Right) => (Stage::DxilSpirv, settled),
        Some(Unavailable(_)) => (*compiler, false),
    };
    let looks = [
        ("The compiler's bytecode, interpreted".to_owned(), bytecode.as_ref()),
        ("The SPIR-V, interpreted".to_owned(), Some(spirv)),
        (format!("The same SPIR-V on {second_name}"), Some(second)),
        ("`builtin`'s code on the same driver".to_owned(), (*compiler != Stage::Builtin).then_some(builtin)),
    ];
    let describe = |(what, opinion): (String, Option<&Opinion>)| {
        Some(match opinion? {
            Right => format!("{what}: right."),
            Wrong => format!("{what}: wrong."),
            Unavailable(why) => format!("{what}: not available ({why})."),
        })
    };
    Blame { stage, uncertain: !certain, evidence: looks.into_iter().filter_map(describe).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One letter for each witness: right, wrong, unavailable, or `-` for no bytecode.
    fn blamed(letters: &str) -> (Stage, bool) {
        let opinions: Vec<Option<Opinion>> = letters
            .chars()
            .map(|letter| match letter {
                'r' => Some(Opinion::Right),
                'w' => Some(Opinion::Wrong),
                '?' => Some(Opinion::Unavailable("none".into())),
                _ => None,
            })
            .collect();
        let at = |index: usize| opinions[index].clone().unwrap();
        let witnesses = Witnesses {
            compiler: Stage::Dxc,
            bytecode: opinions[0].clone(),
            spirv: at(1),
            second_driver: ("other".into(), at(2)),
            builtin: at(3),
        };
        let blame = blame_wrong_code(&witnesses);
        (blame.stage, blame.uncertain)
    }

    #[test]
    fn the_first_wrong_stage_is_blamed() {
        assert_eq!(blamed("wwwr"), (Stage::Dxc, false));
        assert_eq!(blamed("-w?r"), (Stage::Dxc, false));
        assert_eq!(blamed("-?wr"), (Stage::Dxc, false));
        assert_eq!(blamed("rwwr"), (Stage::DxilSpirv, false));
        assert_eq!(blamed("rrrr"), (Stage::Driver, false));
        assert_eq!(blamed("-r?w"), (Stage::Driver, false));
    }

    #[test]
    fn blame_without_proof_is_uncertain() {
        assert_eq!(blamed("?wwr"), (Stage::Dxc, true));
        assert_eq!(blamed("-??r"), (Stage::Dxc, true));
        assert_eq!(blamed("-???"), (Stage::Dxc, true));
        assert_eq!(blamed("rrwr"), (Stage::DxilSpirv, true));
        assert_eq!(blamed("-??w"), (Stage::Driver, true));
        assert_eq!(blamed("-?rr"), (Stage::Driver, true));
        assert_eq!(blamed("-wrr"), (Stage::Dxc, true));
    }
}
