//! The memory-mapped devices.

use std::io::{Cursor, Read, sink};

use trilane_sim::nyuzi::{Config, Limits, Machine, Stop};

use crate::support::{MODES, program, reported, reports, run};

/// Runs `source`, with the device base in `s10`, after `prepare` and in both modes.
fn with_devices(source: &str, prepare: impl Fn(&mut Machine)) -> [Machine; 2] {
    MODES.map(|mode| {
        let image = program(&format!("li s10, 0xffff0000; {source}"));
        let mut machine = Machine::new(&Config::default(), &image).unwrap();
        prepare(&mut machine);
        let stop = machine.run(mode, &Limits::instructions(5_000_000), &mut sink()).unwrap();
        assert_eq!(stop, Stop::Exited(0));
        machine
    })
}

#[test]
fn the_extension_registers_describe_the_machine_and_end_the_run() {
    let read = |offset| format!("load_32 s1, {offset}(s10); report s1;");
    let source =
        format!("li s10, 0xffff0000; {} halt", [0x304, 0x308, 0x30c, 0x400].map(read).concat());
    assert_eq!(reports("cores=3 threads=2 memory=1M", &source), [6, 2, 1 << 20, u32::MAX]);
    let image = program(
        "li s10, 0xffff0000; move s1, 65; store_32 s1, 0x48(s10); store_32 s1, 0x300(s10); break",
    );
    for mode in MODES {
        let run = run(&image, "", mode);
        assert_eq!((run.stop, run.output.as_str()), (Stop::Exited(65), "A"));
        assert_eq!(run.machine.stats().instructions, 5);
    }
}

#[test]
fn console_and_keyboard_input_arrive_in_order() {
    let source =
        "1: load_32 s1, 0x40(s10); and s1, s1, 2; bz s1, 2f; load_32 s1, 0x44(s10); report s1; b 1b
        2: load_32 s1, 0x80(s10); bz s1, 3f; load_32 s1, 0x84(s10); report s1; b 2b; 3: halt";
    for machine in with_devices(source, |machine| {
        machine.devices_mut().send_to_console(b"hi");
        machine.devices_mut().send_scan_codes(&[0xf0, 0x1c]);
    }) {
        assert_eq!(reported(&machine), [104, 105, 0xf0, 0x1c]);
    }
}

/// Gives its bytes one at a time, and late.
struct Slow(&'static [u8]);

impl Read for Slow {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        std::thread::sleep(std::time::Duration::from_millis(120));
        self.0.read(&mut buffer[..1])
    }
}

#[test]
fn arguments_and_standard_input_take_no_simulated_time() {
    let read = |offset| format!("load_32 s1, {offset}(s10); report s1;");
    let source =
        [0x310, 0x314, 0x314, 0x314, 0x314, 0x318, 0x318, 0x318].map(read).concat() + "halt";
    let [quick, slow] = [false, true].map(|slow| {
        with_devices(&source, |machine| {
            machine.devices_mut().set_arguments(&["a".into(), String::new()]);
            match slow {
                true => machine.devices_mut().set_input(Slow(b"x\xff")),
                false => machine.devices_mut().set_input(&b"x\xff"[..]),
            }
        })
    });
    for (quick, slow) in quick.iter().zip(&slow) {
        assert_eq!(reported(slow), [3, 97, 0, 0, u32::MAX, 120, 255, u32::MAX]);
        assert_eq!(quick.stats(), slow.stats());
    }
}

#[test]
fn the_input_stream_reaches_a_program_that_polls_or_takes_interrupts() {
    let polling = "1: load_32 s1, 0x40(s10); and s1, s1, 2; bz s1, 1b";
    let interrupted =
        "lea s1, 2f; setcr s1, 1; move s1, 4; setcr s1, 14; move s1, 5; setcr s1, 4; 1: b 1b; 2:";
    for wait in [polling, interrupted] {
        let source = format!("{wait}; load_32 s1, 0x44(s10); report s1; halt");
        for machine in with_devices(&source, |it| it.devices_mut().set_input(&b"k"[..])) {
            assert_eq!(reported(&machine), [107]);
        }
    }
}

#[test]
fn the_loopback_uart_drops_its_oldest_byte_on_overrun() {
    let source = "li s10, 0xffff0140; move s2, 1
        1: store_32 s2, 8(s10); 2: load_32 s1, (s10); and s3, s1, 1; bz s3, 2b
        add_i s2, s2, 1; cmple_i s3, s2, 8; bnz s3, 1b
        report s1; load_32 s1, 4(s10); report s1; load_32 s1, (s10); report s1; halt";
    assert_eq!(reports("", source), [0b111, 2, 0b011]);
}

#[test]
fn the_sd_card_writes_and_reads_blocks() {
    let command = |index: u8, argument: u32| {
        let bytes = [&[0x40 + index][..], &argument.to_be_bytes(), &[0x95]].concat();
        let sent: String =
            bytes.iter().map(|byte| format!("move s1, {byte}; call send;")).collect();
        sent + "call reply;"
    };
    let source = [
        "move s1, 0; store_32 s1, 0xcc(s10);",
        &command(0, 0),
        &command(17, 0),
        &command(1, 0),
        &command(16, 2),
        &command(24, 1),
        "move s1, 0xfe; call send; move s1, 7; call send; call send; call send; call send; call reply;",
        &command(17, 1),
        "call reply; call reply; call reply; call idle; call idle;",
        &command(17, 2),
        "call reply; call reply; call reply; call idle; call idle;",
        &command(24, 3),
        "halt
         reply: move s5, ra; 2: call idle; cmpeq_i s3, s2, 255; bnz s3, 2b; report s2; b s5
         idle: move s1, 255
         send: store_32 s1, 0xc0(s10); 1: load_32 s2, 0xc8(s10); bz s2, 1b; load_32 s2, 0xc4(s10); ret",
    ];
    let insert =
        |machine: &mut Machine| machine.devices_mut().insert_card(Cursor::new(vec![1, 2, 3, 4, 5]));
    for machine in with_devices(&source.concat(), insert) {
        assert_eq!(reported(&machine), [1, 5, 0, 0, 0, 5, 0, 0xfe, 7, 7, 0, 0xfe, 5, 0, 0x40]);
    }
}

#[test]
fn the_display_shows_the_framebuffer_and_marks_frames() {
    let source = "li s1, 0x20000; store_32 s1, 0x188(s10); li s2, 0xff030201; store_32 s2, 4(s1)
        move s1, 1; store_32 s1, 0x180(s10); move s1, 16; setcr s1, 14
        1: getcr s1, 16; bz s1, 1b; getcr s1, 6; report s1; halt";
    for machine in with_devices(source, |machine| assert_eq!(machine.frame(2, 1), None)) {
        assert_eq!(machine.frame(2, 1).unwrap(), [0, 0, 0, 0, 1, 2, 3, 255]);
        assert_eq!(machine.frame(1 << 16, 1 << 16), None);
        assert_eq!(reported(&machine)[0] / 1000, 833);
    }
}
