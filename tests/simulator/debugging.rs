//! `trilane debug`, and the GDB stub.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::Child;

use crate::support::{Folder, finish};

/// Thread 1 stores 7 from two calls deep, while thread 0 spins.
const PROGRAM: &str = "getcr s1, 0; bnz s1, worker; move s1, 2; setcr s1, 21; spin: b spin
    worker: call outer; halt
    outer: move s20, ra; call inner; b s20
    inner: move v3, 7; lea s2, counter; getlane s3, v3, 0; store_32 s3, (s2); ret
    .data; counter: .long 0";

#[test]
fn the_terminal_debugger_stops_shows_and_changes() {
    let script = "break inner\r\nc\nbt\nstep\nprint v3\nset v3 9\nwatch counter\n# a comment\nc
        x counter 1\nfinish\nthreads\nl outer 2\np sp-4\nregisters\ndelete\nc";
    let run = Folder::with_program(PROGRAM).run_with_input("debug p.s --set threads=2", script);
    assert_eq!((run.status, run.errors.as_str()), (Some(0), ""));
    let mut rest = run.output.as_str();
    for expected in [
        "breakpoint\nthread 1 at 0x00000034 (inner) in p.s:19: move v3, 7\n",
        "#1 0x0000002c (outer+0x4)\n#2 0x00000018 (worker)\n",
        "v3 = 00000007 00000007",
        "(counter)\nthread 1 at 0x00000048 (inner+0x14) in p.s:23: ret\n",
        ": 00000009\nthread 1 at 0x00000030 (outer+0x8)",
        "  thread 0 at 0x00000014 (spin) in p.s:13\n* thread 1",
        "(outer+0x4): call inner\nsp-4 = 0xfffffffc, -4,",
        " s3 00000009\n",
        "the program ended with status 0\n",
    ] {
        rest = rest.split_once(expected).unwrap_or_else(|| panic!("no {expected:?} in {rest}")).1;
    }
}

#[test]
fn the_terminal_debugger_survives_slips_and_faults() {
    let script = "brake\nb nowhere\nx 0xfffffff0\nthread 9\nfinish\nnext\nnext\nc\nbt\ns\nhelp";
    let run = Folder::with_program("call f; call g; f: ret; g: break")
        .run_with_input("debug p.s", script);
    assert_eq!((run.status, run.errors.matches("error:").count()), (Some(1), 5), "{}", run.errors);
    for expected in
        ["(_start+0x8) in p.s:10: call g", "fault: breakpoint", "#1 0x00000008", "backtrace"]
    {
        assert!(run.output.contains(expected), "{}", run.output);
    }
}

struct Client {
    child: Child,
    stream: BufReader<TcpStream>,
}

impl Client {
    fn connect(folder: &Folder, words: &str) -> Self {
        let (mut child, mut line) = (folder.start(words), String::new());
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        let port: u16 = line.trim().split_once("127.0.0.1:").unwrap().1.parse().unwrap();
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
        stream.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
        Self { child, stream: BufReader::new(stream) }
    }

    fn send(&mut self, packet: &str) {
        let sum = packet.bytes().fold(0, u8::wrapping_add);
        self.stream.get_mut().write_all(format!("${packet}#{sum:02x}").as_bytes()).unwrap();
    }

    fn reply(&mut self) -> String {
        let mut reply = Vec::new();
        self.stream.skip_until(b'$').unwrap();
        self.stream.read_until(b'#', &mut reply).unwrap();
        String::from_utf8(reply).unwrap().trim_end_matches('#').to_owned()
    }

    #[track_caller]
    fn expect(&mut self, packet: &str, part: &str) {
        self.send(packet);
        let reply = self.reply();
        assert!(reply.contains(part), "{packet} gave {reply}");
    }
}

#[test]
fn a_gdb_client_has_threads_breakpoints_watchpoints_and_vectors() {
    let folder = Folder::with_program(PROGRAM);
    let mut client = Client::connect(&folder, "run p.s --gdb 0");
    client.expect("qfThreadInfo", "01,02,03,04");
    client.expect("qXfer:features:read:target.xml:0,fff", r#"name="v0" bitsize="512""#);
    client.expect("qRegisterInfo1e", "generic:sp");
    client.expect("Z0,34,4", "OK");
    client.expect("c", "T05thread:02;swbreak");
    client.expect("vCont;s:2", "T05thread:02;");
    client.expect("Hg2", "OK");
    client.expect("p40", "38000000");
    client.expect("p23", &"07000000".repeat(16));
    client.expect(&format!("P23={}", "2a000000".repeat(16)), "OK");
    client.expect("Z2,0,100000", "OK");
    client.expect("c", "T05thread:02;watch:");
    client.expect("p3", "2a000000");
    client.expect("M8000,2:abcd", "OK");
    client.expect("m8000,3", "abcd00");
    client.expect("mfffffff0,4", "E");
    client.expect("c", "W00");
    assert_eq!(finish(client.child).status, Some(0));
}

#[test]
fn a_gdb_client_can_interrupt_sees_faults_and_may_hang_up() {
    let folder = Folder::with_program("1: bz s1, 1b; load_32 s1, (s1)");
    let mut client = Client::connect(&folder, "emulator -m gdb --port 0 p.s");
    client.send("c");
    client.stream.get_mut().write_all(&[3]).unwrap();
    assert_eq!(client.reply(), "S02");
    client.expect("P1=01000000", "OK");
    client.expect("c", "T0athread:01;");
    drop(client.stream);
    assert!(
        finish(client.child).output.starts_with("Thread 0 caught fault UNALIGNED_ACCESS @00000008")
    );
}

#[test]
fn vcont_moves_the_threads_that_it_names() {
    let folder = Folder::with_program("move s1, 2; setcr s1, 21; 1: add_i s2, s2, 1; b 1b");
    let mut client = Client::connect(&folder, "run p.s --gdb 0");
    client.expect("Z0,c,4", "OK");
    client.expect("vCont;c:1", "T05thread:01;swbreak");
    let pcs = |client: &mut Client| {
        [1, 2].map(|id| {
            client.expect(&format!("Hg{id}"), "OK");
            client.send("p40");
            u32::from_str_radix(&client.reply(), 16).unwrap().swap_bytes()
        })
    };
    client.expect("vCont;c:1", "T05thread:01;swbreak");
    assert_eq!(pcs(&mut client), [12, 0]);
    client.expect("vCont;s:1;c:1", "T05thread:01;");
    assert_eq!(pcs(&mut client), [16, 0]);
    client.expect("vCont;s:1;c", "T05thread:01;");
    assert_eq!(pcs(&mut client), [12, 4]);
    client.expect("vCont;s", "T05thread:01;");
    assert_eq!(pcs(&mut client), [16, 8]);
    client.expect("vCont;c:2", "T05thread:02;swbreak");
    assert_eq!(pcs(&mut client), [16, 12]);
    drop(client.stream);
    finish(client.child);
}
