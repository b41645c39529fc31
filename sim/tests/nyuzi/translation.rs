//! Fast mode's engines agree to the tick, even on programs that race and rewrite themselves.

use std::io::sink;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use trilane_isa::Image;
use trilane_sim::nyuzi::{FaultCause, Limits, Machine, Mode, Stop};

use crate::random::{Watching, random_statement};
use crate::support::{config, program, reported, run, seeds};

/// Whether this build on this host has a translator.
fn translates() -> bool {
    let idle = run(&program("nop; halt"), "jit=always", Mode::Fast);
    idle.machine.translated_cycles() > 0
}

/// Stops the engines at the same random times up to `ticks`, and compares all that can be seen.
/// Returns the ticks that ran, and how many of them were translated under `jit=always`.
pub fn assert_engines_agree(
    image: &Image,
    settings: &str,
    ticks: u64,
    random: &mut SmallRng,
) -> [u64; 2] {
    let machine = |jit| Machine::new(&config(&format!("{settings} jit={jit}")), image).unwrap();
    let (mut general, mut others) = (machine("never"), ["never", "hot", "always"].map(machine));
    let (mut limits, mut clock) = (Limits::default(), 0);
    while clock < ticks {
        clock += random.random_range(1..=ticks / 4);
        limits.cycles = Some(clock);
        let stop = general.run_observed(Mode::Fast, &limits, &mut sink(), &mut Watching).unwrap();
        for other in &mut others {
            let other_stop = other.run(Mode::Fast, &limits, &mut sink()).unwrap();
            let mut stats = other.stats();
            let engine = std::mem::replace(&mut stats.config, general.stats().config).jit;
            assert_eq!((&stop, general.stats()), (&other_stop, stats), "{engine:?}, {settings}");
            assert_eq!(general.threads(), other.threads(), "{engine:?}, {settings}");
        }
        if !matches!(stop, Stop::Paused(_)) {
            break;
        }
    }
    for other in &others {
        let [ours, theirs] = [general.memory(), other.memory()];
        assert!((0..ours.size()).step_by(4).all(|at| ours.word(at) == theirs.word(at)));
    }
    [general.clock(), others[2].translated_cycles()]
}

/// A statement whose effect depends on the other threads, the clock or the TLBs.
fn unruly_statement(random: &mut SmallRng) -> String {
    let [a, b] = [(); 2].map(|()| random.random_range(0..8));
    let (word, routine) = (4 * random.random_range(0..100), random.random_range(0..3));
    let page = format!("li s13, {}", 0x1000 * random.random_range(8..12));
    let [flags, code_flags] = [[3, 3, 1, 0, 11, 19], [5, 5, 5, 5, 13, 21]]
        .map(|choices| *choices.choose(random).unwrap());
    let statements = [
        format!("getcr s{a}, 6; getcr s{b}, {}", random.random_range(24..28)),
        format!("and s13, s{a}, 15; setcr s13, 22"),
        format!(
            "load_sync s{a}, {word}(s10); b 1f; 1: add_i s{a}, s{a}, 1; store_sync s{a}, {word}(s10)"
        ),
        format!("call routine{routine}"),
        format!("lea s13, routine{routine}; call s13"),
        format!(
            "and s14, s{a}, 7; 1: add_f v{a}, v{a}, v{b}; sub_i s14, s14, 1; cmpge_i s13, s14, 0; bnz s13, 1b"
        ),
        format!("add_i sp, sp, {}; store_32 s{a}, (s10); move s{b}, sp", word - 200),
        // Changes a routine's constant, by each kind of store.
        format!("lea s13, routine{routine}; and s14, s{a}, 0xfc; store_8 s14, 1(s13)"),
        format!(
            "lea s13, routine{routine}; load_v v9, (s13); xor v9, v9, 1024; move s14, 1; store_v_mask v9, s14, (s13)"
        ),
        format!(
            "lea s13, routine{routine}; move v10, s13; load_gath v9, (v10); xor v9, v9, 2048; store_scat_mask v9, s{a}, (v10)"
        ),
        format!(
            "lea s13, 1f; load_32 s14, (s13); xor s14, s14, 1024; store_32 s14, (s13); 1: add_i s{a}, s{a}, 2"
        ),
        format!(
            "{page}; and s14, s{a}, 0x1000; xor s14, s14, s13; or s14, s14, {flags}; dtlbinsert s13, s14"
        ),
        format!(
            "lea s13, routine1; lea s14, routine{}; or s14, s14, {code_flags}; itlbinsert s13, s14",
            1 + a % 2
        ),
        format!("{page}; tlbinval s13; dflush s13"),
        format!("and s13, s{a}, 1; setcr s13, 9"),
        // To user mode, until the next trap.
        "getcr s13, 4; and s13, s13, 3; setcr s13, 4".into(),
        "tlbinvalall".into(),
        format!(
            "and v9, v{a}, 0x1ffd; add_i v9, v9, s10; load_gath_mask v9, s{b}, (v9); move v{a}, v9"
        ),
        format!("and v9, v{a}, 0x1ffd; add_i v9, v9, s10; store_scat_mask v{b}, s{b}, (v9)"),
    ];
    statements.choose(random).unwrap().clone()
}

