//! Sorts the words of a command line for DXC or FXC.

use super::other_compilers::{OtherCompiler, marked_entry_point};
use super::{Flags, FlagsError};

/// The options that take values, by how many.
const WITH_VALUES: [(usize, &str); 3] = [
    (
        1,
        "HV T E D I U Fo Fl Fc Fx Fh Fe Fd Fi Fre Frs Fsh Vn MF o denorm exports encoding include imacros mllvm \
         setrootsignature verifyrootsignature force-rootsig-ver force_rootsig_ver setprivate getprivate \
         import-binding-table binding-table-define rootsig-define auto-binding-space default-linkage precise-output \
         validator-version print-before print-after ignore-semdef override-semdef opt-disable opt-enable \
         memdep-block-scan-limit external external-fn fspv-max-id",
    ),
    (
        2,
        "opt-select fvk-b-shift fvk-t-shift fvk-s-shift fvk-u-shift fvk-bind-globals fvk-bind-resource-heap \
         fvk-bind-sampler-heap fvk-bind-counter-heap",
    ),
    (4, "fvk-bind-register vkbr"),
];

/// Their value may follow with no space. The longer of two that start alike comes first.
const JOINED: &str = "HV Fre Frs Fsh Fo Fl Fc Fx Fh Fe Fd Fi Vn T E D I U";

/// These read or write other files, load other code, or stop before the code is generated.
const DROPPED: &str = "Fo Fl Fc Fx Fh Fe Fd Fi Fre Frs Fsh Vn o M MD MF P H Vi Odump fcgl ast-dump ast-dump-implicit \
    verify emit-pristine-llvm dumpbin recompile link getprivate setprivate setrootsignature verifyrootsignature \
    extractrootsignature import-binding-table include imacros external external-fn encoding help version";

/// FXC ignores case. These are the spellings that DXC and we use.
const FXC_SPELLINGS: &str =
    "T E D I Fo Fl Fc Fx Fh Fe Fd Vn Vi P Zi Vd Od Op Zpr Zpc Gpp Gfa Gfp Ges Gec Gis WX O0 O1 O2 O3";

/// What word processors and web pages make of `-`: hyphens, the figure, en and em dashes, and minus signs.
const DASHES: [char; 10] = [
    '\u{2010}', '\u{2011}', '\u{2012}', '\u{2013}', '\u{2014}', '\u{2015}', '\u{2212}', '\u{fe58}',
    '\u{fe63}', '\u{ff0d}',
];

/// A compiler's command line, taken apart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CommandLine {
    /// Each with its values, spelled as DXC spells it.
    options: Vec<Vec<String>>,
    /// The compiler itself, the shader, and any other word that is no option.
    pub files: Vec<String>,
    /// The folders of `-I`.
    pub include_folders: Vec<String>,
    /// The options that we leave out.
    pub dropped: Vec<String>,
    /// Set for a line that is neither DXC's nor FXC's.
    pub other_compiler: Option<OtherCompiler>,
    /// Such a line may leave the stage to the shader. Until that is known, this has the end of the profile, such as `6_0`.
    pub(super) open_shader_model: Option<String>,
}

fn listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| known == name)
}

/// A program's name in lower case, without its folders and its extension.
fn stem(file: &str) -> String {
    file.rsplit(['/', '\\', '%', '>']).next().unwrap_or(file).to_lowercase().replace(".exe", "")
}

fn value_count(name: &str) -> usize {
    WITH_VALUES.iter().find(|(_, names)| listed(names, name)).map_or(0, |&(count, _)| count)
}

/// The name of the option that `word` starts, and a value that is joined on. `None` for a file.
fn split_option(word: &str, is_fxc: bool) -> Option<(&str, Option<&str>)> {
    let body =
        word.strip_prefix("--").or_else(|| word.strip_prefix(['-', '/'])).filter(|body| !body.is_empty())?;
    let same = |known: &str, given: &str| {
        known == given || ((is_fxc || known.len() == 1) && known.eq_ignore_ascii_case(given))
    };
    let is_path = word.starts_with('/') && !body.split('=').next()?.chars().all(|c| !"/.".contains(c));
    if is_path && !body.starts_with(['I', 'F']) {
        return None;
    } else if let Some(known) = FXC_SPELLINGS.split(' ').find(|known| same(known, body)) {
        return Some((known, None));
    } else if value_count(body) > 0 || listed(DROPPED, body) {
        return Some((body, None));
    } else if let Some((name, value)) = body.split_once('=').filter(|&(name, _)| value_count(name) == 1) {
        return Some((name, Some(value)));
    }
    // Long options such as `-enable-unbounded-descriptor-tables` start with the same letters.
    let any_case = is_fxc && (body.starts_with('t') || !body.contains(['-', '_']) || body.starts_with('d'));
    let joined = JOINED.split(' ').find_map(|name| {
        let (start, value) = body.split_at_checked(name.len())?;
        (start == name || (any_case && start.eq_ignore_ascii_case(name))).then_some((name, Some(value)))
    });
    Some(joined.unwrap_or((body, None)))
}

