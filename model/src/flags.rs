use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A compiler command line without its files, spelled as DXC spells it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flags {
    pub profile: Profile,
    pub entry: String,
    /// The other options, each with its values: `["-HV", "2021"]`.
    pub options: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Profile {
    pub stage: String,
    pub major: u8,
    pub minor: u8,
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
}

/// How many separate values follow an option.
fn value_count(option: &str) -> usize {
    match option {
        "-fvk-bind-register" => 4,
        "-fvk-b-shift" | "-fvk-t-shift" | "-fvk-s-shift" | "-fvk-u-shift" | "-fvk-bind-globals" => 2,
        "-T"
        | "-t"
        | "-E"
        | "-e"
        | "-D"
        | "-I"
        | "-HV"
        | "-denorm"
        | "-exports"
        | "-validator-version"
        | "-auto-binding-space"
        | "-default-linkage"
        | "-rootsig-define"
        | "-opt-disable"
        | "-opt-enable" => 1,
        _ if writes_file(option) => 1,
        _ => 0,
    }
}

fn writes_file(option: &str) -> bool {
    ["-Fo", "-Fc", "-Fd", "-Fe", "-Fh", "-Fi", "-Fre", "-Frs", "-Fsh"].contains(&option)
}

/// The option that `word` starts, with its value if that is joined on. `None` for a file name.
fn split_option(word: &str) -> Option<Vec<String>> {
    let body =
        word.strip_prefix('-').or_else(|| word.strip_prefix('/').filter(|rest| !rest.contains('/')))?;
    let joined = ["HV", "Fo", "Fc", "Fd", "T", "E", "D", "I"].into_iter().find_map(|name| {
        let value = body.strip_prefix(name).filter(|value| !value.is_empty())?;
        Some(vec![format!("-{name}"), value.to_owned()])
    });
    Some(joined.unwrap_or_else(|| vec![format!("-{body}")]))
}

impl Flags {
    pub fn compute(major: u8, minor: u8) -> Self {
        let profile = Profile { stage: "cs".into(), major, minor };
        Self { profile, entry: "main".into(), options: Vec::new() }
    }

    /// Reads a command line's words. File names and options that write files are dropped.
    pub fn parse<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<Self, FlagsError> {
        let mut words = words.into_iter();
        let (mut profile, mut entry, mut options) = (None, None, Vec::new());
        while let Some(word) = words.next() {
            let Some(mut option) = split_option(word) else { continue };
            while option.len() <= value_count(&option[0]) {
                option.push(words.next().ok_or_else(|| FlagsError::MissingValue(word.into()))?.into());
            }
            match option[0].as_str() {
                "-T" | "-t" => profile = Some(option[1].parse()?),
                "-E" | "-e" => entry = option.pop(),
                name if writes_file(name) => {}
                _ => options.push(option),
            }
        }
        let entry = entry.unwrap_or_else(|| "main".into());
        Ok(Self { profile: profile.ok_or(FlagsError::NoProfile)?, entry, options })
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
        if !self.profile.is_library() {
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

impl Profile {
    pub fn at_least(&self, major: u8, minor: u8) -> bool {
        (self.major, self.minor) >= (major, minor)
    }

    pub fn is_library(&self) -> bool {
        self.stage == "lib"
    }

    pub fn is_compute(&self) -> bool {
        self.stage == "cs"
    }
}

impl FromStr for Profile {
    type Err = FlagsError;

    fn from_str(text: &str) -> Result<Self, FlagsError> {
        let parse = || {
            let [stage, major, minor] = text.split('_').collect::<Vec<_>>().try_into().ok()?;
            Some(Self { stage: stage.to_lowercase(), major: major.parse().ok()?, minor: minor.parse().ok()? })
        };
        parse().ok_or_else(|| FlagsError::BadProfile(text.into()))
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}_{}", self.stage, self.major, self.minor)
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
}
