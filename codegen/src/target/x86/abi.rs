//! The System V calling convention, for signatures that are already split into legal pieces.

use trilane_ir::{Parameter, Signature};
use trilane_isa::x86::Gpr;

use super::registers::{GENERAL, bytes_of, general, register_for, vector};
use crate::select::{Convention, Location};

const ARGUMENTS: [Gpr; 6] = [Gpr::RDI, Gpr::RSI, Gpr::RDX, Gpr::RCX, Gpr::R8, Gpr::R9];
const VECTOR_ARGUMENTS: u32 = 8;
/// C uses two of each class; LLVM returns further members of a struct in the rest.
const RESULTS: [Gpr; 3] = [Gpr::RAX, Gpr::RDX, Gpr::RCX];
const VECTOR_RESULTS: u32 = 4;
/// Where a lowered `invoke` leaves the exception and the selector.
pub(super) const CAUGHT: [Gpr; 2] = [Gpr::R10, Gpr::R11];
const WORD: u32 = 8;

pub(super) fn convention(signature: &Signature) -> Convention {
    let named = signature.variadic.map_or(usize::MAX, |named| named as usize);
    let mut arguments = Placer { generals: &ARGUMENTS, vectors: 0..VECTOR_ARGUMENTS, stack: 0 };
    let mut results = Placer { generals: &RESULTS, vectors: 0..VECTOR_RESULTS, stack: 0 };
    let mut convention = Convention::default();
    for pieces in signature.params.chunk_by(|_, next| next.continues) {
        let is_named = convention.params.len() < named;
        if pieces.len() == 2 && arguments.generals.len() < 2 {
            // An `__int128` is never split between registers and stack.
            let offset = arguments.reserve(2 * WORD, 2 * WORD);
            let halves = [offset, offset + WORD as i32];
            convention.params.extend(halves.map(|offset| Location::Stack { offset, bytes: WORD }));
        } else {
            convention.params.extend(pieces.iter().map(|piece| arguments.place(piece, is_named)));
        }
    }
    let caught = signature.landing.as_ref().map_or(&[][..], |_| &CAUGHT);
    let own = &signature.results[..signature.results.len() - caught.len()];
    convention.results.extend(own.iter().map(|piece| results.place(piece, true)));
    convention.results.extend(caught.iter().map(|&it| Location::Register(general(it))));
    convention.stack_bytes = arguments.stack.max(results.stack);
    convention.with_room_for_tail_calls(signature)
}

/// The alignment that a parameter wants if it travels on the stack.
pub(super) fn stack_alignment(parameter: &Parameter) -> u32 {
    parameter.by_value.map_or(register_for(parameter.ty).bytes, |(_, align)| align).max(WORD)
}

struct Placer {
    generals: &'static [Gpr],
    vectors: std::ops::Range<u32>,
    stack: u32,
}

impl Placer {
    fn place(&mut self, parameter: &Parameter, is_named: bool) -> Location {
        let align = stack_alignment(parameter);
        if let Some((bytes, _)) = parameter.by_value {
            return Location::Object { offset: self.reserve(bytes, align) };
        }
        let info = register_for(parameter.ty);
        let register = match info.class {
            GENERAL => self.generals.split_off_first().copied().map(general),
            // `va_arg` finds only the low halves of the vector registers.
            _ if info.bytes == 32 && !is_named => None,
            _ => self.vectors.next().map(vector),
        };
        register.map(Location::Register).unwrap_or_else(|| Location::Stack {
            offset: self.reserve(info.bytes, align),
            bytes: bytes_of(parameter.ty),
        })
    }

    /// An area near 2 GiB stops growing, and frame layout refuses it.
    fn reserve(&mut self, bytes: u32, align: u32) -> i32 {
        const LIMIT: u64 = i32::MAX as u64 - 63;
        let start = u64::from(self.stack).next_multiple_of(align.into()).min(LIMIT);
        self.stack = (start + u64::from(bytes)).next_multiple_of(WORD.into()).min(LIMIT) as u32;
        start as i32
    }
}
