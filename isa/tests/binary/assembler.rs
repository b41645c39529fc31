//! The assembler.

use std::fs::read_to_string;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use trilane_isa::hex;
use trilane_isa::object::{Binding, Definition, RelocationKind, SectionKind};

use super::*;

fn bytes(text: &str) -> Vec<u8> {
    object(text).sections.remove(0).bytes
}

#[test]
fn every_measured_encoding_is_reproduced() {
    let table = include_str!("encodings.tsv");
    assert!(table.lines().count() > 1700);
    for row in table.lines().skip(2) {
        let (text, word) = row.split_once('\t').unwrap();
        assert_eq!(words(&bytes(text)), [u32::from_str_radix(word, 16).unwrap()], "{text}");
    }
}

#[test]
fn timing_programs_become_their_hex_images() {
    for path in measured("sim/tests/nyuzi/timing", "s") {
        let image = link_with(&[&read_to_string(&path).unwrap()], &Options::default()).unwrap();
        let expected = hex::read(&read_to_string(path.with_extension("hex")).unwrap()).unwrap();
        assert!(memory(&image) == memory(&expected), "{}", path.display());
    }
}

#[test]
fn spellings_mean_what_they_should() {
    for (text, plain) in [
        ("li s1, -1; LI s1, 0xffffffff", "move s1, -1; movehi s1, 524287; or s1, s1, 8191"),
        ("li s1, 0x4000; lea s1, 4(sp)", "movehi s1, 2; add_i s1, sp, 4"),
        ("li s1, late; late = 5", "movehi s1, 0; or s1, s1, 5"),
        (
            "a: add_i s0, s0, b - a; load_32 s0, (b - a) * 2(s1); b:",
            "add_i s0, s0, 8; load_32 s0, 16(s1)",
        ),
        ("1: b 1f; 1 : b 1b; b 8; call .", ".long 0xf6000001, 0xf6000000, 0xf6000008, 0xf8000000"),
        ("\u{feff}nop # a; ret\r\n\tret /* ;\n */ // b\r\nnop", "nop; ret; nop"),
        (
            ".byte 1 + 2 & 2, 1 | 2 * 2, 2 > 1, !5, ~0, -8 >> 61, 7 % 4, 1 && 2",
            ".byte 3, 5, 255, 0, 255, 7, 3, 1",
        ),
        (".byte 010, 0b11, 0x1F, ';', '\\n', '\\''", ".byte 8, 3, 31, 59, 10, 39"),
        (r#".ascii "a#\0", "\x41\101"; .asciz "é""#, ".byte 97, 35, 0, 65, 65, 0xc3, 0xa9, 0"),
        (
            ".float 1, -0, inf, nan; .double 1",
            ".long 0x3f800000, 1 << 31, 0x7f800000, 0x7fffffff, 0, 0x3ff00000",
        ),
        (
            ".byte 1; .align 4, 9; .p2align 4,,3; .fill 2, 2, 0x102; .org 10, 5",
            ".byte 1, 9, 9, 9, 2, 1, 2, 1, 5, 5",
        ),
        (".byte n; n = 1; .byte n; .set n, n + 1; .byte n", ".byte 1, 1, 2"),
        (".byte a; a = b + 1; b = c * 2; c = 3", ".byte 7"),
        (
            ".pushsection .data; .byte 1; .popsection; .byte 2; .bss; .previous; .byte 3",
            ".byte 2, 3",
        ),
        (".section .debug_info,\"\",@progbits; .uleb128 x; .text; .cfi_startproc; nop", "nop"),
        (
            ".macro m a, b=7; .byte \\a, \\b; .endm; m 1; m 2 3; m b=4, a=5 + 1",
            ".byte 1, 7, 2, 3, 6, 4",
        ),
        (".macro m x; l\\@\\x: .byte \\x\\()0; .endmacro; m 1; m 1", ".byte 10, 10"),
        (".macro m n; .ifeq \\n; .exitm; .endif; .byte \\n; m \\n-1; .endm; m 3", ".byte 3, 2, 1"),
        (
            ".macro m; .irp r, 1, 2; .byte \\r\\()0; .endr; .endm; m; .irpc c, 34; .byte \\c; .endr",
            ".byte 10, 20, 3, 4",
        ),
        (
            ".rept 2; .rept 2; .byte 1; 1: .endr; .byte 2; .endr; .rept 0; bad; .endr",
            ".byte 1, 1, 2, 1, 1, 2",
        ),
        (".if 0; .if x; .else; bad; .endif; .elseif 1; .byte 1; .else; bad; .endif", ".byte 1"),
        (".ifndef a; a: .byte 1; .endif; .ifdef a; .byte 2; .endif; .end; bad", ".byte 1, 2"),
    ] {
        assert_eq!(bytes(text), bytes(plain), "{text}");
    }
}

#[test]
fn what_cannot_be_encoded_is_refused_at_its_place() {
    for (text, message) in [
        ("add_i s0, s0, x", "1:15: `x` is not defined here, and an address does not fit"),
        ("move s0, 0xffffffff", "1:10: 4294967295 is out of range for `move`"),
        ("li s0, 1 << 32", "1:8: 4294967296 does not fit in 32 bits"),
        ("getcr s0, 32", "1:11: 32 is out of range for `getcr`"),
        ("b .+2", "1:3: the branch offset 2 is not a multiple of 4"),
        ("load_v_mask v0, s0, 576(s1)", "1:21: 576 is out of range"),
        ("load_v_mask v0, s0, lo(x)(s1)", "and this instruction cannot take"),
        ("load_32 s0, s1, 4", "1:1: an access needs"),
        (".byte 0; nop", "1:10: an instruction must lie at a multiple of 4"),
        (".long x - .", "1:7: only labels of one section"),
        ("x:\n.short x", "2:8: an address needs 32 bits"),
        (".byte 256", "1:7: 256 does not fit in 8 bits"),
        (".long 1 / 0", "1:7: division by zero"),
        ("a:\n/* é */ a:", "2:9: `a` is already defined"),
        ("b 1f", "1:3: the label `1f` is never defined"),
        ("b .Lgone", "1:3: the label `.Lgone` is never defined"),
        ("a = b; b = a", "is defined by itself"),
        (".bss; .long x", "`.bss` can hold only zeros"),
        (".zero 0xffffffff", "1:1: the code and data grow beyond 1 GiB"),
        (".align 3", "1:8: an alignment must be a power of two"),
        (".ascii \"a", "1:8: the closing quote is missing"),
        (".word 1", "1:1: unknown directive `.word`"),
        (".if 1", "1:1: this condition has no `.endif`"),
        (".rept 2", "1:1: this has no `.endr`"),
        (
            ".macro m\n  \\x\n.endm\nm",
            "2:3: expected an instruction or a directive, found `\\x` (in the macro used at a.s:4)",
        ),
        (".macro m; m; .endm; m", "nest deeper than 1000"),
        (".macro m a; m \\a\\a\\a\\a\\a\\a\\a\\a; .endm; m 1", "expand to more than 64 MiB"),
        ("# 7 \"b.S\" 2\nnop\nnop nop", "b.S:8:1: `nop` does not take these operands"),
        (&format!(".long {}", "(".repeat(100_000)), "nests deeper than 256"),
    ] {
        let error = assemble("a.s", text).expect_err(text).to_string();
        assert!(error.contains(message), "{text:.80}: {error}");
    }
}

#[test]
fn sections_symbols_and_relocations_are_recorded() {
    use {RelocationKind::*, SectionKind::*};
    let object = object(SAMPLE);
    let kinds: Vec<_> = object.sections.iter().map(|it| it.kind).collect();
    assert_eq!(kinds, [Text, Text, ReadOnly, InitArray, Data, Zeroed]);
    let relocations: Vec<_> =
        object.sections[0].relocations.iter().map(|it| (it.kind, it.addend)).collect();
    let expected = [
        (NyuziHigh19, 8),
        (NyuziLow13, 8),
        (NyuziGot, 0),
        (NyuziLow13, 0),
        (NyuziBranch20, 0),
        (NyuziBranch25, 0),
        (NyuziBranch25, 0),
    ];
    assert_eq!(relocations, expected);
    let symbol = |name| object.symbols.iter().find(|it| it.name == name).unwrap();
    assert!(matches!(
        symbol("_start").definition,
        Definition::InSection { offset: 4, size: 48, .. }
    ));
    assert_eq!(
        (symbol("s1").binding, symbol("s1").definition),
        (Binding::Weak, Definition::Undefined)
    );
}

#[test]
fn mangled_text_never_panics() {
    let mut random = SmallRng::seed_from_u64(1);
    let original: Vec<_> = SAMPLE.chars().chain("é'\\".chars()).collect();
    let mut refused = 0;
    for _ in 0..5000 {
        let mut text: Vec<_> = SAMPLE.chars().collect();
        for _ in 0..random.random_range(1..4) {
            let (to, from) =
                (random.random_range(0..text.len()), random.random_range(0..original.len()));
            text[to] = original[from];
        }
        refused += usize::from(assemble("a.s", &String::from_iter(text)).is_err());
    }
    assert!((1000..5000).contains(&refused));
}
