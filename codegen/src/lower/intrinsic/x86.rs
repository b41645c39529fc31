//! The SSE, AVX and AVX2 intrinsics that LLVM has not itself made generic.

use super::expander::{Call, Expander};
use trilane_ir::{
    Access, BinaryOp, Build, CastOp, FloatPredicate, IntPredicate, Op, Scalar, Type, UnaryOp, Value,
};

/// The outcomes for which each predicate of `vcmpps` holds, as [`FloatPredicate`] bits.
const COMPARISONS: [u8; 16] = [1, 4, 5, 8, 14, 11, 10, 7, 9, 12, 13, 0, 6, 3, 2, 15];

pub(super) fn lane_bits(ty: Type) -> u32 {
    ty.lane().map_or(1, |lane| lane.bits(64))
}

/// The lanes in 128 bits, within which the horizontal instructions work.
pub(super) fn lanes_per_half(ty: Type) -> Option<u32> {
    let lanes = 128 / lane_bits(ty);
    (lanes >= 2 && ty.lanes().is_multiple_of(lanes)).then_some(lanes)
}

impl Expander<'_, '_> {
    pub(super) fn x86(&mut self, call: &Call) -> Option<Value> {
        let ty = call.ty;
        if call.name.starts_with("avx512") {
            return None;
        }
        if let Some(value) = self.x86_scalar(call) {
            return Some(value);
        }
        let mut parts = call.name.split('.').skip(1);
        let (operation, variant) = (parts.next()?, parts.next().unwrap_or(""));
        let packed = matches!(variant, "ps" | "pd");
        Some(match (operation, call.args) {
            ("mfence" | "lfence" | "sfence" | "pause" | "vzeroupper", []) => {
                self.effect(Op::Fence, &[])
            }
            ("gather", &[old, base, indices, mask, scale]) => {
                let scale = u8::try_from(self.as_bits(scale)?).ok()?;
                let lanes = ty.lanes().min(self.ty(indices).lanes());
                let [old, indices, mask] = [old, indices, mask].map(|x| self.with_length(x, lanes));
                let args = [base, indices, self.signs(mask), old];
                // The base is taken to point at an element, as in C it must.
                let access = Access::aligned((lane_bits(ty) / 8).min(scale.into()));
                let gathered = self.emit(Op::Gather(access, scale), self.ty(old), &args);
                self.with_length(gathered, ty.lanes())
            }
            ("blendv" | "blendvps" | "blendvpd" | "pblendvb", &[clear, set, mask]) => {
                let mask = self.signs(mask);
                self.select(mask, set, clear)
            }
            ("maskload", &[pointer, mask]) => {
                let args = [pointer, self.signs(mask), self.number(ty, 0)];
                self.emit(Op::MaskedLoad(Access::aligned(1)), ty, &args)
            }
            ("maskstore", &[pointer, mask, value]) | ("maskmov", &[value, mask, pointer]) => {
                let args = [pointer, value, self.signs(mask)];
                self.effect(Op::MaskedStore(Access::aligned(1)), &args)
            }
            ("ldu", args) => self.emit(Op::Load(Access::aligned(1)), ty, args),
            ("movmsk" | "pmovmskb", &[vector]) => {
                let mask = self.signs(vector);
                let bits = self.mask_bits(mask);
                self.cast(CastOp::ZExt, bits, ty)
            }
            (
                "ptestz" | "ptestc" | "ptestnzc" | "vtestz" | "vtestc" | "vtestnzc",
                &[left, right],
            ) => {
                let holds = self.test(operation, left, right)?;
                self.cast(CastOp::ZExt, holds, ty)
            }
            ("min" | "max", &[left, right]) if packed => {
                let less = FloatPredicate::LESS;
                let predicate = if operation == "min" { less } else { less.swapped() };
                let first = self.emit(Op::FloatCompare(predicate), ty.with_int(1), call.args);
                self.select(first, left, right)
            }
            ("cmp", &[left, right, code]) if packed => {
                let outcomes = COMPARISONS[self.as_bits(code)? as usize % 16];
                let op = Op::FloatCompare(FloatPredicate::from_bits_truncate(outcomes));
                let mask = self.emit(op, ty.with_int(1), &[left, right]);
                let lanes = self.cast(CastOp::SExt, mask, ty.with_int(lane_bits(ty)));
                self.bitcast(lanes, ty)
            }
            ("sqrt", args) if packed => self.emit(Op::Unary(UnaryOp::Sqrt), ty, args),
            // Processors differ in how near they come, so the exact value will do.
            ("rcp" | "rsqrt", &[mut x]) if packed => {
                if operation == "rsqrt" {
                    x = self.unary(UnaryOp::Sqrt, x);
                }
                let one = self.number(Type::F32.with_lanes(ty.lanes()), 1.0);
                self.binary(BinaryOp::FDiv, one, x)
            }
            ("addsub", &[left, right]) => {
                let [less, more] =
                    [BinaryOp::FSub, BinaryOp::FAdd].map(|op| self.binary(op, left, right));
                self.shuffle(less, more, (0..ty.lanes()).map(|lane| lane + lane % 2 * ty.lanes()))
            }
            ("round", &[x, mode]) if packed => {
                let op = match self.as_bits(mode)? & 7 {
                    1 => UnaryOp::Floor,
                    2 => UnaryOp::Ceil,
                    3 => UnaryOp::Trunc,
                    _ => UnaryOp::RoundEven,
                };
                self.unary(op, x)
            }
            ("cvttps2dq", &[x]) => self.truncate(x, ty)?,
            ("cvtt", &[x]) if variant == "ps2dq" => self.truncate(x, ty)?,
            ("cvtps2dq" | "cvt", &[x]) if matches!(variant, "" | "ps2dq") => {
                let whole = self.unary(UnaryOp::RoundEven, x);
                self.truncate(whole, ty)?
            }
            ("permd" | "permps", args) => self.emit(Op::Permute, ty, args),
            ("psllv" | "psrlv" | "psrav", &[x, amount]) => self.shift(operation, x, amount),
            ("pslli" | "psrli" | "psrai" | "psll" | "psrl" | "psra", &[x, mut amount]) => {
                if !operation.ends_with('i') {
                    let halves = self.bitcast(amount, Type::I64.with_lanes(2));
                    amount = self.lane(halves, 0);
                }
                let amount = self.binary(BinaryOp::UMin, amount, lane_bits(ty));
                let amount = self.zext(amount, ty.element());
                let amount = self.splat(amount, ty.lanes());
                self.shift(operation, x, amount)
            }
            ("hadd" | "hsub" | "phadd" | "phsub", &[left, right]) if variant != "sw" => {
                let op = match operation {
                    "hadd" => BinaryOp::FAdd,
                    "hsub" => BinaryOp::FSub,
                    "phadd" => BinaryOp::Add,
                    _ => BinaryOp::Sub,
                };
                let half = lanes_per_half(ty)?;
                let [even, odd] = [0, 1].map(|parity| {
                    let source = |lane: u32| {
                        let (base, pair) = (lane / half * half, lane % half * 2);
                        base + pair % half + pair / half * ty.lanes() + parity
                    };
                    self.shuffle(left, right, (0..ty.lanes()).map(source))
                });
                self.binary(op, even, odd)
            }
            _ => return self.x86_packed(&Call { name: call.name.split_once('.')?.1, ..*call }),
        })
    }

