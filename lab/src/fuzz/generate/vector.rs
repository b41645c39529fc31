//! Operations across lanes.

use rand::Rng;
use trilane_ir::Type;

use super::types::{from_lanes, lane_bits, suffix};
use super::writer::{Operand, Writer};

impl Writer {
    pub(super) fn move_lanes(&mut self, ty: Type) -> Operand {
        let vector = self.value(ty);
        match self.random.random_range(0..6) {
            0 => self.extract(&vector),
            1 => {
                let (element, index) = (self.value(ty.element()), self.lane_index(ty));
                self.assign(ty, format_args!("insertelement {vector}, {element}, {index}"))
            }
            2 if ty.is_float() => {
                let (name, start) = (self.word_of("fadd fmul"), self.value(ty.element()));
                let name = format!("vector.reduce.{name}.{}", suffix(ty));
                let call = self.intrinsic_call(ty.element(), &name, &[&start, &vector]);
                self.assign(ty.element(), call)
            }
            2 => {
                let name = self.word_of("add mul and or xor smin smax umin umax");
                self.reduce(name, &vector)
            }
            3 => self.regroup(&vector),
            _ => self.shuffle(&vector, ty.lanes()),
        }
    }

    /// `value` with the length of `shape`, and its own lane type.
    pub(super) fn reshape(&mut self, value: &Operand, shape: Type) -> Operand {
        if lane_bits(value.ty) > 64 && value.ty.lanes() < shape.lanes() {
            let narrow = self.resize(value, 64);
            return self.reshape(&narrow, shape);
        }
        match (value.ty.is_vector(), shape.is_vector()) {
            (true, false) => self.extract(value),
            (true, true) if value.ty.lanes() != shape.lanes() => self.shuffle(value, shape.lanes()),
            (false, true) => {
                let ty = value.ty.with_lanes(shape.lanes());
                let first =
                    self.assign(ty, format_args!("insertelement {ty} poison, {value}, i32 0"));
                let zeros = Operand::zero(ty.with_int(32));
                self.assign(ty, format_args!("shufflevector {first}, {ty} poison, {zeros}"))
            }
            _ => value.clone(),
        }
    }

    pub(super) fn reduce(&mut self, op: &str, vector: &Operand) -> Operand {
        let (lane, name) =
            (vector.ty.element(), format!("vector.reduce.{op}.{}", suffix(vector.ty)));
        let call = self.intrinsic_call(lane, &name, &[vector]);
        self.assign(lane, call)
    }

    fn extract(&mut self, vector: &Operand) -> Operand {
        let index = self.lane_index(vector.ty);
        self.assign(vector.ty.element(), format_args!("extractelement {vector}, {index}"))
    }

    fn lane_index(&mut self, ty: Type) -> Operand {
        match self.available.iter().rfind(|it| it.ty == Type::I32).cloned() {
            Some(any) if self.random.random_bool(0.3) => {
                self.binary("urem", &any, &Operand::int(Type::I32, ty.lanes().into()))
            }
            _ => Operand::int(Type::I32, self.random.random_range(..ty.lanes()).into()),
        }
    }

    fn shuffle(&mut self, first: &Operand, lanes: u32) -> Operand {
        let partner = self.available.iter().find(|it| it.ty == first.ty).cloned();
        let second = partner.unwrap_or_else(|| self.constant(first.ty));
        let length = first.ty.lanes();
        let (style, start, mut lane) =
            (self.random.random_range(0..6), self.random.random_range(..length), 0);
        let indices = from_lanes(Type::I32.with_lanes(lanes), || {
            let index = match style {
                0 => lane + length * self.random.random_range(0..2),
                1 => start + lane,
                2 => lane / 2 + lane % 2 * length,
                3 => start,
                4 => self.random.random_range(..length),
                _ => self.random.random_range(..2 * length),
            };
            lane += 1;
            (index % (2 * length)).to_string()
        });
        let instruction = format!("shufflevector {first}, {second}, <{lanes} x i32> {indices}");
        self.assign(first.ty.with_lanes(lanes), instruction)
    }

    /// The same bits in lanes of another width, or in one integer, changed a little and put back.
    fn regroup(&mut self, vector: &Operand) -> Operand {
        let total = lane_bits(vector.ty) * vector.ty.lanes();
        let width = self.pick(&[1, 8, 16, 32, 64]);
        let other = match total / width {
            lanes @ 1..=64 if total.is_multiple_of(width) => Type::int(width).with_lanes(lanes),
            _ if total <= 256 => Type::int(total),
            _ => return vector.clone(),
        };
        let vector = self.without_nan(vector);
        let (bits, change) = (self.cast("bitcast", &vector, other), self.constant(other));
        let changed = self.binary("add", &bits, &change);
        self.cast("bitcast", &changed, vector.ty)
    }
}
