//! Unrolls small counted loops, so that fewer trips pay for a test and a taken branch, and so that
//! the scheduler can overlap them.
//!
//! With a constant count, the copies lose every test but the one that will end the loop, and a short
//! loop disappears. Otherwise a loop of copies with no tests runs while that many trips are sure to
//! remain, and the original finishes the job.

use std::cmp::Reverse;

use trilane_ir::{Block, Build, Builder, Function, IntPredicate};

use super::context::Context;
use super::copies::Copies;
use super::cost::copy_weight;
use super::preheader::loops_with_preheaders;
use crate::analysis::{Nest, Test};

const MAX_FACTOR: u32 = 8;
/// A count that is not known may well be small.
const MAX_BLIND_FACTOR: u32 = 4;
/// The most trips of a loop that is unrolled away.
const MAX_TRIPS: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// Only loops that disappear.
    Whole,
    Any,
}

/// Gives whether it changed anything. The copies are left for `simplify` to fold.
pub(super) fn unroll(function: &mut Function, context: &mut Context<'_>, extent: Extent) -> bool {
    let more = if extent == Extent::Whole { context.tuning.dissolved_size } else { 0 };
    let (limit, pointer_bits) = (context.tuning.unrolled_size + more, context.module.pointer_bits);
    if limit == 0 {
        return false;
    }
    let nest = loops_with_preheaders(function);
    let Some(mut copies) = Copies::new(&nest) else { return false };
    let candidate = |&header: &Block| {
        let blocks = nest.graph.loops().blocks(header);
        let test = Test::of(function, &nest, header)?;
        let is_innermost =
            blocks.iter().all(|&it| nest.graph.loops().innermost(it) == Some(header));
        let size =
            copy_weight(function, blocks, extent == Extent::Whole).filter(|_| is_innermost)?.max(1);
        Some((header, nest.entry(header)?, size, test.trips(function, pointer_bits), test))
    };
    let mut candidates: Vec<_> = nest.headers.iter().filter_map(candidate).collect();
    // Growth goes first to the loops that probably run most, and of those to the smallest.
    candidates.sort_by_key(|it| (Reverse(nest.graph.loops().depth(it.0)), it.2));
    for (header, preheader, size, trips, test) in candidates {
        let affordable = context.allowance / size;
        let most = u64::from((limit / size).min(affordable + 1));
        let origin = function[function.blocks[header][0]].origin;
        let code = Builder::at(context.module, &mut *function, preheader, origin);
        let mut unroller = Unroller { code, nest: &nest, copies: &mut copies, header, test };
        let added = match trips {
            Some(trips) if trips <= most.min(MAX_TRIPS) => unroller.counted(trips, trips),
            _ if extent == Extent::Whole => continue,
            Some(trips) => {
                let most = most.min(MAX_FACTOR.into()).min(trips / 2);
                let even = (most / 2 + 1..=most).rev().find(|&it| trips.is_multiple_of(it));
                if most < 2 { continue } else { unroller.counted(trips, even.unwrap_or(most)) }
            }
            None => {
                let factor = (limit / size).min(affordable).min(MAX_BLIND_FACTOR);
                let is_wide = unroller.test.width(unroller.code.function, pointer_bits) >= 32;
                if factor < 2 || !is_wide { continue } else { unroller.blind(factor) }
            }
        };
        copies.note_change();
        context.allowance -= added * size;
        context.remark(origin, || {
            format!("unrolled a loop of about {size} instructions, with {added} more copies")
        });
    }
    copies.repair(function)
}

struct Unroller<'a> {
    /// It starts in the preheader.
    code: Builder<'a, &'a mut Function>,
    nest: &'a Nest,
    copies: &'a mut Copies,
    header: Block,
    test: Test,
}

impl Unroller<'_> {
    /// Copies the loop, and gives the copy's header and latch. That still goes to the old header.
    fn copy(&mut self) -> [Block; 2] {
        let (loops, function) = (&self.nest.graph.loops(), &mut *self.code.function);
        let blocks = loops.blocks(self.header);
        let copies: Vec<Block> =
            blocks.iter().map(|&it| self.copies.copy(function, it, self.test.latch)).collect();
        let copy_of =
            |block| copies[(loops.position(block) - loops.position(self.header)) as usize];
        for &copy in &copies {
            let Some(&last) = function.blocks[copy].last() else { continue };
            let is_inside = |&it: &Block| it != self.header && blocks.contains(&it);
            function[last]
                .op
                .successors_mut()
                .filter(|it| is_inside(it))
                .for_each(|it| *it = copy_of(*it));
        }
        [copies[0], copy_of(self.test.latch)]
    }

    fn jump(&mut self, from: Block, to: Block) {
        self.code.block = from;
        self.code.jump(to);
    }

    /// Gives the number of copies made.
    fn counted(&mut self, trips: u64, factor: u64) -> u32 {
        let mut bodies = vec![[self.header, self.test.latch]];
        bodies.extend((1..factor).map(|_| self.copy()));
        for (index, &[_, latch]) in bodies.iter().enumerate() {
            let next = bodies[(index + 1) % bodies.len()][0];
            match index as u64 == (trips - 1) % factor {
                true if trips == factor => self.jump(latch, self.test.exit),
                true => self.code.function.redirect(latch, self.header, next),
                false => self.jump(latch, next),
            }
        }
        factor as u32 - 1
    }

    /// Gives the number of copies made.
    fn blind(&mut self, factor: u32) -> u32 {
        let bodies: Vec<[Block; 2]> = (0..factor).map(|_| self.copy()).collect();
        let (first, last) = (bodies[0][0], bodies[bodies.len() - 1][1]);
        let stride = self.test.counter.step.abs() * i64::from(factor);
        let code = &mut self.code;
        let (sides, distance) = self.test.first(code);
        let mut is_far = code.compare(IntPredicate::Uge, distance, stride);
        if self.test.relation != IntPredicate::Ne {
            let is_before = code.compare(self.test.relation, sides[0], sides[1]);
            is_far = code.and(is_far, is_before);
        }
        code.branch(is_far, first, self.header);
        let advance = |code: &mut Builder<'_, _>, left| code.add(left, -stride);
        let (left, _) = code.recurrence([first, last], distance, advance);
        let is_still_far = code.compare(IntPredicate::Uge, left, 2 * stride);
        code.branch(is_still_far, first, self.header);
        bodies.windows(2).for_each(|pair| self.jump(pair[0][1], pair[1][0]));
        factor
    }
}
