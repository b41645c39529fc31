//! A dump's graphs in the language of Graphviz.

use std::fmt::Write;

use super::model::Block;
use super::{FunctionDump, StageName};

/// A graph of a function's blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Graph {
    /// Blocks with their code, and branches. Each loop is a cluster, and its back edges are dashed.
    ControlFlow,
    /// The dominator tree.
    Dominators,
}

/// Text for a label between quotes, where Graphviz gives `\` and `&` a meaning.
fn escaped(text: &str) -> String {
    let text = text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    text.replace(char::is_control, " ")
}

impl FunctionDump {
    /// A `digraph` of the IR after the last time that `stage_name` came, if it did. For a stage after
    /// selection it is that of the IR that was selected from.
    pub fn graphviz(&self, graph: Graph, stage_name: StageName) -> Option<String> {
        let stage = (0..self.stages.len()).rfind(|&index| self.is_at(index, stage_name))?;
        let mut listings = self.stages[..=stage].iter().filter_map(|stage| stage.listing.as_ref());
        let listing = listings.rfind(|listing| !listing.blocks.is_empty())?;
        let (name, blocks) = (escaped(&self.name), &listing.blocks);
        let mut out = format!("digraph {{\n  label=\"@{name} after {stage_name}\"; labelloc=t\n");
        out += "  node [shape=box, fontname=monospace]\n";
        let mut open = Vec::new();
        for (index, block) in (0..).zip(blocks) {
            let mut label = escaped(&block.name);
            if graph == Graph::ControlFlow {
                nest(&mut out, &mut open, index, block);
                let lines = listing.lines[block.lines.0..block.lines.1].iter();
                let line = |&id: &u32| {
                    let line = &self.lines[id as usize];
                    format!("{}{}\\l", if line.heading { "" } else { "  " }, escaped(&line.text))
                };
                label = lines.map(line).collect();
            }
            _ = writeln!(out, "  b{index} [label=\"{label}\"]");
        }
        out += &"  }\n".repeat(open.len());
        for (index, block) in (0..).zip(blocks) {
            if graph == Graph::Dominators {
                block
                    .dominator
                    .iter()
                    .for_each(|above| _ = writeln!(out, "  b{above} -> b{index}"));
                continue;
            }
            for &next in &block.successors {
                let style = if next <= index { " [style=dashed]" } else { "" };
                _ = writeln!(out, "  b{index} -> b{next}{style}");
            }
        }
        Some(out + "}\n")
    }
}

/// Closes and opens clusters, so that those of the loops around `block` are open.
fn nest(out: &mut String, open: &mut Vec<u32>, index: u32, block: &Block) {
    let is_header = block.header == Some(index);
    let around = if is_header { block.outer } else { block.header };
    while open.pop_if(|header| Some(*header) != around).is_some() {
        *out += "  }\n";
    }
    if is_header {
        let name = escaped(&block.name);
        _ = writeln!(out, "  subgraph cluster_{index} {{ label=\"loop {name}\"; style=rounded");
        open.push(index);
    }
}
