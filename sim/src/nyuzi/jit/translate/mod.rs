//! Turns a trace into x86-64 code, one instruction at a time.
//!
//! A trace is a row of blocks. Each pays for all its ticks at its start, and adds its events to the
//! tally just before its branch, as if that were taken; the next block makes up for the difference.
//! So a branch goes straight to its target's trace, with nothing to do on the way. What an early
//! exit owes is known at translation, and kept in its [`Exit`].

mod access;
mod scalar;
mod vector;

use std::mem::offset_of;

use trilane_isa::nyuzi::{Opcode, Properties, Scalar};
use trilane_isa::object::SymbolId;
use trilane_isa::x86::Mnemonic::*;
use trilane_isa::x86::Size::*;
use trilane_isa::x86::{Assembler, Condition, Gpr, Instruction, Label, Memory, Operand, Target};

use self::vector::{Pair, Pairs};
use super::convention::{
    self, BUDGET, Count, Exit, JUMPS, JumpEntry, JumpTable, ROUTINES, Resume, Routine, TALLY,
    Tally, x86,
};
use super::shortcut::{Shortcut, View};
use crate::nyuzi::exec::{Kind, Op, checks_divisor};
use crate::nyuzi::tlb::PAGE_SHIFT;
use trilane_isa::nyuzi::config::Float;

const RAX: Gpr = Gpr::RAX;
const RCX: Gpr = Gpr::RCX;
const RDX: Gpr = Gpr::RDX;

/// The most instructions paid for at once. What is left of a turn after the last block that it can
/// pay for is interpreted.
const LONGEST_BLOCK: usize = 32;

/// What the code of a trace depends on besides its instructions.
#[derive(Clone, Copy)]
pub struct Context {
    pub paged: bool,
    pub float: Float,
    pub lanes: u8,
    pub ram_bytes: u32,
    /// The lowest address that may be accessed with the MMU off.
    pub null_bytes: u32,
    /// Whether loads look at the marks too.
    pub has_guards: bool,
    /// Whether accesses are noted in a trail.
    pub has_trail: bool,
    /// Where the trace and each [`Routine`] lie in code memory.
    pub offset: usize,
    pub routines: [usize; ROUTINES],
    /// The number of its first exit.
    pub first_exit: usize,
}

pub struct Trace {
    pub bytes: Vec<u8>,
    pub exits: Vec<Exit>,
}

/// Code that rarely runs, and so goes after the trace.
enum Stub {
    /// Takes the trace's exit of this index.
    Exit(usize),
    /// Goes to an address on another page.
    Lookup(u32),
    /// Gives the NaNs in a pair the machine's one pattern, and goes back to the label.
    CanonicalNans(Pair, Label),
    /// Exits unless `sp` is below its limit already, as on a stack that the program made itself.
    BelowStack { exit: Label, back: Label },
}

struct Translator {
    context: Context,
    code: Assembler,
    /// The address of the instruction at hand.
    pc: u32,
    /// The ticks that are paid for and not yet run, the present instruction's among them.
    unspent: u32,
    /// The events that have happened and are not yet in the tally.
    pending: Tally,
    exits: Vec<(Label, Exit)>,
    /// The exit before the instruction at hand, once it needs one.
    side_exit: Option<Label>,
    stubs: Vec<(Label, Stub)>,
    constants: Vec<(Label, Vec<u8>)>,
    pairs: Pairs,
    /// A register that the last instruction set to whether the flags meet a condition.
    compared: Option<(u8, Condition)>,
}

/// Whether `op` can be part of a trace.
pub fn accepts(op: &Op) -> bool {
    match op.kind {
        Kind::Access => !op.opcode.is(Properties::SYNC),
        Kind::Control => matches!(op.opcode, Opcode::Membar | Opcode::IInvalidate | Opcode::DFlush),
        // These may go through `Routine::Interpret`, which cannot report a stack overflow.
        Kind::Scalar => op.data != Scalar::SP.number() || !op.opcode.is(Properties::FLOAT),
        Kind::ScalarExtension | Kind::VectorExtension => true,
        Kind::Trap(_) | Kind::Unfetchable => false,
        Kind::VectorScalar | Kind::VectorVector | Kind::Nop | Kind::Branch => true,
    }
}

pub fn is_conditional(op: &Op) -> bool {
    matches!(op.opcode, Opcode::Bz | Opcode::Bnz)
}

/// Translates `ops`, which lie in one page from `pc` on and must stay where they are while the
/// code lives. If `blocked`, the instruction after them is the interpreter's.
pub fn trace(context: Context, pc: u32, ops: &[Op], blocked: bool) -> Trace {
    let mut translator = Translator {
        context,
        code: Assembler::default(),
        pc,
        unspent: 0,
        pending: Tally::default(),
        exits: Vec::new(),
        side_exit: None,
        stubs: Vec::new(),
        constants: Vec::new(),
        pairs: Pairs::default(),
        compared: None,
    };
    let blocks = ops.split_inclusive(|op| op.kind == Kind::Branch);
    blocks.flat_map(|block| block.chunks(LONGEST_BLOCK)).for_each(|block| translator.block(block));
    if blocked {
        let exit = translator.side_exit();
        translator.emit(x86!(Jmp Qword, exit));
    } else if ops.last().is_some_and(|op| op.kind != Kind::Branch || is_conditional(op)) {
        translator.flush_tally();
        let next = translator.destination(pc, translator.pc);
        translator.emit(x86!(Jmp Qword, next));
    }
    translator.finish()
}

