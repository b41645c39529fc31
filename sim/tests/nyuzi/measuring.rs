//! Fast-forwarding, regions of interest, checkpoints, profiles and logs.

use std::collections::HashSet;
use std::io::sink;

use serde_json::Value;
use trilane_isa::Image;
use trilane_sim::nyuzi::{
    Limits, Machine, Mode, PipelineLog, Plan, Profile, Regions, Stop, Timeline,
};

use crate::support::{MODES, config, program, reported, run};

/// A long wait, then `work` twice in regions of interest, with a line of memory each time.
const PHASES: &str = "li s10, 0xffff0320; move s11, 1; li s12, 0x10000; li s1, 3000; 1: sub_i s1, s1, 1; bnz s1, 1b
    store_32 s11, (s10); call work; store_32 s0, (s10); store_32 s11, (s10); call work; store_32 s0, (s10); report s2; halt
    work: move s20, ra; call leaf; b s20
    leaf: load_32 s2, (s12); add_i s2, s2, 5; store_32 s2, (s12); ret";

fn machine(image: &Image, settings: &str) -> Machine {
    Machine::new(&config(settings), image).unwrap()
}

#[test]
fn only_what_follows_a_fast_forward_or_lies_in_a_region_is_measured() {
    let image = program(PHASES);
    let measure = |symbol: Option<&str>, regions| {
        let (mut plan, mut machine) = (Plan::default(), machine(&image, ""));
        (plan.fast_forward, plan.regions) =
            (symbol.map(|name| image.symbol(name).unwrap().address), regions);
        assert_eq!(plan.run(&mut machine, &mut sink(), &mut ()).unwrap(), Stop::Exited(0));
        assert_eq!(reported(&machine), [10]);
        let stats = machine.stats();
        assert_eq!((stats.mode, stats.stalls.total()), (Mode::Timed, stats.cycles));
        assert!(stats.cycles < 1000 && stats.threads[0].stalls.total() == stats.cycles);
        (stats.instructions, stats.events.l1d_misses)
    };
    assert_eq!(measure(Some("leaf"), Regions::Ignored), (20, 1));
    assert_eq!(measure(None, Regions::Warm), (18, 1));
    assert_eq!(measure(None, Regions::Cold), (16, 2));
}

#[test]
fn a_goal_that_is_never_reached_is_an_error() {
    let image = program("halt; unused: nop");
    for (address, regions, message) in [
        (
            Some(image.symbol("unused").unwrap().address),
            Regions::Ignored,
            "ended before it reached 0x10",
        ),
        (Some(0x9000), Regions::Ignored, "no instruction at 0x9000"),
        (None, Regions::Cold, "before it began a region"),
    ] {
        let mut plan = Plan::default();
        (plan.fast_forward, plan.regions) = (address, regions);
        assert!(
            plan.run(&mut machine(&image, ""), &mut sink(), &mut ())
                .unwrap_err()
                .to_string()
                .contains(message)
        );
    }
}

#[test]
fn a_checkpoint_at_any_moment_goes_on_to_the_same_result_elsewhere() {
    let image = program(
        "lea s1, miss; setcr s1, 7; move s1, -1; setcr s1, 21; move s1, 6; setcr s1, 4; b 1f
         miss: getcr s20, 5; and s20, s20, -4096; or s21, s20, 7; itlbinsert s20, s21; dtlbinsert s20, s21; eret
         1: lea s10, total; move s2, 9; move v1, s10
         2: load_sync s1, (s10); add_i s1, s1, 1; store_sync s1, (s10); bz s1, 2b
         load_gath v2, (v1); sub_i s2, s2, 1; bnz s2, 2b
         3: load_32 s1, (s10); bnz s1, 3b; getcr s1, 0; 4: bnz s1, 4b; report s2; halt; .data; total: .long -36",
    );
    for (mode, cycles) in
        MODES.into_iter().flat_map(|mode| (1..700).step_by(97).map(move |it| (mode, it)))
    {
        let (mut first, mut limits) = (machine(&image, "memory=64K quantum=5"), Limits::default());
        limits.cycles = Some(cycles);
        assert!(matches!(first.run(mode, &limits, &mut sink()).unwrap(), Stop::Paused(_)));
        let mut second = machine(&image, "memory=128K dtlb.sets=2 l2.sets=2 forwarding=true");
        second.restore(&first.checkpoint()).unwrap();
        assert_eq!((second.threads(), second.stats().cycles), (first.threads(), 0));
        assert_eq!(
            second.run(Mode::Timed, &Limits::instructions(100_000), &mut sink()).unwrap(),
            Stop::Exited(0)
        );
        assert_eq!(second.stats().cycles, second.clock() - cycles);
    }
}

