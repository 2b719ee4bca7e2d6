//! Opens a bundle, and gives its programs with pipelines that stand in for the compilers.

use std::cell::RefCell;
use std::io::{self, Read};
use std::path::Path;
use std::rc::Rc;

use generators::Generated;
use serde::de::DeserializeOwned;
use zip::ZipArchive;

use super::format::{FORMAT, MANIFEST, Manifest, StoredProgram, StoredStage, binary_member, program_member};
use crate::error::{BundleError, Result};
use crate::pipeline::Pipeline;

const MAX_MEMBER_BYTES: u64 = 64 << 20;

pub struct Bundle {
    archive: Archive,
    pub seed: u64,
    pub programs: u64,
    pub pipelines: Vec<Pipeline>,
}

struct Archive(RefCell<ZipArchive<fs_err::File>>);

impl Archive {
    fn read(&self, member: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.0.borrow_mut().by_name(member)?.take(MAX_MEMBER_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn bytes(&self, member: &str) -> Result<Vec<u8>, BundleError> {
        self.read(member).map_err(|cause| BundleError::Unreadable { member: member.into(), cause })
    }

    fn json<T: DeserializeOwned>(&self, member: &str) -> Result<T, BundleError> {
        serde_json::from_slice(&self.bytes(member)?)
            .map_err(|cause| BundleError::Unreadable { member: member.into(), cause: cause.into() })
    }
}

impl Bundle {
    pub fn open(path: &Path) -> Result<Self> {
        let file = fs_err::File::open(path).map_err(BundleError::CannotOpen)?;
        let zip = ZipArchive::new(file).map_err(|cause| BundleError::NotZip { path: path.into(), cause })?;
        let archive = Archive(zip.into());
        // A later format may have changed the rest of the manifest, so its number is read first.
        if archive.json::<serde_json::Value>(MANIFEST)?["format"].as_u64() > Some(FORMAT.into()) {
            return Err(BundleError::TooNew(path.into()).into());
        }
        let manifest: Manifest = archive.json(MANIFEST)?;
        let mut pipelines = Vec::new();
        for (kind, stages) in &manifest.pipelines {
            let (first, rest) = stages.split_first().ok_or(BundleError::EmptyPipeline)?;
            let rest = rest.iter().map(StoredStage::step).collect::<Result<_, _>>()?;
            pipelines.push(Pipeline::new(*kind, first.step()?, rest));
        }
        Ok(Self { archive, seed: manifest.seed, programs: manifest.programs, pipelines })
    }

    /// A program, and the pipelines that give its binaries.
    pub(crate) fn unpack(&self, number: u64) -> Result<(Generated, Vec<Pipeline>)> {
        let StoredProgram { case, other_inputs, jobs } = self.archive.json(&program_member(number))?;
        let mut pipelines = Vec::new();
        for (position, (pipeline, stages)) in self.pipelines.iter().zip(jobs).enumerate() {
            // A stage without an output would be run, so a bundle could have us run a program of its choice.
            if stages.len() != pipeline.steps().len() {
                continue;
            }
            let mut pipeline = pipeline.clone();
            let mut input = case.source.clone().into_bytes();
            for (stage, mut precompiled) in stages.into_iter().enumerate() {
                let binary =
                    self.archive.bytes(&binary_member(number, position, stage, precompiled.output.format))?;
                precompiled.input = input;
                input = binary.clone();
                precompiled.output.bytes = binary;
                pipeline = pipeline.with_step(stage, |step| step.precompiled = Some(Rc::new(precompiled)));
            }
            pipelines.push(pipeline);
        }
        Ok((Generated { case, other_inputs }, pipelines))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use zip::ZipWriter;
    use zip::write::SimpleFileOptions;

    use super::*;

    const RELEASED: &str =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../corpus/tests/released/16d1395/bundle.zip");

    /// Counts the jobs of the released bundle, after a replacement in each of its JSON files.
    fn jobs_after(from: &str, to: &str) -> Result<usize> {
        let released = Bundle::open(Path::new(RELEASED))?.archive;
        let file = tempfile::NamedTempFile::new()?;
        let mut zip = ZipWriter::new(file.as_file());
        let names: Vec<String> = released.0.borrow().file_names().map(String::from).collect();
        for name in names {
            let mut bytes = released.bytes(&name)?;
            if name.ends_with(".json") {
                bytes = String::from_utf8(bytes).unwrap().replace(from, to).into_bytes();
            }
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            zip.write_all(&bytes)?;
        }
        zip.finish().unwrap();
        let bundle = Bundle::open(file.path())?;
        (0..bundle.programs).map(|number| Ok(bundle.unpack(number)?.1.len())).sum()
    }

    #[test]
    fn the_released_bundle_opens_whole_and_one_with_a_bad_name_does_not() {
        assert_eq!(jobs_after("", "").unwrap(), 18);
        for (from, to) in [
            ("1.9.5517", "../../a"),
            (r#""stage": "dxc""#, r#""stage": "../../a""#),
            (r#""tool": "dxc","#, r#""tool": "../../a","#),
            (r#""tool": "dxc-dxil""#, r#""tool": "../../a""#),
            (r#""includes":{}"#, r#""includes":{"../../a":""}"#),
            (r#""options":["#, r#""options":[["-Fc","../../a"],"#),
        ] {
            let error = jobs_after(from, to).unwrap_err();
            assert!(error.is_usage_error() && error.to_string().contains("../../a"), "{error}");
        }
    }
}
