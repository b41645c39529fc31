//! Where too many values are live.
//!
//! At an instruction, the values that it reads must fit, and so must those that are there when it
//! writes. Those that pass through it need a register that is free at both moments. By Hall's
//! theorem nothing else can go wrong.

use smallvec::SmallVec;

use super::Stays;
use crate::machine::{Inst, Label, VReg};
use crate::regalloc::Point;

/// Gaps that are live together.
pub(in crate::regalloc) struct Crowd {
    /// Their pieces, in order.
    pub gaps: Vec<u32>,
    /// The gaps dropped and the callee-saved registers used must add up to this.
    pub excess: u32,
}

impl Crowd {
    /// Whether `other` is sure to fit if this one does.
    fn implies(&self, other: &Crowd) -> bool {
        let only_ours = self.gaps.iter().filter(|it| other.gaps.binary_search(it).is_err());
        self.excess >= other.excess && only_ours.count() as u32 <= self.excess - other.excess
    }
}

/// What fixed operands and clobbers take at one instruction.
#[derive(Default)]
struct Taken {
    /// When it reads, when it writes, and at either time.
    counts: [usize; 3],
    /// The values that may sit in a reserved register, and whether until it has written.
    owners: SmallVec<[(VReg, bool); 8]>,
}

impl Stays<'_> {
    /// The crowds of a block in order, but for most that follow from others.
    pub fn crowds(&self, label: Label) -> Vec<Crowd> {
        let (stays, start) = (self.of(label), self.problem.flow.start(label));
        let mut waiting: Vec<_> = stays.iter().collect();
        waiting.sort_by_key(|it| std::cmp::Reverse(self.pieces[it.first].range.start));
        // The current piece of each live value, with its last.
        let (mut live, mut crowds) = (Vec::<(usize, usize)>::new(), Vec::new());
        let mut advance = |point: Point| {
            while let Some(stay) = waiting.pop_if(|it| self.pieces[it.first].range.start <= point) {
                live.insert(live.partition_point(|it| it.0 < stay.first), (stay.first, stay.last));
            }
            live.retain(|&(_, last)| self.pieces[last].range.end > point);
            for (piece, _) in &mut live {
                *piece +=
                    self.pieces[*piece..].iter().take_while(|it| it.range.end <= point).count();
            }
            Vec::from_iter(live.iter().map(|it| it.0))
        };
        self.add(&mut crowds, advance(start), 0);
        for inst in self.problem.body().blocks[label].instructions.clone().map(Inst::from_u32) {
            let (reading, writing) = (advance(Point::reading(inst)), advance(Point::writing(inst)));
            let Taken { counts, owners } = self.taken(inst);
            let value = |piece: usize| self.pieces[piece].range.value;
            let stays_in_own = |piece: &usize| owners.contains(&(value(*piece), true));
            let onward = |&piece: &usize| {
                let found =
                    writing.binary_search(&piece).or_else(|_| writing.binary_search(&(piece + 1)));
                found.ok().map(|index| writing[index]).filter(|&it| value(it) == value(piece))
            };
            let seated = reading.iter().copied().filter(|it| !stays_in_own(it));
            let is_owner = |piece| owners.contains(&(value(piece), false));
            let read =
                seated.clone().filter_map(|it| if is_owner(it) { onward(&it) } else { Some(it) });
            self.add(&mut crowds, read.collect(), counts[0]);
            if counts[2] > counts[1] {
                self.add(&mut crowds, seated.filter_map(|it| onward(&it)).collect(), counts[2]);
            }
            self.add(&mut crowds, writing, counts[1]);
        }
        crowds
    }

    fn add(&self, crowds: &mut Vec<Crowd>, pieces: Vec<usize>, taken: usize) {
        let scratch = self.registers.len() - self.callee_saved() as usize;
        let excess = (pieces.len() + taken).saturating_sub(scratch) as u32;
        let gaps = pieces.into_iter().filter(|&it| !self.pieces[it].is_stop);
        let crowd = Crowd { gaps: gaps.map(|it| it as u32).collect(), excess };
        if excess > 0 && !crowds.last().is_some_and(|last| last.implies(&crowd)) {
            while crowds.pop_if(|last| crowd.implies(last)).is_some() {}
            crowds.push(crowd);
        }
    }

    fn taken(&self, inst: Inst) -> Taken {
        let mut taken = Taken::default();
        for &register in self.registers {
            let [reading, writing] = [Point::reading(inst), Point::writing(inst)]
                .map(|it| self.problem.reservation(register, it));
            for (count, is_taken) in
                taken.counts.iter_mut().zip([reading, writing, reading.or(writing)])
            {
                *count += usize::from(is_taken.is_some());
            }
            taken.owners.extend(reading.and_then(|it| it.owner).map(|it| (it, writing.is_none())));
        }
        taken
    }
}
