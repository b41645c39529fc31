//! Runs of blocks that a backward walk can cross in one step.
//!
//! The blocks from `a` to `b` are a *region* if they can be entered only at `a`, and all lead to
//! `b`. A value from before `a` that is live on entry to `b` is then live throughout. Regions chain,
//! and a chain is searched in logarithmic time, so that thousands of values can outlive thousands
//! of branches and loops.

use crate::machine::{Body, Label};

/// No region is looked for that has more parts than this. A walk crosses such a one part by part.
const MOST_PARTS: usize = 32;

#[derive(Clone, Copy)]
struct Link {
    /// Where a small region that ends here starts; the block itself if there is none.
    near: u32,
    /// A start further down the chain, at a skew-binary distance.
    far: u32,
    /// How many regions the chain has.
    depth: u32,
    /// The last end that it was found to lead to; and whether for sure, or if its loop's header does.
    leads_to: (u32, bool),
}

pub(super) struct Regions(Vec<Link>);

impl Regions {
    pub fn new(body: &Body) -> Regions {
        let mut regions = Regions(Vec::with_capacity(body.blocks.len()));
        for end in 0..body.blocks.len() as u32 {
            let mut link = Link { near: end, far: end, depth: 0, leads_to: (end, false) };
            if let Some(near) = regions.find(body, end) {
                let first = regions.0[near as usize];
                let second = regions.0[first.far as usize];
                let is_even = first.depth - second.depth
                    == second.depth - regions.0[second.far as usize].depth;
                link = Link {
                    near,
                    far: if is_even { second.far } else { near },
                    depth: first.depth + 1,
                    ..link
                };
            }
            regions.0.push(link);
        }
        regions
    }

    fn find(&mut self, body: &Body, end: u32) -> Option<u32> {
        let (mut start, mut block, mut is_sure) = (end, end, true);
        for _ in 0..MOST_PARTS {
            let inner = self.0.get(block as usize).map_or(block, |link| link.near);
            if inner < block {
                (start, block) = (start.min(inner), inner);
                is_sure |= self.0[block as usize].leads_to == (end, true);
            } else {
                for from in
                    body.blocks[Label::from_u32(block)].predecessors.iter().map(|it| it.as_u32())
                {
                    let link = self.0.get_mut(from as usize).filter(|_| is_sure || from < block)?;
                    (link.leads_to, start) = (link.leads_to.max((end, is_sure)), start.min(from));
                }
                block = block.checked_sub(1)?;
                let leads_to = self.0[block as usize].leads_to;
                is_sure = leads_to == (end, true);
                if leads_to.0 != end {
                    let &[header] = &body.blocks[Label::from_u32(block)].successors[..] else {
                        return None;
                    };
                    start = start.min(Some(header.as_u32()).filter(|&it| it < block)?);
                }
            }
            // No region ends at a loop's header, so the chain would break there.
            let predecessors = &body.blocks[Label::from_u32(block)].predecessors;
            let closes_loop = || {
                predecessors
                    .iter()
                    .map(|it| it.as_u32())
                    .max()
                    .is_some_and(|it| (block..end).contains(&it))
            };
            if block == start && !closes_loop() {
                return Some(start);
            }
        }
        None
    }

    /// The start of the longest region that ends at `end` and has no block before `lowest`.
    pub fn start(&self, end: Label, lowest: usize) -> Label {
        let mut block = end.as_u32();
        loop {
            let Link { near, far, .. } = self.0[block as usize];
            if near == block || (near as usize) < lowest {
                return Label::from_u32(block);
            }
            block = if far as usize >= lowest { far } else { near };
        }
    }
}
