#![cfg(test)]

use generators::{ENOUGH_BYTES, Feature, Settings, ShaderModel};
use hlslsmith_corpus::{read_case, to_hlsl, to_test};
use model::Case;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

const SAMPLE: &str = include_str!("../cases/known/abs-of-unsigned.test");

fn read(bytes: impl AsRef<[u8]>) -> Result<Case, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("é case.test");
    std::fs::write(&path, bytes).unwrap();
    read_case(&path, &[]).map_err(|error| error.to_string())
}

#[test]
fn generated_cases_come_back_whole() {
    for seed in 0..120 {
        let mut bytes = vec![0; ENOUGH_BYTES];
        ChaCha8Rng::seed_from_u64(seed).fill_bytes(&mut bytes);
        let case = generators::generate(
            &mut arbitrary::Unstructured::new(&bytes),
            &Settings { wave_sizes: vec![4, 16], ..Settings::new(Feature::ALL, ShaderModel::Six) },
        )
        .unwrap()
        .case;
        assert_eq!(read(to_test(&case).unwrap()).unwrap(), case);
        let bare = read(to_hlsl(&case)).unwrap();
        assert_eq!(
            (&bare.flags, bare.source.split_once('\n').unwrap().1),
            (&case.flags, case.source.as_str())
        );
    }
}

#[test]
fn a_test_gives_its_flags_inputs_and_expected_outputs() {
    let case = read(SAMPLE).unwrap();
    assert_eq!(case.flags.to_string(), "-T cs_6_0 -E main");
    assert_eq!(case.expected.unwrap()["Output"], [4294967293]);
    let registers: Vec<String> =
        case.inputs.unwrap().resources.iter().map(|resource| resource.register().to_string()).collect();
    assert_eq!(registers, ["u0", "t1"]);
}

#[test]
fn files_as_editors_save_them_read_the_same() {
    let clean = read(SAMPLE).unwrap();
    let windows = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect::<Vec<u8>>();
    for saved in [
        windows.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        SAMPLE.trim_end().into(),
        [b"# caf\xe9\n", SAMPLE.as_bytes()].concat(),
    ] {
        assert_eq!(read(saved).unwrap(), clean);
    }
}

#[test]
fn a_bad_test_names_the_cause() {
    for (from, to, cause) in [
        ("Format: UInt32", "Format: [", "YAML is malformed"),
        ("FillSize: 4", "FillSize: 99999999999", "larger than 16 MiB"),
        ("4294967293", "-1", "`-1` in `Expected` is not a UInt32"),
        ("4294967293", "1, 2", "differ in size"),
        ("Expected: Expected", "Expected: Other", "no buffer is named `Other`"),
        ("Kind: ByteAddressBuffer", "Kind: Buffer", "resource kind `Buffer`"),
        ("BufferExact", "BufferFloatULP", "rule `BufferFloatULP`"),
        ("Entry: main", "Entry: main\n    DispatchSize: [65535, 65535, 1]", "1 to 65535 groups"),
        ("-T cs_6_0", "", "no target profile"),
        ("//--- pipeline.yaml", "", "one `#--- NAME.yaml` part"),
    ] {
        let error = read(SAMPLE.replacen(from, to, 1)).unwrap_err();
        assert!(error.contains(cause) && error.contains("é case.test"), "{error}");
    }
}
