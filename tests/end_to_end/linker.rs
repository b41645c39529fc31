//! The Nyuzi linker's options, and calls between compiled and hand-written code.

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, trials};

pub fn trials() -> Vec<Trial> {
    trials![an_image_base_moves_the_program, a_script_makes_a_flat_binary, calls_go_both_ways]
}

const ADDRESS: &str = ".globl _start\n_start: .long here\n.data\nhere: .byte 7\n";

fn an_image_base_moves_the_program(folder: &Folder) -> Verdict {
    folder.write("a.s", ADDRESS);
    folder.trilane("compile a.s --image-base 0xc0000000 -o a.elf").succeeds();
    let hex = "001000c0\n@400\n07000000\n";
    folder.trilane("compile a.elf --image-base 0xc0000000 --emit hex").prints(hex);
    folder.trilane("compile a.s --image-base 2 -o b.elf").fails(&["multiple of 4"]);
    Ok(())
}

fn a_script_makes_a_flat_binary(folder: &Folder) -> Verdict {
    folder.write("a.s", format!("{ADDRESS}.section .rodata\n.byte 9\n"));
    folder.write("a.ld", "SECTIONS { . = 0xfffee000; .all : { *(.text) *(.data) *(.rodata) } }");
    folder.trilane("compile a.s -T a.ld -o a.bin").succeeds();
    assert_eq!(folder.read("a.bin"), [4, 0xe0, 0xfe, 0xff, 7]);
    folder.trilane("compile a.s -T a.ld --keep-unused -o a.bin").succeeds();
    assert_eq!(folder.read("a.bin")[4..], [7, 9]);
    folder.write("b.ld", "\nMEMORY { }");
    folder.trilane("compile a.s -T b.ld -o b.bin").fails(&["b.ld:2:"]);
    Ok(())
}

/// The assembly follows upstream's convention to the letter: an `i64` split between s7 and the
/// stack, vectors counted apart, and a variadic call wholly on the stack.
fn calls_go_both_ways(folder: &Folder) -> Verdict {
    let compiled = "
        declare i32 @theirs(i32, ...)
        define i32 @main() {
          %result = call i32 (i32, ...) @theirs(i32 1, i32 20)
          ret i32 %result
        }
        define i64 @ours(i32, i32, i32, <16 x i32> %vector, i32, i32, i32, i32, i64 %split) {
          %lane = extractelement <16 x i32> %vector, i32 15
          %wide = zext i32 %lane to i64
          %sum = add i64 %split, %wide
          ret i64 %sum
        }";
    let by_hand = ".globl theirs
        theirs: load_32 s7, (sp); load_32 s8, 4(sp)
            sub_i sp, sp, 64; store_32 ra, 60(sp)
            store_32 s8, (sp); move v0, 100
            call ours
            sub_i s0, s0, s1
            load_32 ra, 60(sp); add_i sp, sp, 64; ret";
    folder.write("ours.ll", compiled);
    folder.write("theirs.s", by_hand);
    folder.trilane("compile ours.ll -o ours.o").succeeds();
    folder.trilane("compile theirs.s -o theirs.o").succeeds();
    folder.trilane("run ours.o theirs.o").exits(101 - 20);
    Ok(())
}
