//! The instructions that reach beyond their frame's slots: memory, the stack and the machine.

use super::code::Code;
use super::execute::Thread;
use super::{Fault, Interpreter};
use crate::eval::{self, Operand, Shape, low_bits, sign_extend};
use crate::{Access, AtomicOp, BinaryOp, Extension, Node, Op, Type, Value};

/// The Nyuzi control register that counts cycles; here it counts instructions.
const CYCLE_COUNT: u8 = 6;

/// The operands of one instruction.
struct Operands<'a, 'm> {
    code: &'a Code<'m>,
    node: &'a Node,
    slots: &'a [u64],
}

impl<'a> Operands<'a, '_> {
    /// The words of the frame from the first of operand `n` on.
    fn words(&self, n: usize) -> &'a [u64] {
        &self.slots[self.code.slots[self.node.args[n]] as usize..]
    }

    fn word(&self, n: usize) -> u64 {
        self.words(n)[0]
    }

    fn ty(&self, n: usize) -> Type {
        self.code.function[self.node.args[n]].ty
    }
}

impl<'m> Interpreter<'m> {
    pub(super) fn perform(
        &mut self,
        thread: &mut Thread<'m>,
        code: &Code<'m>,
        value: Value,
    ) -> Result<(), Fault> {
        let node = &code.function[value];
        let Some(frame) = thread.frames.last() else { return Ok(()) };
        let (base, variadic_area) = (frame.base, frame.variadic_area);
        let operands = Operands { code, node, slots: &thread.slots[base..] };
        let mut out = std::mem::take(&mut self.scratch);
        out.clear();
        out.resize(self.words.count(node.ty), 0);
        match node.op {
            Op::Return | Op::CallResult(_) => {
                self.scratch = out;
                if node.op == Op::Return {
                    self.leave(thread, node);
                }
                return Ok(());
            }
            Op::Alloca { size, align } => {
                let size = size.saturating_mul(operands.word(0));
                out[0] = self.push_object(thread, size, align.into())?;
            }
            Op::StackSave => out[0] = thread.objects.len() as u64,
            Op::StackRestore => {
                let count = (operands.word(0) as usize).max(frame.objects);
                self.pop_objects(thread, count);
            }
            Op::VariadicArea => out[0] = variadic_area,
            Op::VaStart => self.start_variadic(operands.word(0), variadic_area)?,
            Op::Grid(query, axis) => {
                // Outside a launch, the program is a grid of one thread.
                let grid = thread.grid.unwrap_or([[0; 3], [1; 3], [0; 3], [1; 3]]);
                out[0] = grid[query as usize][axis as usize].into();
            }
            _ => self.access(&operands, &mut out)?,
        }
        thread.slots[base + code.slots[value] as usize..][..out.len()].copy_from_slice(&out);
        self.scratch = out;
        Ok(())
    }

    fn access(&mut self, args: &Operands<'_, 'm>, out: &mut [u64]) -> Result<(), Fault> {
        let ty = args.node.ty;
        match args.node.op {
            Op::Load(access) => {
                let address = self.aligned(args.word(0), access)?;
                self.words.load(&self.memory, address, ty, out)?;
            }
            Op::Store(access) => {
                let address = self.aligned(args.word(0), access)?;
                self.words.store(&mut self.memory, address, args.ty(1), args.words(1))?;
            }
            Op::MaskedLoad(_) | Op::Gather(..) | Op::MaskedStore(_) | Op::Scatter(..) => {
                self.access_lanes(args, out)?;
            }
            Op::LoadNarrow(access, bits, extension) => {
                let (address, bits) = (self.aligned(args.word(0), access)?, u32::from(bits));
                self.words.load(&self.memory, address, ty.with_int(bits), out)?;
                let ones = low_bits(self.shape(ty)?.bits);
                for word in out {
                    *word = match extension {
                        Extension::Zero => *word,
                        Extension::Sign => sign_extend(*word, bits) as u64 & ones,
                        Extension::Any => (*word | self.options.undefined_bits << bits) & ones,
                    };
                }
            }
            Op::StoreNarrow(access, bits) => {
                let (address, narrow) =
                    (self.aligned(args.word(0), access)?, args.ty(1).with_int(bits.into()));
                let mut lanes = vec![0; narrow.lanes() as usize];
                self.words.adapt(args.words(1), narrow, &mut lanes);
                self.words.store(&mut self.memory, address, narrow, &lanes)?;
            }
            Op::Atomic(op, access) => {
                let address = self.aligned(args.word(0), access)?;
                self.words.load(&self.memory, address, ty, out)?;
                let updated = update(op, self.shape(ty)?, out, &args.words(1)[..out.len()])?;
                self.words.store(&mut self.memory, address, ty, &updated)?;
            }
            Op::CompareExchange(access) if ty == args.ty(1) => {
                let address = self.aligned(args.word(0), access)?;
                self.words.load(&self.memory, address, ty, out)?;
                if args.words(1).starts_with(out) {
                    self.words.store(&mut self.memory, address, ty, args.words(2))?;
                }
            }
            Op::MemoryCopy { .. } => self.memory.copy(args.word(0), args.word(1), args.word(2))?,
            Op::MemorySet(_) => {
                self.memory.write(args.word(0), args.word(2))?.fill(args.word(1) as u8);
            }
            Op::VaCopy => {
                self.memory.copy(args.word(0), args.word(1), self.variadics.list_bytes())?
            }
            Op::VaArg(_) => {
                let address = self.next_variadic(args.word(0), ty)?;
                self.words.load(&self.memory, address, ty, out)?;
            }
            Op::InsertMember(ref path) => {
                let (start, count) =
                    (self.words.member_start(ty, path), self.words.count(args.ty(1)));
                out.copy_from_slice(&args.words(0)[..out.len()]);
                out[start..][..count].copy_from_slice(&args.words(1)[..count]);
            }
            Op::ReadControl(CYCLE_COUNT) => out[0] = self.executed & low_bits(32),
            Op::ReadControl(register) => out[0] = *self.controls.get(&register).unwrap_or(&0),
            Op::WriteControl(register) => _ = self.controls.insert(register, args.word(0)),
            Op::Fence => {}
            Op::Trap => return Err(Fault::new("the program trapped")),
            Op::Unreachable => return Err(Fault::new("reached an `unreachable` instruction")),
            ref op => return Err(Fault::new(format!("{op:?} has not been lowered"))),
        }
        Ok(())
    }

