//! Memory that overlaps: its timing, and that it changes no result.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use trilane_sim::nyuzi::{Config, Dram, Mode, Stats, Stop};

use crate::support::{config, program, run};

/// Every thread reads 200 lines of its own, and thread 0 waits for the others.
fn stream(settings: &str) -> Stats {
    let image = program(
        "move s0, -1; setcr s0, 21; getcr s0, 0; add_i s1, s0, 4; mull_i s1, s1, 401; shl s1, s1, 6; move s2, 200
         1: load_32 s3, (s1); add_i s1, s1, 64; sub_i s2, s2, 1; bnz s2, 1b
         move s1, 1; shl s1, s1, s0; setcr s1, 20; 2: b 2b",
    );
    let run = run(&image, settings, Mode::Timed);
    assert_eq!(run.stop, Stop::Exited(0), "{settings}");
    run.machine.stats()
}

#[test]
fn more_requests_let_more_cores_hide_a_long_latency() {
    let cycles = |settings: &str| {
        stream(&format!("sdram.cas=200 bus.width=256 sdram.banks=64 {settings}")).cycles
    };
    let (one, eight) = (cycles("sdram.requests=32"), cycles("sdram.requests=32 cores=8"));
    // Eight cores do eight times the work.
    assert!(eight < one * 11 / 10 && cycles("cores=8") > 7 * cycles(""), "{one} {eight}");
    assert!(cycles("sdram.requests=32 cores=8 l2.mshrs=4") > 5 * one);
    assert!(cycles("sdram.requests=4 cores=8 sdram.channels=16 sdram.mapping=line") < 2 * one);
}

#[test]
fn each_latency_adds_to_each_miss() {
    let cycles = |settings: &str| {
        stream(&format!("threads=1 l2.mshrs=4 sdram.refresh=0 {settings}")).cycles as f64
    };
    for (setting, added) in [
        ("l2.latency=1000", 995.0),
        ("interconnect.latency=1000", 2000.0),
        ("interconnect.width=8", 63.0),
    ] {
        // There are a few misses of code too.
        let each = (cycles(setting) - cycles("")) / 200.0;
        assert!((0.99..1.03).contains(&(each / added)), "{setting}: {each}");
    }
}

#[test]
fn the_network_at_its_least_is_close_to_the_rtls_way() {
    for settings in ["", "cores=4", "l2.latency=60"] {
        let [rtl, network] =
            ["", "l2.mshrs=4"].map(|it| stream(&format!("{settings} {it}")).cycles as f64);
        assert!((network / rtl - 1.0).abs() < 0.05, "{settings}: {rtl} {network}");
    }
}

#[test]
fn misses_of_one_line_merge() {
    let image = program(
        "move s0, -1; setcr s0, 21; li s1, 0x10000; load_32 s2, (s1); move s3, 999; 1: sub_i s3, s3, 1; bnz s3, 1b; halt",
    );
    let stats = run(&image, "cores=4 sdram.requests=8 sdram.cas=300", Mode::Timed).machine.stats();
    let activity = stats.counters.unwrap().activity;
    assert_eq!((activity.l2_load_misses, activity.memory_bytes_read), (4, 64 * stats.l2.l2_fills));
    assert_eq!(stats.l2.l2_misses - activity.l2_merged_misses, stats.l2.l2_fills);
}

#[test]
fn atomic_additions_all_count_however_the_links_delay_them() {
    let image = program(
        "move s0, -1; setcr s0, 21; getcr s0, 0; li s1, 0x10000; move s2, 20; shl s5, s0, 12; add_i s5, s5, s1
         1: load_sync s3, (s1); add_i s3, s3, 1; store_sync s3, (s1); bz s3, 1b
         add_i s5, s5, 64; store_v v0, (s5); load_32 s4, 2048(s5); sub_i s2, s2, 1; bnz s2, 1b
         membar; move s1, 1; shl s1, s1, s0; setcr s1, 20; 2: b 2b",
    );
    for settings in [
        "interconnect.width=8",
        "interconnect.latency=37 l2.sets=4 l2.ways=1",
        "l2.banks=4 l2.mshrs=1 prefetcher=block",
    ] {
        let run = run(&image, &format!("cores=8 sdram.requests=4 {settings}"), Mode::Timed);
        assert_eq!(
            (run.stop, run.machine.memory().word(0x10000)),
            (Stop::Exited(0), Some(640)),
            "{settings}"
        );
    }
}

fn ddr4(settings: &str) -> Config {
    let mut machine = Config::default();
    machine.apply_toml("ddr4", Config::named().find(|it| it.0 == "ddr4").unwrap().1).unwrap();
    let common = "clock_mhz=1600 sdram.hashed=false sdram.refresh_interval=1G";
    common.split(' ').chain(settings.split_whitespace()).for_each(|it| machine.set(it).unwrap());
    machine
}

/// The cycle at which each of `lines` comes, if each is asked for as soon as there is room.
fn arrivals(machine: &Config, lines: &[u32]) -> Vec<(u32, u64)> {
    let (mut dram, mut left, mut all, mut now) =
        (Dram::new(machine, 0), lines.iter().peekable(), Vec::new(), 0);
    while all.len() < lines.len() {
        let mut arrived = Vec::new();
        dram.tick(now, &mut arrived);
        all.extend(arrived.into_iter().map(|it| (it, now)));
        while left.next_if(|&&it| dram.offer(now, it, false)).is_some() {}
        now = dram.next_event();
    }
    all
}

#[test]
fn a_row_hit_goes_first_and_each_command_takes_its_time() {
    const ROW: u32 = 128 * 32;
    // tRCD + CL + a burst; then tCCD_L; then tRAS + tRP from the first activation.
    let expected = [(0, 1 + 22 + 22 + 4), (1, 49 + 8), (ROW, 49 + 52 + 22)];
    assert_eq!(arrivals(&ddr4("sdram.mapping=row"), &[0, ROW, 1]), expected);
    // The other groups are a burst apart, and the fifth row waits for tFAW and for the command bus.
    let times = Vec::from_iter(arrivals(&ddr4(""), &[0, 1, 2, 3, 512]).into_iter().map(|it| it.1));
    assert_eq!(times, [49, 53, 57, 61, 49 + 34 + 1]);
    // With cores that are twice as fast, it takes twice their cycles.
    assert_eq!(arrivals(&ddr4("clock_mhz=3200"), &[0]), [(0, 98)]);
}

#[test]
fn a_stream_fills_the_bus_and_every_read_ends_whatever_the_timings() {
    let sequence = Vec::from_iter(0..10_000);
    assert!((40_000..40_400).contains(&arrivals(&ddr4(""), &sequence)[9999].1));
    let mut random = SmallRng::seed_from_u64(1);
    for _ in 0..40 {
        let keys = ["cas", "precharge", "activate", "ras", "rtp", "ccd_l", "rrd_l", "faw"];
        let settings =
            keys.map(|key| format!("sdram.{key}={}", [0, 3, 1000][random.random_range(0..3)]));
        let machine = config(&format!(
            "sdram.requests=7 sdram.ranks=2 sdram.channels=2 sdram.hashed=true sdram.refresh=125 sdram.refresh_interval=250 {}",
            settings.join(" ")
        ));
        let mut lines = Vec::from_iter((0..200).map(|_| random.random_range(0..2000)));
        let mut found = Vec::from_iter(arrivals(&machine, &lines).into_iter().map(|it| it.0));
        found.sort();
        lines.sort();
        assert_eq!(found, lines);
    }
}
