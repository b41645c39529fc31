//! Seeded random programs: the engines must agree, and nothing may make one panic or hang.

use std::io::sink;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use trilane_isa::nyuzi::{Instruction, Opcode, Properties};
use trilane_isa::{Image, Segment};
use trilane_sim::nyuzi::{Limits, Machine, Mode, Observer, Stop};

use crate::support::{MODES, config, program};

/// Does nothing, but makes fast mode take every step the general way.
struct Watching;

impl Observer for Watching {}

/// An instruction on registers 0 to 7 that stays within its thread's data and goes only forwards.
fn random_statement(random: &mut SmallRng) -> String {
    let [a, b, c] = [(); 3].map(|()| random.random_range(0..8));
    let mut offset = |size: u32| random.random_range(0..500 / size) * size;
    let (word, line, half, byte) = (offset(4), offset(64), offset(2), offset(1));
    let statements = [
        format!("load_32 s{a}, {word}(s10); load_s16 s{b}, {half}(s10); load_u8 s{c}, {byte}(s10)"),
        format!(
            "store_32 s{a}, {word}(s10); store_16 s{b}, {half}(s10); store_8 s{c}, {byte}(s10)"
        ),
        format!("store_v_mask v{a}, s{b}, {line}(s10)"),
        format!("load_v_mask v{a}, s{b}, {line}(s10)"),
        format!("and v9, v{c}, 0x1ffc; add_i v9, v9, s10; load_gath_mask v{a}, s{b}, {word}(v9)"),
        format!("and v9, v{c}, 0x1ffc; add_i v9, v9, s10; store_scat_mask v{a}, s{b}, {word}(v9)"),
        // Without the barrier, a queued store may pass the load and cancel its reservation.
        format!("membar; load_sync s{a}, {word}(s10); store_sync s{b}, {word}(s10)"),
        format!("and s9, s{a}, 1; bz s9, 1f; add_i s{b}, s{b}, s{c}; 1:"),
        format!("dflush s10; syscall {word}; load_32 s{a}, 1(s10); membar"),
        format!("li s{a}, {}; add_i v{b}, v8, s{a}", random.random::<u32>()),
    ];
    if random.random_ratio(1, 3) {
        return statements.choose(random).unwrap().clone();
    }
    loop {
        // Any arithmetic word, whether or not assembly can express it.
        let word = random.random::<u32>() & !(3 << 3 | 3 << 8 | 3 << 13 | 3 << 18);
        let arithmetic = Instruction::decode_as_hardware(word)
            .is_some_and(|it| it.opcode < Opcode::Break && !it.opcode.is(Properties::TRAP));
        if arithmetic {
            return format!(".long {word}");
        }
    }
}

#[test]
fn the_engines_leave_the_same_state() {
    for seed in 0..60 {
        let random = &mut SmallRng::seed_from_u64(seed);
        let body: Vec<_> = (0..300).map(|_| random_statement(random)).collect();
        let lanes: Vec<_> = (0..16).map(|_| random.random::<u32>().to_string()).collect();
        let image = program(&format!(
            "lea s1, trap; setcr s1, 1; lea s1, miss; setcr s1, 7; getcr s12, 0; bnz s12, 1f
             move s1, -1; setcr s1, 21; 1: add_i s10, s12, 4; shl s10, s10, 14
             lea s1, lanes; load_v v8, (s1); move s1, {}; setcr s1, 4; move s11, 3; b again
             trap: getcr s20, 2; add_i s20, s20, 4; setcr s20, 2; eret
             miss: setcr s20, 11; getcr s20, 5; and s20, s20, -4096; or s21, s20, 7
             itlbinsert s20, s21; dtlbinsert s20, s21; getcr s20, 11; move s21, 0; eret
             .p2align 6; lanes: .long {}
             again: {}; sub_i s11, s11, 1; bnz s11, again
             move s1, 1; shl s1, s1, s12; setcr s1, 20; 1: b 1b",
            [4, 6][seed as usize % 2],
            lanes.join(","),
            body.join(";"),
        ));
        let settings = ["", "float=rtl", "cores=2 quantum=7 l1d.sets=2 l2.sets=4 dtlb.sets=2"];
        let config = config(&format!("memory=256K {}", settings[seed as usize % 3]));
        let [fast, watched, timed] = [0, 1, 2].map(|engine| {
            let mut machine = Machine::new(&config, &image).unwrap();
            let limits = Limits::instructions(1_000_000);
            let stop = match engine {
                1 => machine.run_observed(Mode::Fast, &limits, &mut sink(), &mut Watching),
                _ => machine.run(MODES[engine / 2], &limits, &mut sink()),
            };
            assert_eq!(stop.unwrap(), Stop::Exited(0), "seed {seed}, engine {engine}");
            machine
        });
        assert_eq!(fast.stats(), watched.stats(), "seed {seed}");
        for other in [watched, timed] {
            for (ours, theirs) in fast.threads().iter().zip(other.threads()) {
                assert_eq!(ours.scalars(), theirs.scalars(), "seed {seed}");
                assert_eq!(ours.vectors(), theirs.vectors(), "seed {seed}");
            }
            assert!(
                fast.memory().read(0, 256 << 10) == other.memory().read(0, 256 << 10),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn random_words_end_in_an_exit_a_fault_or_the_limit() {
    let prefix = program(
        "lea s1, 1f; setcr s1, 1; setcr s1, 7; move s1, -1; setcr s1, 21; setcr s1, 14
         li s2, 0xffff0000; li s3, 0x2000; b 2f
         1: getcr s20, 2; add_i s20, s20, 4; and s20, s20, 0xffc; setcr s20, 2; eret; 2:",
    );
    let mut instructions = 0;
    for seed in 0..400 {
        let random = &mut SmallRng::seed_from_u64(seed);
        let mut bytes = prefix.segments[0].bytes.clone();
        while bytes.len() < 4096 {
            // Small offsets and few registers keep most programs alive for a while.
            let word: u32 = random.random();
            let keep = match word >> 28 {
                15 => 0xfe00_0063,
                8..=11 if word >> 25 & 15 != 6 => 0xfe07_f063,
                _ => u32::MAX,
            };
            bytes.extend((word & keep).to_le_bytes());
        }
        let code = Segment { bytes, ..prefix.segments[0].clone() };
        let image = Image { segments: vec![code], ..Image::default() };
        let settings =
            ["", "cores=2 l1d.sets=1 l1i.sets=1 l2.sets=1", "threads=8 l1d.ways=1 l1i.ways=1"];
        let config = config(&format!("memory=64K {}", settings[seed as usize % 3]));
        let mut machine = Machine::new(&config, &image).unwrap();
        for slice in 1..=4 {
            let mut limits = Limits::default();
            limits.cycles = Some(slice * 3000);
            machine.run(MODES[(seed + slice) as usize % 2], &limits, &mut sink()).unwrap();
            assert!(machine.stats().cycles <= slice * 3000);
        }
        instructions += machine.stats().instructions;
    }
    assert!(instructions > 100_000, "the programs died too soon to test much: {instructions}");
}
