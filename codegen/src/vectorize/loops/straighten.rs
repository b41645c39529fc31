//! Takes a cycle out of the branches of an iteration, so that it can be cut in one place.

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::{BinaryOp, Block, Build, Builder, Graph, Module, Node, Op, Type, Value};

use super::super::plan::spine;
use super::iteration::Iteration;

/// Computes the cycles again at the end of the iteration, with selects for their phis.
pub(super) fn straighten(
    module: &Module,
    iteration: &mut Iteration,
    cycles: &FxHashSet<Value>,
) -> Option<()> {
    let (function, end) = (&iteration.function, iteration.end());
    let (spine, graph) = (spine(function), Graph::of(function));
    let homes = FxHashMap::from_iter(
        function
            .layout
            .iter()
            .flat_map(|&block| function.blocks[block].iter().map(move |&it| (it, block))),
    );
    let is_straight = |it: &Value| {
        homes
            .get(it)
            .is_none_or(|home| spine.contains(home) && !matches!(function[*it].op, Op::Phi(_)))
    };
    if cycles.iter().all(is_straight) {
        return Some(());
    }
    let order = Vec::from_iter(
        graph
            .loops()
            .order()
            .iter()
            .flat_map(|&it| &function.blocks[it])
            .copied()
            .filter(|it| cycles.contains(it)),
    );
    let mut builder = Builder::new(module, std::mem::take(&mut iteration.function));
    builder.block = *spine.last()?;
    let mut copier = Copier { builder, homes, spine, copies: FxHashMap::default() };
    for value in order {
        let (node, home) = (copier.builder.function[value].clone(), copier.homes[&value]);
        copier.builder.origin = node.origin;
        let copy = match &node.op {
            _ if graph.loops().depth(home) > 0 => return None,
            Op::Phi(sources) => copier.select(&graph, home, sources, &node.args),
            Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
            | Op::Call(_) => return None,
            op if op.is_pure() => {
                let args = node.args.iter().map(|&it| copier.at_end(it)).collect();
                copier.builder.insert(Node { args, ..node })
            }
            _ => return None,
        };
        copier.copies.insert(value, copy);
    }
    for arg in &mut copier.builder.function[end].args {
        *arg = copier.copies.get(arg).copied().filter(|_| cycles.contains(arg)).unwrap_or(*arg);
    }
    iteration.function = super::super::finish(copier.builder);
    Some(())
}

struct Copier<'a> {
    /// It stands in the last block.
    builder: Builder<'a>,
    homes: FxHashMap<Value, Block>,
    spine: Vec<Block>,
    copies: FxHashMap<Value, Value>,
}

impl Copier<'_> {
    /// A value as the last block can read it. If its branch was not taken, it is anything.
    fn at_end(&mut self, value: Value) -> Value {
        match (self.copies.get(&value), self.homes.get(&value)) {
            (Some(&copy), _) => copy,
            (_, Some(&home)) if !self.spine.contains(&home) => {
                let variable = self.builder.local(self.builder.ty(value));
                let last = std::mem::replace(&mut self.builder.block, home);
                self.builder.set(variable, value);
                self.builder.block = last;
                *self.copies.entry(value).or_insert(self.builder.get(variable))
            }
            _ => value,
        }
    }

    /// A phi of `join` as selects.
    fn select(&mut self, graph: &Graph, join: Block, sources: &[Block], args: &[Value]) -> Value {
        let arms = Vec::from_iter(args.iter().map(|&it| self.at_end(it)));
        let fork = graph
            .dominators()
            .parent(join)
            .map(|it| (it, self.builder.function[self.builder.function.terminator(it)].clone()));
        // The branch's own condition is known before its arms run, which a compaction needs.
        if let (Some((fork, Node { op: Op::Branch([yes, no], _), args, .. })), &[first, second]) =
            (fork, sources)
        {
            let leads = |target: Block, source: Block| match source == fork {
                true => target == join,
                false => {
                    target != join
                        && graph.flow.predecessors(target).len() == 1
                        && graph.dominators().dominates(target, source)
                }
            };
            if let Some(swaps) = [false, true].into_iter().find(|&it| {
                if it {
                    leads(no, first) && leads(yes, second)
                } else {
                    leads(yes, first) && leads(no, second)
                }
            }) {
                let condition = self.at_end(args[0]);
                return self.builder.select(
                    condition,
                    arms[usize::from(swaps)],
                    arms[usize::from(!swaps)],
                );
            }
        }
        (1..sources.len()).fold(arms[0], |others, index| {
            let truths = Vec::from_iter(
                (0..sources.len()).map(|it| self.builder.number(Type::I1, u32::from(it == index))),
            );
            let last = std::mem::replace(&mut self.builder.block, join);
            let came = self.builder.emit(Op::Phi(sources.to_vec()), Type::I1, &truths);
            self.builder.block = last;
            self.homes.insert(came, join);
            let came = self.at_end(came);
            self.builder.select(came, arms[index], others)
        })
    }
}
