//! The linker and its scripts.

use trilane_isa::link::{Error, Script};

use super::*;

fn address(image: &Image, name: &str) -> u32 {
    image.symbol(name).unwrap_or_else(|| panic!("no symbol {name}")).address
}

fn words_at(image: &Image, name: &str) -> Vec<u32> {
    words(&memory(image)[(address(image, name) - image.segments[0].address) as usize..])
}

fn scripted(script: &str, texts: &[&str]) -> Result<Image, Error> {
    let mut options = Options::default();
    options.script = Some(Script::parse(script).unwrap());
    link_with(texts, &options)
}

#[test]
fn every_relocation_is_filled_in_at_any_base() {
    let main = ".globl _start; .weak none; nop
        _start: lea s0, far + 4; load_32 s1, got(far)(gp); bz s0, other; call other; call none
        .long far, none";
    let other = ".globl other, far; other: ret; .data; .zero 0x2340; far: .long 0";
    for base in [0, 0xc000_0000] {
        let mut options = Options::default();
        options.image_base = base;
        let image = link_with(&[main, other], &options).unwrap();
        let far = base + 0x4340;
        let expected = format!(
            "nop; li s0, {far} + 4; load_32 s1, (gp); bz s0, .+20; call .+16; call .
            .long {far}, 0; ret"
        );
        assert_eq!(image.segments[0].bytes, object("b .+0x1004").sections[0].bytes);
        assert_eq!(image.segments[1].bytes, object(&expected).sections[0].bytes);
        assert_eq!(words_at(&image, "_GLOBAL_OFFSET_TABLE_"), [far]);
        assert_eq!((image.entry, address(&image, "_end")), (base + 0x1004, far + 8));
    }
}

#[test]
fn a_named_constant_is_an_address_to_branch_to() {
    let text = ".globl _start; early = 0x100; _start: b early; call late + 8; b 2; late = 0x2000";
    let image = link_with(&[text], &Options::default()).unwrap();
    assert_eq!(memory(&image), object("b .+0x100; call .+0x2004; b .+8").sections[0].bytes);
}

#[test]
fn the_strongest_definition_wins() {
    let main = ".globl _start; .weak a, b; _start: .long a, b, c; .data; a: .long 1; b: .long 2; .comm c, 4";
    let other = ".globl a; .weak b; .data; a: .long 3; b: .long 4; .comm c, 40";
    let image = link_with(&[main, other], &Options::default()).unwrap();
    assert_eq!((words_at(&image, "a")[0], words_at(&image, "b")[0]), (3, 2));
    assert_eq!(image.symbol("c").unwrap().size, 40);
    let error = link_with(&[main, other, other], &Options::default()).unwrap_err();
    assert_eq!(error.to_string(), "`a` is defined in both 1.o and 2.o");
}

#[test]
fn only_reachable_sections_count() {
    let text = ".globl _start; _start: ret; .section .text.dead; dead: call gone; call gone";
    assert_eq!(memory(&link_with(&[text], &Options::default()).unwrap()).len(), 4);
    let mut options = Options::default();
    options.keep_unused = true;
    let error = link_with(&[text], &options).unwrap_err();
    assert_eq!(error.to_string(), "undefined symbol `gone`, used by `dead` in 0.o");
    assert_eq!(link_with(&["nop"], &options), Err(Error::NoEntry("_start".into())));
}

#[test]
fn constructors_are_kept_in_order_of_priority() {
    let text = ".globl _start; _start: ret; .section .init_array; .long 3
        .section .init_array.200; .long 2; .section .init_array.30; .long 1";
    let image = link_with(&[text], &Options::default()).unwrap();
    assert_eq!(words_at(&image, "__init_array_start"), [1, 2, 3]);
    assert_eq!(address(&image, "__init_array_end"), address(&image, "__init_array_start") + 12);
}

#[test]
fn archive_members_come_only_when_needed() {
    let inputs = [
        Input::on_demand("b", object(".globl b; b: ret")),
        Input::new("main", object(".globl _start; .weak w; _start: call a; call w")),
        Input::on_demand("a", object(".globl a; a: call b")),
        Input::on_demand("again", object(".globl a; a: call gone")),
        Input::on_demand("w", object(".globl w; w: call gone")),
    ];
    let image = link::link(&inputs, &Options::default()).unwrap();
    assert_eq!([address(&image, "b"), address(&image, "a")], [8, 12]);
}

#[test]
fn a_branch_out_of_reach_names_its_place() {
    let texts = [".globl _start; _start: nop; bz s0, far", ".globl far; .zero 1 << 21; far: ret"];
    let error = link_with(&texts, &Options::default()).unwrap_err().to_string();
    assert!(error.starts_with("0.o: .text+0x4: cannot refer to `far`"), "{error}");
}

#[test]
fn a_script_places_sections_and_symbols() {
    let script = "ENTRY(go) /* comment */ SECTIONS {
        . = 4K + 0x10; go = .;
        .text : { KEEP(*(.boot)) *(.text) }
        .data : ALIGN(64) { first = .; *(SORT(.data.*)) . += 8; PROVIDE(last = .); PROVIDE(x = 1); }
        .bss ALIGN(0x100) (NOLOAD) : { *(.bss COMMON) }
        /DISCARD/ : { *(.junk) } }";
    let text = ".globl x; .section .text.stray; stray: .long b, x, last, c; .section .boot, \"ax\"; b stray
        .section .data.b; b: .long 2; .section .data.a; x: .long 1; .comm c, 8; .section .junk; j:";
    let image = scripted(script, &[text]).unwrap();
    assert_eq!((image.entry, address(&image, "first")), (0x1010, 0x1040));
    assert_eq!(words_at(&image, "go")[..5], [0xf600_0001, 0x1044, 0x1040, 0x1050, 0x1100]);
    let error = scripted(script, &[&text.replace("last, c", "j")]).unwrap_err().to_string();
    assert!(error.ends_with("needs `j`, which is discarded"), "{error}");
}

#[test]
fn bad_scripts_are_refused() {
    for (script, message) in [
        ("MEMORY { }", "1:1: expected `ENTRY`, `SECTIONS` or an assignment, found `MEMORY`"),
        ("SECTIONS { .a : { LONG(1) } }", "1:19: `LONG` is not supported"),
        ("SECTIONS {\n. = 1", "2:6: expected `;`, found the end of the file"),
        (&format!("a = {}", "(".repeat(9999)), "1:261: an expression may have at most 256 terms"),
    ] {
        assert_eq!(Script::parse(script).unwrap_err().to_string(), message);
    }
    let text = ".globl _start; _start: .long d; .data; d: .long 0";
    for (script, message) in [
        ("SECTIONS { .text 0 : { *(.text) } .data 0 : { *(.data) } }", "overlaps"),
        ("SECTIONS { . = 0xfffffffc; }", "beyond 4 GiB"),
        ("SECTIONS { . = d; }", "uses `d` before it has an address"),
    ] {
        assert!(scripted(script, &[text]).unwrap_err().to_string().contains(message), "{script}");
    }
}
