//! A compiler under test may write anything. The readers must then stop with an error, and never panic.

use hlslsmith_bytecode::{check_container, symbols};
use rspirv::spirv::Op;

use crate::check::{Expect, Fixture, Format, check, files, model_5, model_6};
use crate::launch::Launch;

/// How many damaged copies are made of each fixture.
const COPIES: usize = 25;

/// SplitMix64, so that each run tries the same damage.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }
}

fn with_a_word_changed(fixture: &Fixture, random: &mut Random) -> Fixture {
    let mut words = fixture.words();
    let at = random.below(words.len());
    // A small number or another of the file's words is more often past the first checks than a random one.
    words[at] = match random.below(5) {
        0 => words[at] ^ 1 << random.below(32),
        1 => words[at] ^ 1 << random.below(4),
        2 => words[random.below(words.len())],
        3 => random.below(64) as u32,
        _ => [0, 0x7fff_ffff, u32::MAX][random.below(3)],
    };
    fixture.with_words(&format!("with {:#x} as word {at}", words[at]), &words)
}

fn with_a_token_changed(fixture: &Fixture, random: &mut Random) -> Fixture {
    const HOSTILE: [&str; 10] = ["", "0", "-1", "18446744073709551615", "i1 ", "void ", "{", "\"", "é", "\n"];
    let text = fixture.text();
    let mut tokens: Vec<&str> = text.split_inclusive([' ', ',', '(', ')', '\n']).collect();
    let at = random.below(tokens.len());
    tokens[at] = match random.below(3) {
        0 => HOSTILE[random.below(HOSTILE.len())],
        _ => tokens[random.below(tokens.len())],
    };
    fixture.with_bytes(&format!("with {:?} as token {at}", tokens[at]), tokens.concat().into())
}

fn corrupted(fixtures: &[Fixture]) -> Vec<Fixture> {
    let mut random = Random(15);
    let mut copies = Vec::new();
    for fixture in fixtures {
        for _ in 0..COPIES {
            copies.push(match fixture.format {
                Format::Dxil => with_a_token_changed(fixture, &mut random),
                Format::Direct3d9 | Format::Dxbc | Format::Spirv => with_a_word_changed(fixture, &mut random),
            });
        }
    }
    copies
}

/// The fixture's prefixes that lack some of its code, `step` bytes apart.
fn cut(fixture: &Fixture, step: usize) -> Vec<Fixture> {
    let find = |mark: &[u8]| fixture.bytes.windows(mark.len()).position(|window| window == mark).unwrap();
    let end_of_code = match fixture.format {
        Format::Dxil => find(b"\n}\n"),
        Format::Dxbc => find(b"STAT"),
        Format::Direct3d9 | Format::Spirv => fixture.bytes.len(),
    };
    let prefix =
        |length| fixture.with_bytes(&format!("cut at byte {length}"), fixture.bytes[..length].into());
    (0..end_of_code).step_by(step).map(prefix).collect()
}

#[test]
fn cut_code_is_refused() {
    for fixture in model_5("control_flow") {
        check(&cut(&fixture, 12), &Launch::compute(), &Expect::Unsupported(""));
    }
    let shader = Fixture::load("shader_model_3", "fxc.d3d9");
    check(&cut(&shader, 1), &Launch::direct3d9([1.0; 4], 4.0), &Expect::Unsupported(""));
}

#[test]
fn corrupted_compute_shaders_never_panic() {
    for shader in ["arrays", "atomics", "buffers", "calls", "control_flow", "doubles", "matrices", "textures"]
    {
        check(&corrupted(&model_5(shader)), &Launch::compute(), &Expect::NoPanic);
    }
    for shader in ["packed", "ray_queries", "sixteen_bits", "waves"] {
        check(&corrupted(&model_6(shader)), &Launch::compute(), &Expect::NoPanic);
    }
}

#[test]
fn corrupted_pixel_shaders_never_panic() {
    check(&corrupted(&model_5("pixels")), &Launch::draw(), &Expect::NoPanic);
    let copies = corrupted(&files("shader_model_3", &["fxc.d3d9"; 5]));
    check(&copies, &Launch::direct3d9([1.0; 4], 4.0), &Expect::NoPanic);
    for copy in copies {
        let _ = symbols(&copy.bytes);
    }
}

#[test]
fn a_real_container_is_whole_and_its_prefixes_are_not() {
    let container = Fixture::load("integers", "fxc.dxbc").bytes;
    assert_eq!(check_container(&container), Ok(()));
    for length in 0..container.len() {
        assert!(check_container(&container[..length]).is_err(), "{length}");
    }
}

#[test]
fn a_dxil_type_that_contains_itself_is_refused() {
    let fixture = Fixture::load("one_xor", "dxc.ll");
    let text = fixture
        .text()
        .replace("%dx.types.Handle = type { i8* }", "%dx.types.Handle = type { %dx.types.Handle }");
    check(
        &[fixture.with_bytes("with a cycle", text.into())],
        &Launch::compute(),
        &Expect::Unsupported("type"),
    );
}

#[test]
fn spirv_that_would_defeat_its_parser_or_the_layout_of_types_is_refused() {
    let fixture = Fixture::load("one_xor", "dxc.spv");
    let first = |opcode: Op, length: u32| length << 16 | opcode as u32;
    let new_id = fixture.words()[3];
    let endings = [
        (vec![first(Op::TypeVector, 4), new_id, new_id, 4], "a type that is used before it is declared"),
        (vec![first(Op::TypeInt, 4), new_id, 0, 0], "OpTypeInt"),
        (vec![first(Op::TypeInt, 4), new_id, 128, 0], "OpTypeInt"),
        (vec![first(Op::TypeBool, 2), 1], "an id with two definitions"),
        (vec![first(Op::Extension, 9), 0], "runs past the end"),
        (vec![first(Op::SpecConstantOp, 5), 1, new_id, Op::Constant as u32, 0], "OpSpecConstantOp"),
    ];
    for (ending, reason) in endings {
        let damaged =
            fixture.with_words(&format!("and {ending:x?}"), &[fixture.words(), ending.clone()].concat());
        check(&[damaged], &Launch::compute(), &Expect::Unsupported(reason));
    }
}
