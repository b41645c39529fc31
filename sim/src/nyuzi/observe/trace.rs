//! An instruction trace, as an [`Observer`].

use std::fmt::Write as _;
use std::io::{self, Write};

use trilane_isa::Image;
use trilane_isa::nyuzi::{Instruction, Needs, Opcode, Operand};

use super::Log;
use crate::nyuzi::{Access, Config, Effect, Observer, Site};

/// The layout of a [`Trace`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TraceFormat {
    /// A line for each instruction: clock, thread, address, disassembly and effects.
    Instructions,
    /// A line for each register write, store and trap, as upstream's emulator prints with `-v`.
    Emulator,
}

/// Writes what a run does. A failure to write pauses the run; [`finish`](Self::finish) reports it.
pub struct Trace<W> {
    log: Log<W>,
    format: TraceFormat,
    /// For each thread, the effects so far of its current instruction.
    effects: Vec<String>,
    /// For the names of the user's own instructions.
    needs: Needs,
}

impl<W: Write> Trace<W> {
    /// A trace that goes to `out`, which should be buffered.
    pub fn new(out: W, format: TraceFormat) -> Self {
        Self { log: Log::new(out), format, effects: Vec::new(), needs: Needs::default() }
    }

    /// Gives the instructions of `machine` their own names.
    pub fn on(self, machine: &Config) -> Self {
        Self { needs: Needs::all_of(machine), ..self }
    }

    /// Flushes the trace and gives its writer back.
    pub fn finish(self) -> io::Result<W> {
        self.log.finish()
    }

    fn effects_of(&mut self, thread: usize) -> &mut String {
        self.effects.resize(self.effects.len().max(thread + 1), String::new());
        &mut self.effects[thread]
    }

    fn instruction_line(&mut self, Site { thread, pc, word, clock }: Site, ran: bool) {
        let instruction = Instruction::decode_as_hardware(word).filter(|_| ran || word != 0);
        let text = instruction.map_or_else(String::new, |it| it.text(&self.needs));
        let effects = std::mem::take(self.effects_of(thread));
        let line = format!("{clock:10} {thread:2} {pc:08x}  {text:32}{effects}");
        self.log.line(format_args!("{}", line.trim_end()));
    }
}

impl<W: Write> Observer for Trace<W> {
    fn effect(&mut self, site: Site, effect: Effect<'_>) {
        if self.format == TraceFormat::Emulator {
            if let Some(text) = as_emulator(effect) {
                self.log.line(format_args!("{:08x} [th {}] {text}", site.pc, site.thread));
            }
            return;
        }
        if let Some(text) = in_brief(effect) {
            _ = write!(self.effects_of(site.thread), " {text}");
        }
        if matches!(effect, Effect::Trap(_)) {
            self.instruction_line(site, false);
        }
    }

    fn retired(&mut self, site: Site, _next_pc: u32) {
        if self.format == TraceFormat::Instructions {
            self.instruction_line(site, true);
        }
    }

    fn wants_pause(&mut self) -> bool {
        self.log.has_failed()
    }
}

/// The instruction `word` at `address` as assembly, with a branch's target named after `image`.
pub fn instruction_text(word: u32, address: u32, image: &Image) -> String {
    let Some(instruction) = Instruction::decode_as_hardware(word) else {
        return format!(".long {word:#010x}");
    };
    if instruction.opcode.unit().is_some() {
        return instruction.text(&Needs::of_image(image));
    }
    let (Opcode::B | Opcode::Bz | Opcode::Bnz | Opcode::Call, Some(Operand::Immediate(offset))) =
        (instruction.opcode, instruction.second)
    else {
        return instruction.to_string();
    };
    let target = address.wrapping_add(offset as u32);
    let name = match image.symbol_at(target) {
        Some(symbol) if symbol.address == target => symbol.name.clone(),
        Some(symbol) => format!("{}+{:#x}", symbol.name, target - symbol.address),
        None => format!("{target:#x}"),
    };
    instruction.display_with(name).to_string()
}

fn in_brief(effect: Effect<'_>) -> Option<String> {
    let lanes = |mask: u32, values: &[u32]| {
        let written = values.iter().enumerate().filter(|(lane, _)| mask >> lane & 1 != 0);
        let values: Vec<_> = written.map(|(_, value)| format!("{value:08x}")).collect();
        format!("{{{mask:04x}}}={}", values.join(","))
    };
    Some(match effect {
        Effect::Scalar(register, value) => format!("{register}={value:08x}"),
        Effect::Vector(_, 0, _) => return None,
        Effect::Vector(register, mask, values) => format!("{register}{}", lanes(mask, values)),
        Effect::Load { address, .. } => format!("[{address:08x}]"),
        Effect::Store { address, size, value } => {
            let (kept, digits) = (value & u32::MAX >> (32 - 8 * size), 2 * size as usize);
            format!("[{address:08x}]={kept:0digits$x}")
        }
        Effect::BlockStore { address, mask, values, .. } => {
            format!("[{address:08x}]{}", lanes(mask, values))
        }
        Effect::ScatterStore { address, value, .. } => format!("[{address:08x}]={value:08x}"),
        Effect::Trap(trap) => format!("trap {:?} {:08x}", trap.kind, trap.address),
    })
}

fn as_emulator(effect: Effect<'_>) -> Option<String> {
    Some(match effect {
        Effect::Scalar(register, value) => format!("s{} <= {value:08x}", register.number()),
        Effect::Vector(register, mask, values) => {
            let values: String = values.iter().map(|value| format!("{value:08x} ")).collect();
            format!("{register}{{{mask:04x}}} <= {values}")
        }
        Effect::Load { .. } | Effect::BlockStore { mask: 0, .. } => return None,
        Effect::Store { address, size, value } => {
            format!("memory store size {size} {address:08x} {value:02x}")
        }
        Effect::BlockStore { address, .. } => format!("write_mem_block {address:08x}"),
        Effect::ScatterStore { address, lane, value } => {
            format!("store_scatter ({lane}) {address:08x} {value:08x}")
        }
        Effect::Trap(trap) => format!(
            "trap {} store {} cache {} {:08x} index {}",
            trap.kind as u8,
            u8::from(trap.access == Access::Store),
            u8::from(trap.access != Access::Fetch),
            trap.address,
            trap.syscall
        ),
    })
}
