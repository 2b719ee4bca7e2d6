//! Textures, rays and pixel shaders.

use hlslsmith_bytecode::{Symbol, SymbolsError, symbols};
use model::Hazard;

use crate::check::{Expect, Fixture, check, files, model_5, model_6};
use crate::launch::{Launch, depth, texel};

/// The four texels that a gather reads, in its order, given the upper left one.
fn footprint(x: u32, y: u32) -> [[u32; 2]; 4] {
    [[x, y + 1], [x + 1, y + 1], [x + 1, y], [x, y]]
}

#[test]
fn loads_samples_and_gathers_with_offsets() {
    // Under a repeating sampler an offset of -1 is one of 3, and -2 is 2.
    let gather = |x, y, channel: usize| footprint(x, y).map(|[x, y]| texel(0, 0, x % 4, y % 4)[channel]);
    let expect = Expect::rows(|thread, _| {
        let thread = thread as u32;
        let [x, y] = [thread % 4, thread / 4];
        // At three times the coordinate, the sampler clamps all but the first column and row to the second.
        let clamped = texel(thread % 2, 1, x.min(1), y.min(1));
        vec![
            texel(0, 0, x, y + 2),
            texel(0, 1, x / 2, y / 2),
            texel(0, 0, (x + 2) % 4, (y + 3) % 4),
            clamped,
            gather(x + 2, y + 1, 1),
            gather(2 * x + 2, 2 * y + 2, 2),
            footprint(x, y).map(|[x, y]| (0.3 < depth(x.min(3), y)).into()),
        ]
    });
    check(&model_5("textures"), &Launch::compute(), &expect);
}

#[test]
fn ray_queries() {
    let expect = Expect::rows(|thread, _| {
        let x = 0.5 + (thread % 4) as f32;
        let culls_backs = thread >= 4;
        let flags = if culls_backs { 0x11 } else { 0x1 };
        let ray = |status: u32| [status, flags, 0.5f32.to_bits(), x.to_bits()];
        let hit = |t: f32, u: f32, v: f32, triangle: u32| [t.to_bits(), u.to_bits(), v.to_bits(), triangle];
        if x < 1.75 && !culls_backs {
            vec![ray(1), hit(2.0, x / 2.0, 0.125, 0), [0; 4]]
        } else if x < 3.0 && thread != 5 {
            vec![ray(1), hit(3.0, 0.25, x / 4.0, 1), [1; 4]]
        } else {
            vec![ray(0)]
        }
    });
    check(&model_6("ray_queries"), &Launch::compute(), &expect);
}

/// The green of the texel of level 1 that a repeating sampler finds at half the pixel's position.
fn green_at_half(x: f32, y: f32) -> f32 {
    texel(0, 1, x as u32 % 2, y as u32 % 2)[1] as f32
}

#[test]
fn derivatives_interpolants_and_discard() {
    let expect = Expect::pixels(|x, y| {
        if x == 2.5 { None } else { Some([y + 100.0 * x, green_at_half(x, y), x + 40.0, 3.0]) }
    });
    check(&model_5("pixels"), &Launch::draw(), &expect);
}

#[test]
fn a_discarded_pixel_helps_its_neighbour_unless_its_thread_is_killed() {
    let demoted = Expect::pixels(|x, y| if x == 2.5 { None } else { Some([y; 4]) });
    let demoting = files("after_discard", &["dxc.ll", "from-dxil.spv", "fxc.dxbc", "from-dxbc.spv"]);
    check(&demoting, &Launch::draw(), &demoted);

    // For Vulkan 1.1 DXC writes `OpKill`, which leaves the derivative in the next column undefined.
    check(
        &files("after_discard", &["dxc.spv"]),
        &Launch::draw(),
        &Expect::ReliesOn(Hazard::DivergentDerivative),
    );
}

#[test]
fn shader_model_3() {
    let limit = 4.0;
    let expect = Expect::pixels(|x, y| {
        if x == 2.5 {
            return None;
        }
        let blue = texel(0, 0, x as u32 % 4, y as u32)[2] as f32;
        let rounds = (1..5).find(|&round| round as f32 * x > limit).unwrap_or(5);
        let picked = if y > 1.0 {
            2.0 * x + 3.0 * y + 5.0 * x
        } else if x < 4.0 {
            (x * 0.75).fract()
        } else {
            -x.min(5.0)
        };
        Some([-5.0, green_at_half(x, y) + blue, rounds as f32 * x, picked])
    });
    check(&files("shader_model_3", &["fxc.d3d9"]), &Launch::direct3d9([2.0, 3.0, 5.0, 0.75], limit), &expect);
}

#[test]
fn symbols_are_the_uniforms_with_their_registers() {
    let symbol =
        |name: &str, file, registers, is_floats| Symbol { name: name.into(), file, registers, is_floats };
    let expected = vec![
        symbol("image", 's', 0..1, false),
        symbol("limit", 'c', 1..2, true),
        symbol("weights", 'c', 0..1, true),
    ];
    assert_eq!(symbols(&Fixture::load("shader_model_3", "fxc.d3d9").bytes), Ok(expected));
}

#[test]
fn symbols_say_why_there_are_none() {
    let shader = Fixture::load("shader_model_3", "fxc.d3d9");
    // The version is followed by a comment, whose words start with a tag and the table's header.
    let with_word = |index: usize, word: u32| {
        let mut words = shader.words();
        words[index] = word;
        symbols(&shader.with_words("", &words).bytes)
    };
    assert_eq!(with_word(0, 0xffff_0200), Err(SymbolsError::NoPixelShader));
    assert_eq!(with_word(2, u32::from_le_bytes(*b"PRES")), Err(SymbolsError::Preshader));
    assert_eq!(with_word(7, u32::MAX), Err(SymbolsError::MalformedTable));
}