    /// Masked accesses, gathers and scatters, which touch only the lanes that are on.
    fn access_lanes(&mut self, args: &Operands<'_, 'm>, out: &mut [u64]) -> Result<(), Fault> {
        let (access, scale, data, mask) = match args.node.op {
            Op::MaskedLoad(access) => (access, None, 2, 1),
            Op::MaskedStore(access) => (access, None, 1, 2),
            Op::Gather(access, scale) => (access, Some(scale), 3, 2),
            Op::Scatter(access, scale) => (access, Some(scale), 2, 3),
            _ => return Ok(()),
        };
        let shape = self.shape(args.ty(data))?;
        let (lane, size) = (Shape { lanes: 1, ..shape }, shape.lane_words());
        let (base, data, mask) = (args.word(0), args.words(data), args.words(mask));
        let (ones, indices) = (low_bits(self.shape(args.ty(0))?.bits), self.shape(args.ty(1))?);
        out.copy_from_slice(&data[..out.len()]);
        for index in (0..shape.lanes).filter(|&index| mask[index] & 1 == 1) {
            let address = match scale {
                None => self.aligned(base, access)?.wrapping_add((index * lane.bytes()) as u64),
                Some(scale) => {
                    let steps = args.words(1)[index * indices.lane_words()];
                    let steps = sign_extend(steps, indices.bits.min(64)) as u64;
                    let address = base.wrapping_add(steps.wrapping_mul(scale.into())) & ones;
                    self.aligned(address, access)?
                }
            };
            let (words, bytes) = (index * size..(index + 1) * size, lane.bytes() as u64);
            if out.is_empty() {
                lane.pack(&data[words], self.memory.write(address, bytes)?);
            } else {
                lane.unpack(self.memory.read(address, bytes)?, &mut out[words]);
            }
        }
        Ok(())
    }

    fn shape(&self, ty: Type) -> Result<Shape, Fault> {
        self.words.shape(ty).ok_or_else(|| Fault::new(format!("{ty} is not a scalar or vector")))
    }

    #[inline]
    fn aligned(&self, address: u64, access: Access) -> Result<u64, Fault> {
        if self.options.check_alignment && !address.is_multiple_of(access.align.into()) {
            return Err(Fault::new(format!("{address:#x} is not aligned to {}", access.align)));
        }
        Ok(address)
    }
}

/// What an atomic operation leaves in memory.
fn update(op: AtomicOp, shape: Shape, old: &[u64], operand: &[u64]) -> Result<Vec<u64>, Fault> {
    let mut updated = operand.to_vec();
    let arithmetic = match op {
        AtomicOp::Exchange => return Ok(updated),
        AtomicOp::Nand => BinaryOp::And,
        AtomicOp::Binary(op) => op,
    };
    let operands = [old, operand].map(|words| Operand { shape, words });
    eval::apply(&Op::Binary(arithmetic), shape, &operands, &mut updated)
        .ok_or_else(|| Fault::new(format!("atomic {arithmetic:?} is undefined here")))?;
    if op == AtomicOp::Nand {
        updated
            .iter_mut()
            .zip(shape.word_widths())
            .for_each(|(word, bits)| *word ^= low_bits(bits));
    }
    Ok(updated)
}
