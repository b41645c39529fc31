//! Takes vectors apart and puts them together: into runs that fit a register, or into lanes when
//! there is no register for them.

use trilane_ir::{Build, Node, Op, Type, Value};

use super::layout::{Layout, Values};
use super::state::Legalizer;

impl Legalizer<'_> {
    /// Lowers a lane-by-lane operation if one of its vectors does not fit a register.
    pub(super) fn divide_vectors(&self, node: &Node) -> Option<Value> {
        let run = self.run_length(node)?;
        if run == 0 {
            return Some(self.by_lanes(node));
        }
        let lanes = node.ty.lanes();
        let results: Values = (0..lanes)
            .step_by(run as usize)
            .map(|start| {
                let count = run.min(lanes - start);
                let args: Values =
                    node.args.iter().map(|&arg| self.slice(arg, start, count)).collect();
                self.emit_like(node, node.ty.with_lanes(count), &args)
            })
            .collect();
        Some(self.join_runs(node.ty, &results))
    }

    /// The most lanes of `node` that can be done at once, if that is not all; 0 for scalars only.
    pub(super) fn run_length(&self, node: &Node) -> Option<u32> {
        let types = node.args.iter().map(|&arg| self.ty(arg)).chain([node.ty]);
        let limit = |ty| match self.layout(ty) {
            Layout::Lanes => Some(0),
            Layout::Runs(lanes) => Some(lanes),
            _ => None,
        };
        types.filter_map(limit).min()
    }

    /// Does a lane-by-lane operation with scalars.
    pub(super) fn by_lanes(&self, node: &Node) -> Value {
        self.vector_with(node.ty, &mut |index| {
            let args: Values = node.args.iter().map(|&arg| self.lane(arg, index)).collect();
            self.emit_like(node, node.ty.element(), &args)
        })
    }

    /// The vector whose lanes `make` gives, in order.
    pub(super) fn vector_with(&self, ty: Type, make: &mut dyn FnMut(u32) -> Value) -> Value {
        match self.layout(ty) {
            Layout::Lanes => self.bundle_with(ty, |index, _| make(index as u32)),
            Layout::Runs(lanes) => self.bundle_with(ty, |run, part| {
                self.vector_with(part, &mut |index| make(run as u32 * lanes + index))
            }),
            _ if ty.int_bits() == Some(1) => {
                let bits = (0..ty.lanes()).fold(self.number(Type::I32, 0), |bits, index| {
                    self.or(bits, self.shl(self.zext(make(index), Type::I32), index))
                });
                self.emit(Op::BitsToMask, ty, &[bits])
            }
            _ => (0..ty.lanes()).fold(self.undef(ty), |vector, index| {
                self.emit(Op::InsertLane, ty, &[vector, make(index), self.number(Type::I32, index)])
            }),
        }
    }

    /// `count` lanes of `vector` from `start`.
    pub(super) fn slice(&self, vector: Value, start: u32, count: u32) -> Value {
        self.rearrange(vector, count, |index| start + index)
    }

    /// The lanes of `first`, then those of `second`.
    pub(super) fn concatenate(&self, first: Value, second: Value) -> Value {
        self.shuffle(first, second, (0..self.ty(first).lanes() + self.ty(second).lanes()).map(Some))
    }

    /// Joins runs, none of which straddles two parts of `ty`.
    pub(super) fn join_runs(&self, ty: Type, runs: &[Value]) -> Value {
        let mut runs = runs.iter().copied();
        let mut fill = |part: Type| {
            let mut joined = runs.next().unwrap_or_else(|| self.undef(part));
            while self.ty(joined) != part
                && let Some(run) = runs.next()
            {
                joined = self.concatenate(joined, run);
            }
            joined
        };
        match self.layout(ty) {
            Layout::Runs(_) => self.bundle_with(ty, |_, part| fill(part)),
            _ => fill(ty),
        }
    }

    pub(super) fn lower_shuffle(&self, node: &Node, picks: &[Option<u32>]) -> Value {
        let (ty, first, second) = (node.ty, node.args[0], node.args[1]);
        let boundary = self.ty(first).lanes();
        let locate =
            |pick: u32| if pick < boundary { (first, pick) } else { (second, pick - boundary) };
        match self.run_length(node) {
            Some(0) => self.vector_with(ty, &mut |index| match picks[index as usize].map(locate) {
                Some((vector, lane)) => self.part(vector, lane as usize),
                None => self.undef(ty.element()),
            }),
            Some(run) => {
                let in_run = |(vector, lane): (Value, u32)| match self.layout(self.ty(vector)) {
                    Layout::Runs(_) => (self.part(vector, (lane / run) as usize), lane % run),
                    _ => (vector, lane),
                };
                let runs = picks.chunks(run as usize).map(|picks| {
                    let wanted: Vec<_> =
                        picks.iter().map(|pick| pick.map(locate).map(in_run)).collect();
                    self.collect_lanes(ty.with_lanes(picks.len() as u32), &wanted)
                });
                self.join_runs(ty, &runs.collect::<Values>())
            }
            None if ty.int_bits() == Some(1) => self.shuffle_masks(first, second, picks),
            None => self.by_parts(node, &[]),
        }
    }

    /// The vector with the wanted lane of the wanted vector in each place, by a chain of shuffles.
    fn collect_lanes(&self, ty: Type, wanted: &[Option<(Value, u32)>]) -> Value {
        let mut sources = Values::new();
        for &(source, _) in wanted.iter().flatten() {
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        let Some((&first, rest)) = sources.split_first() else { return self.undef(ty) };
        let from = |source, offset, lane: &Option<(Value, u32)>| {
            lane.filter(|lane| lane.0 == source).map(|lane| lane.1 + offset)
        };
        let mut picks: Vec<_> = wanted.iter().map(|lane| from(first, 0, lane)).collect();
        if rest.is_empty() {
            return self.shuffle(first, self.undef(self.ty(first)), picks.into_iter());
        }
        rest.iter().fold(first, |so_far, &source| {
            let offset = self.ty(so_far).lanes();
            let merged: Vec<_> = picks
                .iter()
                .zip(wanted)
                .map(|(pick, lane)| pick.or(from(source, offset, lane)))
                .collect();
            picks = merged.iter().zip(0..).map(|(pick, index)| pick.map(|_| index)).collect();
            self.shuffle(so_far, source, merged.into_iter())
        })
    }

    fn shuffle_masks(&self, first: Value, second: Value, picks: &[Option<u32>]) -> Value {
        let (ty, boundary) =
            (self.ty(first).with_lanes(picks.len() as u32), self.ty(first).lanes());
        let mut distances = picks
            .iter()
            .zip(0..)
            .filter_map(|(pick, index)| Some(pick.as_ref()?.wrapping_sub(index)));
        let distance = distances.next().unwrap_or(0);
        if distance < 32 && distances.all(|other| other == distance) {
            let mut bits = self.mask_bits(first);
            if picks.iter().flatten().any(|&pick| pick >= boundary) {
                bits = self.or(bits, self.shl(self.mask_bits(second), boundary));
            }
            return self.emit(Op::BitsToMask, ty, &[self.lshr(bits, distance)]);
        }
        let [first, second] = [first, second].map(|mask| self.sext(mask, Type::I32));
        self.compare(
            trilane_ir::IntPredicate::Slt,
            self.shuffle(first, second, picks.iter().copied()),
            0,
        )
    }

    /// The lanes of a legal mask, as the low bits of an `i32`.
    pub(super) fn mask_bits(&self, mask: Value) -> Value {
        self.emit(Op::MaskToBits, Type::I32, &[mask])
    }
}
