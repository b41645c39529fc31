//! The way in, and the intrinsics of integers, addresses and hints.

use trilane_ir::{
    BinaryOp, Build, CastOp, Flags, FunctionFlags, IntPredicate, Op, OverflowOp, Signature, Type,
    Value,
};

use super::expander::{Call, Expander};
use crate::description::{Description, FRAME_ADDRESS, Facilities, RETURN_ADDRESS};

/// Those that only inform an optimiser, or ask for what every target does by itself.
const HINTS: &str = "lifetime.start lifetime.end assume invariant.end donothing sideeffect prefetch \
    var.annotation fake.use pseudoprobe va_end clear_cache";

impl Expander<'_, '_> {
    pub(in crate::lower) fn intrinsic(&mut self, call: &Call) -> Option<Value> {
        match call.name.split_once('.') {
            _ if HINTS.split(' ').any(|hint| hint == call.name) => Some(self.undef(Type::Void)),
            Some(("x86", name)) => self.x86(&Call { name, ..*call }),
            Some(("nvvm", name)) => self.nvvm(&Call { name, ..*call }),
            Some(("nyuzi", name)) => self.nyuzi(&Call { name, ..*call }),
            _ => (self.arithmetic(call).or_else(|| self.vector_intrinsic(call)))
                .or_else(|| self.maths(call))
                .or_else(|| self.bit_serial(call))
                .or_else(|| self.miscellaneous(call)),
        }
    }

    /// The answers that only a target has.
    pub(in crate::lower) fn ask_machine(
        &mut self,
        call: &Call,
        target: &Description,
    ) -> Option<Value> {
        let (has, ty) = (|it| target.facilities.contains(it), call.ty);
        let is_own = call.args.first().and_then(|&level| self.as_bits(level)) == Some(0)
            && has(Facilities::FRAMES);
        let query = match call.name {
            RETURN_ADDRESS if is_own => RETURN_ADDRESS,
            FRAME_ADDRESS if is_own && target.frame.link_register.is_none() => FRAME_ADDRESS,
            "get.rounding" | "flt.rounds" if has(Facilities::SYSTEM_REGISTERS) => {
                // Bits 14:13 of `mxcsr` count nearest, down, up, zero; C counts 1, 3, 2, 0.
                let control =
                    self.call_library("trilane.rounding_mode", Signature::new([], ty), &[]);
                let (mode, table) = (self.lshr(control, 12), self.number(ty, 0b00_10_11_01));
                let place = self.and(mode, 6);
                let entry = self.lshr(table, place);
                return Some(self.and(entry, 3));
            }
            _ => return None,
        };
        let address = self.emit(Op::Intrinsic(query), target.legality.address_type(), &[]);
        Some(self.cast(CastOp::IntToPtr, address, ty))
    }

    fn arithmetic(&mut self, call: &Call) -> Option<Value> {
        let &Call { name, ty, args, .. } = call;
        if let (Some(name), &[left, right]) = (name.strip_suffix(".with.overflow"), args) {
            let (op, plain) = match name {
                "uadd" => (OverflowOp::UAdd, BinaryOp::Add),
                "sadd" => (OverflowOp::SAdd, BinaryOp::Add),
                "usub" => (OverflowOp::USub, BinaryOp::Sub),
                "ssub" => (OverflowOp::SSub, BinaryOp::Sub),
                "umul" => (OverflowOp::UMul, BinaryOp::Mul),
                "smul" => (OverflowOp::SMul, BinaryOp::Mul),
                _ => return None,
            };
            let result = self.binary(plain, left, right);
            let flag = self.emit(Op::Overflows(op), self.ty(left).with_int(1), args);
            return Some(self.pair(ty, result, flag));
        }
        match (name, args) {
            ("fmuladd", &[left, right, addend]) => {
                let product = self.fmul(left, right);
                let sum = self.fadd(product, addend);
                for part in [product, sum] {
                    self.builder.function[part].flags |= trilane_ir::Flags::CONTRACT;
                }
                Some(sum)
            }
            ("scmp" | "ucmp", &[left, right]) => {
                let less = if name == "scmp" { IntPredicate::Slt } else { IntPredicate::Ult };
                let [below, above] = [less, less.swapped()].map(|predicate| {
                    let holds = self.compare(predicate, left, right);
                    self.cast(CastOp::ZExt, holds, ty)
                });
                Some(self.sub(above, below))
            }
            ("ushl.sat" | "sshl.sat", &[x, amount]) => {
                let (mut limit, mut back) = (self.number(ty, -1), BinaryOp::LShr);
                if name == "sshl.sat" {
                    let most = self.lshr(limit, 1);
                    let sign = self.ashr(x, i64::from(ty.int_bits()?) - 1);
                    (limit, back) = (self.xor(most, sign), BinaryOp::AShr);
                }
                let shifted = self.shl(x, amount);
                let restored = self.binary(back, shifted, amount);
                let fits = self.compare(IntPredicate::Eq, restored, x);
                Some(self.select(fits, shifted, limit))
            }
            _ => None,
        }
    }

