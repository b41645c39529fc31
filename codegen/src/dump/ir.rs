//! Dumps IR, with its control-flow graph.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use trilane_ir::{self as ir, ControlFlow, Dominators, Function, Loops, Module, Origin};

use super::Dumper;
use super::model::{Block, Line, Phase, PlaceId};
use super::naming::Naming;
use super::text::described;
use crate::opt::PassObserver;

impl PassObserver for Dumper {
    fn passed(
        &mut self,
        pass: &'static str,
        module: &Module,
        function: &mut Function,
        remarks: Vec<(Origin, String)>,
    ) {
        let phase = match self.dump.stages.last() {
            _ if pass == "legalize" => Phase::Legal,
            Some(stage) => stage.phase,
            None => {
                self.naming.learn(function);
                Phase::Ir
            }
        };
        self.naming.complete(function);
        let mut printed = module.dump_function(&self.dump.name, function);
        let places = match self.dump.lines.first() {
            Some(first_header) => first_header.places.clone(),
            None => {
                let own = self.dump.places.first().map(|_| 0);
                let params = function.params.iter().map(|&param| function[param].origin);
                own.into_iter().chain(params.filter_map(|it| self.place(module, it))).collect()
            }
        };
        let mut lines =
            vec![Line { text: printed.header, heading: true, places, ..Line::default() }];
        let mut ranges = SecondaryMap::new();
        for &block in &function.layout {
            let (name, instructions) = (&printed.labels[block], &function.blocks[block]);
            ranges[block] = (lines.len(), lines.len() + 1 + instructions.len());
            lines.push(Line { text: format!("{name}:"), heading: true, ..Line::default() });
            lines.extend(instructions.iter().map(|&value| {
                let places = Vec::from_iter(self.place(module, function[value].origin));
                Line { text: std::mem::take(&mut printed.lines[value]), places, ..Line::default() }
            }));
        }
        lines.push(Line { text: "}".to_owned(), heading: true, ..Line::default() });
        self.lend_lines(module, function);
        (self.naming.values, self.naming.blocks) = (printed.names, printed.labels);
        let blocks = graph(function, &self.naming, &ranges);
        let remarks =
            remarks.into_iter().map(|(at, text)| (self.place(module, at), text)).collect();
        self.add_stage(described(pass), phase, lines, blocks).remarks = remarks;
    }
}

impl Dumper {
    /// A front end gives a phi no line, and a loop's counting comes from its phis. So what has no
    /// line takes that of the last branch back to its block, or else of the next instruction.
    fn lend_lines(&mut self, module: &Module, function: &Function) {
        let mut back_edges = SecondaryMap::<ir::Block, Option<PlaceId>>::new();
        for &block in function.layout.iter().rev() {
            let mut next = None;
            for &value in function.blocks[block].iter().rev() {
                let Some(own) = self.place(module, function[value].origin) else { continue };
                let places = &mut self.dump.places;
                if places[own as usize].line == 0 {
                    // The first place is the function's own.
                    if let Some(lender) = back_edges[block].or(next).filter(|_| own != 0) {
                        places[own as usize] = places[lender as usize].clone();
                    }
                } else if next.replace(own).is_none() {
                    function.successors(block).for_each(|to| _ = back_edges[to].get_or_insert(own));
                }
            }
        }
    }
}

fn graph(
    function: &Function,
    naming: &Naming,
    ranges: &SecondaryMap<ir::Block, (usize, usize)>,
) -> Vec<Block> {
    let flow = ControlFlow::new(function);
    let dominators = Dominators::new(&flow);
    let loops = Loops::new(&flow, &dominators);
    let index = |block| loops.position(block);
    let describe = |&block: &ir::Block| {
        let (header, mut seen) = (loops.innermost(block), FxHashSet::default());
        Block {
            name: naming.blocks[block].clone(),
            lines: ranges[block],
            successors: function
                .successors(block)
                .filter(|&it| seen.insert(it))
                .map(index)
                .collect(),
            dominator: dominators.parent(block).map(index),
            header: header.map(index),
            outer: header.filter(|&it| it == block).and_then(|it| loops.parent(it)).map(index),
            depth: loops.depth(block),
        }
    };
    loops.order().iter().map(describe).collect()
}
