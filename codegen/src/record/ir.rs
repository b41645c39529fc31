//! Records IR, with its control-flow graph.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::{self as ir, ControlFlow, Dominators, Function, Loops, Module, Origin, Value};

use super::Recorder;
use super::model::{Block, Line, Phase};
use super::text::described;

/// Names what the source does not, so that no name changes from pass to pass.
#[derive(Default)]
pub(super) struct Naming {
    /// The source's own names.
    taken: FxHashSet<Box<str>>,
    /// The name of the source's value at each origin. What a pass makes of it is named after it.
    stems: FxHashMap<Origin, Box<str>>,
    /// The names in the latest IR, as they are printed.
    pub values: SecondaryMap<Value, Option<String>>,
    pub blocks: SecondaryMap<ir::Block, String>,
}

impl Naming {
    fn learn(&mut self, function: &Function) {
        let all = function.value_names.values().chain(function.block_names.values());
        self.taken.extend(all.flatten().cloned());
        for (value, name) in function.value_names.iter() {
            let is_word = |name: &&str| !name.starts_with(|first: char| first.is_ascii_digit());
            if let Some(name) = name.as_deref().filter(is_word) {
                self.stems.entry(function[value].origin).or_insert_with(|| name.into());
            }
        }
    }

    pub fn fresh(&self, mut name: String) -> String {
        while self.taken.contains(&*name) {
            name.push('_');
        }
        name
    }

    /// The names stay in the function, where the legaliser hands them on.
    fn complete(&self, function: &mut Function) {
        for value in Vec::from_iter(function.params.iter().copied().chain(function.instructions()))
        {
            let stem = self.stems.get(&function[value].origin);
            function.value_names[value].get_or_insert_with(|| {
                let name = stem.map_or(value.to_string(), |it| format!("{it}.{}", value.as_u32()));
                self.fresh(name).into()
            });
        }
        for &block in &function.layout {
            function.block_names[block].get_or_insert_with(|| self.fresh(block.to_string()).into());
        }
    }
}

impl Recorder {
    /// Records the IR as `pass` has left it, with what the pass said.
    pub(crate) fn ir(
        &mut self,
        pass: &'static str,
        module: &Module,
        function: &mut Function,
        remarks: Vec<(Origin, String)>,
    ) {
        let phase = match self.record.stages.last() {
            _ if pass == "legalize" => Phase::Legal,
            Some(stage) => stage.phase,
            None => {
                self.naming.learn(function);
                Phase::Ir
            }
        };
        self.naming.complete(function);
        let mut dump = module.dump_function(&self.record.name, function);
        let places = match self.record.lines.first() {
            Some(first_header) => first_header.places.clone(),
            None => {
                let own = self.record.places.first().map(|_| 0);
                let params = function.params.iter().map(|&param| function[param].origin);
                own.into_iter().chain(params.filter_map(|it| self.place(module, it))).collect()
            }
        };
        let mut lines = vec![Line { text: dump.header, heading: true, places, ..Line::default() }];
        let mut ranges = SecondaryMap::new();
        for &block in &function.layout {
            let (name, instructions) = (&dump.labels[block], &function.blocks[block]);
            ranges[block] = (lines.len(), lines.len() + 1 + instructions.len());
            lines.push(Line { text: format!("{name}:"), heading: true, ..Line::default() });
            lines.extend(instructions.iter().map(|&value| {
                let places = Vec::from_iter(self.place(module, function[value].origin));
                Line { text: std::mem::take(&mut dump.lines[value]), places, ..Line::default() }
            }));
        }
        lines.push(Line { text: "}".to_owned(), heading: true, ..Line::default() });
        (self.naming.values, self.naming.blocks) = (dump.names, dump.labels);
        let blocks = graph(function, &self.naming, &ranges);
        let remarks =
            remarks.into_iter().map(|(at, text)| (self.place(module, at), text)).collect();
        self.add_stage(described(pass), phase, lines, blocks).remarks = remarks;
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
