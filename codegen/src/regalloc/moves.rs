//! Orders moves that must seem to happen at once.
//!
//! A move may run when no other still has to read its destination. What is left when none may run
//! is cycles; parking one source opens a cycle into a chain. The scavenger finds the parking place.

use smallvec::{SmallVec, smallvec};

use crate::machine::{Inst, PReg, VReg};

/// One end of a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Location {
    Register(PReg),
    /// The spill slot with this number.
    Slot(u32),
    /// A source only: the result of running this instruction again.
    Recomputed(Inst),
    /// Where a value waits while its cycle turns. One waits at a time.
    Parked,
}

impl Location {
    /// Its place in the derived order, as one number, which compares faster.
    fn rank(self) -> u64 {
        match self {
            Location::Register(it) => u64::from(it.class().0) << 32 | u64::from(it.index()),
            Location::Slot(slot) => 1 << 40 | u64::from(slot),
            Location::Recomputed(inst) => 2 << 40 | u64::from(inst.as_u32()),
            Location::Parked => 3 << 40,
        }
    }
}

/// So many moves are quickest compared pair by pair.
const FEW: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Move {
    pub to: Location,
    pub from: Location,
    pub value: VReg,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Chains,
    CopiedCycles,
    Cycles,
}

/// Emits `moves` in an order that has their joint effect. Those with one destination must agree.
pub(super) fn sequence(moves: &mut Vec<Move>, mut emit: impl FnMut(Move)) {
    moves.sort_by_key(|it| (it.to.rank(), if it.from == it.to { 0 } else { 1 + it.from.rank() }));
    moves.dedup_by_key(|it| it.to);
    moves.retain(|it| it.from != it.to);
    // One load serves all who want the value.
    let loads = moves
        .iter()
        .filter(|it| matches!((it.from, it.to), (Location::Slot(_), Location::Register(_))));
    let mut loads: SmallVec<[Move; 8]> = loads.copied().collect();
    loads.sort_unstable_by_key(|it| (it.from.rank(), it.value, it.to.rank()));
    loads.dedup_by_key(|it| (it.from, it.value));
    let mut last = SmallVec::<[Move; 8]>::new();
    moves.retain(|it| {
        let found = loads
            .binary_search_by_key(&(it.from.rank(), it.value), |it| (it.from.rank(), it.value));
        let holder = found.ok().map(|index| loads[index].to).filter(|&holder| holder != it.to);
        last.extend(holder.map(|from| Move { from, ..*it }));
        holder.is_none()
    });
    // Loads wait as long as they can, which leaves their registers free for parking.
    let is_written =
        |it: Location| moves.binary_search_by_key(&it.rank(), |it| it.to.rank()).is_ok();
    let can_wait = |it: &Move| {
        matches!(
            (it.from, it.to),
            (Location::Slot(_) | Location::Recomputed(_), Location::Register(_))
        ) && !is_written(it.from)
    };
    let waiting: SmallVec<[Move; 8]> = moves.iter().copied().filter(can_wait).collect();
    moves.retain(|it| waiting.binary_search_by_key(&it.to.rank(), |it| it.to.rank()).is_err());
    order(moves, &mut emit);
    waiting.into_iter().chain(last).for_each(emit);
}

/// The same for moves that are sorted by their destinations, which differ.
fn order(moves: &mut [Move], mut emit: impl FnMut(Move)) {
    if moves.len() <= FEW && moves.iter().all(|it| moves.iter().all(|other| other.to != it.from)) {
        return moves.iter().copied().for_each(emit);
    }
    // For each move, the one that overwrites its source; and how many moves each waits for.
    let mut overwriter: SmallVec<[Option<usize>; 16]> = moves
        .iter()
        .map(|it| moves.binary_search_by_key(&it.from.rank(), |it| it.to.rank()).ok())
        .collect();
    let mut waiting: SmallVec<[u32; 16]> = smallvec![0; moves.len()];
    overwriter.iter().flatten().for_each(|&index| waiting[index] += 1);
    let mut done: SmallVec<[bool; 16]> = smallvec![false; moves.len()];
    // The registers that hold a copy of a source by now, which opens its cycle for nothing.
    let mut copies = SmallVec::<[Move; 8]>::new();
    for stage in [Stage::Chains, Stage::CopiedCycles, Stage::Cycles] {
        if stage == Stage::CopiedCycles && done.contains(&false) {
            let ran = moves.iter().zip(&done).filter(|it| *it.1).map(|it| *it.0);
            copies.extend(ran.filter(|it| matches!(it.to, Location::Register(_))));
            copies.sort_unstable_by_key(|it| (it.from.rank(), it.to.rank()));
        }
        for first in 0..moves.len() {
            let mut next = Some(first);
            if stage != Stage::Chains && !done[first] {
                let copy = copies
                    .get(copies.partition_point(|it| it.from.rank() < moves[first].from.rank()));
                moves[first].from = match copy
                    .filter(|it| (it.from, it.value) == (moves[first].from, moves[first].value))
                {
                    Some(copy) => copy.to,
                    None if stage == Stage::CopiedCycles => continue,
                    None => {
                        emit(Move { to: Location::Parked, ..moves[first] });
                        Location::Parked
                    }
                };
                next = overwriter[first].take();
                next.inspect(|&index| waiting[index] -= 1);
            }
            while let Some(index) = next.filter(|&index| waiting[index] == 0 && !done[index]) {
                emit(moves[index]);
                done[index] = true;
                next = overwriter[index];
                next.inspect(|&index| waiting[index] -= 1);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::machine::Class;

    #[test]
    fn every_parallel_move_of_five_locations_is_kept() {
        let register = |index| Location::Register(PReg::new(Class(0), index));
        let places = [register(0), register(1), register(2), Location::Slot(0), Location::Slot(1)];
        let value = VReg::from_u32(0);
        for code in 0..5_usize.pow(5) {
            let source = |index: usize| places[code / 5_usize.pow(index as u32) % 5];
            let mut moves: Vec<_> = (0..5)
                .map(|index| Move { to: places[index], from: source(index), value })
                .collect();
            let mut held: BTreeMap<_, _> = places.into_iter().zip(places).collect();
            let (mut emitted, mut parked) = (0, 0);
            sequence(&mut moves, |it| {
                held.insert(it.to, held[&it.from]);
                emitted += 1;
                parked += usize::from(it.to == Location::Parked);
            });
            assert!((0..5).all(|index| held[&places[index]] == source(index)), "case {code}");
            let changed = (0..5).filter(|&index| source(index) != places[index]).count();
            assert_eq!(emitted, changed + parked, "case {code}");
            assert!(parked <= changed / 2, "case {code}");
        }
    }
}