/// An endless loop in which all threads share their data and their code.
pub fn unruly_program(random: &mut SmallRng) -> Image {
    let rarity = *[3, 10, 40].choose(random).unwrap();
    let mut statement = |_| match random.random_range(0..rarity) {
        0 => unruly_statement(random),
        _ => random_statement(random),
    };
    let body: Vec<_> = (0..80).map(&mut statement).collect();
    let lanes: Vec<_> = (0..16).map(|_| random.random::<u32>().to_string()).collect();
    let (threads, flags) = ([1, -1].choose(random).unwrap(), random.random_range(4..8));
    program(&format!(
        "lea s1, trap; setcr s1, 1; lea s1, miss; setcr s1, 7; move s1, {threads}; setcr s1, 21
         li s10, 0x8000; lea s1, lanes; load_v v8, (s1); move s1, 1; setcr s1, 14
         move s1, {flags}; setcr s1, 4; b again
         trap: getcr s20, 3; cmpeq_i s20, s20, 3; bnz s20, interrupt
         getcr s20, 2; add_i s20, s20, 4; setcr s20, 2; move s20, 0; setcr s20, 13
         getcr s20, 8; or s20, s20, 4; setcr s20, 8; eret
         interrupt: move s20, 1; setcr s20, 15; add_i s22, s22, s0; eret
         miss: getcr s21, 5; and s21, s21, -4096; or s23, s21, 7
         itlbinsert s21, s23; dtlbinsert s21, s23; eret
         .p2align 6; lanes: .long {}
         routine0: add_i s0, s0, 1; ret
         again: {}; b again
         .p2align 12; routine1: add_i s1, s1, 2; ret
         .p2align 12; routine2: add_i s2, s2, 3; b 1f; 1: ret",
        lanes.join(","),
        body.join(";"),
    ))
}

#[test]
fn races_interrupts_and_changing_code_and_pages_come_out_the_same() {
    let mut totals = [0; 2];
    for seed in seeds(40) {
        let random = &mut SmallRng::seed_from_u64(seed);
        let settings = ["", "cores=2 quantum=100", "schedule=random", "dtlb.sets=1 itlb.sets=1"];
        let settings = format!("memory=64K seed={seed} {}", settings[seed as usize % 4]);
        let ticks = assert_engines_agree(&unruly_program(random), &settings, 150_000, random);
        totals = [totals[0] + ticks[0], totals[1] + ticks[1]];
    }
    assert!(totals[0] > 100_000 * seeds(40).end, "the programs died early: {totals:?}");
    assert!(totals[1] > totals[0] / 3 || !translates(), "too little was translated: {totals:?}");
}

#[test]
fn hot_loops_are_translated_unless_the_key_forbids_it() {
    let image = program("li s0, 50000; 1: add_i s1, s1, s0; sub_i s0, s0, 1; bnz s0, 1b; halt");
    let translated = |settings| run(&image, settings, Mode::Fast).machine.translated_cycles();
    assert_eq!(translated("jit=never"), 0);
    assert_eq!(translated("") > 149_000, translates());
}

#[test]
fn a_loop_that_patches_itself_stays_mostly_translated() {
    let image = program(
        "li s0, 20000; lea s2, 2f; 1: load_32 s3, (s2); xor s3, s3, 1024; store_32 s3, (s2)
         2: add_i s1, s1, 2; move s4, 20; 3: sub_i s4, s4, 1; bnz s4, 3b
         sub_i s0, s0, 1; bnz s0, 1b; report s1; halt",
    );
    let machine = run(&image, "", Mode::Fast).machine;
    assert_eq!(reported(&machine), [10_000 * (2 + 3)]);
    assert_eq!(machine.translated_cycles() > machine.clock() * 3 / 4, translates());
}

#[test]
fn the_host_and_the_timing_model_can_overwrite_translated_code() {
    let image = program(
        "lea s2, 2f; lea s3, 3f; 1: bz s5, 2f; load_32 s4, (s3); store_32 s4, (s2); membar
         move s5, 0; 2: move s1, 1; b 1b; 3: move s1, 2",
    );
    let mut machine = Machine::new(&config(""), &image).unwrap();
    let advance = |machine: &mut Machine, mode| {
        let limits = Limits::instructions(machine.stats().instructions + 1000);
        machine.run(mode, &limits, &mut sink()).unwrap();
        machine.threads()[0].scalars()[1]
    };
    assert_eq!(advance(&mut machine, Mode::Fast), 1);
    let address = machine.threads()[0].scalars()[2];
    let original = machine.memory().read(address, 4).unwrap();
    machine.threads_mut()[0].scalars_mut()[5] = 1;
    advance(&mut machine, Mode::Timed);
    assert_eq!(advance(&mut machine, Mode::Fast), 2);
    machine.memory_mut().write(address, &original).unwrap();
    assert_eq!(advance(&mut machine, Mode::Fast), 1);
}

#[test]
fn a_hot_loop_faults_at_the_first_byte_beyond_memory() {
    for (access, step) in [
        ("load_u8 s1, (s0)", 1),
        ("store_16 s1, (s0)", 2),
        ("store_32 s1, (s0)", 4),
        ("load_v v1, (s0)", 64),
        ("store_v v1, (s0)", 64),
        ("move v0, s0; load_gath v1, (v0)", 4),
        ("move v0, s0; store_scat v1, (v0)", 4),
    ] {
        let image = program(&format!("li s0, 0x1000; 1: {access}; add_i s0, s0, {step}; b 1b"));
        let Stop::Fault(fault) = run(&image, "memory=20K", Mode::Fast).stop else { panic!() };
        assert!(matches!(fault.cause, FaultCause::OutsideMemory(_, 0x5000)), "{access}: {fault}");
    }
}

#[test]
fn translated_code_keeps_to_the_stacks_limit() {
    let image = program(
        "li s0, 0xffff0000; li s1, 0x4000; store_32 s1, 0x31c(s0); li sp, 0x8000
         1: add_i sp, sp, -48; b 1b",
    );
    let Stop::Fault(fault) = run(&image, "", Mode::Fast).stop else { panic!() };
    assert_eq!(fault.cause, FaultCause::StackOverflow(32));
}
