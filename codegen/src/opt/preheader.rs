//! Gives each loop a block of its own to be entered from, where code can run once before it.

use smallvec::SmallVec;
use trilane_ir::{Block, Function, Node, Op, Type, Value};

use crate::analysis::Nest;

/// The loops of `function`, each with an [entry](Nest::entry) that goes nowhere else.
pub(crate) fn loops_with_preheaders(function: &mut Function) -> Nest {
    let mut nest = Nest::new(function);
    if nest.graph.flow.order().len() != function.layout.len() {
        function.remove_unreachable_blocks();
        nest = Nest::new(function);
    }
    let mut added = Vec::new();
    for &header in &nest.headers {
        if nest.entry(header).is_none_or(|entry| function.successors(entry).nth(1).is_some()) {
            added.push((header, add_preheader(function, &nest, header)));
        }
    }
    if added.is_empty() {
        return nest;
    }
    added.sort_unstable();
    let preheader =
        |block| added.binary_search_by_key(&block, |it| it.0).ok().map(|it| added[it].1);
    for &block in nest.graph.flow.order() {
        let Some(&last) = function.blocks[block].last() else { continue };
        for target in function[last].op.successors_mut() {
            if let Some(preheader) =
                preheader(*target).filter(|_| !nest.graph.loops().contains(*target, block))
            {
                *target = preheader;
            }
        }
    }
    let layout =
        function.layout.iter().flat_map(|&block| preheader(block).into_iter().chain([block]));
    function.layout = layout.collect();
    Nest::new(function)
}

/// Makes the block and moves the phis' outside operands to it. Nothing goes to it yet.
fn add_preheader(function: &mut Function, nest: &Nest, header: Block) -> Block {
    let preheader = function.blocks.push(Vec::new());
    for phi in function.phis(header).to_vec() {
        let Node { op: Op::Phi(sources), args, ty, origin, .. } = function[phi].clone() else {
            continue;
        };
        let (mut inside, outside): (Vec<_>, Vec<_>) =
            sources.into_iter().zip(args).partition(|it| nest.graph.loops().contains(header, it.0));
        let (sources, args): (Vec<Block>, SmallVec<[Value; 4]>) = outside.into_iter().unzip();
        let first = match args.iter().all(|&arg| arg == args[0]) {
            true => args[0],
            false => function.append(preheader, Node::new(Op::Phi(sources), ty, &args, origin)),
        };
        inside.insert(0, (preheader, first));
        let (sources, args) = inside.into_iter().unzip();
        (function[phi].op, function[phi].args) = (Op::Phi(sources), args);
    }
    let origin = function[function.blocks[header][0]].origin;
    function.append(preheader, Node::new(Op::Jump(header), Type::Void, &[], origin));
    preheader
}
