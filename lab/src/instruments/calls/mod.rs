//! Checks, as a Nyuzi program runs, that its own code keeps the calling convention.
//!
//! Each register and stack word is either set, or holds an [`Unset`] that says why not. A call puts
//! one in every register that the callee may not rely on. It travels through stores and loads, so a
//! callee-saved register was preserved just if it holds its own again at the return.
//!
//! In assembly, to read an unset value is a fault at once. Compiled code does so harmlessly, as when
//! it copies padding; there the value is followed until it decides a branch, an address or an output.

mod findings;
mod stack;
mod thread;

use rustc_hash::FxHashMap;
use trilane_isa::nyuzi::{Instruction, Opcode, Operand, Properties, Register, Scalar};
use trilane_isa::{Image, SourceLine};
use trilane_sim::nyuzi::{Config, Effect, Observer, Site};

use self::findings::Findings;
use self::stack::Stack;
use self::thread::{Thread, Unset, Why, is_callee_saved};

/// Addresses from here on are devices.
const DEVICES: u32 = 0xffff_0000;
/// No frame is larger, so a library that moves `sp` further has changed stacks.
const LARGEST_FRAME: u32 = 1 << 20;

/// Whose an instruction is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Author {
    Assembly,
    Compiler,
    /// Also objects, which have no lines.
    Library,
}

/// The observer behind `--check-calls`.
pub(super) struct CallChecker<'a> {
    image: &'a Image,
    saves_vectors: bool,
    decoded: FxHashMap<(u32, u32), Option<(Instruction, Author)>>,
    threads: Vec<Thread>,
    stack: Stack,
    findings: Findings<'a>,
    /// Whether the program has gone so wrong that what follows would only mislead.
    is_lost: bool,
}

impl<'a> CallChecker<'a> {
    /// `notes` is told of each fault as it is found.
    pub fn new(image: &'a Image, machine: &Config, notes: &'a dyn Fn(&str)) -> Self {
        CallChecker {
            image,
            saves_vectors: machine.lanes <= 16,
            decoded: FxHashMap::default(),
            threads: vec![Thread::default(); machine.thread_count() as usize],
            stack: Stack::default(),
            findings: Findings::new(image, notes),
            is_lost: false,
        }
    }

    /// How many faults it has found.
    pub fn faults(&self) -> usize {
        self.findings.count()
    }

    fn author(&self, pc: u32) -> Author {
        // Compiled code has a few instructions that are on no line.
        let start = || self.image.symbol_at(pc).filter(|it| it.size > 0).map(|it| it.address);
        let nearby = || self.image.lines.range(start()?..=pc).find_map(|it| it.1.as_ref());
        match self.image.line_at(pc).or_else(nearby) {
            Some(SourceLine { file, .. }) if file.ends_with(".s") || file.ends_with(".S") => {
                Author::Assembly
            }
            Some(_) => Author::Compiler,
            None => Author::Library,
        }
    }

    fn decode(&mut self, site: Site) -> Option<(Instruction, Author)> {
        if let Some(&known) = self.decoded.get(&(site.pc, site.word)) {
            return known;
        }
        let decoded = Instruction::decode(site.word).map(|it| (it, self.author(site.pc)));
        *self.decoded.entry((site.pc, site.word)).or_insert(decoded)
    }

    /// What `register` holds, now that the instruction at `site` reads it.
    fn read(&mut self, site: Site, author: Author, register: Register) -> Option<Unset> {
        let thread = &mut self.threads[site.thread];
        let mut unset = thread.state(register)?;
        if author == Author::Assembly {
            self.findings.unset(unset.read_at(site.pc));
            thread.excuse(register);
            return None;
        }
        unset = unset.read_at(if author == Author::Library { thread.last_own()? } else { site.pc });
        Some(unset)
    }

    /// The instruction's outcome depends on `register`.
    fn rely_on(&mut self, site: Site, author: Author, register: Register) {
        if let Some(unset) = self.read(site, author, register) {
            self.findings.unset(unset);
        }
    }

