//! What must be tested before a vector loop may run.

use trilane_ir::Value;

use super::affine::Extent;
use super::sum::Sum;

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Guard {
    /// `position`, with no sign, is not below `length`.
    Outside {
        position: Sum,
        length: Sum,
    },
    NotNegative(Sum),
    IsOne(Value),
    /// Neither is negative, and a few such products cannot wrap round the address space.
    Small([Sum; 2]),
}

/// Guards, and how to ask for more. A request gives false if the guard could never hold.
pub(super) struct Guards {
    pub all: Vec<Guard>,
    /// What a small product is below.
    pub limit: i64,
}

impl Guards {
    pub fn new(pointer_bits: u32) -> Guards {
        Guards { all: Vec::new(), limit: 1 << (pointer_bits - 4) }
    }

    fn add(&mut self, guard: Guard) -> bool {
        if !self.all.contains(&guard) {
            self.all.push(guard);
        }
        true
    }

    pub fn not_negative(&mut self, sum: Sum) -> bool {
        sum.as_constant().map_or_else(|| self.add(Guard::NotNegative(sum.clone())), |it| it >= 0)
    }

    /// That the bounds of an extent are true.
    pub fn bounded(&mut self, extent: &Extent) -> bool {
        extent.factors.iter().all(|pair| match pair.each_ref().map(Sum::as_constant) {
            [Some(a), Some(b)] => {
                a >= 0 && b >= 0 && a.checked_mul(b).is_some_and(|it| it < self.limit)
            }
            _ => self.add(Guard::Small(pair.clone())),
        })
    }

    pub fn outside(&mut self, position: Sum, length: Sum) -> bool {
        // The two ends may be fixed in relation to each other, whatever the length.
        let (from_start, from_end) =
            (position.as_constant(), (position.clone() - &length).as_constant());
        if from_start.is_some_and(|it| it < 0) || from_end.is_some_and(|it| it >= 0) {
            return true;
        }
        if from_start.or(from_end.map(|it| !it)).is_some_and(|it| it < length.constant()) {
            return false;
        }
        // Accesses that differ by constants share one test, of all that any of them forbids.
        for guard in &mut self.all {
            if let Guard::Outside { position: old, length: old_length } = guard
                && (old.symbolic(), old_length.symbolic())
                    == (position.symbolic(), length.symbolic())
            {
                let lead = old.constant().max(position.constant());
                let end = (old_length.constant().wrapping_sub(old.constant()))
                    .max(length.constant().wrapping_sub(position.constant()));
                (*old, *old_length) = (position.symbolic() + lead, length.symbolic() + end + lead);
                return true;
            }
        }
        self.add(Guard::Outside { position, length })
    }
}
