//! The intrinsics that are operations of the IR: the inverse of what the printer does with those.
//! Any other stays a call, for the code generator to lower.

use super::Parser;
use crate::keywords::{
    AXES, BINARY_INTRINSICS, GRID_QUERIES, NYUZI, REDUCTIONS, UNARY_INTRINSICS, WARP_OPS, find,
};
use crate::module::intrinsic_name;
use crate::{Access, Build, CastOp, Flags, Op, Parameter, Signature, Type, Value};

const CONTROL_REGISTERS: u64 = 32;

impl Parser<'_> {
    /// Gives a call that older or newer releases write differently the form that LLVM 19 has.
    pub(super) fn upgrade(
        &mut self,
        name: &mut String,
        params: &mut Vec<Parameter>,
        args: &mut Vec<Value>,
    ) {
        let reduction = ["llvm.experimental.vector.reduce.v2.", "llvm.experimental.vector.reduce."]
            .iter()
            .find_map(|prefix| name.strip_prefix(prefix));
        if let Some(rest) = reduction {
            *name = format!("llvm.vector.reduce.{rest}");
        }
        let align = |pointer: usize| i64::from(params[pointer].align.max(1));
        let (index, ty, number) = match (intrinsic_name(name), args.len()) {
            (Some("lifetime.start" | "lifetime.end"), 1) => (0, Type::I64, -1),
            (Some("masked.load" | "masked.gather"), 3) => (1, Type::I32, align(0)),
            (Some("masked.store" | "masked.scatter"), 3) => (2, Type::I32, align(1)),
            _ => return,
        };
        params.insert(index, Parameter::new(ty));
        args.insert(index, self.builder().number(ty, number));
    }

    /// Emits the operation that a call of the function `name` is, if there is one. The verifier
    /// checks its types.
    pub(super) fn operation_for(
        &mut self,
        name: &str,
        signature: &Signature,
        args: &[Value],
    ) -> Option<Value> {
        let (short, function) = (intrinsic_name(name)?, &self.body.function);
        let access = |index: usize| self.access(args[index], signature.params[index].align.max(1));
        let bulk =
            |index| Access { volatile: function.as_bits(args[3]) != Some(0), ..access(index) };
        let masked = |pointer, align| {
            let align = u32::try_from(function.as_bits(align)?.max(1)).ok()?;
            align.is_power_of_two().then(|| self.access(pointer, align))
        };
        let register = |number| {
            function.as_bits(number).filter(|&it| it < CONTROL_REGISTERS).map(|it| it as u8)
        };
        let (op, args) = match (short, args) {
            (_, [first, ..]) if let Some(op) = find(UNARY_INTRINSICS, short) => {
                (Op::Unary(op), &[*first][..])
            }
            _ if let Some(op) = find(BINARY_INTRINSICS, short) => (Op::Binary(op), args),
            _ if let Some(op) = short.strip_prefix("vector.reduce.") => {
                (Op::Reduce(find(REDUCTIONS, op)?), args)
            }
            ("fma", _) => (Op::FusedMultiplyAdd, args),
            ("fshl", _) => (Op::FunnelLeft, args),
            ("fshr", _) => (Op::FunnelRight, args),
            ("fptosi.sat", _) => (Op::Cast(CastOp::FpToSiSat), args),
            ("fptoui.sat", _) => (Op::Cast(CastOp::FpToUiSat), args),
            ("memcpy" | "memcpy.inline" | "memmove", [_, _, _, _]) => (
                Op::MemoryCopy { to: bulk(0), from: bulk(1), overlapping: short == "memmove" },
                &args[..3],
            ),
            ("memset" | "memset.inline", [_, _, _, _]) => (Op::MemorySet(bulk(0)), &args[..3]),
            ("masked.load", &[pointer, align, mask, old]) => {
                (Op::MaskedLoad(masked(pointer, align)?), &[pointer, mask, old][..])
            }
            ("masked.store", &[value, pointer, align, mask]) => {
                (Op::MaskedStore(masked(pointer, align)?), &[pointer, value, mask][..])
            }
            ("stacksave", _) => (Op::StackSave, args),
            ("stackrestore", _) => (Op::StackRestore, args),
            ("va_start", _) => (Op::VaStart, args),
            ("va_copy", _) => (Op::VaCopy, args),
            ("trap", _) => (Op::Trap, args),
            ("nvvm.barrier0", _) => (Op::Barrier, args),
            _ if let Some(register) = short.strip_prefix("nvvm.read.ptx.sreg.") => {
                let (query, axis) = register.split_once('.')?;
                (Op::Grid(find(GRID_QUERIES, query)?, find(AXES, axis)?), args)
            }
            _ if let Some(op) = name.strip_prefix("llvm.nvvm.") => {
                (Op::Warp(find(WARP_OPS, op)?), args)
            }
            _ => match (short.strip_prefix(NYUZI)?, args) {
                ("read_control_reg", &[number]) => (Op::ReadControl(register(number)?), &[][..]),
                ("write_control_reg", &[number, _]) => {
                    (Op::WriteControl(register(number)?), &args[1..])
                }
                _ => return None,
            },
        };
        self.body.flags &= Flags::FAST;
        Some(self.emit(op, signature.result(), args))
    }
}
