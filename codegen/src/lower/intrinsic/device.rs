//! The intrinsics of NVVM and Nyuzi.

use super::expander::{Call, Expander};
use trilane_ir::{
    Access, Axis, BinaryOp, Build, CastOp, GridQuery, IntPredicate, Op, Type, UnaryOp, Value,
    WarpOp,
};

const WARP_SIZE: i64 = 32;

impl Expander<'_, '_> {
    pub(super) fn nvvm(&mut self, call: &Call) -> Option<Value> {
        let &Call { name, ty, args, .. } = call;
        let is_zero = |value| self.as_bits(value) == Some(0);
        let (op, args) = match (name, args) {
            ("bar.sync" | "barrier.sync" | "barrier.cta.sync.aligned.all", &[id])
                if is_zero(id) =>
            {
                (Op::Barrier, &[][..])
            }
            ("membar.cta" | "membar.gl" | "membar.sys", _) => (Op::Fence, args),
            ("read.ptx.sreg.warpsize", []) => return Some(self.number(Type::I32, WARP_SIZE)),
            ("read.ptx.sreg.laneid", []) => return Some(self.lane_number()),
            _ if name.starts_with("shfl.") || name.starts_with("vote.") => {
                return self.shuffle_or_vote(call);
            }

            ("sqrt.f" | "sqrt.rn.f" | "sqrt.rn.d", _) => (Op::Unary(UnaryOp::Sqrt), args),
            ("fabs.f" | "fabs.d", _) => (Op::Unary(UnaryOp::FAbs), args),
            ("fmin.f" | "fmin.d", _) => (Op::Binary(BinaryOp::MinNum), args),
            ("fmax.f" | "fmax.d", _) => (Op::Binary(BinaryOp::MaxNum), args),
            ("fma.rn.f" | "fma.rn.d", _) => (Op::FusedMultiplyAdd, args),
            ("ldg.global.i" | "ldg.global.f" | "ldg.global.p", &[pointer, align]) => {
                let align = u32::try_from(self.as_bits(align)?).ok()?;
                (Op::Load(self.access(pointer, align)), &args[..1])
            }
            _ => return None,
        };
        Some(self.emit(op, ty, args))
    }

    fn lane_number(&mut self) -> Value {
        let mut number = self.number(Type::I32, 0);
        for axis in [Axis::Z, Axis::Y, Axis::X] {
            let [size, index] = [GridQuery::BlockSize, GridQuery::ThreadIndex]
                .map(|query| self.emit(Op::Grid(query, axis), Type::I32, &[]));
            let rows = self.mul(number, size);
            number = self.add(rows, index);
        }
        self.and(number, WARP_SIZE - 1)
    }

    /// Floats are shuffled as their bits, and every vote is a ballot.
    fn shuffle_or_vote(&mut self, &Call { name, ty, args, .. }: &Call) -> Option<Value> {
        let types: Vec<_> = args.iter().map(|&arg| self.ty(arg)).collect();
        if let [Type::I32, Type::I32 | Type::F32, Type::I32, Type::I32] = types[..] {
            let op =
                Op::Warp(match name.strip_prefix("shfl.sync.").filter(|_| ty == types[1])? {
                    "up" => WarpOp::ShuffleUp,
                    "down" => WarpOp::ShuffleDown,
                    "bfly" => WarpOp::ShuffleButterfly,
                    "idx" => WarpOp::ShuffleIndex,
                    _ => return None,
                });
            let bits = self.bitcast(args[1], Type::I32);
            let moved = self.emit(op, Type::I32, &[args[0], bits, args[2], args[3]]);
            return Some(self.bitcast(moved, ty));
        }
        let (&[members, vote], [Type::I32, Type::I1]) = (args, &types[..]) else { return None };
        let mut ballot = |vote| self.emit(Op::Warp(WarpOp::Ballot), Type::I32, &[members, vote]);
        let ayes = ballot(vote);
        if name == "vote.any.sync" {
            return Some(self.compare(IntPredicate::Ne, ayes, 0));
        }
        let yes = self.number(Type::I1, 1);
        let voters = self.emit(Op::Warp(WarpOp::Ballot), Type::I32, &[members, yes]);
        let all = self.compare(IntPredicate::Eq, ayes, voters);
        let none = self.compare(IntPredicate::Eq, ayes, 0);
        match name {
            "vote.all.sync" => Some(all),
            "vote.uni.sync" => Some(self.or(all, none)),
            _ => None,
        }
    }

    pub(super) fn nyuzi(&mut self, call: &Call) -> Option<Value> {
        let name = call.name.strip_prefix("__builtin_nyuzi_")?;
        let mut args = call.args.to_vec();
        // C for an older clang can pass a mask only as an `i16`.
        if let Some(mask) = args.last_mut().filter(|_| name.ends_with("_masked")) {
            *mask = self.bitcast(*mask, Type::I1.with_lanes(16));
        }
        let word = Access::aligned(4);
        let (op, args) = match (name.strip_suffix("_masked").unwrap_or(name), &args[..]) {
            ("shufflei" | "shufflef", args) => (Op::Permute, args.to_vec()),
            ("gather_loadi" | "gather_loadf", &[addresses, ref mask @ ..]) => {
                let [base, indices, mask] = self.lane_addresses(addresses, mask)?;
                (Op::Gather(word, 1), vec![base, indices, mask, self.undef(call.ty)])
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
        Some(self.emit(op, call.ty, &args))
    }

    /// The base, indices and mask of an access whose addresses are integer lanes.
    fn lane_addresses(&mut self, addresses: Value, mask: &[Value]) -> Option<[Value; 3]> {
        let ty = self.ty(addresses);
        let mask = match *mask {
            [] => self.number(ty.with_int(1), 1),
            [mask] => mask,
            _ => return None,
        };
        let indices = self.cast(CastOp::ZExt, addresses, ty.with_int(self.pointer_bits()));
        Some([self.number(Type::PTR, 0), indices, mask])
    }
}
