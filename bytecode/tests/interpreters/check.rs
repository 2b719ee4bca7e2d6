//! The fixtures, and the one function through which every test runs them.

use std::collections::BTreeMap;
use std::path::Path;

use hlslsmith_bytecode::{Code, Stop};
use model::{Hazard, Outputs, Raster};

use crate::launch::{Launch, output};

/// What the crate gives for every undefined word.
pub const JUNK: u32 = 0x6bad_f00d;

/// Far more than any fixture needs, and few enough that an endless loop is over at once.
const MAX_STEPS: u64 = 50_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Direct3d9,
    Dxbc,
    Dxil,
    Spirv,
}

/// What one compiler made of one shader.
#[derive(Clone)]
pub struct Fixture {
    /// Its path, and what a test has done to it.
    pub name: String,
    pub format: Format,
    pub bytes: Vec<u8>,
}

impl Fixture {
    pub fn load(shader: &str, file: &str) -> Self {
        let name = format!("{shader}/{file}");
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(&name);
        let format = match file.rsplit('.').next() {
            Some("d3d9") => Format::Direct3d9,
            Some("dxbc") => Format::Dxbc,
            Some("ll") => Format::Dxil,
            Some("spv") => Format::Spirv,
            _ => panic!("{name} is of no known format"),
        };
        let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{name}: {error}"));
        Self { name, format, bytes }
    }

    pub fn words(&self) -> Vec<u32> {
        self.bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    pub fn with_bytes(&self, change: &str, bytes: Vec<u8>) -> Self {
        Self { name: format!("{} {change}", self.name), format: self.format, bytes }
    }

    pub fn with_words(&self, change: &str, words: &[u32]) -> Self {
        self.with_bytes(change, words.iter().flat_map(|word| word.to_le_bytes()).collect())
    }

    fn code(&self, launch: &Launch) -> Code {
        match self.format {
            Format::Direct3d9 => Code::Direct3d9(self.bytes.clone(), launch.homes.clone()),
            Format::Dxbc => Code::Dxbc(self.bytes.clone()),
            Format::Dxil => Code::Dxil(self.text()),
            Format::Spirv => Code::Spirv(self.words()),
        }
    }
}

/// These outputs of one shader. A missing file fails the test, so that no reader drops out unseen.
pub fn files(shader: &str, files: &[&str]) -> Vec<Fixture> {
    files.iter().map(|file| Fixture::load(shader, file)).collect()
}

/// Every output of a shader for shader model 5.
pub fn model_5(shader: &str) -> Vec<Fixture> {
    files(shader, &["dxc.ll", "dxc.spv", "from-dxil.spv", "fxc.dxbc", "from-dxbc.spv"])
}

/// Every output of a shader for shader model 6.
pub fn model_6(shader: &str) -> Vec<Fixture> {
    files(shader, &["dxc.ll", "dxc.spv", "from-dxil.spv"])
}

pub enum Expect {
    /// The words that each of these resources starts with. Every other word is as it was before the run.
    Writes(BTreeMap<&'static str, Vec<u32>>),
    /// `Stop::Unsupported`, about something that is named with this text.
    Unsupported(&'static str),
    TooLong,
    /// Any result at all.
    NoPanic,
    ReliesOn(Hazard),
}

impl Expect {
    /// Each thread writes these rows of `output`, given its number and its input.
    pub fn rows(rows_of: impl Fn(usize, [u32; 4]) -> Vec<[u32; 4]>) -> Self {
        Self::writes("output", output(rows_of))
    }

    pub fn writes(resource: &'static str, words: Vec<u32>) -> Self {
        Self::Writes(BTreeMap::from([(resource, words)]))
    }

    /// Each pixel of the triangle gets this colour, given its centre. `None` discards it.
    pub fn pixels(colour_at: impl Fn(f32, f32) -> Option<[f32; 4]>) -> Self {
        let mut words = Vec::new();
        for index in 0..Raster::WIDTH * Raster::HEIGHT {
            let x = (index % Raster::WIDTH) as f32 + 0.5;
            let y = (index / Raster::WIDTH) as f32 + 0.5;
            let is_inside = x / 8.0 + y / 4.0 < 1.0;
            let colour = if is_inside { colour_at(x, y) } else { None };
            words.extend(colour.unwrap_or_default().map(f32::to_bits));
        }
        Self::writes(Raster::TARGET, words)
    }
}

/// Runs each fixture, and fails with a line for each that does not do as expected.
#[track_caller]
pub fn check(fixtures: &[Fixture], launch: &Launch, expect: &Expect) {
    assert!(!fixtures.is_empty());
    let mut failures = Vec::new();
    for fixture in fixtures {
        let code = fixture.code(launch);
        let run = || hlslsmith_bytecode::run(&code, &launch.inputs, &launch.group, MAX_STEPS);
        let failure = match (std::panic::catch_unwind(run), expect) {
            (Err(_), _) => Some("it panics".into()),
            (Ok(_), Expect::NoPanic) => None,
            (Ok(Ok(runs)), Expect::ReliesOn(hazard))
                if runs.others.iter().any(|(found, _)| found == hazard) =>
            {
                None
            }
            (Ok(Ok(_)), Expect::ReliesOn(hazard)) => Some(format!("it does not rely on {hazard}")),
            (Ok(Ok(runs)), Expect::Writes(writes)) => first_difference(launch, writes, &runs.outputs),
            (Ok(Ok(_)), Expect::Unsupported(_) | Expect::TooLong) => Some("it runs to its end".into()),
            (Ok(Err(Stop::Unsupported(what))), Expect::Unsupported(part)) if what.contains(part) => None,
            (Ok(Err(Stop::TooLong)), Expect::TooLong) => None,
            (Ok(Err(stop)), _) => Some(stop.to_string()),
        };
        if let Some(failure) = failure {
            failures.push(format!("{}: {failure}", fixture.name));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn first_difference(launch: &Launch, writes: &BTreeMap<&str, Vec<u32>>, actual: &Outputs) -> Option<String> {
    let mut expected = launch.inputs.untouched_outputs();
    for (&name, words) in writes {
        expected.get_mut(name).unwrap()[..words.len()].copy_from_slice(words);
    }
    for (name, words) in &expected {
        for (index, (right, got)) in words.iter().zip(&actual[name]).enumerate() {
            if right != got {
                return Some(format!("word {index} of `{name}` is {got:#x}, not {right:#x}"));
            }
        }
    }
    if expected == *actual { None } else { Some("the outputs have other names or lengths".into()) }
}
