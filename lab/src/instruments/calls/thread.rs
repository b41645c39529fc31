//! What is known of one thread's registers, and of the calls that it is in.

use std::ops::Range;

use trilane_isa::nyuzi::{Register, Scalar, Vector};

use super::Author;

/// How far below `sp` an access is still taken to be meant for the stack.
const BELOW_STACK: u32 = 4096;

/// Why a value is not set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Why {
    /// Nothing has written the register since the thread or the function began.
    Fresh(Register),
    /// The register is callee-saved, and this is what the caller keeps there.
    Callers(Register),
    /// The call at this address may have overwritten the register.
    Overwritten(Register, u32),
    /// Nothing has been stored this far from `sp`.
    Slot(i32),
}

/// A value that the program has no right to.
#[derive(Clone, Copy)]
pub(super) struct Unset {
    pub why: Why,
    /// The first instruction of the user's that read it.
    pub reader: Option<u32>,
    /// Whether it is the result of arithmetic on such a value.
    pub is_derived: bool,
}

impl Unset {
    pub fn new(why: Why) -> Unset {
        Unset { why, reader: None, is_derived: false }
    }

    pub fn read_at(self, pc: u32) -> Unset {
        Unset { reader: self.reader.or(Some(pc)), ..self }
    }
}

/// A call that has not returned.
#[derive(Clone)]
pub(super) struct Frame {
    pub call: u32,
    pub callee: u32,
    /// Whether the callee is the user's.
    pub is_own: bool,
    pub stack_pointer: u32,
    caller: Author,
    global_pointer: u32,
    /// What the caller had in each of [`saved`], and which instruction put it there.
    kept: Vec<(Option<Unset>, u32)>,
    /// The caller's [`Thread::written`].
    written: u64,
}

#[derive(Clone)]
pub(super) struct Thread {
    pub frames: Vec<Frame>,
    /// As it was before the current instruction.
    pub stack_pointer: u32,
    /// The address and size of what the current instruction has read or written.
    pub accessed: Option<(u32, u32)>,
    values: [u32; 32],
    states: [Option<Unset>; 64],
    /// The last instruction of the user's that wrote each register.
    writers: [u32; 64],
    /// A bit for each register that has been written since the last call began.
    written: u64,
    last_own: Option<u32>,
}

fn index(register: Register) -> usize {
    usize::from(register.number()) + if register.is_vector() { 32 } else { 0 }
}

fn scalars(numbers: impl IntoIterator<Item = u8>) -> impl Iterator<Item = Register> {
    numbers.into_iter().map(|it| Scalar::new(it).into())
}

fn vectors(numbers: Range<u8>) -> impl Iterator<Item = Register> {
    numbers.map(|it| Vector::new(it).into())
}

fn first_saved_vector(saves_vectors: bool) -> u8 {
    if saves_vectors { 26 } else { 32 }
}

/// The callee-saved registers, but for `gp` and `sp`, which are always set.
fn saved(saves_vectors: bool) -> impl Iterator<Item = Register> {
    scalars((24..28).chain([Scalar::FP.number()]))
        .chain(vectors(first_saved_vector(saves_vectors)..32))
}

pub(super) fn is_callee_saved(register: Register) -> bool {
    saved(true).any(|it| it == register)
}

impl Default for Thread {
    fn default() -> Thread {
        let mut thread = Thread {
            frames: Vec::new(),
            stack_pointer: 0,
            accessed: None,
            values: [0; 32],
            states: [None; 64],
            writers: [0; 64],
            written: 0,
            last_own: None,
        };
        thread.spoil(scalars(0..28).chain(vectors(0..32)), Why::Fresh);
        thread
    }
}

impl Thread {
    pub fn value(&self, register: Scalar) -> u32 {
        self.values[usize::from(register.number())]
    }

    pub fn set_value(&mut self, register: Scalar, value: u32) {
        self.values[usize::from(register.number())] = value;
    }