impl Translator {
    fn block(&mut self, ops: &[Op]) {
        let lanes = self.context.lanes;
        let ticks = |op: &Op| if op.opcode.is(Properties::PER_LANE) { lanes.into() } else { 1 };
        (self.unspent, self.compared) = (ops.iter().map(ticks).sum(), None);
        self.emit(x86!(Sub Dword, BUDGET, i64::from(self.unspent)));
        self.side_exit_if(Condition::Below);
        for op in ops {
            let compared = self.compared.take();
            match op.kind {
                Kind::Scalar | Kind::VectorScalar | Kind::VectorVector => self.arithmetic(op),
                Kind::ScalarExtension | Kind::VectorExtension => self.interpret(op),
                Kind::Branch => self.branch(op, compared),
                Kind::Access => self.access(op),
                Kind::Control if op.opcode == Opcode::DFlush => self.flush_line(op),
                Kind::Control | Kind::Nop => {}
                Kind::Trap(_) | Kind::Unfetchable => unreachable!(),
            }
            self.unspent -= ticks(op);
            (self.pc, self.side_exit) = (self.pc.wrapping_add(4), None);
        }
    }

    fn arithmetic(&mut self, op: &Op) {
        let scalar = op.kind == Kind::Scalar;
        let lacks_instruction = self.context.float == Float::Rtl && op.opcode.is(Properties::FLOAT)
            || !scalar && matches!(op.opcode, Opcode::Clz | Opcode::Ctz);
        if lacks_instruction {
            self.interpret(op);
        } else if scalar {
            self.scalar_arithmetic(op);
        } else {
            self.vector_arithmetic(op);
        }
    }

    fn interpret(&mut self, op: &Op) {
        if checks_divisor(op) {
            self.emit(x86!(Cmp Dword, convention::scalar(op.second), 0));
            self.side_exit_if(Condition::Equal);
        }
        self.emit(x86!(Mov Qword, RAX, std::ptr::from_ref(op) as i64));
        self.emit(x86!(Call Qword, Routine::Interpret));
        self.pairs = Pairs::default();
    }

    fn branch(&mut self, op: &Op, compared: Option<(u8, Condition)>) {
        let conditional = is_conditional(op);
        self.pending.add(if conditional { Count::Taken } else { Count::Jump }, 1);
        self.flush_tally();
        let indirect = matches!(op.opcode, Opcode::BRegister | Opcode::CallRegister);
        if indirect {
            self.copy(RDX, convention::scalar(op.first));
        }
        if op.opcode.is(Properties::CALL) {
            self.write_scalar(Scalar::RA.number(), i64::from(self.pc.wrapping_add(4)));
        }
        if indirect {
            return self.look_up();
        }
        let target = self.destination(self.pc, self.pc.wrapping_add(op.immediate));
        if !conditional {
            return self.emit(x86!(Jmp Qword, target));
        }
        let nonzero = match (compared, convention::scalar(op.first)) {
            (Some((slot, condition)), _) if slot == op.first => condition,
            (_, home) => {
                self.emit(match home {
                    Operand::Gpr(_) => x86!(Test Dword, home, home),
                    _ => x86!(Cmp Dword, home, 0),
                });
                Condition::NotEqual
            }
        };
        let taken = if op.opcode == Opcode::Bnz { nonzero } else { nonzero.negated() };
        self.emit(x86!(J Qword, taken, target));
        self.pending.add(Count::Taken, -1);
        self.pending.add(Count::NotTaken, 1);
    }

    /// Where a direct branch goes. Under the MMU, another page may be mapped anew at any time, so
    /// it is looked up. Otherwise the branch leads to an exit until its target has a trace.
    fn destination(&mut self, from: u32, to: u32) -> Target {
        if self.context.paged && from >> PAGE_SHIFT != to >> PAGE_SHIFT {
            return Target::Label(self.stub(Stub::Lookup(to)));
        }
        // As a symbol it keeps a 32-bit displacement, and the relocation says where that is.
        let symbol = SymbolId(ROUTINES + self.exits.len());
        self.exit(Exit { pc: to, unspent: 0, tally: Tally::default(), resume: Resume::Block });
        Target::Symbol(symbol)
    }

