//! The macros that stand before a file's first line.

use model::{Flags, Language};

/// In the order of DXIL's shader kinds, each with its profile's prefix.
const STAGES: [(&str, &str, u32); 9] = [
    ("ps", "PIXEL", 0),
    ("vs", "VERTEX", 1),
    ("gs", "GEOMETRY", 2),
    ("hs", "HULL", 3),
    ("ds", "DOMAIN", 4),
    ("cs", "COMPUTE", 5),
    ("lib", "LIBRARY", 6),
    ("ms", "MESH", 13),
    ("as", "AMPLIFICATION", 14),
];

/// Those of a current DXC and of the flags, as directives.
pub(super) fn definitions(flags: &Flags) -> String {
    let profile = &flags.profile;
    let year = match (flags.option("-HV"), flags.language()) {
        (Some([year]), _) => year.replace("202x", "2029"),
        (_, Language::Hlsl2018) => "2018".into(),
        (_, Language::Hlsl2021) => "2021".into(),
    };
    let mut macros = vec![
        "__hlsl_dx_compiler 1".to_owned(),
        "__DXC_VERSION_MAJOR 1".into(),
        "__DXC_VERSION_MINOR 9".into(),
        format!("__HLSL_VERSION {year}"),
        format!("__SHADER_TARGET_MAJOR {}", profile.major),
        format!("__SHADER_TARGET_MINOR {}", profile.minor),
    ];
    for (prefix, name, kind) in STAGES {
        macros.push(format!("__SHADER_STAGE_{name} {kind}"));
        macros.extend((profile.stage == prefix).then(|| format!("__SHADER_TARGET_STAGE {kind}")));
    }
    macros.extend(flags.option("-enable-16bit-types").map(|_| "__HLSL_ENABLE_16_BIT 1".into()));
    macros.extend(flags.option("-spirv").map(|_| "__spirv__ 1".into()));
    macros.extend(flags.definitions().map(|(name, value)| format!("{name} {}", value.replace('\n', " "))));
    macros.iter().map(|definition| format!("#define {definition}\n")).collect()
}

/// Whether the name may be a macro in one compiler, back end or version, and be another or none in the next.
pub(super) fn varies(name: &str, flags: &Flags) -> bool {
    const OWN_PREFIXES: [&str; 10] = [
        "__hlsl",
        "__HLSL",
        "__DXC",
        "__spirv",
        "__SPIRV",
        "__SHADER",
        "__clang",
        "__has_",
        "__FILE__",
        "__COUNTER__",
    ];
    let in_every_dxc = name == "__hlsl_dx_compiler" || name.starts_with("__SHADER_");
    name.starts_with("__")
        && OWN_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        && !(in_every_dxc && flags.profile.major >= 6)
}

/// Whether each version of DXC gives a macro that [`varies`] the value that the flags call for.
pub(super) fn follows_from_flags(name: &str) -> bool {
    ["__hlsl_dx_compiler", "__spirv__", "__HLSL_VERSION", "__HLSL_ENABLE_16_BIT"].contains(&name)
        || name.starts_with("__SHADER_")
}
