//! A case's flags, as each compiler needs them.

use model::{Flags, Profile, RegisterClass};

use super::SOURCE_FILE;

/// `spirv` is `None` for DXIL, and otherwise says whether to ask for maximal reconvergence.
pub(crate) fn dxc_arguments(flags: &Flags, spirv: Option<bool>) -> Vec<String> {
    let mut flags = flags.clone();
    if flags.profile.major < 6 {
        // A shader for FXC keeps FXC's meaning of `&&` and `?:`.
        if flags.option("-HV").is_none() {
            flags.push(&["-HV", "2018"]);
        }
        flags.profile = Profile { major: 6, minor: 0, ..flags.profile };
    }
    let starts =
        |option: &[String], prefix: &str| option.first().is_some_and(|name| name.starts_with(prefix));
    let Some(reconverge) = spirv else {
        flags
            .options
            .retain(|option| !["-spirv", "-fspv-", "-fvk-"].iter().any(|prefix| starts(option, prefix)));
        return [flags.words(), vec![SOURCE_FILE.into()]].concat();
    };
    // Bindings are ours to choose: inputs are matched by register.
    flags.options.retain(|option| {
        !RegisterClass::ALL.iter().any(|class| starts(option, &format!("-fvk-{}-shift", class.letter())))
    });
    let defaults = [
        ("-spirv", "-spirv", true),
        // The oldest with wave operations.
        ("-fspv-target-env", "-fspv-target-env=vulkan1.1", true),
        // Otherwise a `float3` member of a templated load is padded.
        ("-fvk-use-", "-fvk-use-dx-layout", true),
        ("-fspv-enable-maximal-reconvergence", "-fspv-enable-maximal-reconvergence", reconverge),
    ];
    for (family, default, wanted) in defaults {
        if wanted && !flags.options.iter().any(|option| starts(option, family)) {
            flags.push(&[default]);
        }
    }
    for class in RegisterClass::ALL {
        flags.push(&[&format!("-fvk-{}-shift", class.letter()), &class.first_binding().to_string(), "all"]);
    }
    [flags.words(), vec![SOURCE_FILE.into()]].concat()
}

/// Each option of `fxc.exe` that `D3DCompile` takes as a bit.
const FXC_BITS: &[(&str, u32)] = &[
    ("-Zi", 1),
    ("-Vd", 1 << 1),
    ("-Od", 1 << 2),
    ("-Zpr", 1 << 3),
    ("-Zpc", 1 << 4),
    ("-Gpp", 1 << 5),
    ("-Gfa", 1 << 9),
    ("-Gfp", 1 << 10),
    ("-Ges", 1 << 11),
    ("-Gec", 1 << 12),
    ("-Gis", 1 << 13),
    ("-O0", 1 << 14),
    ("-O1", 0),
    ("-O2", 3 << 14),
    ("-O3", 1 << 15),
    ("-WX", 1 << 18),
    ("-nologo", 0),
];

pub(crate) struct FxcOptions {
    flags: Flags,
    pub(super) bits: u32,
}

impl FxcOptions {
    /// `Err` says what FXC cannot do.
    pub fn new(flags: &Flags) -> Result<Self, String> {
        if flags.profile.major > 5 {
            return Err(format!("FXC ends at shader model 5, and the case asks for {}", flags.profile));
        }
        let (mut flags, mut bits) = (flags.clone(), 0);
        // FXC has one language version, which DXC calls 2016 to 2018.
        flags.options.retain(|option| !option.join(" ").starts_with("-HV 201"));
        for name in flags.options.iter().filter_map(|option| option.first()).filter(|name| *name != "-D") {
            let (known, bit) = FXC_BITS
                .iter()
                .find(|(known, _)| known.eq_ignore_ascii_case(name))
                .ok_or(format!("FXC has no flag `{name}`"))?;
            let is_level = known.starts_with("-O") && *known != "-Od";
            bits = if is_level { bits & !(3 << 14) } else { bits } | bit;
        }
        Ok(Self { flags, bits })
    }

    pub(super) fn library_arguments(&self) -> Vec<String> {
        let definitions = self.flags.options.iter().filter_map(|option| match option.as_slice() {
            [flag, definition] if flag == "-D" => {
                Some(definition.split_once('=').unwrap_or((definition, "1")))
            }
            _ => None,
        });
        let macros = definitions.flat_map(|(name, value)| [name.to_owned(), value.to_owned()]);
        [self.flags.profile.to_string(), self.flags.entry.clone()].into_iter().chain(macros).collect()
    }

    pub(super) fn executable_arguments(&self) -> Vec<String> {
        [self.flags.words(), vec!["-nologo".into(), SOURCE_FILE.into()]].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(line: &str) -> Flags {
        Flags::parse(line.split(' ')).unwrap()
    }

    #[test]
    fn each_back_end_gets_only_its_own_flags() {
        assert_eq!(
            dxc_arguments(&flags("-T cs_5_0 -spirv -fvk-b-shift 1 0 -Od"), None).join(" "),
            "-T cs_6_0 -E main -Od -HV 2018 shader.hlsl"
        );
        let spirv =
            dxc_arguments(&flags("-T cs_6_0 -fspv-target-env=vulkan1.2 -fvk-b-shift 1 0"), Some(false))
                .join(" ");
        assert!(
            spirv.starts_with(
                "-T cs_6_0 -E main -fspv-target-env=vulkan1.2 -spirv -fvk-use-dx-layout -fvk-b-shift 0 all"
            ),
            "{spirv}"
        );
    }

    #[test]
    fn fxc_flags_become_bits_and_macros() {
        let options = FxcOptions::new(&flags("/T cs_5_0 /O0 /O3 /zpr /DA /DB=2")).unwrap();
        assert_eq!(options.bits, 1 << 15 | 1 << 3);
        assert_eq!(options.library_arguments(), ["cs_5_0", "main", "A", "1", "B", "2"]);
        assert!(
            FxcOptions::new(&flags("-T cs_5_0 -HV 2021")).is_err()
                && FxcOptions::new(&flags("-T cs_6_0")).is_err()
        );
    }
}
