//! Second thoughts on when a spilled web should be in its register.
//!
//! The scan may keep a value in a register at a loop's header that it has to reload on every way
//! back, though the next trip seldom reads it. Leaving a register sooner or taking it later upsets no
//! other value, and a minimum cut finds the best way to do so, with the best places for the stores.

use cranelift_entity::EntityRef;

use super::Scan;
use crate::frame::Cost;
use crate::machine::VReg;
use crate::regalloc::residence::{Crowd, Model, Stays};
use crate::regalloc::{Assignment, Decision, Home, LiveRange, Point};

/// This takes three times as long as the scan, so it is for functions in which homes change so many
/// times in a call for each instruction of code.
const LEAST_HEAT: f32 = 2.0;

impl Scan<'_> {
    /// Gives the places of all stores, if it does anything.
    pub(super) fn shorten(&mut self) -> Option<Vec<(VReg, Point)>> {
        let problem = self.problem;
        let changes = self.webs.iter().flat_map(|web| web.homes.iter().skip(1));
        let heat: f32 = changes.map(|it| problem.frequency(it.0)).sum();
        if !self.options.splits_at_loops
            || heat <= LEAST_HEAT * problem.body().instructions.len() as f32
        {
            return None;
        }
        let is_spilled =
            |value: &VReg| self.web_of(*value).is_some_and(|it| self.webs[it].spilled.is_some());
        let lives = problem.body().vregs.keys().filter(is_spilled).map(|it| problem.lifetime(it));
        let stays = Stays::new(problem, lives, &[])?;
        let web_of = |range: LiveRange| {
            problem.webs.of_value[range.value.index()].unwrap_or_default() as usize
        };
        let (was_dropped, was_held): (Vec<_>, Vec<_>) = stays
            .pieces
            .iter()
            .map(|piece| {
                let homes = &self.webs[web_of(piece.range)].homes;
                let during = &homes
                    [homes.partition_point(|it| it.0 <= piece.range.start).saturating_sub(1)..];
                let during = || during.iter().take_while(|it| it.0 < piece.range.end);
                (during().any(|it| it.1 == Home::Memory), during().any(|it| it.1 != Home::Memory))
            })
            .unzip();
        let model = Model::new(&stays, Cost::REGISTER_STEP, &|label| {
            let pieces = stays.of(label).iter().flat_map(|it| it.first..=it.last);
            vec![Crowd {
                gaps: pieces.filter(|&it| was_dropped[it]).map(|it| it as u32).collect(),
                excess: 0,
            }]
        });
        let mut stores = Assignment::with_stores();
        let dropped =
            model.read(&model.program.complete(&vec![1; model.program.nodes.len()]), &mut stores);
        let mut gaps = Vec::from_iter(
            (0..dropped.len())
                .filter(|&it| dropped[it])
                .map(|it| (stays.pieces[it].range, was_held[it])),
        );
        gaps.sort_by_key(|it| (web_of(it.0), it.0.start));
        for gaps in gaps.chunk_by(|left, right| web_of(left.0) == web_of(right.0)) {
            let progress = &mut self.webs[web_of(gaps[0].0)];
            let (mut homes, mut old) = (
                smallvec::SmallVec::<[(Point, Home); 3]>::new(),
                progress.homes.iter().copied().peekable(),
            );
            for &(gap, was_held) in gaps {
                homes.extend(std::iter::from_fn(|| old.next_if(|it| it.0 < gap.start)));
                while old.next_if(|it| it.0 <= gap.end).is_some() {}
                if homes.last().is_some_and(|it| it.0 == gap.start) {
                    homes.pop();
                }
                homes.extend([(gap.start, Home::Memory), (gap.end, progress.home_at(gap.end))]);
                if was_held && self.is_observed {
                    self.observer.considered(&[gap]);
                    let reason = format_args!("seen as a whole, a register here saves it no load");
                    self.observer.decided(gap.value, gap.start, Decision::Spill, reason);
                }
            }
            homes.extend(old);
            homes.dedup_by_key(|it| it.1);
            progress.homes = homes;
        }
        stores.stores
    }
}
