//! Blocks and loops as stretches of points, and how often each runs.

use cranelift_entity::EntityRef;

use super::Point;
use super::frequency::frequencies;
use super::regions::Regions;
use super::table::Table;
use crate::machine::{Body, Inst, Label};

/// A natural loop.
#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub start: Point,
    pub end: Point,
    pub header: Label,
    pub last: Label,
    pub parent: Option<u32>,
    /// How often it is entered from outside.
    pub entries: f32,
}

impl Loop {
    pub fn contains(&self, point: Point) -> bool {
        (self.start..self.end).contains(&point)
    }
}

/// A function's loops, in the order of their headers.
pub(super) struct Nest {
    pub loops: Vec<Loop>,
    /// Of each block.
    pub innermost: Vec<Option<u32>>,
}

impl Nest {
    fn new(body: &Body, starts: &[Point]) -> Nest {
        let mut nest = Nest { loops: Vec::new(), innermost: Vec::with_capacity(body.blocks.len()) };
        let mut open = Vec::<u32>::new();
        for (label, block) in &body.blocks {
            let latch = block.predecessors.iter().copied().filter(|&from| from >= label).max();
            let depth = block.loop_depth as usize;
            if let Some(last) = latch.filter(|_| depth > open.len()) {
                let (start, parent) = (starts[label.index()], open.last().copied());
                open.push(nest.loops.len() as u32);
                nest.loops.push(Loop {
                    start,
                    end: start,
                    header: label,
                    last,
                    parent,
                    entries: 0.0,
                });
            }
            // The edge block of a jump to an outer loop's header lies among the inner loop's blocks.
            nest.innermost.push(open[..depth.min(open.len())].last().copied());
            while let Some(index) = open.pop_if(|it| nest.loops[*it as usize].last <= label) {
                let ended = &mut nest.loops[index as usize];
                (ended.last, ended.end) = (label, starts[label.index() + 1]);
            }
        }
        nest
    }

    pub fn is_header(&self, label: Label) -> bool {
        self.innermost[label.index()].is_some_and(|it| self.loops[it as usize].header == label)
    }

    /// `inner`, and the loops around it.
    pub fn outwards(&self, inner: Option<u32>) -> impl Iterator<Item = u32> {
        std::iter::successors(inner, |&it| self.loops[it as usize].parent)
    }

    pub fn holds(&self, index: u32, label: Label) -> bool {
        let Loop { header, last, .. } = self.loops[index as usize];
        (header..=last).contains(&label) && self.innermost[label.index()] >= Some(index)
    }
}

pub(super) struct Flow {
    block_of: Vec<Label>,
    /// Of each block, and then of what would follow the last.
    starts: Vec<Point>,
    predecessors: Table<Label>,
    frequency: Vec<f32>,
    nest: Nest,
    /// For each block, its earliest predecessor and the next block that has an earlier one.
    bypasses: Vec<(u32, u32)>,
    pub regions: Regions,
}

impl Flow {
    pub fn new(body: &Body, is_measured: bool) -> Flow {
        let blocks = body.blocks.len();
        let mut block_of = Vec::with_capacity(body.instructions.len());
        let mut starts = Vec::with_capacity(blocks + 1);
        let mut predecessors = Table::with_capacity(blocks, 2 * blocks);
        starts.push(Point::before(Inst::new(0)));
        for (label, block) in &body.blocks {
            block_of.resize(block.instructions.end as usize, label);
            starts.push(Point::before(Inst::from_u32(block.instructions.end)));
            block.predecessors.iter().for_each(|&from| predecessors.push(from));
            predecessors.close_row();
        }
        let mut nest = Nest::new(body, &starts);
        let frequency = frequencies(body, &nest, is_measured);
        for around in &mut nest.loops {
            let earlier =
                body.blocks[around.header].predecessors.iter().filter(|&&it| it < around.header);
            let entries: f32 = earlier.map(|it| frequency[it.index()]).sum();
            around.entries = entries.min(frequency[around.header.index()]);
        }
        Flow {
            block_of,
            starts,
            predecessors,
            frequency,
            nest,
            bypasses: bypasses(body),
            regions: Regions::new(body),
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

    pub fn runs(&self, label: Label) -> f32 {
        self.frequency[label.index()]
    }

    /// How often an edge is taken. No edge joins a block with several ways out to one with several ways in.
    pub fn crossings(&self, from: Label, to: Label) -> f32 {
        self.runs(from).min(self.runs(to))
    }

    /// The first block after `after` that an edge reaches from before `skipped`.
    pub fn bypass(&self, skipped: Label, after: Label) -> Option<Label> {
        let mut block = after.as_u32() + 1;
        loop {
            match *self.bypasses.get(block as usize)? {
                (earliest, _) if earliest < skipped.as_u32() => {
                    return Some(Label::from_u32(block));
                }
                (_, next) => block = next,
            }
        }
    }

    /// About how often a register that is used from `point` on is saved, once that is shrink-wrapped.
    pub fn save_frequency(&self, point: Point) -> f32 {
        self.loops_around(point)
            .fold(self.frequency(point).min(1.0), |least, it| least.min(it.entries))
    }

    pub fn is_header(&self, label: Label) -> bool {
        self.nest.is_header(label)
    }

    pub fn loops(&self) -> &[Loop] {
        &self.nest.loops
    }

    /// The loops around `point`, from the inside out.
    pub fn loops_around(&self, point: Point) -> impl Iterator<Item = Loop> {
        let inner = self.nest.innermost[self.block(point).index()];
        self.nest.outwards(inner).map(|index| self.nest.loops[index as usize])
    }

    /// The largest loop that holds `inside` but not `outside`.
    pub fn loop_between(&self, inside: Point, outside: Point) -> Option<Loop> {
        self.loops_around(inside).take_while(|around| !around.contains(outside)).last()
    }
}

fn bypasses(body: &Body) -> Vec<(u32, u32)> {
    let mut table = vec![(0, 0); body.blocks.len()];
    for (label, block) in body.blocks.iter().rev() {
        let earliest = block.predecessors.iter().min().map_or(0, |it| it.as_u32());
        let mut next = label.as_u32() + 1;
        while let Some(&(_, further)) = table.get(next as usize).filter(|it| it.0 >= earliest) {
            next = further;
        }
        table[label.index()] = (earliest, next);
    }
    table
}