    /// The mask of the lanes whose top bit is set.
    pub(super) fn signs(&mut self, vector: Value) -> Value {
        let ty = self.ty(vector);
        let integers = self.bitcast(vector, ty.with_int(lane_bits(ty)));
        self.compare(IntPredicate::Slt, integers, 0)
    }

    /// `ptest` looks at all bits, in 32-bit lanes here since every target has those; `vtest` at signs.
    fn test(&mut self, operation: &str, left: Value, right: Value) -> Option<Value> {
        let (given, all_bits) = (self.ty(left), operation.starts_with('p'));
        let width = if all_bits { 32 } else { lane_bits(given) };
        let lanes =
            u16::try_from(lane_bits(given) * given.lanes() / width).ok().filter(|&n| n > 0)?;
        let ty = Type::Vector(Scalar::Int(width as u16), lanes);
        let [left, right] = [left, right].map(|x| self.bitcast(x, ty));
        let mut common = |invert: bool, predicate: IntPredicate| {
            let left = if invert { self.not(left) } else { left };
            let both = self.and(left, right);
            let set = if all_bits { IntPredicate::Ne } else { IntPredicate::Slt };
            let mask = self.compare(set, both, 0);
            let bits = self.mask_bits(mask);
            self.compare(predicate, bits, 0)
        };
        Some(match &operation["ptest".len()..] {
            "z" => common(false, IntPredicate::Eq),
            "c" => common(true, IntPredicate::Eq),
            _ => {
                let [some, others] = [false, true].map(|invert| common(invert, IntPredicate::Ne));
                self.and(some, others)
            }
        })
    }

    /// Unlike LLVM's, these shifts are defined for any amount.
    pub(super) fn shift(&mut self, operation: &str, x: Value, amount: Value) -> Value {
        let ty = self.ty(x);
        let most = self.number(ty, i64::from(lane_bits(ty)) - 1);
        let clamped = self.binary(BinaryOp::UMin, amount, most);
        let op = match &operation[.."psll".len()] {
            "psra" => return self.ashr(x, clamped),
            "psll" => BinaryOp::Shl,
            _ => BinaryOp::LShr,
        };
        let (shifted, zero) = (self.binary(op, x, clamped), self.number(ty, 0));
        let in_range = self.compare(IntPredicate::Eq, amount, clamped);
        self.select(in_range, shifted, zero)
    }
}
