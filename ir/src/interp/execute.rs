//! The inner loop. A thread's calls live in its own tables, never on the host's stack.

use std::rc::Rc;

use smallvec::SmallVec;

use super::code::{Code, NO_EDGE, Step};
use super::{Fault, Host, Interpreter, Stop};
use crate::eval::{self, Operand, float, integer, low_bits, sign_extend};
use crate::{Op, Value};

/// A call in progress.
pub(super) struct Frame<'m> {
    pub code: Rc<Code<'m>>,
    /// The step after the one that is running.
    pub next: usize,
    /// Where its slots start in [`Thread::slots`].
    pub base: usize,
    /// How many of [`Thread::objects`] belong to its callers.
    pub objects: usize,
    /// The address of its unnamed arguments.
    pub variadic_area: u64,
}

/// One flow of control.
#[derive(Default)]
pub(super) struct Thread<'m> {
    pub frames: Vec<Frame<'m>>,
    pub slots: Vec<u64>,
    /// Live stack objects, each with the bytes taken by it and all before it.
    pub objects: Vec<(u64, u64)>,
    /// The answers to [`Op::Grid`] by query and axis, in a kernel.
    pub grid: Option<[[u32; 3]; 4]>,
    /// What the outermost function returned.
    pub results: Vec<u64>,
}

const BAD_DIVISION: &str = "division by zero, or of the least integer by -1";

impl<'m> Interpreter<'m> {
    /// Runs `thread` until it has no frames left or must wait for others.
    pub(super) fn run(&mut self, host: &mut dyn Host, thread: &mut Thread<'m>) -> Result<(), Stop> {
        while let Some(frame) = thread.frames.last_mut() {
            let code = Rc::clone(&frame.code);
            let outcome = self.run_steps(&code, &mut frame.next, &mut thread.slots[frame.base..]);
            let value = code.values[frame.next - 1];
            let node = &code.function[value];
            if outcome.is_ok() && matches!(node.op, Op::Barrier | Op::Warp(_)) {
                return Ok(());
            }
            let outcome = outcome.map_err(Stop::from).and_then(|()| match &node.op {
                Op::Call(signature) => self.perform_call(host, thread, &code, value, signature),
                _ => Ok(self.perform(thread, &code, value)?),
            });
            if let Err(mut stop) = outcome {
                if let Stop::Fault(fault) = &mut stop {
                    fault.locate(self.module, thread);
                }
                return Err(stop);
            }
        }
        Ok(())
    }

    /// Runs up to and including the fetch of a [`Step::Other`].
    fn run_steps(
        &mut self,
        code: &Code<'m>,
        next: &mut usize,
        slots: &mut [u64],
    ) -> Result<(), Fault> {
        macro_rules! slot {
            ($index:expr) => {
                slots[$index as usize]
            };
        }
        loop {
            let step = code.steps[*next];
            *next += 1;
            if self.executed == self.options.max_instructions {
                let limit = self.executed;
                return Err(Fault::new(format!("the limit of {limit} instructions was reached")));
            }
            self.executed += 1;
            match step {
                Step::Integer { op, bits, to, left, right } => {
                    let result = integer::binary(op, bits.into(), slot!(left), slot!(right));
                    slot!(to) = result.ok_or_else(|| Fault::new(BAD_DIVISION))?;
                }
                Step::Float { op, lane, to, left, right } => {
                    let result = float::binary(op, lane, slot!(left), slot!(right));
                    slot!(to) = result.ok_or_else(|| Fault::new("integer operation on floats"))?;
                }
                Step::Compare { predicate, bits, to, left, right } => {
                    let holds = integer::compare(predicate, bits.into(), slot!(left), slot!(right));
                    slot!(to) = holds.into();
                }
                Step::Resize { from_bits, bits, to, from } => {
                    let extended = sign_extend(slot!(from), from_bits.into());
                    slot!(to) = extended as u64 & low_bits(bits.into());
                }
                Step::Offset { index_bits, bits, stride, to, base, index } => {
                    let index = sign_extend(slot!(index), index_bits.into()) as u64;
                    let address = slot!(base).wrapping_add(index.wrapping_mul(stride));
                    slot!(to) = address & low_bits(bits.into());
                }
                Step::Select { words, to, condition, choices } => {
                    copy(slots, to, choices[slot!(condition) as usize & 1], words);
                }
                Step::Copy { words, to, from } => copy(slots, to, from, words),
                Step::Load { bits, to, address } => {
                    let word = self.memory.load(slot!(address), bits.div_ceil(8).into())?;
                    slot!(to) = word & low_bits(bits.into());
                }
                Step::Store { bits, from, address } => {
                    self.memory.store(slot!(address), bits.div_ceil(8).into(), slot!(from))?;
                }
                Step::Jump(edge) => *next = self.cross(code, edge, slots),
                Step::Branch { condition, first } => {
                    *next = self.cross(code, first + u32::from(slot!(condition) & 1 == 0), slots);
                }
                Step::Switch { table, default, key, words } => {
                    let key = &slots[key as usize..][..words as usize];
                    match *code.tables[table as usize].get(key).unwrap_or(&default) {
                        NO_EDGE => return Err(Fault::new("jump table index out of range")),
                        edge => *next = self.cross(code, edge, slots),
                    }
                }
                Step::Pure => {
                    let result = self.compute(code, code.values[*next - 1], slots);
                    result.ok_or_else(|| Fault::new(BAD_DIVISION))?;
                }
                Step::Other => return Ok(()),
            }
        }
    }

    /// Sets the phis at the end of an edge, and gives the step there.
    #[inline(always)]
    fn cross(&mut self, code: &Code<'m>, edge: u32, slots: &mut [u64]) -> usize {
        let edge = &code.edges[edge as usize];
        if edge.overlapping {
            self.scratch.clear();
            self.scratch.extend(edge.moves.iter().map(|&(_, from)| slots[from as usize]));
            for (&(to, _), &word) in edge.moves.iter().zip(&self.scratch) {
                slots[to as usize] = word;
            }
        } else {
            for &(to, from) in &edge.moves {
                slots[to as usize] = slots[from as usize];
            }
        }
        edge.target
    }

    fn compute(&mut self, code: &Code<'m>, value: Value, slots: &mut [u64]) -> Option<()> {
        let node = &code.function[value];
        let shape = self.words.shape(node.ty)?;
        let (before, rest) = slots.split_at_mut(code.slots[value] as usize);
        let (out, after) = rest.split_at_mut(shape.words());
        let mut operands: SmallVec<[Operand<'_>; 3]> = SmallVec::new();
        for &arg in &node.args {
            let (shape, start) =
                (self.words.shape(code.function[arg].ty)?, code.slots[arg] as usize);
            let words = match start.checked_sub(before.len() + out.len()) {
                Some(start) => &after[start..],
                None => &before[start..],
            };
            operands.push(Operand { shape, words: &words[..shape.words()] });
        }
        eval::apply(&node.op, shape, &operands, out)
    }
}

#[inline(always)]
fn copy(slots: &mut [u64], to: u32, from: u32, words: u32) {
    match words {
        1 => slots[to as usize] = slots[from as usize],
        _ => slots.copy_within(from as usize..(from + words) as usize, to as usize),
    }
}
