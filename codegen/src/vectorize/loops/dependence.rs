//! Which loads and stores of a loop must keep their order when its iterations run side by side.
//!
//! Vector code does one access in all lanes before it does the next. That is right if, whenever two
//! accesses touch the same byte within one vector of iterations, the one that the scalar loop does
//! first is the earlier in the vector code. What cannot be settled here becomes a guard.

use trilane_ir::{Block, Op, Value};

use super::affine::{Affine, Extent};
use super::candidate::Candidate;
use super::guards::Guards;
use super::plan::Surroundings;
use super::sum::{Atom, Sum};

/// A constant stride or distance below this cannot wrap when it is multiplied by the lanes.
const NEAR: i64 = 1 << 24;

/// A load or a store.
pub(super) struct Touch {
    pub access: Value,
    pub address: Sum,
    pub bytes: i64,
    pub writes: bool,
    /// The outermost of the inner loops that it is in.
    pub inner: Option<Block>,
}

impl Touch {
    pub fn all(around: Surroundings<'_>, affine: &mut Affine<'_>, header: Block) -> Vec<Touch> {
        let Surroundings { module, function, nest, .. } = around;
        let loops = nest.graph.loops();
        let touch = |access: Value| {
            let node = &function[access];
            let (Op::Load(_) | Op::Store(_)) = node.op else { return None };
            let ty = node.args.get(1).map_or(node.ty, |&it| function[it].ty);
            let within =
                std::iter::successors(loops.innermost(nest.homes[access].expand()?), |&it| {
                    loops.parent(it)
                });
            let (address, inner) =
                (affine.address(node.args[0]), within.take_while(|&it| it != header).last());
            Some(Touch {
                access,
                address,
                bytes: module.size_of(ty) as i64,
                writes: node.args.len() > 1,
                inner,
            })
        };
        nest.instructions(function, header).filter_map(touch).collect()
    }

    /// How many of its steps fit in its array, if that is a global or on the stack.
    pub fn room(&self, around: Surroundings<'_>, header: Block) -> Option<u64> {
        let size = self.address.atoms().find_map(|atom| match atom {
            Atom::Symbol(it) => around.module.globals[it].variable().map(|it| it.size),
            Atom::Fixed(it, _) => around.function.alloca_bytes(it),
            _ => None,
        });
        size?.checked_div(self.address.split(Atom::Trip(header)).0.as_constant()?.unsigned_abs())
    }

    /// The invariant that would make its addresses consecutive if it were 1, where that is likely:
    /// it is the loop's own step, or nothing else places the access, as the column of a matrix would.
    pub fn unknown_stride(&self, around: Surroundings<'_>, candidate: &Candidate) -> Option<Value> {
        let (stride, start) = self.address.split(Atom::Trip(candidate.header));
        let Some(atom @ Atom::Fixed(factor, _)) = stride.atoms().next() else { return None };
        let is_likely = candidate.test.counter.factor.is_some()
            || start.atoms().filter(|&it| it != atom).count() == 1;
        (is_likely
            && stride == Sum::from(atom) * self.bytes
            && around.function[factor].ty.int_bits() > Some(1))
        .then_some(factor)
    }
}

/// How two accesses can meet. The first is the earlier in the loop's body.
#[derive(Clone, Copy, Default)]
pub(super) struct Meetings {
    /// In one iteration.
    pub within: bool,
    /// With the first in an earlier iteration of the same vector.
    pub forward: bool,
    /// With the second in the earlier iteration.
    pub backward: bool,
}

const WITHIN: Meetings = Meetings { within: true, forward: false, backward: false };

pub(super) struct Tester<'a, 'b> {
    pub around: Surroundings<'a>,
    pub affine: &'b mut Affine<'a>,
    pub guards: &'b mut Guards,
    pub header: Block,
    pub lanes: i64,
    /// The most trips that two iterations of one vector are apart.
    pub reach: i64,
    /// Whether arrays may overlap, if they are far enough apart.
    pub tests_distances: bool,
}

impl Tester<'_, '_> {
    /// How they can meet once the guards hold; `None` if there is no telling.
    pub fn test(&mut self, first: &Touch, second: &Touch) -> Option<Meetings> {
        let [(stride, start), (other_stride, other_start)] =
            [first, second].map(|it| it.address.split(Atom::Trip(self.header)));
        let shares_loop = first.inner.is_some() && first.inner == second.inner;
        if first.access == second.access && !shares_loop {
            // A scatter writes its lanes in order.
            return Some(Meetings::default());
        }
        let distance = self.affine.wrapped(&(other_start.clone() - &start));
        let (sizes, count) = ([first.bytes, second.bytes], self.guards.all.len());
        let found = match () {
            () if stride != other_stride => None,
            () if !start.varies() && !other_start.varies() => {
                self.in_step(&stride, &distance, sizes, shares_loop)
            }
            () if distance.atoms().any(|it| self.is_pointer(it)) => None,
            () => self
                .by_columns(&stride, [&start, &other_start], sizes)
                .or_else(|| self.by_rows(&stride, [&start, &other_start], sizes)),
        };
        // An inner loop runs many times between an access in one lane and the same in the next.
        found.filter(|it| !shares_loop || !it.forward && !it.backward).or_else(|| {
            self.guards.all.truncate(count);
            self.apart(first, second).then_some(Meetings::default())
        })
    }

    fn is_pointer(&self, atom: Atom) -> bool {
        match atom {
            Atom::Fixed(value, _) | Atom::Varying(value, _) => {
                self.around.function[value].ty.int_bits().is_none()
            }
            _ => matches!(atom, Atom::Symbol(_)),
        }
    }

