//! Shuffles and votes. A lane waits until every live lane in its member mask has come to one.

use super::operation::{Collective, Operation};
use super::warp::{State, Strand, Warp, lanes};
use super::{Program, WARP_SIZE};

/// The lane that a shuffle reads, if that is within the reader's segment. `bounds` packs the
/// last lane of a segment with the mask of the bits that number the segments.
fn shuffle_source(kind: Collective, lane: usize, operand: u64, bounds: u64) -> Option<usize> {
    let (lane, operand) = (lane as i32, operand as i32 & 31);
    let segment = (bounds >> 8) as i32 & 31;
    let limit = lane & segment | bounds as i32 & 31 & !segment;
    let source = match kind {
        Collective::ShuffleUp => {
            return (lane - operand >= limit).then_some((lane - operand) as usize);
        }
        Collective::ShuffleDown => lane + operand,
        Collective::ShuffleButterfly => lane ^ operand,
        _ => lane & segment | operand & !segment,
    };
    (source <= limit).then_some(source as usize)
}

impl Warp {
    pub fn finish_collectives(&mut self, program: &Program) {
        let live = self.live_lanes();
        let waiting: Vec<Strand> =
            self.strands.extract_if(.., |strand| strand.state == State::AtCollective).collect();
        let operands = |strand: &Strand| match program.operations[strand.next as usize] {
            Operation::Collective { kind, to, inputs, members } => (kind, to, inputs, members),
            _ => unreachable!("the strand waits at a collective"),
        };
        let (mut offered, mut arrived, mut votes) = ([0; WARP_SIZE], 0_u32, 0_u32);
        for strand in &waiting {
            let (_, _, [value, ..], _) = operands(strand);
            arrived |= strand.mask;
            for lane in lanes(strand.mask) {
                offered[lane] = self.registers.get(strand.base, value, lane);
                votes |= u32::from(offered[lane] != 0) << lane;
            }
        }
        for strand in waiting {
            let (kind, to, [_, operand, bounds], members) = operands(&strand);
            let mut done = 0;
            for lane in lanes(strand.mask) {
                let get = |slot| self.registers.get(strand.base, slot, lane);
                let members = get(members) as u32 & live;
                if members & !arrived != 0 {
                    continue;
                }
                let ayes = votes & members;
                let results = match kind {
                    Collective::All => [(ayes == members).into(), 0],
                    Collective::Any => [(ayes != 0).into(), 0],
                    Collective::Uniform => [(ayes == members || ayes == 0).into(), 0],
                    Collective::Ballot => [ayes.into(), 0],
                    _ => {
                        let source = shuffle_source(kind, lane, get(operand), get(bounds));
                        [offered[source.unwrap_or(lane)], source.is_some().into()]
                    }
                };
                for (slot, value) in to.into_iter().zip(results) {
                    self.registers.set(strand.base, slot, lane, value);
                }
                done |= 1 << lane;
            }
            self.push(Strand { mask: strand.mask & !done, ..strand });
            self.push(Strand { mask: done, next: strand.next + 1, state: State::Ready, ..strand });
        }
    }
}
