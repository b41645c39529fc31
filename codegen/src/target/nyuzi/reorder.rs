//! The last touches to a block's instructions: their order, and room between stores.

use trilane_isa::nyuzi::config::Config;
use trilane_isa::nyuzi::{Instruction, Opcode, Operand, Properties, Register, Scalar};

use super::Nyuzi;
use super::listing::Line;
use crate::schedule::{self, Allocated, Effect, Usage};

fn bit(register: Register) -> u64 {
    1 << (register.number() + 32 * u8::from(register.is_vector()))
}

fn describe(instruction: Instruction, effect: Effect, machine: &Config) -> Allocated {
    let opcode = instruction.opcode;
    // `or s0, s0, 0` is the `nop`, but here the linker is yet to put an address's low bits in it.
    let written =
        if instruction == Instruction::NOP { instruction.data } else { instruction.destination() };
    // Under a mask, the destination keeps some of its lanes.
    let is_read =
        instruction.mask.is_some() || matches!(opcode, Opcode::Extension(it) if it.sources() > 2);
    let skipped = usize::from(written.is_some() && instruction.data.is_some() && !is_read);
    let reads = instruction.operands().skip(skipped).fold(0, |set, operand| match operand {
        Operand::Register(register) => set | bit(register),
        Operand::Immediate(_) => set,
    });
    // Memory below the stack pointer may be overwritten by a trap at any time.
    let is_barrier = opcode.is(Properties::BRANCH) || written == Some(Scalar::SP.into());
    let effect = if is_barrier { Effect::Barrier } else { effect };
    let slots = if opcode.is(Properties::PER_LANE) { machine.lanes } else { 1 };
    Allocated {
        usage: Usage { slots, latency: machine.timing(opcode).latency, effect },
        reads,
        writes: written.map_or(0, bit),
    }
}

/// Appends the lines of one block to `out`, in a better order.
pub(super) fn improve(block: &[Line], out: &mut Vec<Line>, target: &Nyuzi) {
    let machine = &target.machine;
    let described: Vec<_> =
        block.iter().map(|line| describe(line.instruction, line.effect, machine)).collect();
    let mut spacer = Spacer { machine, ready: [0; 64], now: 0, last_store: None, touched: 0 };
    for index in schedule::reorder(&described, &target.model(None)) {
        spacer.issue(block[index], &described[index], out);
    }
}

/// Follows the pipeline through a block. A store that comes too soon after another is rolled back;
/// it is quicker to hold it up with a move of one of its registers onto itself.
struct Spacer<'a> {
    machine: &'a Config,
    ready: [u32; 64],
    now: u32,
    /// The last store's cycle, and the index just past it.
    last_store: Option<(u32, usize)>,
    /// The registers that have been used since.
    touched: u64,
}

impl Spacer<'_> {
    fn issue(&mut self, line: Line, described: &Allocated, out: &mut Vec<Line>) {
        let Allocated { usage, reads, writes } = *described;
        let waits = (0..64).filter(|index| (reads | writes) >> index & 1 == 1);
        let mut cycle = waits.map(|index| self.ready[index]).fold(self.now, u32::max);
        self.touched |= writes;
        let spacing = self.machine.store_spacing();
        match usage.effect {
            Effect::Store(_) if usage.slots == 1 => {
                if let Some((last, after)) = self.last_store.filter(|it| cycle < it.0 + spacing) {
                    cycle = last
                        + self
                            .hold_up(line, after, out)
                            .unwrap_or(spacing + self.machine.l1i.latency);
                }
                (self.last_store, self.touched) = (Some((cycle, out.len() + 1)), 0);
            }
            Effect::Barrier => self.last_store = None,
            _ => self.touched |= reads,
        }
        self.now = cycle + usage.slots;
        if writes != 0 {
            self.ready[writes.trailing_zeros() as usize] = self.now - 1 + usage.latency;
        }
        out.push(line);
    }

    /// Puts the move just after the last store, at `index`, and gives the distance between the two.
    fn hold_up(&self, store: Line, index: usize, out: &mut Vec<Line>) -> Option<u32> {
        let last = self.last_store?.0;
        let is_idle = |&register: &Register| {
            self.touched & bit(register) == 0
                && self.ready[bit(register).trailing_zeros() as usize] <= last + 1
        };
        let register = [store.instruction.data, store.instruction.first]
            .into_iter()
            .flatten()
            .find(is_idle)?;
        let instruction = Instruction::unary(Opcode::Move, register, register);
        out.insert(index, store.spacer(instruction));
        Some(self.machine.store_spacing())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_whole_before_it_is_read_in_any_register() {
        for register in (0..30).map(Scalar::new) {
            let code = [
                Instruction::unary(Opcode::MoveHi, register, 0),
                Instruction::binary(Opcode::Or, register, register, 0),
                Instruction::memory(Opcode::Load32, Scalar::RA, register, 0),
            ];
            let target = Nyuzi::new(&Config::default());
            let described = code.map(|it| describe(it, Effect::None, &target.machine));
            assert_eq!(schedule::reorder(&described, &target.model(None)), [0, 1, 2], "{register}");
        }
    }
}