    /// Both step by `stride`, and the second is `distance` past the first.
    fn in_step(
        &mut self,
        stride: &Sum,
        distance: &Sum,
        sizes: [i64; 2],
        shares_loop: bool,
    ) -> Option<Meetings> {
        let overlaps = |gap: i64| -sizes[1] < gap && gap < sizes[0];
        let Some(stride) = stride.as_constant() else {
            let gap =
                |trips: i64| Some((trips, (stride.clone() * trips + distance).as_constant()?));
            let (trips, gap) = (-2..=2).find_map(gap).filter(|it| it.1.abs() < NEAR)?;
            self.is_wider(stride, gap.abs() + sizes[0].max(sizes[1]))?;
            let meets = overlaps(gap);
            return Some(Meetings {
                within: meets && trips == 0,
                forward: meets && trips > 0,
                backward: meets && trips < 0,
            });
        };
        (stride.abs() < NEAR).then_some(())?;
        if let Some(distance) = distance.as_constant() {
            let meets = |trips: i64| overlaps(distance.wrapping_add(stride * trips));
            let (forward, backward) = ((1..=self.reach).any(meets), (-self.reach..0).any(meets));
            return Some(Meetings { within: meets(0), forward, backward });
        }
        self.tests_distances.then_some(())?;
        // The distances at which they would meet backwards, or in an inner loop at all.
        let ends =
            [if shares_loop { -self.reach } else { 1 }, self.reach].map(|trips| stride * trips);
        let (low, high) = (ends[0].min(ends[1]) - sizes[1] + 1, ends[0].max(ends[1]) + sizes[0]);
        let holds = self.guards.outside(distance.clone() - low, (high - low).into());
        holds.then_some(Meetings { within: true, forward: !shares_loop, backward: false })
    }

    /// That a stride is at least `bytes`, and that a vector of such steps does not wrap.
    fn is_wider(&mut self, stride: &Sum, bytes: impl Into<Sum>) -> Option<()> {
        let stride = stride.clone() * if stride.terms().all(|it| it.1 < 0) { -1 } else { 1 };
        let extent = Extent {
            low: 0.into(),
            high: 0.into(),
            factors: vec![[stride.clone(), self.lanes.into()]],
        };
        (self.guards.bounded(&extent) && self.guards.not_negative(stride - bytes)).then_some(())
    }

    /// Each lane keeps to a column of its own: all else that moves the addresses is whole rows.
    fn by_columns(&mut self, stride: &Sum, starts: [&Sum; 2], sizes: [i64; 2]) -> Option<Meetings> {
        let stride = stride.as_constant().filter(|it| it.abs() < NEAR)?;
        let distance = self.affine.wrapped(&(starts[1].clone() - starts[0]));
        let mut terms = Vec::from_iter(
            distance
                .terms()
                .filter(|it| !it.0.is_empty() && !it.0.iter().any(|it| it.varies()))
                .map(|it| (it.0.clone(), it.1)),
        );
        for (product, times) in
            starts.iter().flat_map(|it| it.terms()).filter(|it| it.0.iter().any(|it| it.varies()))
        {
            product.iter().all(|it| !matches!(it, Atom::Varying(..))).then_some(())?;
            terms.push((product.iter().copied().filter(|it| !it.varies()).collect(), times));
        }
        let (row, gap) = (Sum::common_factor(terms.into_iter())?, distance.constant());
        let mut gaps = (-self.reach..=self.reach)
            .filter(|&it| it != 0)
            .map(|it| gap.wrapping_add(stride * it));
        match row.as_constant() {
            Some(row) => gaps
                .all(|it| (sizes[0]..=row - sizes[1]).contains(&it.rem_euclid(row)))
                .then_some(WITHIN),
            None => {
                (gap.abs() < NEAR && gaps.all(|it| it <= -sizes[1] || it >= sizes[0]))
                    .then_some(())?;
                self.is_wider(&row, gap.abs() + stride.abs() * self.reach + sizes[0].max(sizes[1]))
                    .map(|()| WITHIN)
            }
        }
    }

    /// Each lane keeps to a row of its own: all else that moves the addresses is less than a step.
    fn by_rows(&mut self, stride: &Sum, starts: [&Sum; 2], sizes: [i64; 2]) -> Option<Meetings> {
        let (one, other) = (self.affine.extent(starts[0])?, self.affine.extent(starts[1])?);
        let is_long = stride.as_constant().is_none_or(|it| it.abs() > 4 * sizes[0]);
        (is_long && self.guards.bounded(&one) && self.guards.bounded(&other)).then_some(())?;
        self.is_wider(stride, other.high - &one.low + sizes[1])?;
        self.is_wider(stride, one.high - other.low + sizes[0]).map(|()| WITHIN)
    }

    /// That nothing which one touches in the whole loop is touched by the other.
    fn apart(&mut self, first: &Touch, second: &Touch) -> bool {
        let is_swapped = first.address.symbolic() > second.address.symbolic();
        let [one, other] = if is_swapped { [second, first] } else { [first, second] };
        let (Some(lower), Some(upper)) =
            (self.affine.extent(&one.address), self.affine.extent(&other.address))
        else {
            return false;
        };
        let position = upper.high.clone() + (other.bytes - 1) - &lower.low;
        let length = position.clone() + &lower.high + one.bytes - &upper.low;
        // Two sweeps that are only a few elements apart overlap unless the loop is very short.
        let is_hopeless = first.address.symbolic() == second.address.symbolic()
            && position.as_constant().is_none()
            && first.address.constant().abs_diff(second.address.constant()) < 1 << 12;
        !is_hopeless
            && self.guards.bounded(&lower)
            && self.guards.bounded(&upper)
            && self.guards.outside(self.affine.wrapped(&position), self.affine.wrapped(&length))
    }
}
