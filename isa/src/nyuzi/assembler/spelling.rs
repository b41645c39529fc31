//! Guesses what an unknown mnemonic was meant to be.

use super::PSEUDO;
use crate::nyuzi::Opcode;

/// What MIPS, RISC-V, ARM and x86 call some instructions, and what Nyuzi does.
#[rustfmt::skip]
const FOREIGN: [(&str, &str); 17] = [
    ("mov mv movl", "move"), ("la", "lea"), ("addi addu addiu addl", "add_i"),
    ("subi subu subl", "sub_i"), ("mul muli mul_i mult imul", "mull_i` or `mul_f"),
    ("lw ld ldr", "load_32"), ("sw st str", "store_32"), ("lb lbu ldrb", "load_s8` or `load_u8"),
    ("sb strb", "store_8"), ("j jr jmp jump br goto", "b"), ("jal jalr bl", "call"),
    ("beqz cbz jz", "bz"), ("bnez cbnz jnz", "bnz"), ("sll slli lsl", "shl"),
    ("srl srli lsr", "shr"), ("sra srai asr sar", "ashr"), ("return", "ret"),
];

/// The end of the message about `mnemonic`.
pub(super) fn advice(mnemonic: &str) -> String {
    const MOST_LISTED: usize = 6;
    let word = mnemonic.to_lowercase();
    let is_among = |words: &str| words.split(' ').any(|it| it == word);
    if is_among("beq bne blt ble bgt bge je jne jl jg cmp") {
        return "; compare into a register, as with `cmplt_i`, then use `bz` or `bnz`".to_owned();
    }
    if is_among("push pop") {
        return "; move `sp` with `sub_i` or `add_i`, and use `store_32` or `load_32`".to_owned();
    }
    let known =
        || Opcode::all().filter(|it| it.unit().is_none()).map(Opcode::mnemonic).chain(PSEUDO);
    let family = known().filter(|it| it.split_once('_').is_some_and(|it| it.0 == word));
    let family = Vec::from_iter(family.take(MOST_LISTED)).join("` or `");
    let slips = (word.len() / 3).clamp(1, 2);
    let close = known().filter(|it| it.len().abs_diff(word.len()) <= slips);
    let nearest = close.map(|it| (strsim::osa_distance(&word, it), it)).min_by_key(|it| it.0);
    let meant = (FOREIGN.iter().find(|it| is_among(it.0)).map(|it| it.1))
        .or(Some(&*family).filter(|it| !it.is_empty()))
        .or(nearest.filter(|it| it.0 <= slips && it.0 < word.len()).map(|it| it.1));
    meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_and_foreign_names_get_advice() {
        assert_eq!(advice("laod_32"), "; did you mean `load_32`?");
        assert_eq!(advice("add"), "; did you mean `add_i` or `add_f`?");
        assert_eq!(advice("LW"), "; did you mean `load_32`?");
        assert_eq!(advice("frobnicate"), "");
    }

    #[test]
    fn the_advice_names_only_real_instructions() {
        let is_real = |it| Opcode::from_mnemonic(it).is_some() || PSEUDO.contains(&it);
        for (foreign, own) in FOREIGN {
            assert!(own.split("` or `").all(is_real) && !foreign.split(' ').any(is_real), "{own}");
        }
    }
}
