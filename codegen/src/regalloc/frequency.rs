//! How often each block runs in one call: measured, or else estimated after Wu and Larus.
//!
//! A branch divides its block's frequency among its edges, so what enters a block also leaves it. A
//! loop's header runs as often as it takes for the chances of its exits to add up to one.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::flow::Nest;
use crate::machine::{Body, Label, MachineBlock};

/// About how many times a loop repeats, if the source does not say; and at most.
pub(super) const TRIP_COUNT: f64 = 8.0;
const MOST_TRIPS: f64 = 4096.0;
/// How likely a way to a dead end is, beside another.
const DOOMED: f64 = 1.0 / 2000.0;
/// Frequencies stay between this and its inverse, and so finite.
const RAREST: f64 = 1e-12;

pub(super) fn frequencies(body: &Body, nest: &Nest, is_measured: bool) -> Vec<f32> {
    let mut guess = Guess {
        body,
        nest,
        is_doomed: doomed_blocks(body),
        chance_to_leave: vec![1.0 / TRIP_COUNT; nest.loops.len()],
    };
    let (mut shares, mut trips) = guess.spread();
    // Many exits, or rare ones, would make a loop shorter or longer than the next for no reason.
    if trips.iter().any(|trips| (trips - TRIP_COUNT).abs() > 0.01) {
        for (chance, trips) in guess.chance_to_leave.iter_mut().zip(&trips) {
            *chance = (*chance * trips / TRIP_COUNT).min(0.5);
        }
        (shares, trips) = guess.spread();
    }
    let mut headers = Vec::<f64>::with_capacity(trips.len());
    let scale =
        |headers: &[f64], around: Option<u32>| around.map_or(1.0, |it| headers[it as usize]);
    for (around, trips) in nest.loops.iter().zip(trips) {
        let entries = scale(&headers, around.parent) * shares[around.header.index()];
        headers.push((entries * trips).clamp(RAREST, 1.0 / RAREST));
    }
    let frequency = |(label, block): (Label, &MachineBlock)| {
        let share = if nest.is_header(label) { 1.0 } else { shares[label.index()] };
        let estimate = share * scale(&headers, nest.innermost[label.index()]);
        block.frequency.filter(|_| is_measured).unwrap_or(estimate.max(RAREST) as f32)
    };
    body.blocks.iter().map(frequency).collect()
}

/// The blocks from which every way leads straight to a dead end.
fn doomed_blocks(body: &Body) -> Vec<bool> {
    let mut is_doomed = vec![false; body.blocks.len()];
    for (label, block) in body.blocks.iter().rev() {
        is_doomed[label.index()] = match block.successors[..] {
            [] => block.is_dead_end,
            _ => block.successors.iter().all(|next| is_doomed[next.index()]),
        };
    }
    is_doomed
}

struct Guess<'a> {
    body: &'a Body,
    nest: &'a Nest,
    is_doomed: Vec<bool>,
    /// For each loop, at a branch that can.
    chance_to_leave: Vec<f64>,
}

impl Guess<'_> {
    /// The runs of each block for one of its loop's header, and each loop's trips. A header's own
    /// share is that of its entries, in the loop around it.
    fn spread(&self) -> (Vec<f64>, Vec<f64>) {
        let Guess { body, nest, .. } = self;
        let (mut shares, mut trips) = (vec![0.0; body.blocks.len()], vec![0.0; nest.loops.len()]);
        // The loops that have begun, each with where its exits start in the list.
        let (mut open, mut exits) = (Vec::<(u32, usize)>::new(), Vec::<(Label, f64)>::new());
        shares[0] = 1.0;
        for (label, block) in &body.blocks {
            let (around, is_header) = (nest.innermost[label.index()], nest.is_header(label));
            open.extend(around.filter(|_| is_header).map(|it| (it, exits.len())));
            let share = if is_header { 1.0 } else { shares[label.index()] };
            for (&next, chance) in block.successors.iter().zip(self.chances(around, block)) {
                if around.is_some_and(|it| !nest.holds(it, next)) {
                    exits.push((next, share * chance));
                } else if next > label {
                    shares[next.index()] += share * chance;
                }
            }
            while let Some((index, first)) =
                open.pop_if(|it| nest.loops[it.0 as usize].last <= label)
            {
                let ended = nest.loops[index as usize];
                let leaving: f64 = exits[first..].iter().map(|exit| exit.1).sum();
                trips[index as usize] =
                    if leaving > 0.0 { leaving.recip().min(MOST_TRIPS) } else { TRIP_COUNT };
                let scale = shares[ended.header.index()] / leaving.max(f64::MIN_POSITIVE);
                exits[first..].iter_mut().for_each(|exit| exit.1 *= scale);
                let arrives =
                    |exit: &mut (Label, f64)| ended.parent.is_none_or(|it| nest.holds(it, exit.0));
                for (next, share) in
                    exits.extract_if(first.., arrives).filter(|it| it.0 > ended.header)
                {
                    shares[next.index()] += share;
                }
            }
        }
        (shares, trips)
    }

    /// Of each edge: by the source's weights, or else evenly, but for exits and ways to dead ends.
    fn chances(&self, around: Option<u32>, block: &MachineBlock) -> SmallVec<[f64; 2]> {
        if block.successors.len() < 2 {
            return SmallVec::from_buf_and_len([1.0; 2], block.successors.len());
        }
        let odds = |(next, weight): (Label, f32)| {
            if !block.weights.is_empty() {
                return f64::from(weight);
            } else if self.is_doomed[next.index()] && !self.leaves_for_good(around, next) {
                return DOOMED;
            }
            let left = self.nest.outwards(around).take_while(|&it| !self.nest.holds(it, next));
            left.map(|it| self.chance_to_leave[it as usize]).map(|it| it / (1.0 - it)).product()
        };
        let mut chances: SmallVec<[f64; 2]> =
            block.edges().map(odds).map(|it| it.max(RAREST)).collect();
        let total: f64 = chances.iter().sum();
        chances.iter_mut().for_each(|chance| *chance /= total);
        chances
    }

    /// Whether `next` is the usual way on from a loop: the block after it, as before a call of `exit`.
    fn leaves_for_good(&self, around: Option<u32>, next: Label) -> bool {
        around.is_some_and(|it| self.nest.loops[it as usize].last.index() + 1 == next.index())
    }
}
