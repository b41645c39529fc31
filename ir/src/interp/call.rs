//! Calls, returns and the stack.
//!
//! Arguments and results are matched by position, so a call that disagrees with its callee, as
//! old-style C does, still works: what is missing is zero.

use std::rc::Rc;

use smallvec::SmallVec;

use super::code::Code;
use super::execute::{Frame, Thread};
use super::memory::Kind;
use super::{Argument, Fault, Host, Interpreter, Stop};
use crate::eval::low_bits;
use crate::{Function, Node, Op, Parameter, Signature, Symbol, Value};

/// The most that one thread's frames and stack objects may take.
const STACK_BYTES: u64 = 512 << 20;
const FRAME_BYTES: u64 = size_of::<Frame<'_>>() as u64;

/// An argument: how it is passed, and where its words start in the thread's slots.
pub(super) type Passed = (Parameter, usize);

impl<'m> Interpreter<'m> {
    pub(super) fn perform_call(
        &mut self,
        host: &mut dyn Host,
        thread: &mut Thread<'m>,
        code: &Code<'m>,
        call: Value,
        signature: &Signature,
    ) -> Result<(), Stop> {
        let base = thread.frames.last().map_or(0, |frame| frame.base);
        let operands = &code.function[call].args;
        let start = |value: &Value| base + code.slots[*value] as usize;
        let symbol = self.memory.function_at(thread.slots[start(&operands[0])])?;
        let passed: SmallVec<[Passed; 8]> =
            signature.params.iter().copied().zip(operands[1..].iter().map(start)).collect();
        let global = &self.module.globals[symbol];
        if let Some(function) = global.body() {
            return Ok(self.enter(thread, symbol, function, &passed)?);
        }
        let arguments = self.join_pieces(thread, &passed);
        match (global.name.trim_start_matches('_').trim_start_matches("sig"), &arguments[..]) {
            ("setjmp", [buffer, ..]) => return Ok(self.set_jump(thread, buffer.bits)?),
            ("longjmp" | "longjmp_chk", [buffer, value]) => {
                return Ok(self.long_jump(thread, buffer.bits, value.bits)?);
            }
            _ => {}
        }
        let mut result = host.call(self, &global.name, &arguments)?;
        let mut pieces = Vec::new();
        for piece in &signature.results {
            pieces.push([result]);
            result = result.checked_shr(self.words.bytes(piece.ty) as u32 * 8).unwrap_or(0);
        }
        self.deliver(thread, |index| pieces.get(index).map_or(&[], |piece| piece));
        Ok(())
    }

    /// Notes in `buffer` the depth of the calls, the innermost one's function and step, and its objects.
    fn set_jump(&mut self, thread: &mut Thread<'m>, buffer: u64) -> Result<(), Fault> {
        let (function, next) =
            thread.frames.last().map_or((0, 0), |it| (it.code.symbol.as_u32() as usize, it.next));
        for (offset, word) in
            (0..).step_by(4).zip([thread.frames.len(), function, next, thread.objects.len()])
        {
            self.memory.store(buffer.wrapping_add(offset), 4, word as u64)?;
        }
        self.deliver(thread, |_| &[0]);
        Ok(())
    }