    /// Goes to the guest address in `edx`, through the jump table.
    fn look_up(&mut self) {
        let mut key = RDX;
        if self.context.paged {
            self.copy(RAX, RDX);
            let tag = offset_of!(View, code) + offset_of!(Shortcut, readable);
            self.take_shortcut(offset_of!(View, code), tag, 4, Routine::LookupFailed.into());
            self.emit(x86!(Inc Dword, RAX));
            self.emit(x86!(Shl Qword, RAX, 32));
            self.emit(x86!(Or Qword, RAX, RDX));
            key = RAX;
        }
        let scaled = (size_of::<JumpEntry>() / 4).ilog2();
        self.emit(x86!(Rorx Dword, RCX, RDX, i64::from(32 - scaled)));
        self.emit(x86!(And Dword, RCX, (size_of::<JumpTable>() - size_of::<JumpEntry>()) as i64));
        self.emit(x86!(Add Qword, RCX, JUMPS));
        self.emit(x86!(Cmp Qword, key, Memory::at(RCX, offset_of!(JumpEntry, key) as i32)));
        self.emit(x86!(J Qword, Condition::NotEqual, Routine::LookupFailed));
        self.emit(x86!(Jmp Qword, Memory::at(RCX, offset_of!(JumpEntry, code) as i32)));
    }

    fn flush_tally(&mut self) {
        let pending = std::mem::take(&mut self.pending);
        if pending != Tally::default() {
            let counts = self.constant(pending.0.map(u16::to_le_bytes).as_flattened());
            self.emit(x86!(Vpaddw Xmm, TALLY, TALLY, counts));
        }
    }

    /// The exit that leaves the instruction at hand to the interpreter.
    fn side_exit(&mut self) -> Label {
        let (pc, unspent, tally) = (self.pc, self.unspent, self.pending);
        let exit = Exit { pc, unspent, tally, resume: Resume::Anywhere };
        let label = self.side_exit.unwrap_or_else(|| self.exit(exit));
        *self.side_exit.insert(label)
    }

    fn side_exit_if(&mut self, condition: Condition) {
        let exit = self.side_exit();
        self.emit(x86!(J Qword, condition, exit));
    }

    fn exit(&mut self, exit: Exit) -> Label {
        let label = self.stub(Stub::Exit(self.exits.len()));
        self.exits.push((label, exit));
        label
    }

    fn stub(&mut self, stub: Stub) -> Label {
        let label = self.code.new_label();
        self.stubs.push((label, stub));
        label
    }

    fn constant(&mut self, bytes: &[u8]) -> Memory {
        let known =
            self.constants.iter().find(|(_, known)| known == bytes).map(|&(label, _)| label);
        let label = known.unwrap_or_else(|| {
            let label = self.code.new_label();
            self.constants.push((label, bytes.to_vec()));
            label
        });
        Memory::relative(Target::Label(label), 0)
    }

    fn emit(&mut self, instruction: Instruction) {
        self.code.emit(&instruction).expect("the translator emits valid instructions");
    }

    fn finish(mut self) -> Trace {
        let Context { offset, routines, first_exit, .. } = self.context;
        for (label, stub) in std::mem::take(&mut self.stubs) {
            self.code.bind(label);
            match stub {
                Stub::Exit(index) => {
                    self.copy(RAX, (first_exit + index) as i64);
                    self.emit(x86!(Jmp Qword, Routine::Leave));
                }
                Stub::Lookup(pc) => {
                    self.copy(RDX, i64::from(pc));
                    self.look_up();
                }
                Stub::BelowStack { exit, back } => {
                    let sp = self.in_register(convention::scalar(Scalar::SP.number()), RCX);
                    self.emit(x86!(Cmp Dword, sp, convention::stack_limit()));
                    self.emit(x86!(J Qword, Condition::GreaterOrEqual, exit));
                    self.emit(x86!(Jmp Qword, back));
                }
                Stub::CanonicalNans(pair, back) => {
                    self.halves().for_each(|half| self.canonical_nans(Ymm, pair[half]));
                    self.emit(x86!(Jmp Qword, back));
                }
            }
        }
        // The longest first, so that all are aligned.
        self.constants.sort_by_key(|(_, bytes)| std::cmp::Reverse(bytes.len()));
        self.code.align(self.constants.first().map_or(1, |(_, bytes)| bytes.len()));
        for (label, bytes) in &self.constants {
            self.code.bind(*label);
            self.code.data(bytes);
        }
        let mut code = self.code.finish().expect("every label is bound");
        for relocation in std::mem::take(&mut code.relocations) {
            let (field, symbol) = (relocation.offset as usize, relocation.symbol.0);
            let target = routines.get(symbol).copied().unwrap_or_else(|| {
                let (label, exit) = &mut self.exits[symbol - ROUTINES];
                exit.resume = Resume::Branch((offset + field) as u32);
                offset + code.offset(*label).expect("every label is bound")
            });
            let distance = target as i64 + relocation.addend - (offset + field) as i64;
            code.bytes[field..field + 4].copy_from_slice(&(distance as i32).to_le_bytes());
        }
        Trace { bytes: code.bytes, exits: self.exits.into_iter().map(|(_, exit)| exit).collect() }
    }
}
