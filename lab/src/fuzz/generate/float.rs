//! Float arithmetic that IEEE 754 pins down.

use rand::Rng;
use trilane_ir::Type;

use super::types::{lane_bits, suffix};
use super::writer::{Operand, Writer};

impl Writer {
    pub(super) fn float_arithmetic(&mut self, ty: Type) -> Operand {
        let (left, right) = (self.value(ty), self.value(ty));
        match self.random.random_range(0..16) {
            0 => self.assign(ty, format_args!("fneg {left}")),
            1..4 => {
                let name = self.word_of("fabs sqrt floor ceil trunc rint round");
                self.intrinsic(name, &[&left])
            }
            4 => {
                // Which zero wins is open, and so is what a signalling NaN does.
                let operands = [left, right].map(|it| self.binary("fadd", &it, &Operand::zero(ty)));
                let operands = operands.map(|it| self.without_nan(&it));
                let name = self.word_of("minnum maxnum");
                self.intrinsic(name, &[&operands[0], &operands[1]])
            }
            5 => {
                let name = self.word_of("minimum maximum");
                self.intrinsic(name, &[&left, &right])
            }
            6 => {
                let sign = self.without_nan(&right);
                self.intrinsic("copysign", &[&left, &sign])
            }
            7 if lane_bits(ty) > 16 => {
                let addend = self.value(ty);
                self.intrinsic("fma", &[&left, &right, &addend])
            }
            _ => {
                let op = self.word_of("fadd fadd fadd fsub fsub fmul fmul fmul fdiv fdiv frem");
                self.binary(op, &left, &right)
            }
        }
    }

    /// `value` with zero for each NaN, whose bits differ between machines.
    pub(super) fn without_nan(&mut self, value: &Operand) -> Operand {
        if !value.ty.is_float() {
            return value.clone();
        }
        let is_number = self.compare("fcmp ord", value, value);
        self.select(&is_number, value, &Operand::zero(value.ty))
    }

    pub(super) fn float_to_integer(&mut self, value: &Operand, to: Type, signed: bool) -> Operand {
        let op = if signed { "fptosi" } else { "fptoui" };
        let bits = lane_bits(to).min(100) - u32::from(signed);
        if lane_bits(value.ty) == 16 || self.random.random() {
            let name = format!("{op}.sat.{}.{}", suffix(to), suffix(value.ty));
            let call = self.intrinsic_call(to, &name, &[value]);
            return self.assign(to, call);
        }
        let size = self.intrinsic("fabs", &[value]);
        let limit = format!("0x{:016X}", 2f64.powi(bits as i32).to_bits());
        let limit =
            Operand { ty: value.ty, name: super::types::from_lanes(value.ty, || limit.clone()) };
        let fits = self.compare("fcmp olt", &size, &limit);
        let safe = self.select(&fits, if signed { value } else { &size }, &Operand::zero(value.ty));
        self.cast(op, &safe, to)
    }
}
