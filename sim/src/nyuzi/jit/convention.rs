//! What translated code and the simulator agree on: who has which host register, what the stack
//! holds, and the routines that lead in and out.

use std::marker::PhantomData;
use std::mem::offset_of;

use trilane_isa::object::SymbolId;
use trilane_isa::x86::Mnemonic::*;
use trilane_isa::x86::Size::*;
use trilane_isa::x86::{Assembler, EncodeError, Gpr, Memory, Operand, Target, Vector};

use super::shortcut::View;
use crate::nyuzi::exec::{Op, arithmetic};
use crate::nyuzi::memory::Lanes;
use crate::nyuzi::stats::{Counters, Event};
use crate::nyuzi::trail::Step;
use crate::nyuzi::{self, Thread};
use trilane_isa::nyuzi::config::Float;

/// Points at the thread's scalars, so that each is within a one-byte displacement.
const THREAD: Gpr = Gpr::RBP;
pub const RAM: Gpr = Gpr::RBX;
pub const MARKS: Gpr = Gpr::R14;
/// The ticks that may still be spent.
pub const BUDGET: Gpr = Gpr::R15;
/// Holds a [`Tally`]. The vector unit is idle in scalar code, and leaves the flags alone.
pub const TALLY: Vector = Vector::new(15);

/// The guest registers that live in host registers: those that compilers choose first, and `sp`.
/// Their upper halves are always 0. `rax`, `rcx` and `rdx` are scratch.
const PINNED: [(u8, Gpr); 8] = [
    (0, Gpr::RSI),
    (1, Gpr::RDI),
    (2, Gpr::R8),
    (3, Gpr::R9),
    (4, Gpr::R10),
    (5, Gpr::R11),
    (6, Gpr::R12),
    (30, Gpr::R13),
];
const CALLEE_SAVED: [Gpr; 6] = [Gpr::RBX, Gpr::RBP, Gpr::R12, Gpr::R13, Gpr::R14, Gpr::R15];

/// Room on the stack for one vector.
pub const SPARE_LANES: Memory = Memory::at(Gpr::RSP, 0);
/// Holds the address of the thread's [`View`].
pub const VIEW: Memory = Memory::at(Gpr::RSP, 128);
/// Holds the address of the [`JumpTable`].
pub const JUMPS: Memory = Memory::at(Gpr::RSP, 136);
const FRAME: Memory = Memory::at(Gpr::RSP, 144);
/// Holds the address of the trail's next [`Step`].
pub const TRAIL: Memory = Memory::at(Gpr::RSP, 152);
/// With the return address and the saved registers, a multiple of 16.
const STACK_BYTES: i64 = 168;

/// The largest budget of one entry, so that no count of a [`Tally`] overflows.
pub const MOST_TICKS: u16 = u16::MAX;

/// The home of a slot of the thread's scalar file.
pub fn scalar(slot: u8) -> Operand {
    let pinned = PINNED.iter().find(|&&(guest, _)| guest == slot);
    pinned.map_or(scalar_in_memory(slot).into(), |&(_, host)| host.into())
}

fn scalar_in_memory(slot: u8) -> Memory {
    Memory::at(THREAD, 4 * i32::from(slot))
}

/// The home of a vector register.
pub fn vector(number: u8) -> Memory {
    in_thread(offset_of!(Thread, vectors) + size_of::<Lanes>() * usize::from(number % 32))
}

pub fn stack_limit() -> Memory {
    in_thread(offset_of!(Thread, stack_limit))
}

fn in_thread(offset: usize) -> Memory {
    Memory::at(THREAD, offset as i32 - offset_of!(Thread, scalars) as i32)
}

/// Something that translated code counts.
#[derive(Clone, Copy)]
pub enum Count {
    Load,
    Store,
    Jump,
    Taken,
    NotTaken,
    /// A lane of a gather or scatter other than its last.
    ExtraLane,
}

/// One wrapping number for each [`Count`], so that one instruction adds to them all.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Tally(pub [u16; 8]);

impl Tally {
    pub fn add(&mut self, count: Count, amount: i16) {
        self.0[count as usize] = self.0[count as usize].wrapping_add_signed(amount);
    }

