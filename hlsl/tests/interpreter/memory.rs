//! Packing rules, `groupshared` memory and atomics.

use crate::{evaluates, gives, run_with, stops};

#[test]
fn a_constant_buffer_packs_into_rows_of_four_words() {
    let constants = "struct S { uint x; }; cbuffer K : register(b0) {
        uint a; uint2 b; uint2 straddler; uint list[2]; uint after; S inner; uint beside; uint2x3 by_column; row_major uint2x3 by_row; uint64_t wide; };";
    evaluates(
        constants,
        &[
            ("b.x", 1),
            ("straddler.x", 4),
            ("list[0]", 8),
            ("list[1]", 12),
            ("after", 13),
            ("inner.x", 16),
            ("beside", 17),
            ("by_column[1][2]", 29),
            ("by_row[1][2]", 38),
            ("uint(wide)", 40),
        ],
    );
}

#[test]
fn other_buffers_align_each_scalar_to_its_own_size() {
    let types = "struct S { uint3 a; uint64_t b; uint16_t c; }; struct M { uint2x2 m; }; struct F { uint a : 1; uint b : 3; };";
    evaluates(
        types,
        &[
            ("sizeof(S)", 32),
            ("uint(raw.Load<S>(8).b)", 6),
            ("raw.Load<S>(8).c", 8),
            ("raw.Load<uint16_t>(6)", 0),
            ("raw.Load<M>(0).m[0].y", 2),
            ("raw.Load<F>(52).b", 6),
        ],
    );
    let by_row = run_with("-T cs_6_0 -Zpr", "struct M { uint2x2 m; };", 1, "r = raw.Load<M>(0).m[0].y;");
    assert_eq!(by_row.unwrap().outputs["o"][0], 1);
}

#[test]
fn threads_share_memory_across_a_barrier() {
    let tile = "groupshared uint tile[4];";
    gives(tile, "tile[id] = id * 2; GroupMemoryBarrierWithGroupSync(); r = tile[3 - id];", &[6, 4, 2, 0]);
    stops(tile, "tile[id] = id; r = tile[3 - id];", "race");
    stops(tile, "r = tile[id];", "uninitialized");
    stops(tile, "if (id > 0) GroupMemoryBarrierWithGroupSync();", "barrier");
}

#[test]
fn atomics_are_defined_where_their_order_cannot_show() {
    let (total, sync) = ("groupshared int total;", "GroupMemoryBarrierWithGroupSync();");
    let around = |middle: &str| format!("if (id == 0) total = 1; {sync} {middle} {sync} r = total;");
    gives(total, &around("InterlockedAdd(total, int(id));"), &[7; 4]);
    gives(total, &around("InterlockedMin(total, int(id) - 2);"), &[-2i32 as u32; 4]);
    stops(total, &around("int old; InterlockedAdd(total, 1, old);"), "race");
    stops(total, &around("InterlockedAdd(total, 1); InterlockedXor(total, 1);"), "race");
}
