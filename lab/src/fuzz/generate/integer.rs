//! Integer arithmetic, with operands that keep it defined.

use rand::Rng;
use trilane_ir::Type;

use super::types::{from_lanes, lane_bits, suffix};
use super::writer::{Operand, Writer};

impl Writer {
    pub(super) fn integer_arithmetic(&mut self, ty: Type) -> Operand {
        let (left, right) = (self.value(ty), self.value(ty));
        let never = Operand::int(Type::I1, 0);
        match self.random.random_range(0..20) {
            0..3 => {
                let (op, amount) = (self.word_of("shl lshr ashr"), self.shift_amount(&right));
                self.binary(op, &left, &amount)
            }
            3..5 if lane_bits(ty) > 1 => self.divide(&left, &right),
            5..7 => {
                let name = self.word_of("smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat");
                self.intrinsic(name, &[&left, &right])
            }
            7 => {
                let name = self.word_of("abs ctlz cttz");
                self.intrinsic(name, &[&left, &never])
            }
            8 => {
                let names = if lane_bits(ty).is_multiple_of(16) {
                    "ctpop bitreverse bswap"
                } else {
                    "ctpop bitreverse"
                };
                let name = self.word_of(names);
                self.intrinsic(name, &[&left])
            }
            9 => {
                let (name, amount) = (self.word_of("fshl fshr"), self.value(ty));
                let low = if self.random.random() { &left } else { &right };
                self.intrinsic(name, &[&left, low, &amount])
            }
            10 => self.with_overflow(&left, &right),
            11 => self.assign(ty, format_args!("freeze {left}")),
            _ => {
                let op = self.word_of("add add sub sub mul and or xor xor");
                self.binary(op, &left, &right)
            }
        }
    }

    fn shift_amount(&mut self, any: &Operand) -> Operand {
        let (ty, bits) = (any.ty, lane_bits(any.ty));
        match self.random.random_range(0..3) {
            0 => Operand::int(ty, self.random.random_range(0..bits).into()),
            1 => Operand {
                ty,
                name: from_lanes(ty, || self.random.random_range(0..bits).to_string()),
            },
            _ => self.binary("and", any, &Operand::int(ty, (1 << bits.ilog2()) - 1)),
        }
    }

    fn divide(&mut self, left: &Operand, right: &Operand) -> Operand {
        let (op, ty) = (self.word_of("udiv sdiv urem srem"), left.ty);
        if lane_bits(ty) >= 8 && self.random.random() {
            let divisor = self.pick(&[1, 2, 3, 5, 7, 8, 10, 25, 64, 100, 127, -2, -3, -16, -128]);
            return self.binary(op, left, &Operand::int(ty, divisor));
        }
        // Neither 0 nor -1, which could overflow.
        let next = self.binary("add", right, &Operand::int(ty, 1));
        let is_unsafe = self.compare("icmp ule", &next, &Operand::int(ty, 1));
        let divisor = self.select(&is_unsafe, &Operand::int(ty, 1), right);
        self.binary(op, left, &divisor)
    }

    fn with_overflow(&mut self, left: &Operand, right: &Operand) -> Operand {
        let (ty, op) = (left.ty, self.word_of("sadd uadd ssub usub smul umul"));
        let pair = format!("{{{ty}, {}}}", ty.with_int(1));
        let call = self.intrinsic_call(
            &pair,
            &format!("{op}.with.overflow.{}", suffix(ty)),
            &[left, right],
        );
        let both = self.assign(Type::Void, call).name;
        let overflowed = self.assign(ty.with_int(1), format_args!("extractvalue {pair} {both}, 1"));
        let wrapped = self.assign(ty, format_args!("extractvalue {pair} {both}, 0"));
        let marker = self.resize(&overflowed, lane_bits(ty));
        self.binary("xor", &wrapped, &marker)
    }
}