    pub fn state(&self, register: Register) -> Option<Unset> {
        self.states[index(register)]
    }

    pub fn set_state(&mut self, register: Register, state: Option<Unset>) {
        self.states[index(register)] = state;
        self.written |= 1 << index(register);
    }

    /// A read of `register` has been reported, so the next need not be.
    pub fn excuse(&mut self, register: Register) {
        self.states[index(register)].take_if(|it| it.why != Why::Callers(register));
    }

    /// The latest instruction of the user's. While the library runs, that is the call.
    pub fn last_own(&self) -> Option<u32> {
        self.last_own
    }

    pub fn ran_own(&mut self, pc: u32, destination: Option<Register>) {
        self.last_own = Some(pc);
        destination.into_iter().for_each(|it| self.writers[index(it)] = pc);
    }

    pub fn live_stack(&self) -> Range<u32> {
        self.stack_pointer..self.frames.first().map_or(0, |it| it.stack_pointer)
    }

    pub fn is_on_stack(&self, address: u32) -> bool {
        let Range { start, end } = self.live_stack();
        (start.saturating_sub(BELOW_STACK)..end).contains(&address)
    }

    fn spoil(&mut self, registers: impl Iterator<Item = Register>, why: impl Fn(Register) -> Why) {
        registers.for_each(|it| self.states[index(it)] = Some(Unset::new(why(it))));
    }

    /// The instruction at `call` has called `callee`, which may be the user's own.
    pub fn enter(
        &mut self,
        call: u32,
        caller: Author,
        (callee, is_own): (u32, bool),
        saves_vectors: bool,
    ) {
        let kept = saved(saves_vectors).map(|it| (self.state(it), self.writers[index(it)]));
        self.frames.push(Frame {
            call,
            callee,
            is_own,
            stack_pointer: self.stack_pointer,
            caller,
            global_pointer: self.value(Scalar::GP),
            kept: kept.collect(),
            written: std::mem::take(&mut self.written),
        });
        self.spoil(scalars(8..24).chain(vectors(8..first_saved_vector(saves_vectors))), Why::Fresh);
        self.spoil(saved(saves_vectors), Why::Callers);
        saved(saves_vectors).for_each(|it| self.writers[index(it)] = callee);
    }

    /// The callee-saved registers that are not as the innermost call found them, each with its last writer.
    pub fn clobbered(&self, saves_vectors: bool) -> impl Iterator<Item = (Register, u32)> {
        let is_intact =
            |it| self.state(it).is_some_and(|is| is.why == Why::Callers(it) && !is.is_derived);
        let has_moved =
            self.frames.last().is_some_and(|it| it.global_pointer != self.value(Scalar::GP));
        (saved(saves_vectors).filter(move |&it| !is_intact(it)))
            .chain(has_moved.then_some(Scalar::GP.into()))
            .map(|it| (it, self.writers[index(it)]))
    }

    /// The innermost call has returned.
    pub fn leave(&mut self, saves_vectors: bool) {
        let Some(Frame { call, caller, kept, written, .. }) = self.frames.pop() else { return };
        for (register, (state, writer)) in saved(saves_vectors).zip(kept) {
            (self.states[index(register)], self.writers[index(register)]) = (state, writer);
        }
        // Results come in the first six registers. A callee may hand its first arguments back untouched.
        let by_callee = self.written;
        let is_stale =
            |it: &Register| caller == Author::Assembly && by_callee >> index(*it) & 1 == 0;
        let others = scalars(6..24).chain(vectors(6..first_saved_vector(saves_vectors)));
        let spoilt = scalars(2..6).filter(is_stale).chain(others);
        self.spoil(spoilt, |it| Why::Overwritten(it, call));
        self.written |= written;
    }

    /// The thread has left its calls some other way, so all is taken to be well.
    pub fn forget(&mut self) {
        self.frames.clear();
        self.states = [None; 64];
    }
}