#[test]
fn a_checkpoint_that_does_not_fit_is_refused() {
    let image = program("li s1, 0xffff0304; load_32 s1, (s1); 1: b 1b");
    let saved = |instructions| {
        let mut machine = machine(&image, "memory=64K");
        machine.run(Mode::Fast, &Limits::instructions(instructions), &mut sink()).unwrap();
        machine.checkpoint()
    };
    assert_eq!(machine(&image, "cores=2").restore(&saved(1)), Ok(()));
    let late = saved(9);
    assert_eq!(machine(&image, "cores=2 threads=2").restore(&late), Ok(()));
    for (mut machine, bytes, message) in [
        (machine(&image, "cores=2"), &late[..], "for 4 threads"),
        (machine(&image, "memory=4K"), &late, "memory=65536"),
        (machine(&program("halt"), ""), &late, "another program"),
        (machine(&image, ""), &late[..late.len() - 1], "damaged"),
        (machine(&image, ""), b"", "not a checkpoint"),
    ] {
        assert!(machine.restore(bytes).unwrap_err().to_string().contains(message), "{message}");
    }
}

#[test]
fn a_profile_has_every_cycle_under_its_call_stack() {
    let image = program(PHASES);
    let mode = Mode::Timed;
    let (mut machine, mut profile) = (machine(&image, ""), Profile::new(&image));
    machine.run_observed(mode, &Limits::default(), &mut sink(), &mut profile).unwrap();
    assert_eq!(machine.stats(), run(&image, "jit=hot", mode).machine.stats());
    let folded = profile.folded();
    let (stacks, cycles): (Vec<_>, Vec<_>) =
        folded.lines().map(|line| line.split_once(' ').unwrap()).unzip();
    assert_eq!(stacks, ["_start", "_start;work", "_start;work;leaf"]);
    assert_eq!(cycles.iter().map(|it| it.parse::<u64>().unwrap()).sum::<u64>(), machine.clock());
    let annotated = profile.annotated(&|_| None);
    let load: Vec<_> = annotated
        .lines()
        .find(|line| line.contains("load_32"))
        .unwrap()
        .split_whitespace()
        .collect();
    assert_eq!([load[2], load[5]], ["2", if mode == Mode::Timed { "1" } else { "0" }]);
    assert!(profile.tables(&|_| Some("a.c:1".into())).contains("100.0%"));
}

#[test]
fn the_pipeline_log_and_the_timeline_account_for_the_run() {
    let image = program(&PHASES.replace("3000", "3; move v1, s12; load_gath v2, (v1)"));
    let mut machine = machine(&image, "");
    let mut logs =
        (PipelineLog::new(Vec::new(), &image), Timeline::new(Vec::new(), &image, &config("")));
    machine.run_observed(Mode::Timed, &Limits::default(), &mut sink(), &mut logs).unwrap();

    let log = String::from_utf8(logs.0.finish().unwrap()).unwrap();
    let (mut open, mut issues, mut retired) = (HashSet::new(), 0, 0);
    for line in log.strip_prefix("Kanata\t0004\nC=\t").unwrap().lines().skip(1) {
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["I", number, ..] => assert!(open.insert(number)),
            ["R", number, _, flushed] => {
                assert!(open.remove(number));
                retired += u64::from(flushed == "0");
            }
            ["S" | "L", number, _, name] => {
                assert!(open.contains(number));
                issues += u64::from(name == "Is");
            }
            ref other => assert_eq!(other[0], "C"),
        }
    }
    let stats = machine.stats();
    assert_eq!((open.len(), issues, retired), (0, stats.events.issued, stats.instructions));

    let events: Vec<Value> = serde_json::from_slice(&logs.1.finish().unwrap()).unwrap();
    let named = |name: &str| events.iter().filter(|event| event["name"] == name).count();
    assert_eq!([named("work"), named("leaf"), named("l2_miss"), named("device")], [2, 2, 1, 4]);
}
