//! Reads the command lines of Slang and glslang.
//!
//! What all compilers have, such as the stage and the macros, is spelled as DXC spells it. Any other option becomes one word,
//! such as `-Xslang=-fp-mode precise`, which only that compiler gets.

use super::{CommandLine, FlagsError};

/// For each stage: the start of its profile, Slang's names and glslang's.
const STAGES: [(&str, &[&str], &str); 8] = [
    ("cs", &["compute"], "comp"),
    ("ps", &["fragment", "pixel"], "frag"),
    ("vs", &["vertex"], "vert"),
    ("gs", &["geometry"], "geom"),
    ("hs", &["hull"], "tesc"),
    ("ds", &["domain"], "tese"),
    ("ms", &["mesh"], "mesh"),
    ("as", &["amplification", "task"], "task"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OtherCompiler {
    Slang,
    Glslang,
}

/// A compiler's options, as lists of names. `*` at either end of a name stands for any text.
struct Syntax {
    programs: &'static str,
    with_one_value: &'static str,
    with_two_values: &'static str,
    /// These read or write other files, load other code, stop early, or choose bindings, which are ours to choose.
    dropped: &'static str,
    /// These leave the meaning of a shader as it is, so our interpreter can still judge it.
    harmless: &'static str,
}

const SLANG: Syntax = Syntax {
    programs: "slangc",
    with_one_value: "-D -I -o -r -entry -stage -profile -target -lang -std -capability -specialize -conformance -module-name \
        -depfile -fp-mode -floating-point-mode -denorm-mode-* -line-directive-mode -warnings-* -source-embed-* -reflection-json \
        -bindless-space-index -pass-through -file-system -diagnostic-color -dump-ir-before -dump-ir-after -llvm-* -X* *-path \
        *-output *-prefix *-stride *-repro *-space *-width",
    with_two_values: "*-shift -fvk-bind-globals -default-downstream-compiler -trace-coverage-binding",
    dropped: "-o -r -E -h -v -depfile -doc -reflection-json -source-embed-* -pass-through -file-system -X* -dump* -output-* -save-* \
        -load-* -embed-* -compile-* -trace-coverage* -default-downstream-compiler -fvk-bind-globals *-shift *-path *-output \
        *-repro *-codegen *-version",
    harmless: "-target -profile -capability -lang -fp-mode -floating-point-mode -O* -g* -W* -warnings-* -emit-spirv-directly \
        -fvk-use-dx-layout -fvk-use-entrypoint-name -line-directive-mode -skip-spirv-validation",
};

const GLSLANG: Syntax = Syntax {
    programs: "glslang glslangvalidator",
    with_one_value: "-o -S -e --entry-point --D --define-macro --U --undef-macro --P --preamble-text --client --target-env --depfile \
        --glsl-version --source-entrypoint --sep --uniform-base --variable-name --vn",
    with_two_values: "",
    dropped: "-o -E -H -c -h -i -m -q -v -x --help --version --depfile --stdin --spirv-dis --variable-name --vn --dump* -dump* \
        --shift-* --sib --ssb --sbb --stb --suavb --sub --scb --scsb --sab --resource-set-binding* --rsb",
    harmless: "-V* -O* -g* -w --client --target-env --quiet --spirv-val --hlsl-iomap* --auto-map-* --amb --aml",
};

fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|pattern| match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(end), _) => name.ends_with(end),
        (None, Some(start)) => name.starts_with(start),
        (None, None) => name == pattern,
    })
}

/// What a line has said so far of the shader's profile.
#[derive(Default)]
struct Target {
    stage: Option<&'static str>,
    shader_model: Option<String>,
    is_hlsl: bool,
}

impl OtherCompiler {
    const ALL: [Self; 2] = [Self::Slang, Self::Glslang];

