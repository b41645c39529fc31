//! The intrinsics of NVVM and Nyuzi.

use super::{Call, Parser};
use crate::spelling::{AXES, GRID_QUERIES, WARP_OPS, find};
use crate::{
    Access, Axis, BinaryOp, CastOp, Emit, GridQuery, IntPredicate, Op, Type, UnaryOp, Value, WarpOp,
};

const WARP_SIZE: i64 = 32;
const CONTROL_REGISTERS: u64 = 32;

impl Parser<'_> {
    pub(super) fn nvvm(&mut self, call: &Call) -> Option<Value> {
        let &Call { name, ty, args, .. } = call;
        let is_zero = |value| self.body.function.as_bits(value) == Some(0);
        let (op, args) = match (name, args) {
            ("barrier0", _) => (Op::Barrier, args),
            ("bar.sync" | "barrier.sync" | "barrier.cta.sync.aligned.all", &[id])
                if is_zero(id) =>
            {
                (Op::Barrier, &[][..])
            }
            ("membar.cta" | "membar.gl" | "membar.sys", _) => (Op::Fence, args),
            ("read.ptx.sreg.warpsize", []) => return Some(self.body.int(Type::I32, WARP_SIZE)),
            ("read.ptx.sreg.laneid", []) => return Some(self.lane_number()),
            _ if name.starts_with("shfl.") || name.starts_with("vote.") => {
                return self.shuffle_or_vote(call);
            }
            ("bar.warp.sync" | "activemask", _) => (Op::Warp(find(WARP_OPS, name)?), args),
            ("sqrt.f" | "sqrt.rn.f" | "sqrt.rn.d", _) => (Op::Unary(UnaryOp::Sqrt), args),
            ("fabs.f" | "fabs.d", _) => (Op::Unary(UnaryOp::FAbs), args),
            ("fmin.f" | "fmin.d", _) => (Op::Binary(BinaryOp::MinNum), args),
            ("fmax.f" | "fmax.d", _) => (Op::Binary(BinaryOp::MaxNum), args),
            ("fma.rn.f" | "fma.rn.d", _) => (Op::FusedMultiplyAdd, args),
            ("ldg.global.i" | "ldg.global.f" | "ldg.global.p", &[pointer, align]) => {
                let align = u32::try_from(self.body.function.as_bits(align)?).ok()?;
                (Op::Load(self.access(pointer, align)), &args[..1])
            }
            _ => {
                let (query, axis) = name.strip_prefix("read.ptx.sreg.")?.split_once('.')?;
                (Op::Grid(find(GRID_QUERIES, query)?, find(AXES, axis)?), args)
            }
        };
        Some(self.body.emit(op, ty, args))
    }

    fn lane_number(&mut self) -> Value {
        let mut number = self.body.int(Type::I32, 0);
        for axis in [Axis::Z, Axis::Y, Axis::X] {
            let [size, index] = [GridQuery::BlockSize, GridQuery::ThreadIndex]
                .map(|query| self.body.emit(Op::Grid(query, axis), Type::I32, &[]));
            let rows = self.body.binary(BinaryOp::Mul, number, size);
            number = self.body.binary(BinaryOp::Add, rows, index);
        }
        let last = self.body.int(Type::I32, WARP_SIZE - 1);
        self.body.binary(BinaryOp::And, number, last)
    }

    /// Floats are shuffled as their bits, and every vote is a ballot.
    fn shuffle_or_vote(&mut self, &Call { name, ty, args, .. }: &Call) -> Option<Value> {
        let types: Vec<_> = args.iter().map(|&arg| self.body.ty(arg)).collect();
        if let [Type::I32, Type::I32 | Type::F32, Type::I32, Type::I32] = types[..] {
            let op = Op::Warp(find(WARP_OPS, &format!("{name}.i32")).filter(|_| ty == types[1])?);
            let bits = self.body.cast(CastOp::Bitcast, args[1], Type::I32);
            let moved = self.body.emit(op, Type::I32, &[args[0], bits, args[2], args[3]]);
            return Some(self.body.cast(CastOp::Bitcast, moved, ty));
        }
        let (&[members, vote], [Type::I32, Type::I1]) = (args, &types[..]) else { return None };
        let mut ballot =
            |vote| self.body.emit(Op::Warp(WarpOp::Ballot), Type::I32, &[members, vote]);
        let ayes = ballot(vote);
        match name {
            "vote.ballot.sync" => return Some(ayes),
            "vote.any.sync" => return Some(self.body.compare_with(IntPredicate::Ne, ayes, 0)),
            _ => {}
        }
        let yes = self.body.int(Type::I1, 1);
        let voters = self.body.emit(Op::Warp(WarpOp::Ballot), Type::I32, &[members, yes]);
        let all = self.body.compare(IntPredicate::Eq, ayes, voters);
        let none = self.body.compare_with(IntPredicate::Eq, ayes, 0);
        match name {
            "vote.all.sync" => Some(all),
            "vote.uni.sync" => Some(self.body.binary(BinaryOp::Or, all, none)),
            _ => None,
        }
    }

    pub(super) fn nyuzi(&mut self, call: &Call) -> Option<Value> {
        let name = call.name.strip_prefix("__builtin_nyuzi_")?;
        let mut args = call.args.to_vec();
        // C for an older clang can pass a mask only as an `i16`.
        if let Some(mask) = args.last_mut().filter(|_| name.ends_with("_masked")) {
            *mask = self.body.cast(CastOp::Bitcast, *mask, Type::I1.with_lanes(16));
        }
        let register = |number| {
            let number = self.body.function.as_bits(number)?;
            (number < CONTROL_REGISTERS).then_some(number as u8)
        };
        let word = Access::aligned(4);
        let (op, args) = match (name.strip_suffix("_masked").unwrap_or(name), &args[..]) {
            ("read_control_reg", &[number]) => (Op::ReadControl(register(number)?), vec![]),
            ("write_control_reg", &[number, value]) => {
                (Op::WriteControl(register(number)?), vec![value])
            }
            ("shufflei" | "shufflef", args) => (Op::Permute, args.to_vec()),
            ("gather_loadi" | "gather_loadf", &[addresses, ref mask @ ..]) => {
                let [base, indices, mask] = self.lane_addresses(addresses, mask)?;
                (Op::Gather(word, 1), vec![base, indices, mask, self.body.undef(call.ty)])
            }
            ("scatter_storei" | "scatter_storef", &[addresses, value, ref mask @ ..]) => {
                let [base, indices, mask] = self.lane_addresses(addresses, mask)?;
                (Op::Scatter(word, 1), vec![base, indices, value, mask])
            }
            ("block_storei" | "block_storef", args) => {
                (Op::MaskedStore(Access::aligned(64)), args.to_vec())
            }
            _ => return None,
        };
        Some(self.body.emit(op, call.ty, &args))
    }

    /// The base, indices and mask of an access whose addresses are integer lanes.
    fn lane_addresses(&mut self, addresses: Value, mask: &[Value]) -> Option<[Value; 3]> {
        let ty = self.body.ty(addresses);
        let mask = match *mask {
            [] => self.body.int(ty.with_int(1), 1),
            [mask] => mask,
            _ => return None,
        };
        let indices =
            self.body.cast(CastOp::ZExt, addresses, ty.with_int(self.layout.pointer_bits));
        Some([self.body.int(Type::PTR, 0), indices, mask])
    }
}
