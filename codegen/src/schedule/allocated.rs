//! Orders instructions again once they have registers, for the sake of those that came late:
//! spills, reloads, saves, and the halves of constants.

use super::graph::{Graph, Value, Values};
use super::list::{self, Clock};
use super::{Counts, Effect, Model, Usage, region_size};

/// An instruction, with a bit for each register that it reads or writes.
#[derive(Clone, Copy)]
pub(crate) struct Allocated {
    pub usage: Usage,
    pub reads: u64,
    pub writes: u64,
}

fn members(set: u64) -> Values {
    let rest = std::iter::successors(Some(set), |set| Some(set & set.wrapping_sub(1)));
    rest.take_while(|&set| set != 0).map(|set| set.trailing_zeros() as usize).collect()
}

/// A better order for code that is entered only at its start, as indices into it.
pub(crate) fn reorder(code: &[Allocated], model: &Model) -> Vec<usize> {
    let (mut order, mut clock, mut ready) =
        (Vec::with_capacity(code.len()), Clock::default(), [0; 64]);
    let regions = code.split_inclusive(|it| it.usage.effect == Effect::Barrier);
    for region in regions.flat_map(|region| region.chunks(region_size(code.len()))) {
        if region.len() == 1 {
            order.push(order.len());
            continue;
        }
        let mut graph = Graph::new(region.len(), Counts::default());
        graph.values.extend(ready.map(|cycle| Value::new(0, 0, cycle)));
        region.iter().for_each(|it| graph.push(it.usage, members(it.reads), members(it.writes)));
        graph.measure_heights(model.store_spacing);
        let (attempt, start) = (list::unbounded(&graph, model, clock), order.len());
        for (node, cycle) in attempt.order {
            graph.nodes[node].writes.iter().for_each(|&register| ready[register] = cycle);
            order.push(start + node);
        }
        clock = attempt.clock;
    }
    order
}
