//! The detailed counts, policies from outside, and sampling.

use std::io::sink;
use std::sync::{Arc, Mutex};

use trilane_sim::nyuzi::policy::{
    Access, Branch, Choose, Load, Policies, Predict, Prefetch, Purpose, Replace, ThreadView, Way,
};
use trilane_sim::nyuzi::{Cause, Counters, Limits, Machine, Mode, Sampling, Stats, Stop};

use crate::support::{config, program, run};

fn counters(source: &str, settings: &str) -> Counters {
    run(&program(source), settings, Mode::Timed).machine.stats().counters.unwrap()
}

/// Reads `lines` lines that are `stride` bytes apart, three times.
fn walk(lines: u32, stride: u32) -> String {
    format!(
        "move s0, 3; li s4, {stride}; 1: li s1, 0x100000; li s2, {lines}
         2: load_32 s3, (s1); add_i s1, s1, s4; sub_i s2, s2, 1; bnz s2, 2b; sub_i s0, s0, 1; bnz s0, 1b; halt"
    )
}

#[test]
fn work_is_counted_by_kind_and_by_active_lane() {
    let found = counters(
        "li s1, 0x10000; move s2, 7; add_f s3, s3, s3; mul_f v0, v0, v0; sub_f_mask v0, s2, v0, v0; cmplt_f s4, s3, s3
         mull_i s4, s4, s4; load_v v1, (s1); load_u8 s4, (s1); store_v_mask v1, s2, (s1); move v2, s1; load_gath v3, (v2); membar; halt",
        "",
    );
    let kinds =
        ["float", "vector_float", "multiply", "vector_load", "load", "vector_store", "gather"];
    assert_eq!(kinds.map(|it| found.mix[it]), [2, 2, 1, 1, 1, 1, 1]);
    assert_eq!((found.activity.flops, found.activity.l1d_bytes), (1 + 16 + 3, 64 + 1 + 12 + 64));
    assert_eq!(found.activity.l2_bytes % 64, 12);
}

#[test]
fn misses_are_told_apart() {
    let kinds = |lines, stride| {
        let it = counters(&walk(lines, stride), "l1d.replacement=lru").activity;
        [it.l1d_compulsory_misses, it.l1d_capacity_misses, it.l1d_conflict_misses]
    };
    // L1D has 256 lines, in sets of four that are 4,096 bytes apart.
    assert_eq!(
        [kinds(100, 64), kinds(1000, 64), kinds(5, 4096)],
        [[100, 0, 0], [1000, 2000, 0], [5, 0, 10]]
    );
}

#[test]
fn prefetchers_and_predictors_are_scored() {
    let [right, wrong] = ["stride", "next-line"]
        .map(|it| counters(&walk(1000, 64 * 5), &format!("prefetcher={it}")));
    assert!(
        right.prefetch_accuracy > Some(0.99) && right.prefetch_coverage > Some(0.99),
        "{right:?}"
    );
    assert_eq!((wrong.prefetch_accuracy, wrong.prefetch_coverage), (Some(0.0), Some(0.0)));
    let missed = |predictor| counters(&walk(10, 64), predictor).activity.mispredictions;
    assert_eq!((missed(""), missed("predictor=static")), (3 * 9 + 2, 3 + 1));
}

#[test]
fn queues_obey_littles_law() {
    let stats = run(&program(&walk(4000, 64)), "sdram.requests=4 sdram.cas=100", Mode::Timed)
        .machine
        .stats();
    let found = stats.counters.unwrap();
    let waiting = stats.stalls[Cause::Memory] as f64 / stats.cycles as f64;
    let queues = [found.memory_occupancy, found.l2_miss_occupancy, found.load_queue_occupancy]
        .map(Option::unwrap);
    assert!(
        queues.is_sorted() && queues[0] > 0.8 * waiting && queues[2] < waiting * 1.01,
        "{queues:?} {waiting}"
    );
    assert!(
        (117.0..122.0).contains(&found.memory_latency.unwrap()) && found.row_hit_rate > Some(0.75),
        "{found:?}"
    );
}

#[test]
fn intervals_and_named_regions_add_up() {
    let source = format!(
        "li s9, 0xffff0000; lea s8, outer; store_32 s8, 0x340(s9); move s7, 2
         3: lea s8, inner; store_32 s8, 0x340(s9); li s5, 500; 4: sub_i s5, s5, 1; bnz s5, 4b; store_32 s8, 0x344(s9)
         sub_i s7, s7, 1; bnz s7, 3b; {}; outer: .asciz \"outer\"; inner: .asciz \"inner\"",
        walk(100, 64)
    );
    let mut machine = Machine::new(&config(""), &program(&source)).unwrap();
    machine.record_intervals(1000);
    machine.run(Mode::Timed, &Limits::default(), &mut sink()).unwrap();
    let stats = machine.stats();
    assert_eq!(stats.cycles, run(&program(&source), "", Mode::Timed).machine.stats().cycles);
    let parts = || stats.intervals.iter().map(|it| &it.figures);
    assert_eq!(parts().map(|it| it.instructions).sum::<u64>(), stats.instructions);
    assert!(parts().rev().skip(1).all(|it| it.cycles == 1000 && it.stalls.total() == 1000));
    assert_eq!(stats.intervals.last().map(|it| it.start + it.figures.cycles), Some(stats.cycles));
    let [outer, inner] = &stats.regions[..] else { panic!("{:?}", stats.regions) };
    assert_eq!((&*inner.name, inner.entries, inner.figures.instructions / 10), ("inner", 2, 200));
    assert!(
        outer.figures.cycles > stats.cycles - 200
            && inner.figures.counters.as_ref().unwrap().activity.l1d_bytes < 64
    );
}

