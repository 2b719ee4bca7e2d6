//! Each reader must fire: on changed code, on endless loops, on undefined values and on what it does not know.

use rspirv::spirv::Op;

use crate::check::{Expect, Fixture, Format, JUNK, check, files, model_5, model_6};
use crate::launch::{INPUT, Launch};

/// One instruction in each format of the compute shaders.
struct Opcodes {
    dxil: &'static str,
    dxbc: u32,
    spirv: Op,
}

const XOR: Opcodes = Opcodes { dxil: " = xor ", dxbc: 87, spirv: Op::BitwiseXor };
const OR: Opcodes = Opcodes { dxil: " = or ", dxbc: 60, spirv: Op::BitwiseOr };
/// No reader has these.
const UNKNOWN: Opcodes = Opcodes { dxil: " = shuffle ", dxbc: 2000, spirv: Op::IAddSatINTEL };

// The opcodes of Direct3D 9.
const MOV: u32 = 1;
const MIN: u32 = 10;
const MAX: u32 = 11;
const POW: u32 = 32;
const DEFI: u32 = 48;

/// The position of the first word of each instruction with this opcode, in a binary format.
fn positions(fixture: &Fixture, opcode: u32) -> Vec<usize> {
    let words = fixture.words();
    let mut at = 0;
    let mut end = words.len();
    match fixture.format {
        Format::Direct3d9 => at = 1,
        Format::Spirv => at = 5,
        Format::Dxbc => {
            // The part's tag and size are followed by the program's version and length.
            let tag = words.iter().position(|word| word.to_le_bytes() == *b"SHEX").unwrap();
            at = tag + 4;
            end = tag + 2 + words[tag + 3] as usize;
        }
        Format::Dxil => end = 0,
    }
    let mut found = Vec::new();
    while at < end {
        let word = words[at];
        if word & 0x7ff == opcode {
            found.push(at);
        }
        at += match fixture.format {
            Format::Direct3d9 if word & 0xffff == 0xfffe => 1 + (word >> 16),
            Format::Direct3d9 => 1 + (word >> 24 & 0xf),
            Format::Dxbc => word >> 24 & 0x7f,
            Format::Spirv | Format::Dxil => word >> 16,
        } as usize;
    }
    found
}

/// Changes the words of the one instruction with this opcode, which start the slice that `edit` gets.
fn edited(fixture: &Fixture, opcode: u32, edit: impl Fn(&mut [u32])) -> Fixture {
    let [at] = positions(fixture, opcode)[..] else { panic!("{} needs one {opcode}", fixture.name) };
    let mut words = fixture.words();
    edit(&mut words[at..]);
    fixture.with_words("with one change", &words)
}

fn with_opcode(fixture: &Fixture, old: u32, new: u32) -> Fixture {
    edited(fixture, old, |words| words[0] ^= old ^ new)
}

fn with_text(fixture: &Fixture, old: &str, new: &str) -> Fixture {
    assert_eq!(fixture.text().matches(old).count(), 1, "{} needs one `{old}`", fixture.name);
    fixture.with_bytes("with one change", fixture.text().replace(old, new).into())
}

/// Every output of the shader `one_xor`, with another instruction.
fn xor_replaced_by(new: &Opcodes) -> Vec<Fixture> {
    let replace = |fixture: &Fixture| match fixture.format {
        Format::Dxil => with_text(fixture, XOR.dxil, new.dxil),
        Format::Dxbc => with_opcode(fixture, XOR.dxbc, new.dxbc),
        Format::Spirv => with_opcode(fixture, XOR.spirv as u32, new.spirv as u32),
        Format::Direct3d9 => panic!("Direct3D 9 has no compute shaders"),
    };
    model_5("one_xor").iter().map(replace).collect()
}

#[test]
fn a_changed_instruction_gives_other_outputs() {
    assert!(INPUT.iter().any(|[x, _, z, _]| x ^ z != x | z));
    let launch = Launch::compute();
    check(&model_5("one_xor"), &launch, &Expect::rows(|_, [x, _, z, _]| vec![[x ^ z; 4]]));
    check(&xor_replaced_by(&OR), &launch, &Expect::rows(|_, [x, _, z, _]| vec![[x | z; 4]]));
}