    pub fn plus(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane].wrapping_add(other.0[lane])))
    }

    pub fn extra_lanes(self) -> u64 {
        self.0[Count::ExtraLane as usize].into()
    }

    pub fn add_events_to(self, counters: &mut Counters) {
        for (count, event) in [
            (Count::Load, Event::LoadHit),
            (Count::Store, Event::Store),
            (Count::Jump, Event::Jump),
            (Count::Taken, Event::BranchTaken),
            (Count::NotTaken, Event::BranchNotTaken),
        ] {
            counters.add(event, self.0[count as usize].into());
        }
    }
}

/// A way out of a trace, and what the trace has yet to account for when it is taken.
#[derive(Clone, Copy)]
pub struct Exit {
    pub pc: u32,
    /// Ticks that were paid for but not run.
    pub unspent: u32,
    pub tally: Tally,
    pub resume: Resume,
}

/// How a thread came to where it stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resume {
    /// It stopped there. After an exit, the interpreter must take the next instruction.
    Anywhere,
    /// It finished a block.
    Block,
    /// It took a direct branch, whose displacement lies at this offset in code memory.
    Branch(u32),
}

/// The number of the exit that a failed look-up takes. It has set the thread's `pc`.
pub const LOOKUP_FAILED: u32 = u32::MAX;

/// Remembers the traces of recent targets, by the low bits of their addresses.
pub type JumpTable = [JumpEntry; 1 << 12];

#[derive(Clone, Copy)]
#[repr(C)]
pub struct JumpEntry {
    /// See [`Place::key`](super::cache::Place::key).
    pub key: u64,
    pub code: usize,
}

/// The arguments and results of the entry routine.
#[repr(C)]
pub struct Frame<'a> {
    code: usize,
    thread: &'a mut Thread,
    ram: *mut u32,
    marks: *const u8,
    view: Option<&'a View>,
    jumps: &'a JumpTable,
    /// The room in the trail: where it starts, and how far it has been used.
    trail: [*mut Step; 2],
    pub budget: u32,
    pub tally: Tally,
    memory: PhantomData<&'a mut nyuzi::Memory>,
}

