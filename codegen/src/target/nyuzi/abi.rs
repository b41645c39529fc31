//! Upstream's calling convention, for signatures that are already legal.

use trilane_ir::{Parameter, Signature};

use super::Nyuzi;
use super::registers::STACK_ALIGN;
use crate::description::Types;
use crate::machine::PReg;
use crate::select::{Convention, Location};

/// Registers of each class that hold arguments, and results.
const ARGUMENT_REGISTERS: u32 = 8;
const RESULT_REGISTERS: u32 = 6;

impl Nyuzi {
    pub(super) fn convention(&self, signature: &Signature) -> Convention {
        let (params, argument_bytes) = self.assign_arguments(signature);
        let (results, result_bytes) = self.assign(&signature.results, RESULT_REGISTERS);
        Convention {
            params: params.into(),
            results: results.into(),
            stack_bytes: argument_bytes.max(result_bytes),
        }
        .with_room_for_tail_calls(signature)
    }

    /// Where the unnamed arguments of a variadic function start in the argument area.
    pub(super) fn named_bytes(&self, signature: &Signature) -> u32 {
        self.assign_arguments(signature).1
    }

    fn assign_arguments(&self, signature: &Signature) -> (Vec<Location>, u32) {
        // A variadic call passes even its named arguments on the stack.
        let registers = if signature.variadic.is_some() { 0 } else { ARGUMENT_REGISTERS };
        self.assign(&signature.params, registers)
    }

    fn assign(&self, values: &[Parameter], registers: u32) -> (Vec<Location>, u32) {
        let (mut taken, mut stack_bytes) = ([0; 2], 0u32);
        let locate = |value: &Parameter| {
            let register = (self.description.register_for)(value.ty);
            let next = &mut taken[usize::from(register.class.0)];
            if *next < registers {
                *next += 1;
                return Location::Register(PReg::new(register.class, *next - 1));
            }
            let bytes = if Types::MASK.has(value.ty) && self.machine.lanes <= 16 {
                2
            } else {
                register.bytes
            };
            let offset = stack_bytes.next_multiple_of(bytes.min(STACK_ALIGN));
            stack_bytes = offset + bytes;
            Location::Stack { offset: offset as i32, bytes }
        };
        (values.iter().map(locate).collect(), stack_bytes)
    }
}

#[cfg(test)]
mod tests {
    use trilane_ir::Type;

    use super::super::registers::{SCALAR, VECTOR};
    use super::*;

    #[test]
    fn classes_count_apart_and_overflow_to_the_stack() {
        let (vector, mask) = (Type::F32.with_lanes(16), Type::I1.with_lanes(16));
        let params = [&[Type::I32; 8][..], &[vector, mask, Type::F32]].concat();
        let found = Nyuzi::new(&Default::default()).convention(&Signature::new(params, Type::F32));
        let expected = [
            Location::Register(PReg::new(SCALAR, 7)),
            Location::Register(PReg::new(VECTOR, 0)),
            Location::Stack { offset: 0, bytes: 2 },
            Location::Stack { offset: 4, bytes: 4 },
        ];
        assert_eq!(found.params[7..], expected);
        assert_eq!(found.stack_bytes, 8);
    }

    #[test]
    fn a_variadic_call_uses_no_argument_register() {
        let mut signature = Signature::new([Type::I32, Type::I32.with_lanes(4)], Type::Void);
        signature.variadic = Some(1);
        let expected =
            [Location::Stack { offset: 0, bytes: 4 }, Location::Stack { offset: 64, bytes: 64 }];
        assert_eq!(Nyuzi::new(&Default::default()).convention(&signature).params[..], expected);
    }
}
