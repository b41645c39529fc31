//! The intrinsics of NVVM and Nyuzi.

use super::{Call, Parser};
use crate::spelling::{AXES, GRID_QUERIES, find};
use crate::{Access, BinaryOp, CastOp, Op, Type, UnaryOp, Value};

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

    pub(super) fn nyuzi(&mut self, call: &Call) -> Option<Value> {
        let name = call.name.strip_prefix("__builtin_nyuzi_")?;
        let register = |number| {
            let number = self.body.function.as_bits(number)?;
            (number < CONTROL_REGISTERS).then_some(number as u8)
        };
        let word = Access::aligned(4);
        let (op, args) = match (name.strip_suffix("_masked").unwrap_or(name), call.args) {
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