impl<'a> Frame<'a> {
    /// Panics unless RAM has the `ram_bytes` that the code checks against, and a mark for each word; and
    /// unless a trail can hold a step for each tick, which is the most that the code leaves.
    pub fn new(
        code: usize,
        thread: &'a mut Thread,
        (memory, ram_bytes): (&'a mut nyuzi::Memory, u32),
        view: Option<&'a View>,
        jumps: &'a JumpTable,
        budget: u32,
    ) -> Self {
        let trail = memory.trail.as_mut().map_or(std::ptr::null_mut(), |trail| {
            if trail.room().len() < budget as usize {
                trail.take();
            }
            assert!(trail.room().len() >= budget as usize);
            trail.room().as_mut_ptr()
        });
        let (words, marks) = memory.words_and_marks();
        assert!(words.len() == ram_bytes as usize / 4 && marks.len() == words.len());
        let (ram, marks, tally) = (words.as_mut_ptr(), marks.as_ptr(), Tally::default());
        Self {
            code,
            thread,
            ram,
            marks,
            view,
            jumps,
            trail: [trail; 2],
            budget,
            tally,
            memory: PhantomData,
        }
    }

    /// How many steps the code has left in the trail.
    pub fn steps(&self) -> usize {
        (self.trail[1].addr() - self.trail[0].addr()) / size_of::<Step>()
    }
}

/// Code that all traces share.
#[derive(Clone, Copy)]
pub enum Routine {
    /// Returns to the simulator, with the number of an [`Exit`] in `eax`.
    Leave,
    /// Returns to the simulator, to find the trace for the address in `edx`.
    LookupFailed,
    /// Called to interpret the arithmetic [`Op`] that `rax` points at. Keeps no vector register.
    Interpret,
}

pub const ROUTINES: usize = 3;

impl From<Routine> for Operand {
    fn from(routine: Routine) -> Self {
        Target::Symbol(SymbolId(routine as usize)).into()
    }
}

/// Builds an instruction: `x86!(Add Dword, left, right)`.
macro_rules! x86 {
    ($mnemonic:ident $size:ident $(, $operand:expr)*) => {
        $mnemonic.of($size)$(.with($operand))*
    };
}
pub(super) use x86;

extern "sysv64" fn interpret(thread: &mut Thread, op: &Op, rtl: bool) {
    arithmetic(thread, op, if rtl { Float::Rtl } else { Float::Ieee });
}

/// The entry routine followed by each [`Routine`], and the offsets of those.
pub fn routines(float: Float) -> Result<(Vec<u8>, [usize; ROUTINES]), EncodeError> {
    let field = |offset: usize| Memory::at(Gpr::RDX, offset as i32);
    let load = PINNED.map(|(guest, host)| x86!(Mov Dword, host, scalar_in_memory(guest)));
    let save = PINNED.map(|(guest, host)| x86!(Mov Dword, scalar_in_memory(guest), host));
    let mut assembler = Assembler::default();
    let labels @ [leave, lookup_failed, call_interpreter] =
        [(); ROUTINES].map(|()| assembler.new_label());

    let mut entering = Vec::from(CALLEE_SAVED.map(|register| x86!(Push Qword, register)));
    entering.extend([
        x86!(Sub Qword, Gpr::RSP, STACK_BYTES),
        x86!(Mov Qword, Gpr::RDX, Gpr::RDI),
        x86!(Mov Qword, FRAME, Gpr::RDX),
        x86!(Mov Qword, THREAD, field(offset_of!(Frame, thread))),
        x86!(Add Qword, THREAD, offset_of!(Thread, scalars) as i64),
        x86!(Mov Qword, RAM, field(offset_of!(Frame, ram))),
        x86!(Mov Qword, MARKS, field(offset_of!(Frame, marks))),
        x86!(Mov Dword, BUDGET, field(offset_of!(Frame, budget))),
        x86!(Mov Qword, Gpr::RAX, field(offset_of!(Frame, view))),
        x86!(Mov Qword, VIEW, Gpr::RAX),
        x86!(Mov Qword, Gpr::RAX, field(offset_of!(Frame, jumps))),
        x86!(Mov Qword, JUMPS, Gpr::RAX),
        x86!(Mov Qword, Gpr::RAX, field(offset_of!(Frame, trail))),
        x86!(Mov Qword, TRAIL, Gpr::RAX),
        x86!(Vpxor Xmm, TALLY, TALLY, TALLY),
    ]);
    entering.extend(load);
    entering.push(x86!(Jmp Qword, field(offset_of!(Frame, code))));

    let failing = vec![
        x86!(Mov Dword, in_thread(offset_of!(Thread, pc)), Gpr::RDX),
        x86!(Mov Dword, Gpr::RAX, i64::from(LOOKUP_FAILED)),
    ];

    let mut leaving = Vec::from(save);
    leaving.extend([
        x86!(Mov Qword, Gpr::RDX, FRAME),
        x86!(Mov Dword, field(offset_of!(Frame, budget)), BUDGET),
        x86!(Mov Qword, Gpr::RCX, TRAIL),
        x86!(Mov Qword, field(offset_of!(Frame, trail) + size_of::<usize>()), Gpr::RCX),
        x86!(Vmovdqu Xmm, field(offset_of!(Frame, tally)), TALLY),
        x86!(Vzeroupper Qword),
        x86!(Add Qword, Gpr::RSP, STACK_BYTES),
    ]);
    leaving.extend(CALLEE_SAVED.iter().rev().map(|&register| x86!(Pop Qword, register)));
    leaving.push(x86!(Ret Qword));

    let mut calling = Vec::from(save);
    calling.extend([
        x86!(Sub Qword, Gpr::RSP, 24),
        x86!(Vmovdqu Xmm, Memory::at(Gpr::RSP, 0), TALLY),
        x86!(Vzeroupper Qword),
        x86!(Lea Qword, Gpr::RDI, in_thread(0)),
        x86!(Mov Qword, Gpr::RSI, Gpr::RAX),
        x86!(Mov Dword, Gpr::RDX, i64::from(float == Float::Rtl)),
        x86!(Mov Qword, Gpr::RAX, interpret as *const () as i64),
        x86!(Call Qword, Gpr::RAX),
        x86!(Vmovdqu Xmm, TALLY, Memory::at(Gpr::RSP, 0)),
        x86!(Add Qword, Gpr::RSP, 24),
    ]);
    calling.extend(load);
    calling.push(x86!(Ret Qword));

    let enter = assembler.new_label();
    for (label, body) in
        [(enter, entering), (lookup_failed, failing), (leave, leaving), (call_interpreter, calling)]
    {
        assembler.bind(label);
        body.iter().try_for_each(|instruction| assembler.emit(instruction))?;
    }
    let code = assembler.finish()?;
    let offsets = labels.map(|label| code.offset(label).expect("bound above"));
    Ok((code.bytes, offsets))
}