    fn miscellaneous(&mut self, call: &Call) -> Option<Value> {
        let (ty, address) = (call.ty, self.index_type());
        let word = self.builder.module.size_of(address);
        self.builder.flags = Flags::empty();
        Some(match (call.name, call.args) {
            ("debugtrap" | "ubsantrap", _) => self.effect(Op::Trap, &[]),
            (
                "threadlocal.address"
                | "expect"
                | "expect.with.probability"
                | "annotation"
                | "ptr.annotation",
                [value, ..],
            )
            | ("launder.invariant.group" | "strip.invariant.group" | "ssa.copy", [value])
            | ("arithmetic.fence", [value]) => *value,
            ("is.constant" | "invariant.start" | "eh.typeid.for", _) => self.number(ty, 0),
            // LLVM allows null for an address that cannot be found.
            ("returnaddress", [_]) => self.number(ty, 0),
            ("frameaddress", &[level]) => match self.as_bits(level)? {
                0 => self.emit(Op::StackSave, ty, &[]),
                _ => self.number(ty, 0),
            },
            // Rounding is always to nearest, and checks always run.
            ("get.rounding" | "flt.rounds" | "allow.runtime.check" | "allow.ubsan.check", _) => {
                self.number(ty, 1)
            }
            // The size is unknown: 0 as a least, and all ones as a most.
            ("objectsize", &[_, least, ..]) => self.number(ty, self.as_bits(least)? as i64 - 1),
            // The caller's buffer has five words, which is room only for the address of a real one.
            ("eh.sjlj.setjmp", &[buffer]) => {
                let (state, place) = (self.builder.alloca(512, 16), self.field(buffer, word));
                self.store(place, state, self.access(place, 1));
                let mut signature = Signature::new([Type::PTR], ty);
                signature.attributes.flags = FunctionFlags::RETURNS_TWICE;
                self.call_library("_setjmp", signature, &[state])
            }
            ("eh.sjlj.longjmp", &[buffer]) => {
                let place = self.field(buffer, word);
                let args =
                    [self.load(Type::PTR, place, self.access(place, 1)), self.number(Type::I32, 1)];
                self.call_library("_longjmp", Signature::new([Type::PTR, Type::I32], ty), &args)
            }
            ("load.relative", &[table, offset]) => {
                let entry = self.offset(table, offset, 1);
                let distance = self.load(Type::I32, entry, self.access(entry, 4));
                self.offset(table, distance, 1)
            }
            ("ptrmask", &[pointer, mask]) if !ty.is_vector() => {
                let bits = self.cast(CastOp::PtrToInt, pointer, address);
                let mask = self.zext(mask, address);
                let kept = self.and(bits, mask);
                self.cast(CastOp::IntToPtr, kept, ty)
            }
            _ => return None,
        })
    }
}
