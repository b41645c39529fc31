//! Intrinsics become ordinary operations, so that nothing after the parser knows their names and
//! every target can run those of the others.
//!
//! A lowering gives `None` for a name or an operand list that it does not know. It need not check
//! types: the verifier sees all that it emits.

mod bit_serial;
mod device;
mod maths;
mod vector;
mod x86;
mod x86_packed;
mod x86_scalar;

use super::lexer::Kind;
use super::{Parser, Result};
use crate::spelling::{BINARY_INTRINSICS, OVERFLOWS, REDUCTIONS, UNARY_INTRINSICS, find};
use crate::{
    Access, BinaryOp, CastOp, Emit, Flags, IntPredicate, Op, OverflowOp, Scalar, Type, Value,
};

/// Prefixes of the intrinsics that only inform an optimiser or a debugger.
const HINTS: [&str; 13] = [
    "lifetime.",
    "dbg.",
    "assume",
    "experimental.noalias.scope.decl",
    "invariant.end",
    "donothing",
    "sideeffect",
    "prefetch",
    "var.annotation",
    "fake.use",
    "pseudoprobe",
    "va_end",
    "clear_cache",
];

/// A call of an intrinsic.
struct Call<'c> {
    /// Its name, without `llvm.` and the types that end it.
    name: &'c str,
    ty: Type,
    args: &'c [Value],
    /// The `align` attribute of each argument, or 1.
    aligns: &'c [u32],
}

/// Removes the suffixes that name types, such as `.v4f32` and `.p0i8`.
fn without_types(name: &str) -> &str {
    let is_type = |rest: &[u8]| matches!(rest, [b'i' | b'f' | b'p' | b'v', b'0'..=b'9', ..]);
    let mut dots = name.match_indices('.').map(|(index, _)| index);
    dots.find(|&dot| is_type(&name.as_bytes()[dot + 1..])).map_or(name, |dot| &name[..dot])
}

