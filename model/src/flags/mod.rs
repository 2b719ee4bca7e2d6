mod command_line;
mod other_compilers;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Profile;
pub use command_line::CommandLine;
pub use other_compilers::OtherCompiler;

/// A compiler command line without its files, spelled as DXC spells it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "StoredFlags")]
pub struct Flags {
    pub profile: Profile,
    pub entry: String,
    /// The other options, each with its values: `["-HV", "2021"]`.
    pub options: Vec<Vec<String>>,
}

/// Flags from a database or a bundle, before they are checked.
#[derive(Deserialize)]
struct StoredFlags {
    profile: Profile,
    entry: String,
    options: Vec<Vec<String>>,
}

impl TryFrom<StoredFlags> for Flags {
    type Error = FlagsError;

    /// They go to compilers as they are, so they may have nothing that parsing a command line leaves out.
    fn try_from(StoredFlags { profile, entry, options }: StoredFlags) -> Result<Self, FlagsError> {
        profile.to_string().parse::<Profile>()?;
        for option in &options {
            let line = CommandLine::parse(option.iter().map(String::as_str))?;
            let is_plain =
                line.files.is_empty() && line.include_folders.is_empty() && line.dropped.is_empty();
            if option.is_empty() || !is_plain {
                return Err(FlagsError::UsesFiles(option.join(" ")));
            }
        }
        Ok(Self { profile, entry, options })
    }
}

/// The language versions that differ in meaning: 2021 short-circuits `&&`, `||` and `?:`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Language {
    Hlsl2018,
    Hlsl2021,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FlagsError {
    #[error("the flags name no target profile, such as `-T cs_6_0`")]
    NoProfile,
    #[error("`{0}` is not a target profile, such as `cs_6_0`")]
    BadProfile(String),
    #[error("the flag `{0}` lacks its value")]
    MissingValue(String),
    #[error("`{0}` is not one of the passes that a case can ask for: {list}", list = SPIRV_OPT_PASSES.join(", "))]
    UnknownPass(String),
    #[error(
        "the flag `{word}` has a typographic dash, as text pasted from a web page often does: write `{fix}`"
    )]
    Dash { word: String, fix: String },
    #[error("`{0}` is not a flag that a case can hold, as it may use other files")]
    UsesFiles(String),
    #[error(
        "this line compiles GLSL: its compiler takes HLSL only with `-D`, or from a file that ends in .hlsl"
    )]
    NotHlsl,
}

/// Those of spirv-opt's passes that keep the meaning of any module, in any order.
pub const SPIRV_OPT_PASSES: &[&str] = &[
    "ccp",
    "cfg-cleanup",
    "combine-access-chains",
    "compact-ids",
    "convert-local-access-chains",
    "copy-propagate-arrays",
    "eliminate-dead-branches",
    "eliminate-dead-code-aggressive",
    "eliminate-dead-const",
    "eliminate-dead-functions",
    "eliminate-dead-inserts",
    "eliminate-local-multi-store",
    "eliminate-local-single-block",
    "eliminate-local-single-store",
    "if-conversion",
    "inline-entry-points-exhaustive",
    "local-redundancy-elimination",
    "loop-invariant-code-motion",
    "loop-peeling",
    "loop-unroll",
    "loop-unswitch",
    "merge-blocks",
    "merge-return",
    "private-to-local",
    "reduce-load-size",
    "redundancy-elimination",
    "scalar-replacement",
    "simplify-instructions",
    "ssa-rewrite",
    "strength-reduction",
    "vector-dce",
];

impl Flags {
    /// Our own option, which no compiler gets: compile several times, and compare the bytes.
    pub const REPEAT: &str = "-Xrepeat";
    /// Marks a generated program that goes beyond the strict check. It is valid if the newest release of DXC compiles it.
    pub const WIDE: &str = "-Xwide";
    /// The same, for one that has something that Vulkan lacks.
    pub const WIDE_FOR_DIRECT3D: &str = "-Xwide=direct3d";
    /// Starts another of our own, which gives a chain's spirv-opt one more pass.
    pub const PASS: &str = "-Xspirv-opt=";

    /// Whether an option is for hlslsmith, and not for DXC or FXC. That includes one that we hand on to another compiler.
    pub fn is_own(option: &[String]) -> bool {
        matches!(option, [only] if [Self::REPEAT, Self::WIDE, Self::WIDE_FOR_DIRECT3D].contains(&only.as_str()) || only.starts_with(Self::PASS) || OtherCompiler::of_option(only).is_some())
    }

    pub fn is_wide(&self) -> bool {
        self.option(Self::WIDE).or(self.option(Self::WIDE_FOR_DIRECT3D)).is_some()
    }

    /// Whether an option is our own, and leaves the meaning of a shader as it is.
    pub fn is_own_and_harmless(option: &[String]) -> bool {
        let for_other = option.first().and_then(|word| OtherCompiler::of_option(word));
        Self::is_own(option) && for_other.is_none_or(|(compiler, option)| compiler.is_harmless(&option))
    }

    /// The options that only one of the other compilers gets, each in that one's own words.
    pub fn for_other_compilers(&self) -> impl Iterator<Item = (OtherCompiler, Vec<String>)> {
        self.options.iter().filter_map(|option| OtherCompiler::of_option(option.first()?))
    }

    pub fn only_for(&self, wanted: OtherCompiler) -> Vec<Vec<String>> {
        self.for_other_compilers()
            .filter(|(compiler, _)| *compiler == wanted)
            .map(|(_, option)| option)
            .collect()
    }

