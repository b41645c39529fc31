//! The stand-in for upstream's emulator.

use std::process::{Command, Stdio};

use crate::support::{Folder, finish};

/// Two threads, a gather, a scatter, narrow and block stores, a call and a trap.
const VARIED: &str = "lea s1, handler; setcr s1, 1; move s1, 3; setcr s1, 21; getcr s2, 0; shl s3, s2, 8
    li s4, 0x10000; add_i s4, s4, s3; move s5, 0x123; store_8 s5, 1(s4); store_16 s5, 6(s4); move v1, s4
    move v2, 0; move_mask v2, s5, 9; store_v_mask v2, s5, 64(s4); store_scat_mask v2, s5, 8(v1)
    load_gath v3, (v1); call leaf; cmpeq_i s6, v2, 9
    move s1, 1; shl s1, s1, s2; setcr s1, 20; 1: b 1b; leaf: ret; handler: eret";

#[test]
#[cfg(unix)]
fn it_answers_to_upstreams_name() {
    let folder =
        Folder::with_program("move s1, 65; store_32 s1, 0x48(s10); store_32 s1, 256(s0); halt");
    folder.run("compile p.s -o p.hex");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_trilane"), folder.path("nyuzi_emulator"))
        .unwrap();
    let mut command = Command::new(folder.path("nyuzi_emulator"));
    command
        .args("-a -t2 -p 2 -c 0x10000 -d dump,0x100,2 p.hex".split(' '))
        .current_dir(folder.path(""));
    let output = command.stdin(Stdio::null()).output().unwrap().stdout;
    assert_eq!(output, b"Athread enable mask is now zero\n6 total instructions\n");
    assert_eq!(folder.bytes("dump"), [65, 0]);
    folder.refuse("emulator -i p.s p.hex", "p.s is not a pipe");
    folder.refuse("emulator -t 0 p.hex", "`threads` cannot be 0");
}

fn verbose_trace(folder: &Folder) -> String {
    folder.run("compile p.s -o p.hex");
    folder.run("emulator -v -s zeroed p.hex").output
}

#[test]
fn the_verbose_trace_has_upstreams_form() {
    let ours = verbose_trace(&Folder::with_program(VARIED));
    assert!(ours.contains("[th 1] memory store size 1 00010101 123\n"), "{ours}");
}

#[test]
#[ignore = "needs NYUZI_EMULATOR"]
fn the_verbose_trace_is_that_of_upstreams_emulator() {
    let folder = Folder::with_program(VARIED);
    let ours = verbose_trace(&folder);
    let mut command =
        Command::new(std::env::var_os("NYUZI_EMULATOR").expect("NYUZI_EMULATOR is set"));
    command
        .args(["-v", "-s", "also-zeroed", "p.hex"])
        .current_dir(folder.path(""))
        .stdin(Stdio::null());
    assert_eq!(ours, String::from_utf8(command.output().unwrap().stdout).unwrap());
}

#[test]
#[cfg(unix)]
fn the_host_shares_memory_and_interrupts() {
    use std::io::{Read, Write};
    use std::os::unix::fs::FileExt;
    let folder = Folder::with_program(
        "move s1, 32; setcr s1, 14; move s1, 7; store_32 s1, 0x18(s10); 1: getcr s1, 16; bz s1, 1b
         load_32 s1, 256(s0); add_i s1, s1, 1; store_32 s1, 256(s0); halt",
    );
    let open =
        |name| std::fs::File::options().read(true).write(true).open(folder.path(name)).unwrap();
    assert!(
        Command::new("mkfifo")
            .args(["in", "out"].map(|it| folder.path(it)))
            .status()
            .unwrap()
            .success()
    );
    let (mut incoming, mut outgoing, mut byte) = (open("in"), open("out"), [0]);
    let child = folder.start("emulator -c 4096 -s ram -i in -o out p.s");
    outgoing.read_exact(&mut byte).unwrap();
    open("ram").write_all_at(&byte, 256).unwrap();
    incoming.write_all(&[99, 5]).unwrap();
    assert_eq!(finish(child).errors, "warning: there is no interrupt line 99\n");
    assert_eq!(folder.bytes("ram")[256], 8);
}

#[test]
fn cosimulation_accepts_the_right_trace_only() {
    let folder = Folder::with_program("getcr s1, 6; store_8 s1, 257(s0); halt");
    let trace = format!(
        "cores 1\nswriteback 00000000 0 0a ffff0000\nhiswriteback 00000004 0 01 00000042
store 00000008 0 00000100 4000000000000000 ff42{}\nswriteback 0000000c 0 1b ffffffff\n***HALTED***\n",
        "f".repeat(124)
    );
    let run = folder.run_with_input("emulator -m cosim -d dump,256,2 p.s", &trace);
    assert_eq!(
        (run.status, run.output.starts_with("cores 1\nhi")),
        (Some(0), true),
        "{}",
        run.output
    );
    assert_eq!(folder.bytes("dump"), [0, 0x42]);
    for (right, wrong, message) in [
        ("ff42", "ff43", "COSIM MISMATCH, thread 0\nReference: 00000008 memory[100]{4000"),
        ("swriteback 00000000", "", "Reference: 00000000 s10 <= ffff0000"),
        ("0 1b", "9 1b", "no such thread"),
        ("swriteback 0000000c", "", "Hardware:  HALTED"),
        ("***HALTED***", "", "program did not finish normally"),
    ] {
        let run = folder.run_with_input("emulator -m cosim p.s", &trace.replace(right, wrong));
        assert!(run.status == Some(1) && run.output.contains(message), "{}", run.output);
    }
}

#[test]
#[ignore = "needs NYUZI_RTL"]
fn the_hardware_cosimulates() {
    let rtl = std::env::var_os("NYUZI_RTL").expect("NYUZI_RTL names a Verilator model");
    let atomic = "move s1, 3; setcr s1, 21; li s4, 0x10000; move s2, 20
        1: load_sync s1, (s4); add_i s1, s1, 1; store_sync s1, (s4); bz s1, 1b; sub_i s2, s2, 1; bnz s2, 1b
        getcr s2, 0; move s1, 1; shl s1, s1, s2; setcr s1, 20; 2: b 2b";
    for source in [VARIED, atomic] {
        let folder = Folder::with_program(source);
        folder.run("compile p.s -o p.hex");
        let mut command = Command::new(&rtl);
        let trace =
            command.args(["+trace", "+bin=p.hex"]).current_dir(folder.path("")).output().unwrap();
        let run = folder
            .run_with_input("emulator -m cosim p.hex", str::from_utf8(&trace.stdout).unwrap());
        assert_eq!(run.status, Some(0), "{}", run.output);
    }
}
