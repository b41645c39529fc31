//! Devices, dumps, traces and limits under `trilane run`.

use std::io::{Cursor, Read};

use crate::support::{Folder, finish};

#[test]
fn a_program_has_arguments_input_and_two_outputs() {
    let folder = Folder::with_program(
        "1: load_32 s1, 0x314(s10); cmplt_i s2, s1, 0; bnz s2, 2f; store_32 s1, 0x324(s10); b 1b
         2: load_32 s1, 0x318(s10); cmplt_i s2, s1, 0; bnz s2, 3f; store_32 s1, 0x48(s10); b 2b
         3: move s1, 9; store_32 s1, 0x300(s10); break",
    );
    let input = "several chunks\n".repeat(700);
    for mode in ["", "--fast"] {
        let run = folder.run_with_input(&format!("run p.s {mode} -- -x y"), &input);
        assert_eq!((run.status, run.output == input), (Some(9), true));
        assert!(run.errors.starts_with("p.s\0-x\0y\0nyuzi: "), "{}", run.errors);
    }
}

#[test]
fn keys_become_scan_codes_and_memory_is_dumped() {
    let folder = Folder::with_program(
        "lea s2, buffer; 1: load_32 s1, 0x80(s10); bz s1, 2f; load_32 s1, 0x84(s10)
         store_8 s1, (s2); add_i s2, s2, 1; b 1b; 2: halt; .data; buffer: .space 16",
    );
    folder.write("codes", [0xe0]);
    folder.run("run p.s --keys a! --scan-codes codes --dump a,b.bin,buffer,11");
    assert_eq!(
        folder.bytes("a,b.bin"),
        [0x1c, 0xf0, 0x1c, 0x12, 0x16, 0xf0, 0x16, 0xf0, 0x12, 0xe0, 0]
    );
    folder.refuse("run p.s --keys é", "no key for 'é'");
    folder.refuse("run p.s --dump d,0xffffff,2", "memory ends at 0x1000000");
    folder.refuse("run p.s --dump d,nowhere,2", "no symbol `nowhere`");
    folder.refuse("run p.s --dump p.s,0,2", "both an input and an output");
    folder.refuse("run p.s --sd-card absent", "absent: ");
    folder.refuse("run p.s --png a.png", "there is no picture");
    assert!(!folder.path("d").exists() && !folder.path("a.png").exists());
}

#[test]
fn the_sd_card_is_a_file() {
    let mut bytes = vec![0x41, 0, 0, 0, 0, 1, 255, 255, 0x50, 0, 0, 0, 2, 1, 255, 255];
    bytes.extend([0x58, 0, 0, 0, 1, 1, 255, 255, 0xfe, b'O', b'K', 0, 0]);
    let send = |byte: &u8| format!("move s1, {byte}; store_32 s1, 0xc0(s10);");
    let sent: String = bytes.iter().map(send).collect();
    let folder = Folder::with_program(&format!("move s1, 0; store_32 s1, 0xcc(s10); {sent} halt"));
    folder.write("card", "abcdef");
    folder.run("run p.s --sd-card card");
    assert_eq!(folder.text("card"), "abOKef");
}

#[test]
fn the_display_is_saved_at_the_end_and_whenever_it_changes() {
    let folder = Folder::with_program(
        "li s2, 0x20000; store_32 s2, 0x188(s10); move s1, 1; store_32 s1, 0x180(s10)
         move s1, 16; setcr s1, 14; call frame; call frame; li s1, 0x030201; store_32 s1, 4(s2)
         call frame; halt
         frame: getcr s1, 16; bz s1, frame; setcr s1, 15; ret",
    );
    folder.run("run p.s --display 2x1 --png last.png --frames frames");
    let pixels = |name| {
        let mut reader = png::Decoder::new(Cursor::new(folder.bytes(name))).read_info().unwrap();
        let mut pixels = [9; 6];
        reader.next_frame(&mut pixels).unwrap();
        pixels
    };
    assert_eq!(pixels("last.png"), [0, 0, 0, 1, 2, 3]);
    assert_eq!(pixels("frames/frame-00001.png"), [0; 6]);
    assert_eq!(pixels("frames/frame-00003.png"), [0, 0, 0, 1, 2, 3]);
    assert_eq!(folder.path("frames").read_dir().unwrap().count(), 2);
}

#[test]
#[ignore = "needs clang"]
fn the_example_draws_the_picture_in_the_readme() {
    let (folder, project) = (Folder::with_program(""), env!("CARGO_MANIFEST_DIR"));
    folder.write("m.c", std::fs::read(format!("{project}/examples/nyuzi/mandelbrot.c")).unwrap());
    let run = folder.run_with_input("run m.c --set cores=4 --fast --png m.png", "");

    assert!(run.errors.contains("16 of 16 threads busy"), "{}", run.errors);
    assert!(
        folder.bytes("m.png") == std::fs::read(format!("{project}/docs/mandelbrot.png")).unwrap()
    );
}

#[test]
fn a_limit_still_leaves_statistics_and_a_trace() {
    let folder = Folder::with_program("spin: b spin");
    folder.refuse(
        "run p.s --max-cycles 100 --stats s.json --trace t",
        "cycle limit of 100\n  thread 0 at",
    );
    assert_eq!(folder.json("s.json")["cycles"], 100);
    assert_eq!(folder.json("s.json")["instructions"], folder.text("t").lines().count());
    folder.refuse("run p.s --fast --max-instructions 7 --stats s.json", "(spin)");
    assert_eq!(folder.json("s.json")["instructions"], 7);
}

#[test]
#[cfg(unix)]
fn ctrl_c_stops_a_program_that_runs_or_waits_for_input() {
    for rest in ["b here", "load_32 s1, 0x318(s10); break"] {
        let folder = Folder::with_program(&format!("store_32 s1, 0x48(s10); here: {rest}"));
        let mut child = folder.start("run p.s --stats s.json");
        let _open = child.stdin.take();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let kill = format!("kill -INT {}", child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let run = finish(child);
        assert!(
            run.errors.contains("interrupted\n  thread 0 at 0x00000008 (here)"),
            "{}",
            run.errors
        );
        assert!(run.status == Some(1) && folder.json("s.json")["cycles"].as_u64() > Some(0));
    }
}
