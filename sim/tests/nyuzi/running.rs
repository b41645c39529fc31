//! Threads, limits, faults, observers and changes of mode.

use std::collections::HashSet;
use std::io::sink;
use std::sync::Arc;

use trilane_sim::nyuzi::{
    Config, Limits, LoadError, Machine, Mode, Observer, PauseReason, Site, Stop, Trace, TraceFormat,
};

use crate::support::{MODES, config, program, reported, reports, run};

/// Every thread adds 1 to a word 50 times with `increment`, and thread 0 reports the total.
fn counting(increment: &str) -> String {
    format!(
        "li s10, 0x10000; li s11, 0xffff0304; load_32 s11, (s11); getcr s12, 0; bnz s12, 1f
         move s1, -1; setcr s1, 21; 1: move s2, 50
         2: {increment}; sub_i s2, s2, 1; bnz s2, 2b
         3: load_sync s1, 64(s10); add_i s1, s1, 1; store_sync s1, 64(s10); bz s1, 3b
         bz s12, 5f; move s1, 1; shl s1, s1, s12; setcr s1, 20; 4: b 4b
         5: load_32 s1, 64(s10); cmpeq_i s1, s1, s11; bz s1, 5b
         load_32 s1, (s10); report s1; halt"
    )
}

const ATOMIC: &str = "load_sync s1, (s10); add_i s1, s1, 1; store_sync s1, (s10); bz s1, 2b";

#[test]
fn atomics_hold_on_every_shape_of_machine() {
    for settings in [
        "threads=1",
        "cores=8",
        "threads=32",
        "cores=11",
        "cores=2 queue.store=3 predictor=gshare forwarding=true prefetcher=next-line",
        "cores=32 threads=1",
        "cores=3 threads=3 quantum=1",
        "cores=2 schedule=random",
        "threads=16 l1d.sets=1 l1d.ways=1 l1i.sets=1 l1i.ways=1 l2.sets=1 l2.ways=1",
        "l1d.sets=1 l1d.ways=2 l1i.sets=1 l1i.ways=2 l2.sets=1 l2.ways=2",
    ] {
        let total = 50 * config(settings).thread_count();
        assert_eq!(reports(settings, &counting(ATOMIC)), [total], "{settings}");
    }
    let stats = run(&program(&counting(ATOMIC)), "cores=4", Mode::Timed).machine.stats();
    assert_eq!(stats.busy_threads(), 16);
    assert_eq!(stats.threads.iter().map(|it| it.instructions).sum::<u64>(), stats.instructions);
}

#[test]
fn a_random_schedule_exposes_a_race_and_repeats_for_a_seed() {
    let image = program(&counting("load_32 s1, (s10); add_i s1, s1, 1; store_32 s1, (s10)"));
    for mode in MODES {
        let outcome = |seed| {
            let machine = run(&image, &format!("schedule=random seed={seed}"), mode).machine;
            (reported(&machine), machine.stats())
        };
        assert!((1..8).map(|seed| outcome(seed).0).collect::<HashSet<_>>().len() > 1);
        assert_eq!(outcome(3), outcome(3));
    }
}

#[test]
fn pausing_changes_nothing_and_modes_can_alternate() {
    let image = program(&counting(ATOMIC));
    let in_steps = |modes: &[Mode]| {
        let mut machine = Machine::new(&config("cores=2"), &image).unwrap();
        let mut steps = modes.iter().cycle().zip((37..).step_by(37));
        while let Some((&mode, limit)) = steps.next()
            && machine.run(mode, &Limits::instructions(limit), &mut sink()).unwrap()
                != Stop::Exited(0)
        {
            assert!(limit < 1_000_000);
        }
        machine
    };
    for mode in MODES {
        assert_eq!(in_steps(&[mode]).stats(), run(&image, "cores=2", mode).machine.stats());
    }
    assert_eq!(reported(&in_steps(&MODES)), [400]);
}

#[test]
fn a_limit_says_where_each_thread_stood() {
    let image = program(
        "move s1, 2; setcr s1, 21; getcr s1, 0; bnz s1, other; spin: b spin; other: b other",
    );
    for mode in MODES {
        let mut machine = Machine::new(&Config::default(), &image).unwrap();
        let mut pause = |limits| match machine.run(mode, &limits, &mut sink()).unwrap() {
            Stop::Paused(pause) => (pause, machine.stats()),
            stop => panic!("{stop:?}"),
        };
        let (paused, stats) = pause(Limits::instructions(1000));
        assert_eq!(
            paused.to_string(),
            "stopped at the instruction limit of 1000\n  thread 0 at 0x00000014 (spin)\n  \
             thread 1 at 0x00000018 (other)"
        );
        assert_eq!(stats.instructions, 1000);
        let mut limits = Limits::default();
        limits.cycles = Some(9000);
        assert_eq!(pause(limits).1.cycles, if mode == Mode::Timed { 9000 } else { 0 });
        let mut limits = Limits::default();
        limits.cancel = Some(Arc::new(true.into()));
        assert_eq!(pause(limits).0.reason, PauseReason::Cancelled);
    }
}

