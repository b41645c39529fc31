//! The cheapest way to divide nodes into two sides, by Dinic's maximum flow.
//!
//! "Where should this be in a register?" and "where should this register be saved?" are both such
//! questions: the nodes are blocks, and an arc costs what the code on its edge would.

const NONE: u32 = u32::MAX;

struct Arc {
    to: u32,
    /// The next arc from the same node. An arc's reverse is the other of its pair.
    next: u32,
    room: f64,
}

/// Nodes, numbered from 0, and what it costs to put them on different sides.
pub(crate) struct Cut {
    first: Vec<u32>,
    arcs: Vec<Arc>,
}

impl Cut {
    pub fn new(nodes: usize) -> Cut {
        Cut { first: vec![NONE; nodes + 2], arcs: Vec::new() }
    }

    /// A node that is always inside.
    pub fn inside(&self) -> usize {
        self.first.len() - 2
    }

    /// A node that is always outside.
    pub fn outside(&self) -> usize {
        self.first.len() - 1
    }

    /// Charges the first cost if `from` is inside and `to` is not, and the second the other way round.
    pub fn link(&mut self, from: usize, to: usize, costs: [f64; 2]) {
        if from != to {
            for ((from, to), room) in [(from, to), (to, from)].into_iter().zip(costs) {
                let next = std::mem::replace(&mut self.first[from], self.arcs.len() as u32);
                self.arcs.push(Arc { to: to as u32, next, room });
            }
        }
    }

    /// Whether each node is inside. Of the cheapest answers, it gives that with most nodes inside.
    pub fn solve(mut self) -> Vec<bool> {
        loop {
            let mut distances = self.distances();
            if distances[self.inside()] == NONE {
                return distances.into_iter().map(|distance| distance == NONE).collect();
            }
            self.saturate(&mut distances);
        }
    }

    /// How many arcs with room lead from each node to the outside.
    fn distances(&self) -> Vec<u32> {
        let (mut distances, mut queue) = (vec![NONE; self.first.len()], vec![self.outside()]);
        distances[self.outside()] = 0;
        let mut served = 0;
        while let Some(&node) = queue.get(served) {
            let mut arc = self.first[node];
            while let Some(&Arc { to, next, .. }) = self.arcs.get(arc as usize) {
                if distances[to as usize] == NONE && self.arcs[arc as usize ^ 1].room > 0.0 {
                    distances[to as usize] = distances[node] + 1;
                    queue.push(to as usize);
                }
                arc = next;
            }
            served += 1;
        }
        distances
    }

    /// Fills every shortest path.
    fn saturate(&mut self, distances: &mut [u32]) {
        let (mut untried, mut path) = (self.first.clone(), Vec::<usize>::new());
        loop {
            let node = path.last().map_or(self.inside(), |&arc| self.arcs[arc].to as usize);
            if node == self.outside() {
                let flow = path.iter().map(|&arc| self.arcs[arc].room).fold(f64::MAX, f64::min);
                for &arc in &path {
                    self.arcs[arc].room -= flow;
                    self.arcs[arc ^ 1].room += flow;
                }
                path.truncate(path.iter().take_while(|&&arc| self.arcs[arc].room > 0.0).count());
            } else if let Some(&Arc { to, next, room }) = self.arcs.get(untried[node] as usize) {
                match room > 0.0 && distances[to as usize] == distances[node] - 1 {
                    true => path.push(untried[node] as usize),
                    false => untried[node] = next,
                }
            } else {
                distances[node] = NONE;
                if path.pop().is_none() {
                    return;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn no_division_is_cheaper_or_as_cheap_and_larger() {
        for seed in 0..300 {
            let (mut random, mut cut) = (SmallRng::seed_from_u64(seed), Cut::new(6));
            let arcs = [(); 14].map(|()| [8, 8, 5].map(|end| random.random_range(0..end)));
            arcs.iter().for_each(|&[from, to, cost]| cut.link(from, to, [cost as f64, 0.0]));
            let score = |set: usize| {
                let crossing = arcs.iter().filter(|it| set >> it[0] & !(set >> it[1]) & 1 == 1);
                (crossing.map(|it| it[2]).sum::<usize>(), set.count_zeros())
            };
            let found = cut.solve().iter().rev().fold(0, |set, &it| set << 1 | usize::from(it));
            assert_eq!(Some(score(found)), (64..128).map(score).min(), "seed {seed}");
        }
    }
}