    fn access(&mut self, site: Site, instruction: Instruction, author: Author) {
        let (Some(data), Some(pointer)) = (instruction.data, instruction.first) else { return };
        // Lanes that the mask leaves out may be anything.
        if !pointer.is_vector() {
            self.rely_on(site, author, pointer);
        }
        let thread = &mut self.threads[site.thread];
        let Some((address, size)) = thread.accessed else {
            let (Register::Scalar(pointer), Register::Scalar(value)) = (pointer, data) else {
                return instruction
                    .destination()
                    .into_iter()
                    .for_each(|it| thread.set_state(it, None));
            };
            if !instruction.opcode.is(Properties::STORE) {
                return thread.set_state(data, None);
            }
            // A device that is given an address on the stack may write wherever that leads.
            if thread.value(pointer) >= DEVICES && thread.is_on_stack(thread.value(value)) {
                self.stack.fill(thread.live_stack());
            }
            return self.rely_on(site, author, data);
        };
        let is_on_stack = thread.is_on_stack(address);
        if instruction.opcode.is(Properties::STORE) {
            // To save a register is not to read it.
            let is_saved = is_on_stack || author != Author::Assembly || is_callee_saved(data);
            let state = if is_saved { thread.state(data) } else { self.read(site, author, data) };
            return self.stack.store(address, size, state.filter(|_| instruction.mask.is_none()));
        }
        let mut state = self.stack.saved(address, size);
        if is_on_stack && author != Author::Library && self.stack.is_unset(address, size) {
            let offset = address.wrapping_sub(thread.stack_pointer) as i32;
            state = Some(Unset::new(Why::Slot(offset)).read_at(site.pc));
            if author == Author::Assembly && !data.is_vector() {
                state.take().into_iter().for_each(|it| self.findings.unset(it));
            }
        }
        let is_whole = instruction.mask.is_none() && !pointer.is_vector();
        thread.set_state(data, state.filter(|_| is_whole));
    }

    fn compute(&mut self, site: Site, instruction: Instruction, author: Author) {
        let second = instruction.second.and_then(|it| match it {
            Operand::Register(register) => Some(register),
            Operand::Immediate(_) => None,
        });
        let destination = instruction.destination();
        if let (Opcode::Move, Some(from), Some(to), None) =
            (instruction.opcode, second, destination, instruction.mask)
        {
            let thread = &mut self.threads[site.thread];
            match thread.state(from) {
                state if from == to => return thread.set_state(to, state),
                // This may be how the register is saved or restored, so it is no fault yet.
                Some(unset @ Unset { why: Why::Callers(home), is_derived: false, .. }) => {
                    let is_own = author != Author::Library;
                    let reader = unset.reader.or(is_own.then_some(site.pc)).filter(|_| to != home);
                    return thread.set_state(to, Some(Unset { reader, ..unset }));
                }
                _ => {}
            }
        }
        let stored = instruction.data.filter(|_| destination.is_none());
        let is_zeroing =
            matches!(instruction.opcode, Opcode::Xor | Opcode::SubI) && instruction.first == second;
        let sources = [instruction.first, second, instruction.extra, stored];
        let (mut state, mut all_unset) = (None, second.is_some());
        for source in sources.into_iter().flatten().filter(|_| !is_zeroing) {
            let found = self.read(site, author, source);
            (state, all_unset) = (state.or(found), all_unset && found.is_some());
        }
        // That is how a bit field is written, or a lane.
        let is_insertion = author == Author::Compiler
            && matches!(instruction.opcode, Opcode::And | Opcode::Or)
            && !all_unset;
        let state =
            state.filter(|it| instruction.mask.is_none() && (it.is_derived || !is_insertion));
        let derived = |it: Unset| Unset {
            is_derived: it.is_derived || instruction.opcode != Opcode::Move,
            ..it
        };
        destination
            .into_iter()
            .for_each(|it| self.threads[site.thread].set_state(it, state.map(derived)));
    }

