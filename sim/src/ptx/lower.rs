//! Lowers the instructions that move data, transfer control or synchronise. Every word of a
//! mnemonic must be understood: an unknown modifier is an error, never ignored.

use trilane_isa::ptx::{Instruction, Operand, Space, Type};

use super::arithmetic;
use super::decode::{Decoder, Result};
use super::operation::{
    Access, Collective, LOCAL_WINDOW, Operation, Region, SHARED_WINDOW, Slot, Special,
};
use super::program::{CallSite, Field};
use super::scope::Binding;

/// Ordering and scope; with one thread running at a time, all memory is sequentially consistent.
const ORDERINGS: &[&str] =
    &["volatile", "relaxed", "acquire", "release", "acq_rel", "sc", "cta", "gpu", "gl", "sys"];
const CACHE_HINTS: &[&str] = &["weak", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt"];

pub(super) const UNSUPPORTED: &str = "the executor does not support this instruction";

/// The words of a mnemonic after the first, less those taken so far.
pub(super) struct Modifiers<'a> {
    words: Vec<&'a str>,
    pub types: Vec<Type>,
}

impl<'a> Modifiers<'a> {
    pub fn one_of(&mut self, choices: &[&str]) -> Option<&'a str> {
        let index = self.words.iter().position(|word| choices.contains(word))?;
        Some(self.words.remove(index))
    }

    pub fn take(&mut self, word: &str) -> bool {
        self.one_of(&[word]).is_some()
    }

    pub fn take_first(&mut self) -> &'a str {
        if self.words.is_empty() { "" } else { self.words.remove(0) }
    }

    fn take_all(&mut self, choices: &[&str]) -> bool {
        std::iter::from_fn(|| self.one_of(choices)).count() > 0
    }

    pub fn ty(&self) -> Result<Type> {
        self.types.last().copied().ok_or_else(|| UNSUPPORTED.to_owned())
    }

    fn region(&mut self) -> Region {
        match self.one_of(&["global", "const", "shared", "shared::cta", "local", "param"]) {
            None => Region::Generic,
            Some("global" | "const") => Region::Global,
            Some("local" | "param") => Region::Local,
            Some(_) => Region::Shared,
        }
    }
}

fn window(region: Region) -> u64 {
    match region {
        Region::Shared => SHARED_WINDOW,
        Region::Local => LOCAL_WINDOW,
        Region::Generic | Region::Global => 0,
    }
}

fn elements(operand: &Operand) -> &[Operand] {
    match operand {
        Operand::Vector(elements) => elements,
        _ => std::slice::from_ref(operand),
    }
}

