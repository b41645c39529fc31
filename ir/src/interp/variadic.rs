//! Unnamed arguments. They always lie in memory, laid out as the module's front end expects, since
//! clang expands `va_arg` itself for some targets.

use super::call::Passed;
use super::execute::Thread;
use super::{Fault, Interpreter};
use crate::{Module, Type};

/// What a `va_list` is, and how arguments are laid out behind it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Variadics {
    /// The record of x86-64, with its register areas marked as used up, over 8-byte slots.
    SystemV,
    /// A 32-bit pointer over 4-byte slots.
    Pointer32,
    /// A 64-bit pointer over naturally aligned arguments.
    Pointer64,
}

/// The two register offsets of a System V list when no register is left.
const REGISTERS_USED_UP: u64 = 176 << 32 | 48;

impl Variadics {
    pub fn of(module: &Module) -> Variadics {
        match (module.pointer_bits, module.triple.as_deref()) {
            (32, _) => Variadics::Pointer32,
            (_, Some(triple)) if triple.starts_with("nvptx") => Variadics::Pointer64,
            _ => Variadics::SystemV,
        }
    }

    pub fn list_bytes(self) -> u64 {
        match self {
            Variadics::SystemV => 24,
            Variadics::Pointer32 => 4,
            Variadics::Pointer64 => 8,
        }
    }

    /// The address and size of the list's pointer to the next argument.
    fn cursor(self, list: u64) -> (u64, u64) {
        match self {
            Variadics::SystemV => (list.wrapping_add(8), 8),
            _ => (list, self.list_bytes()),
        }
    }

    fn alignment(self, ty: Type, bytes: u64) -> u64 {
        let natural = if ty.lane().is_some() { bytes.next_power_of_two().min(64) } else { 8 };
        match self {
            Variadics::SystemV => natural.max(8),
            Variadics::Pointer32 if !ty.is_vector() => 4,
            Variadics::Pointer32 | Variadics::Pointer64 => natural.max(4),
        }
    }
}

impl<'m> Interpreter<'m> {
    /// Lays out a call's unnamed arguments in a new stack object.
    pub(super) fn store_variadic(
        &mut self,
        thread: &mut Thread<'m>,
        unnamed: &[Passed],
    ) -> Result<u64, Fault> {
        let inline = self.variadics == Variadics::SystemV;
        let (mut offsets, mut end) = (Vec::new(), 0u64);
        for (parameter, _) in unnamed {
            let bytes = self.words.bytes(parameter.ty);
            let (bytes, align) = match parameter.by_value {
                Some((size, align)) if inline => (size.into(), u64::from(align).max(8)),
                _ if parameter.continues => (bytes, 1),
                _ => (bytes, self.variadics.alignment(parameter.ty, bytes)),
            };
            let offset = end.next_multiple_of(align);
            offsets.push(offset);
            end = offset + bytes;
        }
        let area = self.push_object(thread, end.next_multiple_of(8), 64)?;
        for (&(parameter, start), offset) in unnamed.iter().zip(offsets) {
            let Some((size, align)) = parameter.by_value else {
                let words = &thread.slots[start..];
                self.words.store(&mut self.memory, area + offset, parameter.ty, words)?;
                continue;
            };
            let mut copy = area + offset;
            if !inline {
                copy = self.push_object(thread, size.into(), align.into())?;
                self.words.store(&mut self.memory, area + offset, parameter.ty, &[copy])?;
            }
            self.memory.copy(copy, thread.slots[start], size.into())?;
        }
        Ok(area)
    }

    pub(super) fn start_variadic(&mut self, list: u64, area: u64) -> Result<(), Fault> {
        self.memory.write(list, self.variadics.list_bytes())?.fill(0);
        if self.variadics == Variadics::SystemV {
            self.memory.store(list, 8, REGISTERS_USED_UP)?;
        }
        let (cursor, size) = self.variadics.cursor(list);
        self.memory.store(cursor, size, area)
    }

    /// The address of the next argument of the list at `list`, which then moves past it.
    pub(super) fn next_variadic(&mut self, list: u64, ty: Type) -> Result<u64, Fault> {
        let (cursor, size) = self.variadics.cursor(list);
        let mut position = self.memory.load(cursor, size)?;
        let address = self.advance(&mut position, ty);
        self.memory.store(cursor, size, position)?;
        Ok(address)
    }

    fn advance(&self, position: &mut u64, ty: Type) -> u64 {
        let bytes = self.words.bytes(ty);
        let align = self.variadics.alignment(ty, bytes);
        let address = position.checked_next_multiple_of(align).unwrap_or(0);
        let slot = if self.variadics == Variadics::SystemV { 8 } else { 4 };
        *position = address.wrapping_add(bytes.next_multiple_of(slot));
        address
    }
}
