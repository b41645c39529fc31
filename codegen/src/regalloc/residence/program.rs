//! The integer program, in the one shape that spilling needs: a minimum cut with covering constraints.

use crate::regalloc::Cut;
use crate::regalloc::sets::Sets;

/// The node that is always 0.
pub const ZERO: u32 = 0;
/// Frequencies have been rounded, so sums that should be equal may differ by this factor.
pub const ROUNDING: f64 = 1.000_001;

/// A whole number to be found.
#[derive(Clone, Copy)]
pub struct Node {
    pub most: u32,
    /// How much is at stake around it, which sets the size of the solver's steps.
    pub scale: f64,
}

/// Costs so much for each unit by which `from` exceeds `to`. An infinite cost forbids that.
#[derive(Clone, Copy)]
pub struct Arc {
    pub from: u32,
    pub to: u32,
    pub cost: f64,
}

/// The nodes must add up to `least`.
#[derive(Clone)]
pub struct Cover {
    pub nodes: Vec<u32>,
    pub least: u32,
    pub scale: f64,
}

#[derive(Clone)]
pub struct Program {
    pub nodes: Vec<Node>,
    pub arcs: Vec<Arc>,
    pub covers: Vec<Cover>,
}

impl Program {
    pub fn new() -> Program {
        Program { nodes: vec![Node { most: 0, scale: 1.0 }], arcs: Vec::new(), covers: Vec::new() }
    }

    pub fn node(&mut self, most: u32, scale: f64) -> u32 {
        self.nodes.push(Node { most, scale });
        self.nodes.len() as u32 - 1
    }

    pub fn arc(&mut self, from: u32, to: u32, cost: f64) {
        self.arcs.extend((from != to && from != ZERO && cost > 0.0).then_some(Arc {
            from,
            to,
            cost,
        }));
    }

    /// The work of one look at all of it.
    pub fn size(&self) -> u64 {
        let covered: usize = self.covers.iter().map(|it| it.nodes.len()).sum();
        (2 * self.nodes.len() + 3 * self.arcs.len() + covered) as u64
    }

    pub fn cost(&self, values: &[u32]) -> f64 {
        let excess = |arc: &Arc| values[arc.from as usize].saturating_sub(values[arc.to as usize]);
        self.arcs.iter().filter(|it| excess(it) > 0).map(|it| it.cost * f64::from(excess(it))).sum()
    }

    pub fn is_covered(&self) -> Vec<bool> {
        let mut is_covered = vec![false; self.nodes.len()];
        self.covers.iter().flat_map(|it| &it.nodes).for_each(|&it| is_covered[it as usize] = true);
        is_covered
    }

    /// The cheapest values that are at least `values` on the nodes of the covers.
    pub fn complete(&self, values: &[u32]) -> Vec<u32> {
        let (is_covered, mut result) = (self.is_covered(), vec![0; self.nodes.len()]);
        for level in 0..self.nodes.iter().map(|it| it.most).fold(0, u32::max) {
            let mut cut = Cut::new(self.nodes.len());
            let (inside, outside) = (cut.inside(), cut.outside());
            let place = |node: usize| match self.nodes[node].most {
                most if most <= level => outside,
                _ if is_covered[node] && values[node] > level => inside,
                _ => node,
            };
            for arc in self.arcs.iter().filter(|it| self.nodes[it.from as usize].most > level) {
                cut.link(place(arc.from as usize), place(arc.to as usize), [arc.cost, 0.0]);
            }
            let is_inside = cut.solve();
            (0..result.len()).for_each(|node| result[node] += u32::from(is_inside[place(node)]));
        }
        result
    }

    /// A smaller program with the same optimum, and the node there of each node here.
    ///
    /// A node in no cover goes with its only neighbour on one side, if leaving that costs as much as
    /// all on the other side. That shrinks the code without pressure to a few arcs.
    pub fn reduced(&self) -> (Program, Vec<u32>) {
        let (mut program, mut images) = (self.clone(), Vec::from_iter(0..self.nodes.len() as u32));
        loop {
            // Of each node's arcs in and out: their number, their cost, and the other end of one.
            let mut sides = vec![[(0, 0.0, ZERO); 2]; program.nodes.len()];
            for &Arc { from, to, cost } in &program.arcs {
                for (node, side, other) in [(to, 0, from), (from, 1, to)] {
                    let side = &mut sides[node as usize][side];
                    *side = (side.0 + 1, side.1 + cost, other);
                }
            }
            let (mut sets, is_covered) = (Sets::new(sides.len()), program.is_covered());
            for (node, &[ins, outs]) in
                sides.iter().enumerate().skip(1).filter(|it| !is_covered[it.0])
            {
                if ins.0 == 0 || ins.0 == 1 && ins.1 * ROUNDING >= outs.1 {
                    sets.join(node, ins.2 as usize);
                } else if outs.0 == 1 && outs.1 * ROUNDING >= ins.1 {
                    sets.join(node, outs.2 as usize);
                }
            }
            let (before, numbers) = (program.nodes.len(), program.merge(&mut sets));
            images.iter_mut().for_each(|it| *it = numbers[*it as usize]);
            if program.nodes.len() >= before - before / 64 {
                return (program, images);
            }
        }
    }

    /// Makes one node of each set, and gives the new number of each old node.
    fn merge(&mut self, sets: &mut Sets) -> Vec<u32> {
        let mut numbers = Vec::<u32>::with_capacity(self.nodes.len());
        for (index, node) in std::mem::take(&mut self.nodes).into_iter().enumerate() {
            let number = numbers.get(sets.leader(index)).copied();
            numbers.push(number.unwrap_or_else(|| self.node(node.most, node.scale)));
        }
        for arc in std::mem::take(&mut self.arcs) {
            self.arc(numbers[arc.from as usize], numbers[arc.to as usize], arc.cost);
        }
        self.arcs.sort_by_key(|arc| (arc.from, arc.to));
        self.arcs.dedup_by(|next, kept| {
            let is_parallel = (next.from, next.to) == (kept.from, kept.to);
            kept.cost += if is_parallel { next.cost } else { 0.0 };
            is_parallel
        });
        self.covers
            .iter_mut()
            .flat_map(|it| &mut it.nodes)
            .for_each(|it| *it = numbers[*it as usize]);
        numbers
    }
}