impl<'a> Decoder<'a, '_> {
    pub fn lower(&mut self, instruction: &'a Instruction) -> Result<()> {
        let mut words = instruction.mnemonic.split('.');
        let opcode = words.next().unwrap_or_default();
        let modifiers = &mut Modifiers {
            types: words.clone().filter_map(Type::from_name).collect(),
            words: words.filter(|word| Type::from_name(word).is_none()).collect(),
        };
        match (opcode, &instruction.operands[..]) {
            ("mov", [to, from]) => self.lower_move(modifiers.ty()?, to, from)?,
            ("ld" | "ldu", [value, address]) => self.transfer(modifiers, value, address, true)?,
            ("st", [address, value]) => self.transfer(modifiers, value, address, false)?,
            ("atom", [to, address, inputs @ ..]) => {
                let to = self.destination(to, modifiers.ty()?)?;
                self.atomic(modifiers, to, address, inputs)?;
            }
            ("red", [address, inputs @ ..]) => {
                self.atomic(modifiers, Slot::SINK, address, inputs)?
            }
            ("cvta", [to, from]) => {
                let base = window(modifiers.region());
                let base = if modifiers.take("to") { base.wrapping_neg() } else { base };
                let inputs = [self.source(from, Type::U64)?, self.program.constant(base)];
                let to = self.destination(to, Type::U64)?;
                self.compute_into(to, |a, b, _| a.wrapping_add(b), &inputs);
            }
            ("isspacep", [to, from]) => {
                let base = window(modifiers.region());
                let inputs = [self.source(from, Type::U64)?, self.program.constant(base)];
                let to = self.destination(to, Type::Pred)?;
                self.compute_into(to, |a, b, _| u64::from(a >> 56 == b >> 56), &inputs);
            }
            ("alloca", [to, bytes, rest @ ..]) => {
                let alignment = match rest {
                    [] => 8,
                    [Operand::Integer(n @ 1..=0x80_0000)] if n.count_ones() == 1 => *n as u32,
                    _ => return Err("the alignment must be a power of two".to_owned()),
                };
                let (to, bytes) =
                    (self.destination(to, Type::U64)?, self.source(bytes, Type::U64)?);
                self.emit(Operation::Alloca { to, bytes, alignment });
            }
            ("stacksave", [to]) => {
                let to = self.destination(to, Type::U64)?;
                self.compute_into(to, |a, _, _| a, &[Slot::STACK]);
            }
            ("stackrestore", [from]) => {
                let from = self.source(from, Type::U64)?;
                self.compute_into(Slot::STACK, |a, _, _| a as u32 as u64, &[from]);
            }
            ("bra", [Operand::Name(label)]) => {
                modifiers.take("uni");
                self.jump(label)?;
            }
            ("brx", [index, Operand::Name(table)]) if modifiers.take("idx") => {
                modifiers.take("uni");
                let Some(Binding::BranchTargets(labels)) = self.scopes.find(table) else {
                    return Err(format!("`{table}` is not a list of branch targets"));
                };
                let index = self.source(index, Type::U32)?;
                self.emit(Operation::Table { index, length: labels.len() as u32 });
                labels.iter().try_for_each(|label| self.jump(label))?;
            }
            ("call", operands) => {
                modifiers.take("uni");
                self.call(operands)?;
            }
            ("ret", []) => {
                modifiers.take("uni");
                self.emit_return();
            }
            ("exit", []) => self.emit(Operation::Exit),
            ("trap" | "brkpt", []) => self.emit(Operation::Trap),
            ("nanosleep", _) => {}
            ("membar" | "fence", _) => {
                modifiers.take_all(ORDERINGS);
                self.emit(Operation::Fence);
            }
            ("bar", [members]) if modifiers.take("warp") && modifiers.take("sync") => {
                let members = self.source(members, Type::B32)?;
                let (to, inputs) = ([Slot::SINK; 2], [Slot::ZERO; 3]);
                self.emit(Operation::Collective { kind: Collective::Any, to, inputs, members });
            }
            ("bar" | "barrier", operands) => self.barrier(opcode, modifiers, operands)?,
            ("shfl" | "vote", [to, inputs @ ..]) => self.collective(modifiers, to, inputs)?,
            ("activemask", [to]) => {
                let to = self.destination(to, Type::B32)?;
                self.emit(Operation::Special { to, which: Special::ActiveMask });
            }
            (_, [to, inputs @ ..]) => self.lower_arithmetic(opcode, modifiers, to, inputs)?,
            _ => return Err(UNSUPPORTED.to_owned()),
        }
        match modifiers.words.first() {
            Some(word) => Err(format!("the executor does not support `.{word}` here")),
            None => Ok(()),
        }
    }

    fn jump(&mut self, label: &'a str) -> Result<()> {
        let target = self.label(label)?;
        self.emit(Operation::Jump { target });
        Ok(())
    }

    /// A copy, or the packing or unpacking of a vector.
    fn lower_move(&mut self, ty: Type, to: &'a Operand, from: &'a Operand) -> Result<()> {
        let (parts, bits) = match (elements(to).len(), elements(from).len()) {
            (1, 1) => {
                let (to, from) = (self.destination(to, ty)?, self.source(from, ty)?);
                self.compute_into(to, |a, _, _| a, &[from]);
                return Ok(());
            }
            (1, n @ (2 | 4)) | (n @ (2 | 4), 1) => (n, u64::from(ty.bytes()) * 8 / n as u64),
            _ => return Err(UNSUPPORTED.to_owned()),
        };
        let part_type = Type::from_name(&format!("b{bits}")).ok_or(UNSUPPORTED)?;
        if elements(to).len() == parts {
            let whole = self.source(from, ty)?;
            let whole = self.compute(|a, _, _| a, &[whole]);
            for (index, part) in (0..).zip(elements(to)) {
                let inputs = [whole, self.program.constant(index * bits)];
                let part = self.destination(part, part_type)?;
                self.compute_into(part, |a, b, _| a >> b, &inputs);
            }
            return Ok(());
        }
        let (mut whole, bits) = (Slot::ZERO, self.program.constant(bits));
        for part in elements(from).iter().rev() {
            let inputs = [whole, self.source(part, part_type)?, bits];
            whole = self.compute(|a, b, c| a << c | b & ((1 << c) - 1), &inputs);
        }
        let to = self.destination(to, ty)?;
        self.compute_into(to, |a, _, _| a, &[whole]);
        Ok(())
    }

    fn access(&mut self, modifiers: &mut Modifiers, address: &'a Operand) -> Result<Access> {
        let Operand::Address(name, offset) = address else {
            return Err(format!("`{address}` is not an address"));
        };
        let mut region = modifiers.region();
        let mut own_region = |own| {
            if region != Region::Generic && region != own {
                return Err(format!("`{name}` is in another state space"));
            }
            region = own;
            Ok(())
        };
        let (mut base, mut offset) = match self.scopes.find(name) {
            Some(Binding::Frame(field)) => {
                own_region(Region::Local)?;
                (Slot::FRAME, offset.wrapping_add_unsigned(field.offset))
            }
            Some(Binding::Static(space, start)) => {
                own_region(if space == Space::Shared { Region::Shared } else { Region::Global })?;
                (self.program.constant(start), *offset)
            }
            Some(Binding::Register { ty, .. }) if ty.bytes() == 4 => {
                let narrow = self.register(name, Type::U32)?;
                (self.compute(|a, _, _| a as u32 as u64, &[narrow]), *offset)
            }
            _ => (self.register(name, Type::U64)?, *offset),
        };
        // The margin leaves room for the later elements of a vector.
        if offset.unsigned_abs() > 1 << 30 {
            (base, offset) = (self.add(base, offset as u64), 0);
        }
        let polls = modifiers.take_all(ORDERINGS);
        modifiers.take_all(CACHE_HINTS);
        modifiers.words.retain(|word| !word.starts_with("L1::") && !word.starts_with("L2::"));
        let bytes = modifiers.ty()?.bytes() as u8;
        Ok(Access {
            base,
            offset: offset as i32,
            region,
            bytes,
            alignment: bytes,
            polls,
            is_first: true,
        })
    }

    fn transfer(
        &mut self,
        modifiers: &mut Modifiers,
        value: &'a Operand,
        address: &'a Operand,
        loads: bool,
    ) -> Result<()> {
        let (ty, mut access) = (modifiers.ty()?, self.access(modifiers, address)?);
        let count = modifiers.one_of(&["v2", "v4"]).map_or(1, |v| if v == "v2" { 2 } else { 4 });
        if elements(value).len() != usize::from(count) {
            return Err(format!("`{value}` does not have {count} elements"));
        }
        if loads && count > 1 {
            access.base = self.compute(|a, _, _| a, &[access.base]);
        }
        access.alignment *= count;
        for element in elements(value) {
            let operation = if loads {
                let to = self.destination(element, ty)?;
                Operation::Load { to, access, signed: ty.is_signed() }
            } else {
                Operation::Store { from: self.source(element, ty)?, access }
            };
            self.emit(operation);
            access.offset += i32::from(access.bytes);
            (access.alignment, access.is_first) = (access.bytes, false);
        }
        Ok(())
    }

    fn atomic(
        &mut self,
        modifiers: &mut Modifiers,
        to: Slot,
        address: &'a Operand,
        operands: &'a [Operand],
    ) -> Result<()> {
        let (ty, access) = (modifiers.ty()?, self.access(modifiers, address)?);
        let name = modifiers.take_first();
        let function = arithmetic::atomic(name, ty).ok_or(UNSUPPORTED)?;
        let inputs = match (name == "cas", operands) {
            (true, [old, new]) => [self.source(old, ty)?, self.source(new, ty)?],
            (false, [value]) => [self.source(value, ty)?, Slot::ZERO],
            _ => return Err("the number of operands is wrong".to_owned()),
        };
        self.emit(Operation::Atomic { function, to, access, inputs });
        Ok(())
    }

    fn call(&mut self, operands: &'a [Operand]) -> Result<()> {
        let list = |operands: &'a [Operand]| match operands {
            [Operand::List(list), rest @ ..] => (&list[..], rest),
            _ => (&[][..], operands),
        };
        let (results, [callee, rest @ ..]) = list(operands) else {
            return Err("the callee is missing".to_owned());
        };
        let fields = |operands: &'a [Operand]| -> Result<Vec<Field>> {
            let field = |operand: &'a Operand| match operand {
                Operand::Name(name) if let Some(Binding::Frame(field)) = self.scopes.find(name) => {
                    Ok(field)
                }
                _ => Err(format!("`{operand}` is not a .param variable")),
            };
            operands.iter().map(field).collect()
        };
        let (results, arguments) = (fields(results)?, fields(list(rest).0)?);
        let callee = self.source(callee, Type::U64)?;
        self.emit(Operation::Call(self.program.calls.len() as u32));
        let (caller, resume) = (self.routine, self.here());
        self.program.calls.push(CallSite { callee, arguments, results, caller, resume });
        Ok(())
    }

    fn barrier(
        &mut self,
        opcode: &str,
        modifiers: &mut Modifiers,
        operands: &'a [Operand],
    ) -> Result<()> {
        modifiers.take("cta");
        let aligned = modifiers.take("aligned") || opcode == "bar";
        match (modifiers.take_first(), operands) {
            ("sync", [number]) => {
                let (number, counts) = (self.source(number, Type::U32)?, [Slot::SINK; 2]);
                self.emit(Operation::Barrier { number, aligned, vote: Slot::ZERO, counts });
            }
            ("red", [to, number, vote]) => {
                let number = self.source(number, Type::U32)?;
                let vote = self.source(vote, Type::Pred)?;
                let counts = [self.temporary(), self.temporary()];
                self.emit(Operation::Barrier { number, aligned, vote, counts });
                let to = self.destination(to, modifiers.ty()?)?;
                match modifiers.take_first() {
                    "popc" => self.compute_into(to, |ayes, _, _| ayes, &counts),
                    "or" => self.compute_into(to, |ayes, _, _| u64::from(ayes > 0), &counts),
                    "and" => self.compute_into(to, |_, noes, _| u64::from(noes == 0), &counts),
                    _ => return Err(UNSUPPORTED.to_owned()),
                }
            }
            _ => return Err("the executor supports only barriers of the whole block".to_owned()),
        }
        Ok(())
    }

    fn collective(
        &mut self,
        modifiers: &mut Modifiers,
        to: &'a Operand,
        operands: &'a [Operand],
    ) -> Result<()> {
        let (members, operands) = match (modifiers.take("sync"), operands) {
            (true, [operands @ .., members]) => (self.source(members, Type::B32)?, operands),
            _ => (self.read_special(Special::ActiveMask), operands),
        };
        let (kind, ty) = match (modifiers.take_first(), operands.len()) {
            ("up", 3) => (Collective::ShuffleUp, Type::B32),
            ("down", 3) => (Collective::ShuffleDown, Type::B32),
            ("bfly", 3) => (Collective::ShuffleButterfly, Type::B32),
            ("idx", 3) => (Collective::ShuffleIndex, Type::B32),
            ("all", 1) => (Collective::All, Type::Pred),
            ("any", 1) => (Collective::Any, Type::Pred),
            ("uni", 1) => (Collective::Uniform, Type::Pred),
            ("ballot", 1) => (Collective::Ballot, Type::Pred),
            _ => return Err(UNSUPPORTED.to_owned()),
        };
        let mut inputs = [Slot::ZERO; 3];
        for (input, operand) in inputs.iter_mut().zip(operands) {
            *input = self.source(operand, ty)?;
        }
        let to = self.destinations(to, modifiers.ty()?)?;
        self.emit(Operation::Collective { kind, to, inputs, members });
        Ok(())
    }
}
