//! Each parameter and policy of the timing model, and the causes that it charges.

use trilane_sim::nyuzi::{Cause, Mode, Stats, Stop};

use crate::support::{program, run};

fn stats(settings: &str, source: &str) -> Stats {
    let run = run(&program(source), settings, Mode::Timed);
    assert_eq!(run.stop, Stop::Exited(0), "{settings}: {source}");
    let stats = run.machine.stats();
    let threads = stats.threads.iter().map(|thread| thread.stalls);
    for stalls in threads.chain(stats.cores.iter().map(|core| core.stalls)).chain([stats.stalls]) {
        assert_eq!(stalls.total(), stats.cycles, "{settings}: {source}");
    }
    stats
}

/// The cycles and the stalls of one more pass of a warm loop around `body`. `s10` points to memory,
/// and `v10` to a word in each lane of its first line.
fn pass(settings: &str, body: &str) -> (u64, impl Fn(Cause) -> u64 + use<>) {
    let offsets: Vec<_> = (0..16).map(|lane| (4 * lane).to_string()).collect();
    let [short, long] = [200, 400].map(|count| {
        let source = format!(
            "li s10, 0x10000; lea s1, offsets; load_v v10, (s1); add_i v10, v10, s10; move s11, {count}
             1: sub_i s11, s11, 1; {body}; bnz s11, 1b; halt; .p2align 6; offsets: .long {}",
            offsets.join(",")
        );
        stats(settings, &source)
    });
    let each = |long: u64, short: u64| (long.saturating_sub(short) + 100) / 200;
    (each(long.cycles, short.cycles), move |cause| each(long.stalls[cause], short.stalls[cause]))
}

#[test]
fn a_dependent_instruction_waits_for_its_units_latency() {
    for (instruction, key, cause, usual) in [
        ("add_i s1, s1, 1", "latency.integer", Cause::Integer, 5),
        ("load_32 s1, (s10)", "l1d.latency", Cause::Load, 6),
        ("mull_i s1, s1, 3", "latency.multiply", Cause::Multiply, 9),
        ("add_f v1, v1, v1", "latency.float", Cause::Float, 9),
    ] {
        let step = |settings: &str| {
            let [short, long] =
                [6, 7].map(|count| pass(settings, &vec![instruction; count].join(";")));
            (long.0 - short.0, long.1(cause) - short.1(cause))
        };
        assert_eq!(step(""), (usual, usual - 1), "{instruction}");
        assert_eq!(step(&format!("{key}=20")), (20, 19), "{instruction}");
        assert_eq!(step("forwarding=true"), (usual - 4, usual - 5), "{instruction}");
    }
}

#[test]
fn predictors_hide_the_branches_that_they_can_learn() {
    let branch = |settings, body| pass(settings, body).1(Cause::Branch);
    assert_eq!(
        [branch("", ""), branch("l1i.latency=9", ""), branch("predictor=static", "")],
        [7, 12, 0]
    );
    let forward = "bz s0, 2f; nop; 2:";
    assert_eq!([branch("predictor=static", forward), branch("predictor=bimodal", forward)], [7, 0]);
    let alternating = "xor s2, s2, 1; bz s2, 2f; nop; 2:";
    assert!(branch("predictor=bimodal", alternating) > 0);
    assert_eq!(branch("predictor=gshare", alternating), 0);
}

#[test]
fn a_predicted_branch_still_refetches_changed_code() {
    let source =
        "lea s10, 1f; load_32 s1, 8(s10); store_32 s1, (s10); membar; iinvalidate s10; membar
        b 1f; 1: break; b 2f; nop; 2: halt";
    stats("predictor=static queue.fetch=24", source);
}

#[test]
fn misses_cost_what_the_memory_system_says() {
    let stream = "load_32 s1, (s10); add_i s10, s10, 64";
    let miss = |settings| {
        pass(&format!("sdram.refresh_interval=1000000 {settings}"), stream).1(Cause::Memory)
    };
    let usual = miss("");
    assert_eq!(miss("sdram.cas=12") - usual, 20);
    assert_eq!(usual - miss("bus.width=128"), 12);
    assert_eq!(miss("l2.latency=15") - usual, 10);
    assert!(miss("sdram.row=64 sdram.activate=20") > usual + 15);
    assert!(miss("sdram.refresh=100 sdram.refresh_interval=250") > usual + 10);
    assert!(miss("prefetcher=next-line bus.width=256") < 5);
    let strided =
        |settings| pass(settings, "load_32 s1, (s10); add_i s10, s10, 448").1(Cause::Memory);
    assert!(2 * strided("prefetcher=stride") < strided(""));
    assert_eq!(
        pass("l1d.sets=1 l1d.ways=1", "load_32 s1, (s10); load_32 s2, 64(s10)").1(Cause::LoadMiss),
        20
    );
    assert_eq!(pass("latency.device=30", "move s1, -4; store_32 s1, (s1)").1(Cause::Device), 35);
}

#[test]
fn a_correct_tree_lets_eight_lines_share_eight_ways() {
    let lines: String = (0..8).map(|line| format!("load_32 s1, {}(s10);", 64 * line)).collect();
    let thrashing = "l1d.sets=1 l1d.ways=2";
    let two = "load_32 s1, (s10); load_32 s2, 64(s10)";
    assert!(pass(thrashing, two).1(Cause::LoadMiss) > 0);
    for policy in ["plru", "lru", "fifo"] {
        assert_eq!(
            pass(&format!("{thrashing} l1d.replacement={policy}"), two).1(Cause::LoadMiss),
            0
        );
        let settings = format!("l1d.sets=1 l1d.ways=8 l1d.replacement={policy}");
        assert_eq!(pass(&settings, &lines).1(Cause::LoadMiss), 0);
    }
}

#[test]
fn a_deeper_store_queue_absorbs_a_burst() {
    let burst = "store_32 s1, (s10); store_32 s1, 64(s10); store_32 s1, 128(s10); mull_i s2, s2, 1; mull_i s2, s2, 1";
    assert_eq!(pass("", burst).1(Cause::StoreQueue), 18);
    assert_eq!(pass("queue.store=4", burst).1(Cause::StoreQueue), 0);
}

#[test]
fn coalescing_gives_one_slot_to_each_line() {
    let slots = |settings, body| pass(settings, body).1(Cause::Useful) - 2;
    assert_eq!(slots("", "load_gath v1, (v10)"), 16);
    assert_eq!(slots("coalesce=true", "load_gath v1, (v10)"), 1);
    assert_eq!(slots("coalesce=true", "store_scat v1, 8(v10)"), 2);
}

#[test]
fn threads_share_a_core_by_the_schedule_and_lanes_are_counted() {
    let source = format!(
        "move s1, -1; setcr s1, 21; move s2, 15; move s3, 50; 1: {} sub_i s3, s3, 1; bnz s3, 1b; halt",
        (1..9).map(|n| format!("add_i_mask v{n}, s2, v{n}, 1;")).collect::<String>()
    );
    let runs = ["round-robin", "greedy", "oldest", "random"]
        .map(|it| stats(&format!("schedule={it}"), &source));
    for stats in &runs {
        assert_eq!(stats.rates.lane_use, Some(0.25));
        assert!(stats.rates.ipc > Some(0.7) && stats.threads[1].stalls[Cause::Conflict] > 0);
    }
    assert_ne!(runs[0].threads, runs[1].threads);
    let alone = stats("cores=2", "halt");
    assert_eq!(alone.cores[1].stalls[Cause::Suspended], alone.cycles);
    assert_eq!(alone.threads[0].stalls[Cause::FetchMiss], 47);
}