#[test]
fn a_fault_names_its_cause_thread_address_and_symbol() {
    for (source, message) in [
        ("move s1, 6; load_32 s1, (s1)", "0x00000008 (work+0x4): unaligned load from 0x00000006"),
        (
            "li s1, 0xffff031c; move sp, 512; store_32 sp, (s1); add_i sp, sp, 64; 1: sub_i sp, sp, 1024",
            "0x00000018 (work+0x14): stack overflow by 960 bytes; --stack-size sets a thread's stack",
        ),
        (".long 0xcc000000", "0x00000004 (work): illegal instruction"),
        ("syscall 9", "0x00000004 (work): syscall 9 with no handler"),
        (
            "li s1, 0x1000000; store_8 s1, (s1)",
            "0x00000008 (work+0x4): store to 0x01000000, which is outside memory",
        ),
        ("move s1, -64; b s1", "0xffffffc0: fetch from 0xffffffc0, which is outside memory"),
        (
            "move s1, -64; load_v v1, (s1)",
            "0x00000008 (work+0x4): vector or synchronised load from the device at 0xffffffc0",
        ),
    ] {
        for mode in MODES {
            let Stop::Fault(fault) = run(&program(&format!("work: {source}")), "", mode).stop
            else {
                panic!("{source} did not fault")
            };
            assert_eq!(fault.to_string(), format!("thread 0 at {message}"));
        }
    }
}

#[test]
fn a_program_must_fit_in_memory() {
    let error = Machine::new(&config("memory=4K"), &program("halt; .space 5000")).err();
    assert!(matches!(error, Some(LoadError::TooLarge { memory: 4096, .. })));
}

#[test]
fn an_observer_can_stop_at_an_address() {
    struct Breakpoint(u32, bool);
    impl Observer for Breakpoint {
        fn retired(&mut self, _: Site, next_pc: u32) {
            self.1 = next_pc == self.0;
        }
        fn wants_pause(&mut self) -> bool {
            std::mem::take(&mut self.1)
        }
    }
    let image = program("move s1, 1; here: move s1, 2; halt");
    for mode in MODES {
        let mut machine = Machine::new(&Config::default(), &image).unwrap();
        let mut breakpoint = Breakpoint(image.symbol("here").unwrap().address, false);
        let mut go = |machine: &mut Machine| {
            machine.run_observed(mode, &Limits::default(), &mut sink(), &mut breakpoint).unwrap()
        };
        assert!(matches!(go(&mut machine), Stop::Paused(it) if it.reason == PauseReason::Observer));
        assert_eq!(machine.threads()[0].scalars()[1], 1);
        assert_eq!(go(&mut machine), Stop::Exited(0));
    }
}

#[test]
fn traces_show_each_effect() {
    let image = program("move s1, 0x105; move_mask v2, s1, 7; store_8 s1, 1(s26); halt");
    let traced = |mode, format| {
        let mut trace = Trace::new(Vec::new(), format);
        let mut machine = Machine::new(&Config::default(), &image).unwrap();
        machine.run_observed(mode, &Limits::instructions(4), &mut sink(), &mut trace).unwrap();
        String::from_utf8(trace.finish().unwrap()).unwrap()
    };
    let expected = format!(
        "00000000 [th 0] s26 <= 00008000\n00000004 [th 0] s1 <= 00000105\n\
         00000008 [th 0] v2{{0105}} <= {}\n0000000c [th 0] memory store size 1 00008001 105\n",
        "00000007 ".repeat(16)
    );
    MODES.iter().for_each(|&mode| assert_eq!(traced(mode, TraceFormat::Emulator), expected));
    let text = traced(Mode::Timed, TraceFormat::Instructions);
    let lines: Vec<_> =
        text.lines().map(|it| it.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(lines[0], "50 0 00000000 movehi s26, 4 s26=00008000");
    assert!(lines[2].ends_with("v2{0105}=00000007,00000007,00000007"));
    assert!(lines[3].ends_with("store_8 s1, 1(s26) [00008001]=05"));
}