    fn syntax(self) -> &'static Syntax {
        match self {
            Self::Slang => &SLANG,
            Self::Glslang => &GLSLANG,
        }
    }

    /// The name of its pipeline.
    pub fn name(self) -> &'static str {
        match self {
            Self::Slang => "slang",
            Self::Glslang => "glslang",
        }
    }

    /// The names of all their executables, in lower case.
    pub fn programs() -> impl Iterator<Item = &'static str> {
        Self::ALL.into_iter().flat_map(|compiler| compiler.syntax().programs.split(' '))
    }

    pub(super) fn of_program(stem: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|compiler| is_listed(compiler.syntax().programs, stem))
    }

    /// The compiler that a word such as `-Xslang=-fp-mode precise` is for, and the option's own words.
    pub(super) fn of_option(word: &str) -> Option<(Self, Vec<String>)> {
        let (name, option) = word.strip_prefix("-X")?.split_once('=')?;
        let compiler = Self::ALL.into_iter().find(|compiler| compiler.name() == name)?;
        Some((compiler, shlex::split(option).unwrap_or_default()))
    }

    fn value_count(self, name: &str) -> usize {
        if is_listed(self.syntax().with_two_values, name) {
            2
        } else {
            is_listed(self.syntax().with_one_value, name).into()
        }
    }

    /// Whether these words are one whole option that uses no other file.
    pub(super) fn may_get(self, option: &[String]) -> bool {
        option.split_first().is_some_and(|(name, values)| {
            let is_dropped = is_listed(self.syntax().dropped, name) || name.starts_with("-I");
            name.starts_with('-') && !is_dropped && values.len() == self.value_count(name)
        })
    }

    pub(super) fn is_harmless(self, option: &[String]) -> bool {
        option.first().is_some_and(|name| is_listed(self.syntax().harmless, name))
    }

    /// Adds to `line` the `words` that follow the compiler's name.
    pub(super) fn parse<'a>(
        self,
        words: impl Iterator<Item = &'a str>,
        line: &mut CommandLine,
    ) -> Result<(), FlagsError> {
        let mut words = words.peekable();
        let mut target = Target::default();
        while let Some(word) = words.next() {
            if let Some(fix) = CommandLine::with_plain_dashes(word) {
                return Err(FlagsError::Dash { word: word.into(), fix });
            }
            if !word.starts_with('-') {
                line.files.push(word.into());
                continue;
            }
            line.other_compiler = Some(self);
            let count = self.value_count(word);
            let option: Vec<&str> = [word].into_iter().chain(words.by_ref().take(count)).collect();
            if option.len() <= count {
                return Err(FlagsError::MissingValue(word.into()));
            }
            if self.take_common_option(&option, &mut target, line) {
                continue;
            }
            if is_listed(self.syntax().dropped, word) {
                // glslang's shifts take a stage or not, and any number of numbers.
                let is_value =
                    |next: &&str| next.parse::<u32>().is_ok() || STAGES.iter().any(|stage| stage.2 == *next);
                while self == Self::Glslang && words.next_if(is_value).is_some() {}
                line.dropped.push(word.into());
            } else {
                line.push(&[&format!("-X{}={}", self.name(), shlex::try_join(option).unwrap_or_default())]);
            }
        }
        if line.other_compiler.is_some() { self.finish(target, line) } else { Ok(()) }
    }

    /// Says whether `option` is done with: DXC has its like, or our pipeline gives it anyway.
    fn take_common_option(self, option: &[&str], target: &mut Target, line: &mut CommandLine) -> bool {
        let stage_named =
            |name: &str| STAGES.iter().find(|(_, slang, glslang)| slang.contains(&name) || *glslang == name);
        match (self, option) {
            (Self::Glslang, ["-D"]) => target.is_hlsl = true,
            (_, ["-D" | "--D" | "--define-macro", definition]) => line.push(&["-D", definition]),
            (_, ["-I", folder]) => line.include_folders.push((*folder).into()),
            (_, [word]) if let Some(definition) = word.strip_prefix("-D") => line.push(&["-D", definition]),
            (_, [word]) if let Some(folder) = word.strip_prefix("-I") => {
                line.include_folders.push(folder.into())
            }
            (_, ["-entry" | "-e" | "--entry-point", name]) => line.push(&["-E", name]),
            (_, ["-stage" | "-S", name]) if let Some((stage, ..)) = stage_named(name) => {
                target.stage = Some(stage)
            }
            (Self::Slang, ["-matrix-layout-row-major"]) => line.push(&["-Zpr"]),
            (Self::Slang, ["-matrix-layout-column-major"] | ["-target", "spirv" | "spirv-asm"])
            | (Self::Glslang, ["-V"]) => {}
            (Self::Slang, ["-target", other]) => line.dropped.push(format!("-target {other}")),
            (Self::Slang, ["-profile", profile]) => {
                let (start, model) =
                    profile.split('+').next().and_then(|name| name.split_once('_')).unwrap_or_default();
                let stage = STAGES.iter().map(|(stage, ..)| *stage).find(|stage| *stage == start);
                target.stage = stage.or(target.stage);
                if model.starts_with("6_") && (stage.is_some() || start == "sm") {
                    target.shader_model = Some(model.into());
                }
                return false;
            }
            (Self::Glslang, ["--hlsl-enable-16bit-types"]) => {
                target.shader_model = Some("6_2".into());
                line.push(&["-enable-16bit-types"]);
            }
            _ => return false,
        }
        true
    }

    fn finish(self, mut target: Target, line: &mut CommandLine) -> Result<(), FlagsError> {
        if self == Self::Glslang {
            // It takes the language and the stage from a name such as `blur.comp.hlsl`.
            let mut suffixes = line.files.last().into_iter().flat_map(|file| file.rsplit('.'));
            let is_named_hlsl = suffixes.clone().next() == Some("hlsl");
            if !target.is_hlsl && !is_named_hlsl {
                return Err(FlagsError::NotHlsl);
            }
            let named = suffixes.find_map(|suffix| STAGES.iter().find(|stage| stage.2 == suffix));
            target.stage = target.stage.or(named.map(|(stage, ..)| *stage));
            line.push(&["-HV", "2018"]);
        }
        // This option also says which pipeline the line is for.
        line.push(&[if self == Self::Slang { "-Xslang=-target spirv" } else { "-Xglslang=-V" }]);
        line.open_shader_model = Some(target.shader_model.unwrap_or("6_0".into()));
        if let Some(stage) = target.stage {
            line.settle_profile(stage);
        }
        Ok(())
    }
}

