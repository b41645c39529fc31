//! Blocks and loops as stretches of points, and a guess at how often each block runs.

use cranelift_entity::EntityRef;

use super::Point;
use super::regions::Regions;
use super::table::Table;
use crate::machine::{Body, Inst, Label};

/// How many times a loop is taken to repeat.
pub(super) const TRIP_COUNT: f32 = 8.0;
/// Deeper loops count as no hotter, which keeps frequencies finite.
const HOTTEST_DEPTH: u32 = 12;
/// However many guesses guard a block, it runs at least this share of its loop's iterations.
const LEAST_SHARE: f32 = 1.0 / 32.0;
/// The same where the source's weights guard it.
const RAREST_SHARE: f32 = 1.0 / 4096.0;

/// A natural loop.
#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub start: Point,
    pub end: Point,
    parent: Option<u32>,
}

impl Loop {
    pub fn contains(&self, point: Point) -> bool {
        (self.start..self.end).contains(&point)
    }
}

pub(super) struct Flow {
    block_of: Vec<Label>,
    /// Of each block, and then of what would follow the last.
    starts: Vec<Point>,
    predecessors: Table<Label>,
    frequency: Vec<f32>,
    innermost: Vec<Option<u32>>,
    loops: Vec<Loop>,
    pub regions: Regions,
}

impl Flow {
    pub fn new(body: &Body) -> Flow {
        let blocks = body.blocks.len();
        let mut flow = Flow {
            block_of: Vec::with_capacity(body.instructions.len()),
            starts: Vec::with_capacity(blocks + 1),
            predecessors: Table::with_capacity(blocks, 2 * blocks),
            frequency: frequencies(body),
            innermost: Vec::with_capacity(blocks),
            loops: Vec::new(),
            regions: Regions::new(body),
        };
        flow.starts.push(Point::before(Inst::new(0)));
        for (label, block) in &body.blocks {
            flow.block_of.resize(block.instructions.end as usize, label);
            flow.starts.push(Point::before(Inst::from_u32(block.instructions.end)));
            block.predecessors.iter().for_each(|&from| flow.predecessors.push(from));
            flow.predecessors.close_row();
        }
        flow.find_loops(body);
        flow
    }

    fn find_loops(&mut self, body: &Body) {
        // The loops around the current block, each with its last latch.
        let mut open: Vec<(u32, Label)> = Vec::new();
        for (label, block) in &body.blocks {
            let latch = block.predecessors.iter().copied().filter(|&from| from >= label).max();
            let depth = block.loop_depth as usize;
            let follows_sibling = latch.is_some()
                && depth > 0
                && open.get(depth - 1).is_some_and(|&(_, last_latch)| last_latch < label);
            let kept = open.len().min(depth - usize::from(follows_sibling));
            let start = self.start(label);
            open.drain(kept..).for_each(|(index, _)| self.loops[index as usize].end = start);
            while open.len() < depth {
                let parent = open.last().map(|&(index, _)| index);
                open.push((self.loops.len() as u32, latch.unwrap_or(label)));
                let end = Point::before(Inst::from_u32(self.block_of.len() as u32));
                self.loops.push(Loop { start, end, parent });
            }
            self.innermost.push(open.last().map(|&(index, _)| index));
        }
    }

    pub fn block(&self, point: Point) -> Label {
        self.block_of[point.inst().as_u32() as usize]
    }

    pub fn start(&self, label: Label) -> Point {
        self.starts[label.index()]
    }

    pub fn terminator(&self, label: Label) -> Inst {
        Inst::from_u32(self.end(label).inst().as_u32() - 1)
    }

    pub fn end(&self, label: Label) -> Point {
        self.starts[label.index() + 1]
    }

    pub fn predecessors(&self, label: Label) -> &[Label] {
        self.predecessors.row(label.index())
    }

    pub fn starts_block(&self, point: Point) -> bool {
        self.start(self.block(point)) == point
    }

    /// How often `point` is reached in one call.
    pub fn frequency(&self, point: Point) -> f32 {
        self.frequency[self.block(point).index()]
    }

    /// The loops around `point`, from the inside out.
    pub fn loops_around(&self, point: Point) -> impl Iterator<Item = Loop> {
        let get = |index: Option<u32>| index.map(|index| self.loops[index as usize]);
        std::iter::successors(get(self.innermost[self.block(point).index()]), move |inner| {
            get(inner.parent)
        })
    }

    /// The largest loop that holds `inside` but not `outside`.
    pub fn loop_between(&self, inside: Point, outside: Point) -> Option<Loop> {
        self.loops_around(inside).take_while(|around| !around.contains(outside)).last()
    }
}

/// Branches divide a block's share by their weights, or else evenly, except that leaving a loop takes
/// nothing from staying.
fn frequencies(body: &Body) -> Vec<f32> {
    // Each block's share of its loop's iterations, and the least that is believed.
    let mut shares = vec![(0.0_f32, 0.0_f32); body.blocks.len()];
    let mut frequency = Vec::with_capacity(body.blocks.len());
    for (label, block) in &body.blocks {
        let (share, least) =
            if block.predecessors.is_empty() { (1.0, LEAST_SHARE) } else { shares[label.index()] };
        let share = share.max(least).clamp(RAREST_SHARE, 1.0);
        let estimate = share * TRIP_COUNT.powi(block.loop_depth.min(HOTTEST_DEPTH) as i32);
        frequency.push(block.frequency.unwrap_or(estimate));
        let stays = |next: Label| body.blocks[next].loop_depth >= block.loop_depth;
        let staying: f32 = block.edges().filter(|edge| stays(edge.0)).map(|edge| edge.1).sum();
        for (next, weight) in block.edges() {
            let part = if stays(next) { weight / staying } else { 1.0 };
            let (sum, most) = &mut shares[next.index()];
            *sum += share * part;
            *most = most.max(if block.weights.is_empty() { least } else { least * part });
        }
    }
    frequency
}