    fn long_jump(&mut self, thread: &mut Thread<'m>, buffer: u64, value: u64) -> Result<(), Fault> {
        let [depth, function, next, objects] = [0, 4, 8, 12]
            .map(|it| self.memory.load(buffer.wrapping_add(it), 4).map(|word| word as usize));
        let (depth, function, next) = (depth?, function?, next?);
        let is_it = |it: &&mut Frame<'m>| {
            it.code.symbol.as_u32() as usize == function
                && (1..it.code.values.len()).contains(&next)
        };
        let frame = thread
            .frames
            .get_mut(depth.wrapping_sub(1))
            .filter(is_it)
            .ok_or_else(|| Fault::new("longjmp to a function that has returned"))?;
        frame.next = next;
        thread.slots.truncate(frame.base + frame.code.frame_words);
        thread.frames.truncate(depth);
        self.pop_objects(thread, objects?);
        let result = [value.max(1)];
        self.deliver(thread, |_| &result);
        Ok(())
    }

    /// The arguments as the host sees them: integers that legalisation has split are whole again.
    fn join_pieces(&self, thread: &Thread<'m>, passed: &[Passed]) -> SmallVec<[Argument; 8]> {
        let mut arguments: SmallVec<[Argument; 8]> = SmallVec::new();
        for &(parameter, start) in passed {
            let width = self.words.shape(parameter.ty).map_or(64, |shape| shape.bits.min(64));
            let bits = thread.slots.get(start).map_or(0, |word| word & low_bits(width));
            match arguments.last_mut() {
                Some(whole) if parameter.continues => {
                    whole.bits |= bits.checked_shl(whole.width).unwrap_or(0);
                    whole.width = (whole.width + width).min(64);
                }
                _ => arguments.push(Argument { bits, width }),
            }
        }
        arguments
    }

    /// Pushes a frame for `function`.
    pub(super) fn enter(
        &mut self,
        thread: &mut Thread<'m>,
        symbol: Symbol,
        function: &'m Function,
        passed: &[Passed],
    ) -> Result<(), Fault> {
        let code = match &self.prepared[symbol] {
            Some(code) => Rc::clone(code),
            None => Rc::new(self.prepare(symbol, function)?),
        };
        self.prepared[symbol].get_or_insert_with(|| Rc::clone(&code));
        let (base, objects) = (thread.slots.len(), thread.objects.len());
        check_stack(thread, code.frame_words as u64 * 8)?;
        thread.slots.extend_from_slice(&code.constants);
        thread.slots.resize(base + code.frame_words, 0);
        let declared = function.params.iter().zip(&function.signature.params);
        for ((&value, declared), &(parameter, start)) in declared.zip(passed) {
            let slot = code.slots[value] as usize;
            let (callers, frame) = thread.slots.split_at_mut(base);
            let words = &callers[start..][..self.words.count(parameter.ty)];
            self.words.adapt(words, function[value].ty, &mut frame[slot..]);
            if let Some((size, align)) = declared.by_value.or(parameter.by_value) {
                let copy = self.push_object(thread, size.into(), align.into())?;
                let original = std::mem::replace(&mut thread.slots[base + slot], copy);
                self.memory.copy(copy, original, size.into())?;
            }
        }
        let mut variadic_area = 0;
        if function.signature.variadic.is_some() {
            let unnamed = passed.get(function.params.len()..).unwrap_or(&[]);
            variadic_area = self.store_variadic(thread, unnamed)?;
        }
        thread.frames.push(Frame { code, next: 0, base, objects, variadic_area });
        Ok(())
    }

    /// Pops the innermost frame, which has reached the `ret` instruction `node`.
    pub(super) fn leave(&mut self, thread: &mut Thread<'m>, node: &Node) {
        let Some(frame) = thread.frames.pop() else { return };
        self.pop_objects(thread, frame.objects);
        let mut words = std::mem::take(&mut thread.results);
        let mut ends: SmallVec<[usize; 4]> = SmallVec::from_slice(&[0]);
        words.clear();
        for &result in &node.args {
            let start = frame.base + frame.code.slots[result] as usize;
            let count = self.words.count(frame.code.function[result].ty);
            words.extend_from_slice(&thread.slots[start..][..count]);
            ends.push(words.len());
        }
        thread.slots.truncate(frame.base);
        self.deliver(thread, |n| ends.get(n + 1).map_or(&[], |&end| &words[ends[n]..end]));
        thread.results = words;
    }

    /// Gives results to the call that the innermost frame has just made.
    fn deliver<'a>(&self, thread: &mut Thread<'m>, result: impl Fn(usize) -> &'a [u64]) {
        let Some(Frame { code, next, base, .. }) = thread.frames.last() else { return };
        let later = code.values[*next..].iter().map_while(|&value| match code.function[value].op {
            Op::CallResult(index) => Some((value, index as usize)),
            _ => None,
        });
        for (value, index) in std::iter::once((code.values[next - 1], 0)).chain(later) {
            let out = &mut thread.slots[base + code.slots[value] as usize..];
            self.words.adapt(result(index), code.function[value].ty, out);
        }
    }

    pub(super) fn push_object(
        &mut self,
        thread: &mut Thread<'m>,
        size: u64,
        align: u64,
    ) -> Result<u64, Fault> {
        check_stack(thread, size)?;
        let address = self.memory.create(Kind::Stack, size, align);
        let address = address.ok_or_else(|| Fault::new("out of memory for the stack"))?;
        // Counting the address space that small objects take keeps it from running out first.
        thread.objects.push((address, object_bytes(thread) + size.max(256)));
        Ok(address)
    }

    /// Frees all but the first `count` stack objects.
    pub(super) fn pop_objects(&mut self, thread: &mut Thread<'m>, count: usize) {
        for (address, _) in thread.objects.drain(count.min(thread.objects.len())..) {
            self.memory.destroy(address);
        }
    }
}

fn object_bytes(thread: &Thread<'_>) -> u64 {
    thread.objects.last().map_or(0, |object| object.1)
}

fn check_stack(thread: &Thread<'_>, more: u64) -> Result<(), Fault> {
    let frames = thread.slots.len() as u64 * 8 + thread.frames.len() as u64 * FRAME_BYTES;
    if more.saturating_add(frames + object_bytes(thread)) > STACK_BYTES {
        let (depth, limit) = (thread.frames.len(), STACK_BYTES >> 20);
        return Err(Fault::new(format!("stack overflow: over {limit} MiB at call depth {depth}")));
    }
    Ok(())
}
