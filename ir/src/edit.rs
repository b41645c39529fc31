//! The one way to remove and redirect: values, edges and whole blocks.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};

use crate::{Block, Function, Graph, Op, Value};

/// Replaces values without use lists: note what stands for what, then sweep the function once.
#[derive(Default)]
pub struct Replacements {
    next: SecondaryMap<Value, PackedOption<Value>>,
    any: bool,
}

impl Replacements {
    /// Lets `new` stand for the instruction `old`, which [`apply`](Self::apply) will remove.
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if new != old {
            (self.next[old], self.any) = (new.into(), true);
        }
    }

    /// What stands for `value` in the end.
    #[inline]
    pub fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.next[value].expand() {
            let Some(further) = self.next[next].expand() else { return next };
            self.next[value] = further.into();
            value = further;
        }
        value
    }

    /// Redirects every use, and removes the replaced instructions. Gives whether there were any.
    pub fn apply(mut self, function: &mut Function) -> bool {
        if !self.any {
            return false;
        }
        for index in 0..function.layout.len() {
            let block = function.layout[index];
            let mut instructions = std::mem::take(&mut function.blocks[block]);
            instructions.retain(|&value| self.next[value].is_none());
            for &value in &instructions {
                function[value].args.iter_mut().for_each(|arg| *arg = self.resolve(*arg));
            }
            function.blocks[block] = instructions;
        }
        true
    }
}

impl Function {
    /// The phis of every block.
    pub fn all_phis(&self) -> Vec<Value> {
        self.layout.iter().flat_map(|&block| self.phis(block)).copied().collect()
    }

    /// Gives the source's name for `old` to `new`, if that is an instruction or parameter with none.
    pub fn pass_name(&mut self, old: Value, new: Value) {
        let is_free = self.value_names[new].is_none() && self.as_constant(new).is_none();
        if is_free && self.value_names[old].is_some() {
            self.value_names[new] = self.value_names[old].take();
        }
    }

    /// Makes `block` go to `new` wherever it went to `old`. Phis are left as they are.
    pub fn redirect(&mut self, block: Block, old: Block, new: Block) {
        let last = self.terminator(block);
        self[last].op.successors_mut().filter(|target| **target == old).for_each(|it| *it = new);
    }

    /// Makes the phis of `block` come from `new` where they came from `old`.
    pub fn rename_source(&mut self, block: Block, old: Block, new: Block) {
        for phi in self.phis(block).to_vec() {
            let Op::Phi(sources) = &mut self[phi].op else { continue };
            sources.iter_mut().filter(|it| **it == old).for_each(|it| *it = new);
        }
    }

    /// Lets `renamed` give a phi, in its block, another source in the place of one.
    pub(crate) fn rename_sources(
        &mut self,
        renamed: impl Fn(Value, Block, Block) -> Option<Block>,
    ) {
        for block in self.layout.clone() {
            for index in 0..self.phis(block).len() {
                let phi = self.blocks[block][index];
                let Op::Phi(sources) = &mut self[phi].op else { continue };
                sources.iter_mut().for_each(|it| *it = renamed(phi, block, *it).unwrap_or(*it));
            }
        }
    }

    /// Removes unreachable blocks, and phi operands whose edge is gone.
    pub fn remove_unreachable_blocks(&mut self) {
        let flow = &Graph::of(self).flow;
        self.layout.retain(|&block| flow.position(block).is_some());
        let mut leads_to = self.per_block::<Option<Block>>();
        for &block in flow.order() {
            let phis = self.phis(block).len();
            for &predecessor in flow.predecessors(block).iter().filter(|_| phis > 0) {
                leads_to[predecessor] = Some(block);
            }
            for index in 0..phis {
                let phi = self.blocks[block][index];
                let node = &mut self[phi];
                let Op::Phi(sources) = &mut node.op else { continue };
                if sources.iter().all(|&source| leads_to[source] == Some(block)) {
                    continue;
                }
                let mut kept = sources.iter().map(|&source| leads_to[source] == Some(block));
                node.args.retain(|_| kept.next() == Some(true));
                sources.retain(|&source| leads_to[source] == Some(block));
            }
        }
    }

    /// The same, and unused instructions. Everything is dead until an instruction with an effect is
    /// found to depend on it, so cycles of phis that feed only each other go too.
    pub fn remove_dead_code(&mut self) {
        const LIVE: u8 = 1;
        /// The sweep has been at this instruction.
        const PASSED: u8 = 2;
        self.remove_unreachable_blocks();
        let (mut marks, mut pending) = (vec![0; self.value_count()], Vec::new());
        let want = |operands: &[Value], marks: &mut [u8], pending: &mut Vec<Value>| {
            for &operand in operands {
                if marks[operand.index()] == PASSED {
                    pending.push(operand);
                }
                marks[operand.index()] |= LIVE;
            }
        };
        // Going backwards, most users are met before their operands, and little is left pending.
        for &block in self.layout.iter().rev() {
            for &value in self.blocks[block].iter().rev() {
                marks[value.index()] |= PASSED | (u8::from(self[value].op.has_effect()) * LIVE);
                if marks[value.index()] & LIVE != 0 {
                    want(&self[value].args, &mut marks, &mut pending);
                }
            }
        }
        while let Some(value) = pending.pop() {
            want(&self[value].args, &mut marks, &mut pending);
        }
        for &block in &self.layout {
            self.blocks[block].retain(|&value| marks[value.index()] & LIVE != 0);
        }
    }

    /// Joins each block with the one that only it jumps to. Every block must be reachable.
    pub fn merge_blocks(&mut self) {
        let flow = &Graph::of(self).flow;
        let mut merged_into = self.per_block::<Option<Block>>();
        let mut replacements = Replacements::default();
        for &head in flow.order() {
            while let Some(&Op::Jump(next)) = self.blocks[head].last().map(|&it| &self[it].op)
                && flow.predecessors(next).len() == 1
            {
                let phis = self.phis(next).len();
                let instructions = std::mem::take(&mut self.blocks[next]);
                for &phi in &instructions[..phis] {
                    replacements.replace(phi, self[phi].args[0]);
                }
                self.blocks[head].pop();
                self.blocks[head].extend(&instructions[phis..]);
                merged_into[next] = Some(head);
            }
        }
        self.layout.retain(|&block| merged_into[block].is_none());
        self.rename_sources(|_, _, source| merged_into[source]);
        replacements.apply(self);
    }
}
