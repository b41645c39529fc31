//! Leaves out the blocks that only jump, since most edge blocks need no move in the end, and puts
//! those that the source calls unlikely last.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::machine::{Action, Body, Code, Kind, Label};

/// An edge that takes less of its branch than this is unlikely.
const UNLIKELY: f32 = 0.2;

/// The blocks to emit, and where a branch to any label really goes.
pub(crate) struct Layout {
    kept: Vec<Label>,
    destination: Vec<Label>,
    following: SecondaryMap<Label, Option<Label>>,
}

impl Layout {
    pub(crate) fn new(body: &Body, code: &Code) -> Layout {
        let only_jumps = |label: Label| {
            matches!(&code.blocks[label][..], [step] if matches!(step.action,
                Action::Instruction { inst, .. } if body.instructions[inst].kind == Kind::Jump))
        };
        let mut destination: Vec<Option<Label>> = vec![None; body.blocks.len()];
        let mut path = Vec::new();
        for start in body.blocks.keys() {
            // Each label on the path points at itself meanwhile, which also ends an empty loop.
            let mut label = start;
            let end = loop {
                if let Some(known) = destination[label.index()] {
                    break known;
                }
                destination[label.index()] = Some(label);
                path.push(label);
                if !only_jumps(label) {
                    break label;
                }
                label = body.blocks[label].successors[0];
            };
            path.drain(..).for_each(|label| destination[label.index()] = Some(end));
        }
        let destination: Vec<Label> = destination.into_iter().flatten().collect();
        let mut kept: Vec<_> =
            body.blocks.keys().filter(|&it| destination[it.index()] == it).collect();
        if body.blocks.values().any(|block| !block.weights.is_empty()) {
            let is_likely = likely_blocks(body);
            kept.sort_by_key(|label| !is_likely[label.index()]);
        }
        let mut following = SecondaryMap::new();
        following.resize(body.blocks.len());
        kept.windows(2).for_each(|pair| following[pair[0]] = Some(pair[1]));
        Layout { kept, destination, following }
    }

    /// The blocks to emit, in order.
    pub(crate) fn blocks(&self) -> &[Label] {
        &self.kept
    }

    /// The emitted block that a branch to `label` should name.
    pub(crate) fn destination(&self, label: Label) -> Label {
        self.destination[label.index()]
    }

    /// Whether the emitted block `from` reaches `to` by running off its end.
    pub(crate) fn falls_through(&self, from: Label, to: Label) -> bool {
        self.following[from] == Some(self.destination(to))
    }
}

/// The blocks that the entry reaches with no unlikely edge. Every loop is left some time.
fn likely_blocks(body: &Body) -> Vec<bool> {
    let mut is_likely = vec![false; body.blocks.len()];
    is_likely[0] = true;
    for (label, block) in &body.blocks {
        let total: f32 = block.edges().map(|edge| edge.1).sum();
        for (next, weight) in block.edges() {
            let leaves = body.blocks[next].loop_depth < block.loop_depth;
            is_likely[next.index()] |= is_likely[label.index()]
                && (block.weights.is_empty() || leaves || weight >= UNLIKELY * total);
        }
    }
    is_likely
}
