//! Selections, and operations that move data between lanes.

use trilane_ir::IntPredicate::{Eq, Ne, Uge};
use trilane_ir::{BinaryOp, Build, Flags, Node, Op, Type, UnaryOp, Value};

use super::layout::Layout;
use super::state::Legalizer;
use crate::description::Head;

impl Legalizer<'_> {
    pub(super) fn lower_select(&self, node: &Node) -> Value {
        let (ty, condition, if_true, if_false) =
            (node.ty, node.args[0], node.args[1], node.args[2]);
        let by_lane = self.ty(condition).is_vector();
        if by_lane && let Some(result) = self.divide_vectors(node) {
            return result;
        }
        if self.layout(ty) != Layout::Legal {
            return self.by_parts(node, &[0]);
        }
        let condition = self.spread(condition, ty);
        if ty.int_bits() != Some(1) {
            return self.select(condition, if_true, if_false);
        }
        match (self.as_bits(if_true), self.as_bits(if_false)) {
            (Some(1), _) => self.or(condition, if_false),
            (_, Some(1)) => self.or(self.not(condition), if_true),
            _ => self.or(self.and(condition, if_true), self.and(self.not(condition), if_false)),
        }
    }

    pub(super) fn lower_splat(&self, node: &Node) -> Value {
        let (ty, scalar) = (node.ty, node.args[0]);
        match self.layout(ty) {
            Layout::Legal => self.emit(Op::BitsToMask, ty, &[self.sext(scalar, Type::I32)]),
            Layout::Lanes | Layout::Runs(_) => {
                self.bundle_with(ty, |_, part| self.spread(scalar, part))
            }
            _ => self.by_parts(node, &[]),
        }
    }

    pub(super) fn lower_extract(&self, node: &Node) -> Value {
        let (ty, vector, index) = (node.ty, node.args[0], self.zext(node.args[1], Type::I32));
        let from = self.ty(vector);
        let run = match self.layout(from) {
            Layout::Legal if ty == Type::I1 => {
                return self.trunc(self.lshr(self.mask_bits(vector), index), ty);
            }
            Layout::Legal => return self.emit(Op::ExtractLane, ty, &[vector, index]),
            Layout::Lanes => 1,
            Layout::Runs(lanes) => lanes,
            _ => return self.by_parts(node, &[1]),
        };
        let from_part = |number: u32| match self.part(vector, number as usize) {
            lane if run == 1 => lane,
            part => self.emit(Op::ExtractLane, ty, &[part, self.and(index, run - 1)]),
        };
        match self.as_bits(index) {
            Some(lane) if lane >= from.lanes().into() => self.undef(ty),
            Some(lane) => from_part(lane as u32 / run),
            None => (1..from.lanes().div_ceil(run)).fold(from_part(0), |earlier, number| {
                self.select(self.compare(Uge, index, number * run), from_part(number), earlier)
            }),
        }
    }

    pub(super) fn lower_insert(&self, node: &Node) -> Value {
        let (ty, vector, element) = (node.ty, node.args[0], node.args[1]);
        let index = self.zext(node.args[2], Type::I32);
        let Some(lane) = self.as_bits(index).map(|lane| lane as u32) else {
            let chosen =
                self.compare(Eq, self.spread(index, ty), self.indices(ty.lanes(), |lane| lane));
            return self.select(chosen, self.spread(element, ty), vector);
        };
        let replace = |number: u32, part: Value| {
            let mut parts = self.parts(vector);
            parts[number as usize] = part;
            self.bundle(ty, &parts)
        };
        match self.layout(ty) {
            _ if lane >= ty.lanes() => vector,
            Layout::Legal if ty.int_bits() == Some(1) => {
                let others = self.and(self.mask_bits(vector), !(1i32 << lane));
                let bits = self.or(others, self.shl(self.zext(element, Type::I32), lane));
                self.emit(Op::BitsToMask, ty, &[bits])
            }
            Layout::Legal => self.emit(Op::InsertLane, ty, &[vector, element, index]),
            Layout::Lanes => replace(lane, element),
            Layout::Runs(run) => {
                let (part, within) =
                    (self.part(vector, (lane / run) as usize), self.number(Type::I32, lane % run));
                replace(
                    lane / run,
                    self.emit(Op::InsertLane, self.ty(part), &[part, element, within]),
                )
            }
            _ => self.by_parts(node, &[2]),
        }
    }

    pub(super) fn lower_permute(&self, vector: Value, indices: Value) -> Value {
        let ty = self.ty(vector);
        let (lanes, run) = (ty.lanes(), self.register_lanes(ty));
        let indices = self.binary(BinaryOp::URem, indices, lanes);
        if !self.legality.has(Head::Permute, ty) {
            return self.vector_with(ty, &mut |lane| {
                self.emit(Op::ExtractLane, ty.element(), &[vector, self.lane(indices, lane)])
            });
        }
        self.bundle_with(ty, |number, part| {
            let indices = self.slice(indices, number as u32 * run, run);
            let from = |start| {
                self.emit(
                    Op::Permute,
                    ty.with_lanes(run),
                    &[self.slice(vector, start, run), indices],
                )
            };
            let whole = (run..lanes).step_by(run as usize).fold(from(0), |earlier, start| {
                self.select(self.compare(Uge, indices, start), from(start), earlier)
            });
            self.slice(whole, 0, part.lanes())
        })
    }

    pub(super) fn lower_reduce(&self, node: &Node, op: BinaryOp) -> Value {
        let (start, vector) = match node.args[..] {
            [start, vector] => (Some(start), vector),
            _ => (None, node.args[0]),
        };
        let ty = self.ty(vector);
        let combine = |a: Value, b: Value| {
            self.emit_node(Node {
                flags: node.flags,
                ..self.node(Op::Binary(op), self.ty(a), &[a, b])
            })
        };
        let onto =
            |total: Option<Value>, next: Value| total.map_or(next, |total| combine(total, next));
        let in_order = start.is_some() && !node.flags.contains(Flags::REASSOC);
        if in_order || self.layout(ty) == Layout::Lanes {
            let first = onto(start, self.lane(vector, 0));
            return (1..ty.lanes())
                .fold(first, |total, lane| combine(total, self.lane(vector, lane)));
        }
        let (mut total, mut vector) = (start, vector);
        loop {
            let lanes = self.ty(vector).lanes();
            if node.ty == Type::I1 && self.layout(self.ty(vector)) == Layout::Legal {
                return onto(total, self.reduce_mask(op, vector));
            }
            if lanes % 2 == 1 {
                let last = onto(total, self.lane(vector, lanes - 1));
                if lanes == 1 {
                    return last;
                }
                total = Some(last);
            }
            let half = lanes / 2;
            vector = combine(self.slice(vector, 0, half), self.slice(vector, half, half));
        }
    }

    fn reduce_mask(&self, op: BinaryOp, mask: Value) -> Value {
        let bits = self.mask_bits(mask);
        match op {
            BinaryOp::Or | BinaryOp::UMax | BinaryOp::SMin => self.compare(Ne, bits, 0),
            BinaryOp::Xor | BinaryOp::Add => self.trunc(self.unary(UnaryOp::Ctpop, bits), Type::I1),
            _ => self.compare(Eq, bits, (1u64 << self.ty(mask).lanes()) - 1),
        }
    }
}