    fn branch(&mut self, site: Site, instruction: Instruction, author: Author, next_pc: u32) {
        instruction.first.into_iter().for_each(|it| self.rely_on(site, author, it));
        let is_own = author != Author::Library;
        if instruction.opcode.is(Properties::CALL) {
            let calls_own = self.author(next_pc) != Author::Library;
            let thread = &mut self.threads[site.thread];
            thread.set_state(Scalar::RA.into(), None);
            // A call of the next instruction may only fetch its address.
            if next_pc != site.pc.wrapping_add(4) || self.findings.starts_function(next_pc) {
                thread.enter(site.pc, author, (next_pc, calls_own), self.saves_vectors);
            }
            return;
        }
        let thread = &mut self.threads[site.thread];
        let (Opcode::BRegister, Some(frame)) = (instruction.opcode, thread.frames.last()) else {
            if instruction == Instruction::RET {
                thread.forget();
            }
            return;
        };
        let is_back = next_pc == frame.call.wrapping_add(4);
        let drift = thread.stack_pointer.wrapping_sub(frame.stack_pointer) as i32;
        if instruction != Instruction::RET && !(is_back && drift == 0) {
            return;
        }
        if is_own || frame.is_own {
            let at = if is_own { site.pc } else { thread.last_own().unwrap_or(frame.callee) };
            if drift != 0 {
                self.findings.unbalanced(at, frame, drift);
            } else if !is_back {
                self.findings.astray(at, frame);
            } else {
                for (register, writer) in thread.clobbered(self.saves_vectors) {
                    self.findings.clobbered(writer, at, frame, register);
                }
            }
            self.is_lost |= drift != 0 || !is_back;
        }
        if is_back && drift == 0 { thread.leave(self.saves_vectors) } else { thread.forget() }
    }

    /// Frees what `sp` has risen past.
    fn follow_stack(&mut self, site: Site, instruction: Instruction, author: Author) {
        let thread = &mut self.threads[site.thread];
        let new = thread.value(Scalar::SP);
        let old = std::mem::replace(&mut thread.stack_pointer, new);
        let is_far = new.abs_diff(old) > LARGEST_FRAME && instruction.opcode == Opcode::Move;
        // As `longjmp` and threads do.
        if author == Author::Library && (instruction.opcode.is(Properties::LOAD) || is_far) {
            thread.forget();
        } else if let Some(outermost) = thread.frames.first() {
            self.stack.free(old..new.min(outermost.stack_pointer));
        }
    }
}

impl Observer for CallChecker<'_> {
    fn effect(&mut self, site: Site, effect: Effect<'_>) {
        let thread = &mut self.threads[site.thread];
        match effect {
            Effect::Scalar(register, value) => thread.set_value(register, value),
            Effect::Load { address, size } => {
                // A vector that straddles two lines is read in two parts.
                let (first, before) = thread.accessed.unwrap_or((address, 0));
                thread.accessed = Some((first, before + size));
            }
            Effect::Store { address, size, .. } => thread.accessed = Some((address, size)),
            Effect::BlockStore { address, size, mask, values } => {
                let lanes = (0..values.len() as u32).filter(|lane| mask >> lane & 1 != 0);
                lanes.for_each(|it| self.stack.store(address.wrapping_add(it * size), size, None));
                let is_whole = mask.count_ones() as usize >= values.len();
                thread.accessed = is_whole.then_some((address, size * values.len() as u32));
            }
            Effect::ScatterStore { address, .. } => self.stack.store(address, 4, None),
            Effect::Trap(_) => thread.accessed = None,
            _ => {}
        }
    }

    fn retired(&mut self, site: Site, next_pc: u32) {
        let Some((instruction, author)) = self.decode(site).filter(|_| !self.is_lost) else {
            return;
        };
        if author == Author::Assembly {
            instruction.mask.into_iter().for_each(|it| self.rely_on(site, author, it.into()));
        }
        match instruction.opcode {
            _ if instruction == Instruction::NOP => {}
            opcode if opcode.is(Properties::BRANCH) => {
                self.branch(site, instruction, author, next_pc)
            }
            opcode if opcode.is(Properties::LOAD | Properties::STORE) => {
                self.access(site, instruction, author)
            }
            _ => self.compute(site, instruction, author),
        }
        let thread = &mut self.threads[site.thread];
        thread.accessed = None;
        if author != Author::Library {
            thread.ran_own(site.pc, instruction.destination());
        }
        if instruction.destination() == Some(Scalar::SP.into()) {
            self.follow_stack(site, instruction, author);
        }
        let falls = next_pc == site.pc.wrapping_add(4) && author == Author::Assembly;
        if falls
            && !instruction.opcode.is(Properties::CALL)
            && self.image.line_at(next_pc).is_none()
        {
            self.findings.unended(site.pc);
            self.is_lost = true;
        }
    }

    fn wants_pause(&mut self) -> bool {
        self.is_lost
    }
}