impl CommandLine {
    pub fn parse<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<Self, FlagsError> {
        let (mut words, mut line) = (words.into_iter(), Self::default());
        while let Some(word) = words.next() {
            if let Some(fix) = Self::with_plain_dashes(word) {
                return Err(FlagsError::Dash { word: word.into(), fix });
            }
            if let Some((compiler, option)) = OtherCompiler::of_option(word)
                && !compiler.may_get(&option)
            {
                return Err(FlagsError::UsesFiles(word.into()));
            }
            let Some((name, joined)) = split_option(word, line.names("fxc")) else {
                // After DXC's name or an option, such a word is a file.
                let may_be_program = line.options.is_empty() && !line.names("dxc") && !line.names("fxc");
                line.files.push(word.into());
                if may_be_program && let Some(compiler) = OtherCompiler::of_program(&stem(word)) {
                    compiler.parse(words, &mut line)?;
                    return Ok(line);
                }
                continue;
            };
            let wanted = value_count(name);
            let values: Vec<String> =
                joined.into_iter().chain(words.by_ref()).take(wanted).map(Into::into).collect();
            if values.len() < wanted {
                return Err(FlagsError::MissingValue(word.into()));
            } else if name == "I" {
                line.include_folders.extend(values);
            } else if listed(DROPPED, name) || name.starts_with("ftime-") || name.starts_with("verify=") {
                line.dropped.push(format!("-{name}"));
            } else {
                line.options.push([format!("-{name}")].into_iter().chain(values).collect());
            }
        }
        Ok(line)
    }

    /// The flag that was meant, if `word` is one with a typographic dash before or in its name.
    pub fn with_plain_dashes(word: &str) -> Option<String> {
        let fix = word.replace(DASHES, "-");
        let is_flag = fix.starts_with('-')
            && fix.trim_start_matches('-').starts_with(|c: char| c.is_ascii_alphabetic());
        // A joined value, such as the folder of `-I`, may hold any character.
        let name = split_option(word, false).map_or(word, |(name, _)| name);
        let before_value = name.split('=').next().unwrap_or(name);
        (is_flag && before_value.contains(DASHES)).then_some(fix)
    }

    /// Whether one of the files is this program, such as `fxc` in `C:\sdk\FXC.exe`.
    pub fn names(&self, program: &str) -> bool {
        self.files.iter().take(4).any(|file| stem(file) == program)
    }

    pub(super) fn push(&mut self, option: &[&str]) {
        self.options.push(option.iter().map(|&word| word.into()).collect());
    }

    pub(super) fn settle_profile(&mut self, stage: &str) {
        if let Some(model) = self.open_shader_model.take() {
            // A profile that a later word gives still wins.
            self.options.insert(0, vec!["-T".into(), format!("{stage}_{model}")]);
        }
    }

    /// Takes the stage and the entry point from `source`, if the line leaves them to its attributes.
    pub fn settle_stage(&mut self, source: &str) {
        if self.open_shader_model.is_some()
            && let Some((stage, entry)) = marked_entry_point(source)
        {
            self.settle_profile(stage);
            self.options.insert(0, vec!["-E".into(), entry.into()]);
        }
    }

    /// Adds the words of `later`, which override these.
    pub fn extend(&mut self, later: Self) {
        // FXC would let `-Od` stand beside a later `-O3`.
        let is_level = |option: &Vec<String>| listed("-Od -O0 -O1 -O2 -O3", &option[0]);
        self.options.retain(|option| !is_level(option) || !later.options.iter().any(is_level));
        self.options.extend(later.options);
        self.include_folders.extend(later.include_folders);
        self.dropped.extend(later.dropped);
        self.other_compiler = later.other_compiler.or(self.other_compiler);
        self.open_shader_model = later.open_shader_model.or(self.open_shader_model.take());
    }

    pub fn flags(&self) -> Result<Flags, FlagsError> {
        let (mut profile, mut entry, mut options) = (None, "main", Vec::new());
        for option in &self.options {
            match option.as_slice() {
                [name, value] if name == "-T" => profile = Some(value.parse()?),
                [name, value] if name == "-E" => entry = value,
                _ => options.push(option.clone()),
            }
        }
        let flags = Flags { profile: profile.ok_or(FlagsError::NoProfile)?, entry: entry.into(), options };
        let unknown = flags.passes().find(|pass| !super::SPIRV_OPT_PASSES.contains(pass)).map(String::from);
        unknown.map_or(Ok(flags), |pass| Err(FlagsError::UnknownPass(pass)))
    }
}