    /// Whether an option is `-Od`, `-O3` or the like.
    pub fn is_optimisation_level(option: &[String]) -> bool {
        option.first().is_some_and(|flag| flag.starts_with("-O") && flag.len() == 3 && flag != "-Op")
    }

    pub fn without(&self, unwanted: impl Fn(&[String]) -> bool) -> Self {
        let options = self.options.iter().filter(|option| !unwanted(option)).cloned().collect();
        Self { options, ..self.clone() }
    }

    pub fn passes(&self) -> impl Iterator<Item = &str> {
        self.options.iter().filter_map(|option| option.first()?.strip_prefix(Self::PASS))
    }

    pub fn compute(major: u8, minor: u8) -> Self {
        let profile = Profile::new("cs", major, minor);
        Self { profile, entry: "main".into(), options: Vec::new() }
    }

    /// Reads a command line's words. File names and options that write files are dropped.
    pub fn parse<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<Self, FlagsError> {
        CommandLine::parse(words)?.flags()
    }

    pub fn push(&mut self, option: &[&str]) {
        self.options.push(option.iter().map(|&word| word.into()).collect());
    }

    /// The values of the last option called `name`.
    pub fn option(&self, name: &str) -> Option<&[String]> {
        self.options
            .iter()
            .rev()
            .filter_map(|option| option.split_first())
            .find(|(first, _)| *first == name)
            .map(|(_, values)| values)
    }

    /// The name and the value of each `-D`.
    pub fn definitions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.options.iter().filter_map(|option| match option.as_slice() {
            [flag, definition] if flag == "-D" => {
                Some(definition.split_once('=').unwrap_or((definition, "1")))
            }
            _ => None,
        })
    }

    /// The language version that the flags settle. Otherwise it is the compiler's default.
    pub fn stated_language(&self) -> Option<Language> {
        match self.option("-HV").and_then(<[String]>::first) {
            Some(year) if year.starts_with("201") => Some(Language::Hlsl2018),
            Some(_) => Some(Language::Hlsl2021),
            None => (self.profile.major < 6).then_some(Language::Hlsl2018),
        }
    }

    pub fn language(&self) -> Language {
        self.stated_language().unwrap_or(Language::Hlsl2021)
    }

    pub fn words(&self) -> Vec<String> {
        let mut words = vec!["-T".into(), self.profile.to_string()];
        // DXC ignores `-E` for a library. It tells us which of the library's entry points to execute.
        if self.profile.has_entry() || (self.profile.is_library() && self.entry != "main") {
            words.extend(["-E".into(), self.entry.clone()]);
        }
        words.extend(self.options.iter().flatten().cloned());
        words
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.words();
        let quoted = shlex::try_join(words.iter().map(String::as_str));
        f.write_str(&quoted.unwrap_or_else(|_| words.join(" ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn understood(line: &str) -> Result<String, FlagsError> {
        Flags::parse(line.split(' ')).map(|flags| flags.to_string())
    }

    #[test]
    fn command_lines_are_normalised() {
        for (line, expected) in [
            ("dxc.exe test.hlsl -E run -T as_6_5 -Od", "-T as_6_5 -E run -Od"),
            ("dxc -Tlib_6_5 /home/me/shader.hlsl", "-T lib_6_5"),
            ("dxc /DFOO /Evs_main /Tvs_6_0", "-T vs_6_0 -E vs_main -D FOO"),
            (
                "fxc.exe /t ps_4_0_level_9_1 /fo a.o /dA=1 /zpr /eRun",
                "-T ps_4_0_level_9_1 -E Run -D 'A=1' -Zpr",
            ),
            (
                "dxc -T=lib_6_x -fcgl -Fhout.h -Vn g_a -Dfoo/bar --HV=2018 -opt-select a b",
                "-T lib_6_x -D foo/bar -HV 2018 -opt-select a b",
            ),
            ("fxc -T fx_5_0 -Ges -Emain", "-T fx_5_0 -Ges"),
            ("fxc -t cs_5_0 C:\\work\\a.hlsl", "-T cs_5_0 -E main"),
            ("-T cs_6_0 -HV 2021 -Fo out.o a.hlsl -T cs_6_5", "-T cs_6_5 -E main -HV 2021"),
        ] {
            assert_eq!(understood(line).unwrap(), expected);
        }
    }

    #[test]
    fn bad_flags_name_the_cause() {
        assert_eq!(understood("-E main"), Err(FlagsError::NoProfile));
        assert_eq!(understood("-T compute"), Err(FlagsError::BadProfile("compute".into())));
        assert_eq!(understood("-T cs_6_0 -HV"), Err(FlagsError::MissingValue("-HV".into())));
    }

    #[test]
    fn a_typographic_dash_is_an_error_in_a_flag_and_not_in_a_value() {
        for (word, fix) in [
            ("–Od", "-Od"),
            ("—spirv", "-spirv"),
            ("−HV", "-HV"),
            ("-–Zpr", "--Zpr"),
            ("-enable‑16bit‑types", "-enable-16bit-types"),
        ] {
            let error = FlagsError::Dash { word: word.into(), fix: fix.into() };
            assert_eq!(understood(&format!("-T cs_6_0 {word}")), Err(error));
        }
        assert_eq!(
            understood("dxc a–b.hlsl -T cs_6_0 -Ia–b -Fo –c – it crashes").unwrap(),
            "-T cs_6_0 -E main"
        );
    }
}
