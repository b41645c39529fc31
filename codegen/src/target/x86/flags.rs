//! Leaves out a comparison whose outcome is in the flags already.
//!
//! Rules never count on flags from an earlier operation, since the allocator may put code between
//! the two. Only the final stream of instructions shows where it has not.

use trilane_isa::x86::Mnemonic::*;
use trilane_isa::x86::{Condition, Instruction, Operand};

/// What is known of the flags at some point of a block.
#[derive(Default)]
pub(super) struct Flags {
    /// A comparison that would leave them as they are.
    comparison: Option<Instruction>,
    /// Whether that holds only for the zero flag.
    only_zero: bool,
}

impl Flags {
    /// Whether `instruction` is needless, if `condition` is all that reads its flags.
    pub fn repeats(&self, instruction: &Instruction, condition: Option<Condition>) -> bool {
        let reads_zero = matches!(condition, Some(Condition::Equal | Condition::NotEqual));
        self.comparison.as_ref() == Some(instruction) && (reads_zero || !self.only_zero)
    }

    pub fn update(&mut self, instruction: &Instruction) {
        let against_zero = |result| Some(Test.of(instruction.size).with(result).with(result));
        (self.comparison, self.only_zero) = match (instruction.mnemonic, instruction.operands()) {
            (Cmp | Test, [Operand::Gpr(_), Operand::Gpr(_) | Operand::Immediate(_)]) => {
                (Some(*instruction), false)
            }
            (And | Or | Xor, &[Operand::Gpr(result), _]) => (against_zero(result), false),
            (Add | Sub, &[Operand::Gpr(result), _]) => (against_zero(result), true),
            (Mov | Lea | MovzxByte | MovzxWord | Movsxd, [written, _])
            | (Cmov, [_, written, _])
                if self.comparison.as_ref().is_some_and(|it| !it.operands().contains(written)) =>
            {
                return;
            }
            _ => (None, false),
        };
    }
}