#[test]
fn a_changed_instruction_gives_other_pixels() {
    let shader = Fixture::load("one_max", "fxc.d3d9");
    let changed = with_opcode(&shader, MAX, MIN);
    check(&[shader], &Launch::draw(), &Expect::pixels(|x, y| Some([x.max(y); 4])));
    check(&[changed], &Launch::draw(), &Expect::pixels(|x, y| Some([x.min(y); 4])));
}

#[test]
fn without_its_barrier_a_thread_reads_what_is_not_yet_written() {
    // Each of these barriers is left to order memory alone, or to wait for the thread's own wave.
    let dxil = with_text(&Fixture::load("groupshared", "dxc.ll"), "(i32 80, i32 9)", "(i32 80, i32 8)");
    let dxbc = edited(&Fixture::load("groupshared", "fxc.dxbc"), 190, |words| words[0] &= !(1 << 11));
    let spirv = edited(&Fixture::load("groupshared", "dxc.spv"), Op::ControlBarrier as u32, |words| {
        let [_, _, scope, semantics] = words[..4] else { return };
        words[..4].copy_from_slice(&[
            3 << 16 | Op::MemoryBarrier as u32,
            scope,
            semantics,
            1 << 16 | Op::Nop as u32,
        ]);
    });
    let expect = Expect::rows(|thread, _| {
        let read = |other: usize| if other < thread { INPUT[other] } else { [JUNK; 4] };
        let opposite = read(7 - thread);
        let next = read((thread + 1) % 8);
        vec![[opposite[0], opposite[1], next[0], next[1]]]
    });
    check(&[dxil, dxbc, spirv], &Launch::compute(), &expect);
}

#[test]
fn an_endless_loop_is_too_long() {
    check(&model_5("endless"), &Launch::compute(), &Expect::TooLong);
}

#[test]
fn a_repeat_without_a_useful_bound_is_too_long() {
    let unbounded = edited(&Fixture::load("shader_model_3", "fxc.d3d9"), DEFI, |words| words[2] = u32::MAX);
    check(&[unbounded], &Launch::direct3d9([0.0; 4], f32::INFINITY), &Expect::TooLong);
}

#[test]
fn unwritten_memory_is_junk_and_so_is_a_quotient_by_zero_outside_dxbc() {
    let expect = |by_zero: u32| {
        Expect::rows(|_, [x, _, z, _]| vec![[JUNK, x.checked_div(z).unwrap_or(by_zero), 0, 0]])
    };
    check(&model_6("undefined"), &Launch::compute(), &expect(JUNK));
    check(&files("undefined", &["fxc.dxbc", "from-dxbc.spv"]), &Launch::compute(), &expect(u32::MAX));
}

#[test]
fn an_unwritten_register_is_junk() {
    let first_of_r31 = 0x8000_001f;
    let changed = edited(&Fixture::load("one_max", "fxc.d3d9"), MAX, |words| {
        // The `mov` is one word shorter, so a `nop` follows it.
        let destination = words[1];
        words[..4].copy_from_slice(&[2 << 24 | MOV, destination, first_of_r31, 0]);
    });
    check(&[changed], &Launch::draw(), &Expect::pixels(|_, _| Some([f32::from_bits(JUNK); 4])));
}

#[test]
fn an_unknown_instruction_is_named() {
    for fixture in xor_replaced_by(&UNKNOWN) {
        let name = match fixture.format {
            Format::Dxil => "shuffle",
            Format::Dxbc | Format::Direct3d9 => "opcode 2000",
            Format::Spirv => "OpIAddSatINTEL",
        };
        check(&[fixture], &Launch::compute(), &Expect::Unsupported(name));
    }
    let power = with_opcode(&Fixture::load("one_max", "fxc.d3d9"), MAX, POW);
    check(&[power], &Launch::draw(), &Expect::Unsupported("opcode 32"));
}

#[test]
fn an_unknown_operation_on_a_resource_is_named() {
    let unknown = with_text(&Fixture::load("buffer_size", "dxc.ll"), "(i32 72,", "(i32 999,");
    check(&[unknown], &Launch::compute(), &Expect::Unsupported("operation 999"));
}

#[test]
fn a_resource_that_the_inputs_lack_is_named() {
    let mut launch = Launch::compute();
    launch.inputs.resources.retain(|resource| resource.name != "input");
    check(&model_5("one_xor"), &launch, &Expect::Unsupported("the resource `t0`"));
}