impl Parser<'_> {
    /// Reads the arguments of `llvm.{name}`, which is token `at`, and lowers the call.
    pub(super) fn intrinsic(&mut self, name: &str, ty: Type, at: usize) -> Result<Option<Value>> {
        if HINTS.iter().any(|hint| name.starts_with(hint)) {
            self.visit(self.next, |parser| parser.expect("("))?;
            self.skip();
            return self.skip_call_suffix().map(|()| None);
        }
        let open = self.next;
        let args: Vec<Value> = self.arguments()?.into_iter().map(|argument| argument.1).collect();
        let aligns = self.argument_alignments(open)?;
        // LLVM 9 to 11 call the reductions experimental.
        let reduction = ["experimental.vector.reduce.v2.", "experimental.vector.reduce."]
            .iter()
            .find_map(|prefix| Some(format!("vector.reduce.{}", name.strip_prefix(prefix)?)));
        let name = without_types(reduction.as_deref().unwrap_or(name));
        let call = Call { name, ty, args: &args, aligns: &aligns };
        let value = match name.split_once('.') {
            Some(("x86", name)) => self.body.x86(&Call { name, ..call }),
            Some(("nvvm", name)) => self.nvvm(&Call { name, ..call }),
            Some(("nyuzi", name)) => self.nyuzi(&Call { name, ..call }),
            _ => (self.arithmetic(&call).or_else(|| self.memory_intrinsic(&call)))
                .or_else(|| self.vector_intrinsic(&call))
                .or_else(|| self.maths(&call))
                .or_else(|| self.body.bit_serial(&call))
                .or_else(|| self.miscellaneous(&call)),
        };
        match value {
            Some(value) if self.body.ty(value) == ty => Ok(Some(value)),
            Some(value) => Err(self.mismatch(at, self.body.ty(value), ty)),
            None => {
                let message = format!("the intrinsic {} is not supported", self.quote(at));
                Err(self.error(at, message + ", or not with these arguments"))
            }
        }
    }

    fn argument_alignments(&mut self, open: usize) -> Result<Vec<u32>> {
        let (mut aligns, mut index) = (vec![1], open + 1);
        while index < self.after(open) {
            if self.token(index).kind == Kind::Comma {
                aligns.push(1);
            } else if self.text_at(index) == "align" {
                aligns.pop();
                aligns.push(self.visit(index + 1, Self::alignment)?);
            }
            index = self.after(index);
        }
        Ok(aligns)
    }

    fn arithmetic(&mut self, call: &Call) -> Option<Value> {
        let &Call { name, ty, args, .. } = call;
        if let Some(op) = find(UNARY_INTRINSICS, name) {
            return Some(self.body.emit(Op::Unary(op), ty, args.get(..1)?));
        }
        if let Some(op) = name.strip_suffix(".with.overflow").and_then(|op| find(OVERFLOWS, op)) {
            let &[left, right] = args else { return None };
            let plain = match op {
                OverflowOp::UAdd | OverflowOp::SAdd => BinaryOp::Add,
                OverflowOp::USub | OverflowOp::SSub => BinaryOp::Sub,
                OverflowOp::UMul | OverflowOp::SMul => BinaryOp::Mul,
            };
            let result = self.body.binary(plain, left, right);
            let flag = self.body.emit(Op::Overflows(op), self.body.ty(left).with_int(1), args);
            return Some(self.body.pair(ty, result, flag));
        }
        let reduction = name.strip_prefix("vector.reduce.").and_then(|op| find(REDUCTIONS, op));
        let body = &mut self.body;
        let op = match (name, args) {
            ("fma", _) => Op::FusedMultiplyAdd,
            ("fshl", _) => Op::FunnelLeft,
            ("fshr", _) => Op::FunnelRight,
            ("fptosi.sat", _) => Op::Cast(CastOp::FpToSiSat),
            ("fptoui.sat", _) => Op::Cast(CastOp::FpToUiSat),
            ("fmuladd", &[left, right, addend]) => {
                let product = body.binary(BinaryOp::FMul, left, right);
                return Some(body.binary(BinaryOp::FAdd, product, addend));
            }
            ("scmp" | "ucmp", &[left, right]) => {
                let less = if name == "scmp" { IntPredicate::Slt } else { IntPredicate::Ult };
                let [below, above] = [less, less.swapped()].map(|predicate| {
                    let holds = body.compare(predicate, left, right);
                    body.cast(CastOp::ZExt, holds, ty)
                });
                return Some(body.binary(BinaryOp::Sub, above, below));
            }
            ("ushl.sat" | "sshl.sat", &[x, amount]) => {
                let (mut limit, mut back) = (body.int(ty, -1), BinaryOp::LShr);
                if name == "sshl.sat" {
                    let most = body.binary_with(BinaryOp::LShr, limit, 1);
                    let sign = body.binary_with(BinaryOp::AShr, x, i64::from(ty.int_bits()?) - 1);
                    (limit, back) = (body.binary(BinaryOp::Xor, most, sign), BinaryOp::AShr);
                }
                let shifted = body.binary(BinaryOp::Shl, x, amount);
                let restored = body.binary(back, shifted, amount);
                let fits = body.compare(IntPredicate::Eq, restored, x);
                return Some(body.select(fits, shifted, limit));
            }
            _ => reduction.map(Op::Reduce).or(find(BINARY_INTRINSICS, name).map(Op::Binary))?,
        };
        Some(body.emit(op, ty, args))
    }

    fn memory_intrinsic(&mut self, call: &Call) -> Option<Value> {
        let &Call { name, ty, args, aligns } = call;
        if let Some(operation @ ("load" | "store" | "gather" | "scatter")) =
            name.strip_prefix("masked.")
        {
            return self.masked(&Call { name: operation, ..*call });
        }
        let name = name.strip_suffix(".inline").unwrap_or(name);
        let access = |index: usize| {
            let volatile = self.body.function.as_bits(args[3]) != Some(0);
            Access { volatile, ..self.access(args[index], aligns[index]) }
        };
        let (op, args) = match (name, args.len()) {
            ("memcpy" | "memmove", 4) => {
                let overlapping = name == "memmove";
                (Op::MemoryCopy { to: access(0), from: access(1), overlapping }, &args[..3])
            }
            ("memset", 4) => (Op::MemorySet(access(0)), &args[..3]),
            ("stacksave", _) => (Op::StackSave, args),
            ("stackrestore", _) => (Op::StackRestore, args),
            ("va_start", _) => (Op::VaStart, args),
            ("va_copy", _) => (Op::VaCopy, args),
            ("load.relative", 2) => {
                let entry = self.body.emit(Op::Offset { stride: 1 }, ty, args);
                let distance = self.body.emit(Op::Load(self.access(entry, 4)), Type::I32, &[entry]);
                return Some(self.body.emit(Op::Offset { stride: 1 }, ty, &[args[0], distance]));
            }
            _ => return None,
        };
        Some(self.body.emit(op, ty, args))
    }

    fn masked(&mut self, call: &Call) -> Option<Value> {
        let position = usize::from(matches!(call.name, "store" | "scatter"));
        let (mut args, mut align) = (call.args.to_vec(), *call.aligns.get(position)?);
        // Until LLVM 22 the alignment was an operand, after the pointer.
        if args.len() == 4 {
            let operand = self.body.function.as_bits(args.remove(position + 1))?;
            align = u32::try_from(operand.max(1)).ok().filter(|align| align.is_power_of_two())?;
        }
        let &[first, second, third] = &args[..] else { return None };
        let access = self.access(args[position], align);
        let (op, args) = match call.name {
            "load" => (Op::MaskedLoad(access), vec![first, second, third]),
            "store" => (Op::MaskedStore(access), vec![second, first, third]),
            "gather" => {
                let [base, indices] = self.split_pointers(first, access);
                (Op::Gather(access, 1), vec![base, indices, second, third])
            }
            "scatter" => {
                let [base, indices] = self.split_pointers(second, access);
                (Op::Scatter(access, 1), vec![base, indices, first, third])
            }
            _ => return None,
        };
        Some(self.body.emit(op, call.ty, &args))
    }

    /// A vector of pointers as a null base and indices.
    fn split_pointers(&mut self, pointers: Value, access: Access) -> [Value; 2] {
        let integers = self.body.ty(pointers).with_int(self.layout.pointer_bits);
        let null = self.body.int(Type::Scalar(Scalar::Pointer(access.space)), 0);
        [null, self.body.emit(Op::Cast(CastOp::PtrToInt), integers, &[pointers])]
    }

    fn miscellaneous(&mut self, call: &Call) -> Option<Value> {
        let (ty, address) = (call.ty, self.pointer_integer());
        let body = &mut self.body;
        body.flags = Flags::empty();
        Some(match (call.name, call.args) {
            ("trap" | "debugtrap" | "ubsantrap", _) => body.effect(Op::Trap, &[]),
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
            ("is.constant" | "invariant.start" | "eh.typeid.for", _) => body.int(ty, 0),
            // LLVM allows null for an address that cannot be found.
            ("returnaddress", [_]) => body.int(ty, 0),
            ("frameaddress", &[level]) => match body.function.as_bits(level)? {
                0 => body.emit(Op::StackSave, ty, &[]),
                _ => body.int(ty, 0),
            },
            // Rounding is always to nearest, and checks always run.
            ("get.rounding" | "flt.rounds" | "allow.runtime.check" | "allow.ubsan.check", _) => {
                body.int(ty, 1)
            }
            // The size is unknown: 0 as a least, and all ones as a most.
            ("objectsize", &[_, least, ..]) => {
                body.int(ty, body.function.as_bits(least)? as i64 - 1)
            }
            ("ptrmask", &[pointer, mask]) if !ty.is_vector() => {
                let bits = body.cast(CastOp::PtrToInt, pointer, address);
                let mask = body.convert(CastOp::ZExt, mask, address);
                let kept = body.binary(BinaryOp::And, bits, mask);
                body.cast(CastOp::IntToPtr, kept, ty)
            }
            _ => return None,
        })
    }
}
