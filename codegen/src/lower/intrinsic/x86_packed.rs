//! The x86 intrinsics that multiply, pack and look up integer lanes.

use super::expander::{Call, Expander};
use super::x86::{lane_bits, lanes_per_half};
use trilane_ir::{BinaryOp, Build, CastOp, Op, Type, Value};

impl Expander<'_, '_> {
    /// `call.name` has neither `x86.` nor the name of the extension.
    pub(super) fn x86_packed(&mut self, call: &Call) -> Option<Value> {
        use CastOp::{SExt, ZExt};
        let &Call { name, ty, args: &[left, right], .. } = call else { return None };
        let given = self.ty(left);
        let is_register =
            |ty: Type| ty.is_vector() && matches!(lane_bits(ty) * ty.lanes(), 128 | 256);
        if ![ty, given, self.ty(right)].into_iter().all(is_register) {
            return None;
        }
        let name = name.strip_suffix(".128").or(name.strip_suffix(".256")).unwrap_or(name);
        let wide = given.with_int(32);
        let mut widen = |casts: [CastOp; 2], op| {
            let [left, right] = [self.cast(casts[0], left, wide), self.cast(casts[1], right, wide)];
            self.binary(op, left, right)
        };
        let result = match name {
            "pmadd.wd" => {
                let products = widen([SExt, SExt], BinaryOp::Mul);
                self.add_neighbours(products)?
            }
            "pmadd.ub.sw" => {
                let products = widen([ZExt, SExt], BinaryOp::Mul);
                let sums = self.add_neighbours(products)?;
                self.clamp(sums, i16::MIN.into(), i16::MAX.into())
            }
            "pmulh.w" | "pmulhu.w" => {
                let products =
                    widen([if name == "pmulh.w" { SExt } else { ZExt }; 2], BinaryOp::Mul);
                self.lshr(products, 16)
            }
            "pmul.hr.sw" => {
                let products = widen([SExt, SExt], BinaryOp::Mul);
                let rounded = self.add(products, 1 << 14);
                self.lshr(rounded, 15)
            }
            "pavg.b" | "pavg.w" => {
                let sums = widen([ZExt, ZExt], BinaryOp::Add);
                let rounded = self.add(sums, 1);
                self.lshr(rounded, 1)
            }
            "psad.bw" => {
                let [most, least] =
                    [BinaryOp::UMax, BinaryOp::UMin].map(|op| widen([ZExt, ZExt], op));
                let distances = self.sub(most, least);
                (0..3).try_fold(distances, |sums, _| self.add_neighbours(sums))?
            }
            "psign.b" | "psign.w" | "psign.d" => {
                let signs = self.clamp(right, -1, 1);
                self.mul(left, signs)
            }
            "packsswb" | "packssdw" | "packuswb" | "packusdw" => {
                let (half, range) =
                    (lanes_per_half(given)?, 1i64 << (lane_bits(given) / 2).min(32));
                let source =
                    |lane| lane / (2 * half) * half + lane % half + lane / half % 2 * given.lanes();
                let joined = self.shuffle(left, right, (0..ty.lanes()).map(source));
                let least = if name.starts_with("packss") { -range / 2 } else { 0 };
                self.clamp(joined, least, least + range - 1)
            }
            "pshuf.b" => {
                let (found, zero) = (self.look_up_in_halves(left, right)?, self.number(ty, 0));
                let cleared = self.signs(right);
                self.select(cleared, zero, found)
            }
            "vpermilvar.ps" => return self.look_up_in_halves(left, right),
            _ => return None,
        };
        Some(self.zext(result, ty))
    }

    /// The sums of lanes 0 and 1, 2 and 3, and so on.
    fn add_neighbours(&mut self, vector: Value) -> Option<Value> {
        let half = Some(self.ty(vector).lanes() / 2).filter(|&half| half > 0)?;
        let [even, odd] = [0, 1]
            .map(|parity| self.shuffle(vector, vector, (0..half).map(|lane| 2 * lane + parity)));
        Some(self.add(even, odd))
    }

    fn clamp(&mut self, x: Value, least: i64, most: i64) -> Value {
        let raised = self.binary(BinaryOp::SMax, x, least);
        self.binary(BinaryOp::SMin, raised, most)
    }

    /// Each index chooses a lane from its own 128 bits of `table`.
    fn look_up_in_halves(&mut self, table: Value, indices: Value) -> Option<Value> {
        let ty = self.ty(table);
        let half = lanes_per_half(ty)?;
        let indices = self.zext(indices, ty.with_int(32));
        let within = self.and(indices, half - 1);
        let starts = self.lane_numbers(ty.with_int(32), |lane| lane / half * half)?;
        let indices = self.or(within, starts);
        Some(self.emit(Op::Permute, ty, &[table, indices]))
    }
}
