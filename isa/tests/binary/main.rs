//! Tests of the assembler, the linker, the disassembler and the file formats.

mod assembler;
mod files;
mod linker;

use std::path::{Path, PathBuf};

use trilane_isa::Image;
use trilane_isa::link::{self, Input, Options};
use trilane_isa::nyuzi::assemble;
use trilane_isa::object::Object;

fn object(text: &str) -> Object {
    assemble("test.s", text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn link_with(texts: &[&str], options: &Options) -> Result<Image, link::Error> {
    let input = |(index, text): (usize, &&str)| Input::new(format!("{index}.o"), object(text));
    link::link(&texts.iter().enumerate().map(input).collect::<Vec<_>>(), options)
}

/// The memory from the image's first byte to its last.
fn memory(image: &Image) -> Vec<u8> {
    let mut bytes = Vec::new();
    for segment in &image.segments {
        bytes.resize((segment.address - image.segments[0].address) as usize, 0);
        bytes.extend(&segment.bytes);
        bytes.resize(bytes.len() + segment.zeroed_size as usize, 0);
    }
    bytes
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// The files of a folder of measurements, from the root of the repository.
fn measured(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).read_dir().unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    assert!(!paths.is_empty());
    paths
}

/// A program with every kind of section, symbol and relocation.
const SAMPLE: &str = r#"
        .globl _start, "odd name"; .weak optional, s1; .type _start,@function
        .macro twice op, args:vararg; .rept 2; \op \args; .endr; .endm
helper: ret
_start: lea s0, table+8
        load_32 s1, got(counter)(gp)
        load_32 s2, lo(.Lmessage)(s0)
1:      twice add_i_mask, v1, s2, v3, -(3 << 2)
        bz s0, "odd name"
        .if . - 1b > 8; bnz s0, 1b; .else; nop; .endif
        call optional
        call "s1"
        .long 0xffffffff, 0xf000003f
        .size _start, . - _start
        .section .text.other,"ax",@progbits
"odd name": b helper
        .section .rodata.str1.1,"aMS",@progbits,1
.Lmessage: .asciz "it's \"quoted\"; # \1\n"
        .section .init_array,"aw",@init_array; .p2align 2; .long helper
        .data; .align 64
table:  .long .Lmessage + 1, counter; .float 1.5; .byte 7
        .comm counter, 4, 4
"#;