/// It is every kind of policy, and notes what it is shown.
#[derive(Clone, Default)]
struct Spy(Arc<Mutex<Vec<String>>>);

impl Spy {
    fn note(&self, text: String) {
        self.0.lock().unwrap().push(text);
    }
}

impl Choose for Spy {
    fn choose(&mut self, _: u64, threads: &[ThreadView]) -> usize {
        threads.iter().for_each(|it| self.note(format!("waits {:?}", it.waits_for)));
        threads.iter().rposition(|it| it.waits_for.is_none() && it.next.is_some()).unwrap()
    }
}

impl Predict for Spy {
    fn predict(&mut self, _: Branch) -> (bool, u32) {
        (true, 7)
    }

    fn learn(&mut self, branch: Branch, note: u32, taken: bool) {
        self.note(format!("branch {} {note} {taken}", branch.pc - branch.target));
    }
}

impl Prefetch for Spy {
    fn observe(&mut self, load: Load, wanted: &mut Vec<u32>) {
        self.note(format!("load {} {}", load.is_hit, load.was_prefetched));
        wanted.extend([load.line + 4, u32::MAX]);
    }
}

impl Replace for Spy {
    fn replace(&mut self, _: usize, ways: &[Way], access: Access) -> usize {
        self.note(format!("fill {} {}", access.purpose == Purpose::Prefetch, access.pc != 0));
        (0..ways.len()).min_by_key(|&it| ways[it].used).unwrap()
    }
}

#[test]
fn policies_from_outside_are_chosen_by_name_and_see_what_they_need() {
    let (spy, mut policies) = (Spy::default(), Policies::default());
    let [a, b, c, d] = [(); 4].map(|()| spy.clone());
    policies.add_scheduler("spy", move |_| a.clone());
    policies.add_predictor("spy", move |_| b.clone());
    policies.add_prefetcher("spy", move |_| c.clone());
    policies.add_replacement("spy", move |_| d.clone());
    let image = program(&format!("move s0, 3; setcr s0, 21; {}", walk(50, 64)));
    let mut machine = Machine::new(
        &config("schedule=spy predictor=spy prefetcher=spy l2.replacement=spy"),
        &image,
    )
    .unwrap();
    let error = machine.run(Mode::Timed, &Limits::default(), &mut sink()).unwrap_err().to_string();
    assert_eq!(
        error,
        "`schedule` cannot be `spy`; the choices are: round-robin, random, greedy, oldest"
    );
    machine.set_policies(&policies).unwrap();
    assert_eq!(machine.run(Mode::Timed, &Limits::default(), &mut sink()).unwrap(), Stop::Exited(0));
    let notes = spy.0.lock().unwrap();
    let expected = "waits Some(Suspended),waits Some(Integer),waits Some(LoadMiss),branch 12 7 true,branch 12 7 false,\
        load false false,load true true,load true false,fill true true,fill false true";
    expected.split(',').for_each(|it| assert!(notes.iter().any(|note| note == it), "{it}"));
}

fn sampled(source: &str, settings: &str, limits: &Limits) -> (Stop, Stats) {
    let mut machine = Machine::new(&config(settings), &program(source)).unwrap();
    machine.sample(Sampling { fast: 8000, warming: 400, timed: 400 });
    (machine.run(Mode::Timed, limits, &mut sink()).unwrap(), machine.stats())
}

#[test]
fn samples_estimate_a_run_with_phases() {
    let source = format!(
        "li s5, 200000; 5: mul_f s6, s6, s6; sub_i s5, s5, 1; bnz s5, 5b; {}",
        walk(40_000, 64)
    );
    for settings in ["", "l2.banks=2 sdram.requests=8 prefetcher=stride"] {
        let truth = run(&program(&source), settings, Mode::Timed).machine.stats();
        let (stop, stats) = sampled(&source, settings, &Limits::default());
        let interval = stats.sampled.unwrap();
        assert_eq!(
            (stop, stats.instructions, stats.stalls.total()),
            (Stop::Exited(0), truth.instructions, stats.cycles)
        );
        assert!(
            (interval.cycles_low..=interval.cycles_high).contains(&truth.cycles),
            "{interval:?} {}",
            truth.cycles
        );
        assert!(
            interval.cycles_high < truth.cycles * 104 / 100 && interval.timed_share < 0.12,
            "{interval:?}"
        );
        assert!(
            stats.to_string().contains("sampled")
                && stats.l2.l2_misses.abs_diff(truth.l2.l2_misses) < 5000
        );
    }
    assert_eq!(sampled(&source, "", &Limits::instructions(123_456)).1.instructions, 123_456);
}

#[test]
fn a_short_run_is_timed_whole_and_caches_outlast_a_fast_stretch() {
    let source = walk(1000, 64);
    assert_eq!(
        sampled(&source, "", &Limits::default()).1,
        run(&program(&source), "", Mode::Timed).machine.stats()
    );
    // L2 holds all 1,500 lines, and a warming stretch reads only 100.
    let stats = sampled(
        &walk(1500, 64).replace("move s0, 3", "move s0, 200"),
        "l2.replacement=lru",
        &Limits::default(),
    )
    .1;
    assert!(stats.sampled.is_some() && stats.l2.l2_misses < 1600, "{}", stats.l2.l2_misses);
}
