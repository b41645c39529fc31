//! Traps, interrupts, the MMU, cache control and the performance counters.

use trilane_sim::nyuzi::{Mode, Stop};

use crate::support::{program, reported, reports, run};

/// A handler that reports the cause, then skips the instruction.
const SKIPPING: &str = "lea s1, skip; setcr s1, 1; b 1f
    skip: getcr s20, 3; report s20; getcr s20, 2; add_i s20, s20, 4; setcr s20, 2; eret; 1:";

/// Maps the code and the reports to themselves under every ASID, and turns the MMU on.
const MAPPED: &str = "move s1, 0; move s2, 21; itlbinsert s1, s2; li s1, 0x8000; or s2, s1, 19
    dtlbinsert s1, s2; move s1, 6; setcr s1, 4; b 1f; 1:";

#[test]
fn traps_give_their_cause_and_leave_registers_alone() {
    let results = reports(
        "",
        &format!(
            "{SKIPPING}; move s2, 2; move s3, 77
             load_32 s3, (s2); report s3; store_16 s3, 1(s2); load_v v1, 30(s2)
             .long 0xcc000000; break; syscall -1
             lea s1, user; setcr s1, 2; move s1, 0; setcr s1, 8; eret
             user: getcr s3, 0; eret; tlbinvalall; report s3
             li s1, 0xffff0300; move s2, 0; store_32 s2, (s1)"
        ),
    );
    assert_eq!(results, [0x25, 77, 0x35, 0x25, 1, 11, 4, 2, 2, 2, 77]);
}

#[test]
fn two_traps_nest_and_eret_restores_the_outer_record() {
    let results = reports(
        "",
        "lea s1, outer; setcr s1, 1; syscall 7
         outer: lea s1, inner; setcr s1, 1; move s1, 11; setcr s1, 11; syscall -1
         getcr s1, 11; report s1; getcr s1, 19; report s1; halt
         inner: getcr s1, 11; report s1; getcr s1, 19; report s1; setcr s26, 11
         getcr s1, 2; add_i s1, s1, 4; setcr s1, 2; eret",
    );
    assert_eq!(results, [11, 0x7fff, 11, 7]);
}

#[test]
fn pages_translate_and_protect() {
    let results = reports(
        "",
        &format!(
            "{SKIPPING}; lea s1, skip; setcr s1, 7; li s10, 0x21000; move s3, 42; store_32 s3, 8(s10)
             {MAPPED}; li s11, 0x70001000
             load_32 s4, 8(s11)
             dtlbinsert s11, s10; store_32 s4, 9(s11)
             or s2, s10, 1; dtlbinsert s11, s2; load_32 s4, 8(s11); report s4; store_32 s4, (s11)
             move s1, 1; setcr s1, 9; dflush s11; iinvalidate s11; move s1, 0; setcr s1, 9
             tlbinval s11; store_32 s4, (s11)
             or s2, s10, 11; dtlbinsert s11, s2; lea s1, done; setcr s1, 1
             move s1, 2; setcr s1, 4; b 1f; 1: load_32 s4, (s11)
             done: getcr s1, 3; report s1; getcr s1, 5; report s1; halt"
        ),
    );
    assert_eq!(results, [0x27, 0x36, 42, 0x38, 0x27, 0x37, 0x29, 0x7000_1000]);
}

#[test]
fn a_gather_resumes_at_the_lane_that_missed() {
    let results = reports(
        "",
        &format!(
            "lea s1, miss; setcr s1, 7; li s10, 0x21000; move s3, 5; store_32 s3, (s10)
             move s3, 6; store_32 s3, 4096(s10); move v1, s10; li s2, 0xffe0; move s3, 4096
             add_i_mask v1, s2, v1, s3; {MAPPED}
             load_gath v1, (v1); cmpeq_i s1, v1, 5; report s1; cmpeq_i s1, v1, 6; report s1; halt
             miss: getcr s20, 13; report s20; getcr s20, 5; or s21, s20, 1; dtlbinsert s20, s21; eret"
        ),
    );
    assert_eq!(results, [0, 5, 0x1f, 0xffe0]);
}

#[test]
fn the_timer_interrupts_once_it_is_enabled_and_acknowledged() {
    let results = reports(
        "",
        "lea s1, tick; setcr s1, 1; li s10, 0xffff0240; move s1, 500; store_32 s1, (s10)
         move s1, 2; setcr s1, 15; setcr s1, 14; getcr s11, 6; move s1, 5; setcr s1, 4; 1: b 1b
         tick: getcr s1, 3; report s1; getcr s1, 16; report s1; getcr s2, 4; report s2
         getcr s2, 6; sub_i s2, s2, s11; sub_i s2, s2, 450; cmplt_u s2, s2, 200; report s2
         setcr s1, 15; getcr s2, 16; report s2; setcr s1, 17; getcr s2, 16; report s2; halt",
    );
    assert_eq!(results, [3, 2, 4, 0xffff, 0, 2]);
}

#[test]
fn interrupts_repeat_no_device_access_and_lose_no_lane() {
    let source = "lea s1, tick; setcr s1, 1; li s10, 0xffff0000; move s1, 97; store_32 s1, 0x20(s10)
        move s1, 1; setcr s1, 14; move s1, 5; setcr s1, 4; move s2, 300; li s11, 0x10000; move v1, s11
        1: move s3, 46; store_32 s3, 0x48(s10)
        2: load_sync s3, (s11); add_i s3, s3, 1; store_sync s3, (s11); bz s3, 2b
        load_gath v2, (v1); store_scat v2, 64(v1); add_i v3, v3, v2; sub_i s2, s2, 1; bnz s2, 1b
        cmpgt_i s1, s21, 20; report s1; li s1, 45150; cmpeq_i s1, v3, s1; report s1; halt
        tick: add_i s21, s21, 1; move s20, 1; setcr s20, 15; eret";
    assert_eq!(reports("", source), [0xffff, 0xffff]);
    assert_eq!(run(&program(source), "", Mode::Timed).output, ".".repeat(300));
}

#[test]
fn counters_count_the_selected_events_and_keep_their_value() {
    let results = reports(
        "",
        "move s1, 12; setcr s1, 22; move s1, 3; setcr s1, 23; getcr s4, 26; move s2, 10
         1: sub_i s2, s2, 1; bnz s2, 1b
         getcr s5, 26; move s1, 13; setcr s1, 22; bnz s2, 1b
         getcr s1, 24; report s1; getcr s1, 25; report s1; sub_i s5, s5, s4; report s5; halt",
    );
    assert_eq!(results, [10, 0, 22]);
}

#[test]
fn only_the_timing_model_has_caches_to_go_stale_or_lose_data() {
    let image = program(
        "call patched; lea s10, patched; load_32 s1, 8(s10); store_32 s1, (s10); membar
         call patched; report s2; iinvalidate s10; membar; b 1f; 1: call patched; report s2
         li s11, 0x10000; move s1, 8; store_32 s1, (s11); dflush s11; move s1, 9; store_32 s1, (s11)
         dinvalidate s11; membar; load_32 s1, (s11); report s1; halt
         .p2align 6; patched: move s2, 1; ret; move s2, 2",
    );
    for (mode, expected) in [(Mode::Fast, [2, 2, 9]), (Mode::Timed, [1, 2, 8])] {
        let run = run(&image, "", mode);
        assert_eq!((run.stop, reported(&run.machine)), (Stop::Exited(0), expected.to_vec()));
    }
}