/// The stage and the name of the first entry point that `source` marks, for a line of Slang's that names neither.
pub(super) fn marked_entry_point(source: &str) -> Option<(&'static str, &str)> {
    let (stage, rest) = match source.split_once("[shader(\"") {
        Some((_, rest)) => {
            let (name, rest) = rest.split_once('"')?;
            (STAGES.iter().find(|(_, names, _)| names.contains(&name))?.0, rest)
        }
        None => ("cs", source.split_once("[numthreads")?.1),
    };
    let mut signature = rest.split_once(']')?.1.trim_start();
    while signature.starts_with('[') {
        signature = signature.split_once(']')?.1.trim_start();
    }
    Some((stage, signature.split_once('(')?.0.split_whitespace().last()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Flags;

    fn understood(line: &str) -> Result<String, FlagsError> {
        let mut parsed = CommandLine::parse(line.split(' '))?;
        parsed.settle_stage("[shader(\"fragment\")] [other(1)]\nfloat4 paint() : SV_Target { return 0; }");
        let flags = parsed.flags()?;
        assert_eq!(Flags::parse(flags.words().iter().map(String::as_str)).as_ref(), Ok(&flags));
        Ok(flags.words().join(" "))
    }

    #[test]
    fn an_option_keeps_its_value_and_its_compiler() {
        for (line, flags) in [
            (
                "slangc a.slang -target spirv -fp-mode precise -stage compute -entry run -DA=1 -o a.spv",
                "-T cs_6_0 -E run -Xslang=-fp-mode precise -D A=1 -Xslang=-target spirv",
            ),
            (
                "$ ./bin/slangc.exe -profile cs_6_5 -matrix-layout-row-major -fvk-b-shift 1 0 a.hlsl",
                "-T cs_6_5 -E main -Xslang=-profile cs_6_5 -Zpr -Xslang=-target spirv",
            ),
            ("slangc a.slang -target spirv", "-T ps_6_0 -E paint -Xslang=-target spirv"),
            (
                "glslangValidator -D -V -e run -S frag -Os --shift-uav-binding frag 8 0 --target-env vulkan1.2 a.txt",
                "-T ps_6_0 -E run -Xglslang=-Os -Xglslang=--target-env vulkan1.2 -HV 2018 -Xglslang=-V",
            ),
            ("glslang -V -DA a.comp.hlsl", "-T cs_6_0 -E main -D A -HV 2018 -Xglslang=-V"),
        ] {
            assert_eq!(understood(line).unwrap(), flags);
        }
    }

    #[test]
    fn bad_lines_name_the_cause_and_no_option_reaches_another_file() {
        assert_eq!(understood("glslang -V a.comp"), Err(FlagsError::NotHlsl));
        assert_eq!(understood("slangc a.slang -fp-mode"), Err(FlagsError::MissingValue("-fp-mode".into())));
        for option in
            ["-Xslang=-o a", "-Xslang=-dxc-path a", "-Xslang=a.slang", "-Xslang=-O2 -o a", "-Xglslang=-Ia"]
        {
            assert_eq!(Flags::parse(["-T", "cs_6_0", option]), Err(FlagsError::UsesFiles(option.into())));
        }
    }
}
