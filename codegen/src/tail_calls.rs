//! Finds the calls that may take over their caller's frame.
//!
//! The source's `tail` promises only that the callee needs nothing in that frame. This pass leaves
//! [`Flags::TAIL`] on a call only if the function then does nothing but return what it gave, so
//! that a target may jump to the callee and drop the rest of the block. A target that ignores the
//! flag is right too.

use rustc_hash::FxHashMap;
use trilane_ir::{Block, Build, Builder, Flags, Function, Module, Op, Parameter, Value};

use crate::description::CallRules;

pub(crate) fn confirm(function: &mut Function) {
    let is_marked = |function: &Function, value: Value| function[value].flags.contains(Flags::TAIL);
    let mut exits = FxHashMap::default();
    let mut dropped_edges = false;
    for index in 0..function.layout.len() {
        let block = function.layout[index];
        let last = function.blocks[block].len() - 1;
        for place in 0..last {
            let call = function.blocks[block][place];
            if !is_marked(function, call) {
                continue;
            }
            let ending = function.blocks[block][last];
            let returned = match function[ending].op {
                _ if place + 1 != last => None,
                Op::Return => Some(function[ending].args.first().copied()),
                Op::Jump(exit) => {
                    exits.entry(exit).or_insert_with(|| Exit::of(function, exit)).returns(block)
                }
                _ => None,
            };
            match returned.filter(|&it| it.is_none_or(|it| it == call && agrees(function, call))) {
                None => function[call].flags.remove(Flags::TAIL),
                Some(result) => {
                    dropped_edges |= function[ending].op != Op::Return;
                    let node = &mut function[ending];
                    (node.op, node.args) = (Op::Return, result.into_iter().collect());
                }
            }
        }
    }
    if dropped_edges {
        function.remove_dead_code();
    }
}

/// Has each `musttail` call pass its `byval` objects in the memory of the function's own, since
/// the frame is gone by the time that the callee reads them.
pub(crate) fn reuse_objects(function: &mut Function, module: &Module, rules: CallRules) {
    let must_jump = |function: &Function, value: Value| {
        function[value].flags.contains(Flags::TAIL | Flags::MUST_TAIL)
    };
    if function.signature.params.iter().all(|it| it.by_value.is_none()) {
        return;
    }
    let mut builder = Builder::new(module, function);
    builder.rewrite(|builder, call| {
        let Op::Call(signature) = &builder.function[call].op else { return true };
        if !must_jump(builder.function, call) {
            return true;
        }
        let (mut signature, mut staged) = (signature.as_ref().clone(), Vec::new());
        for (index, own) in builder.function.signature.params.clone().into_iter().enumerate() {
            let Some(parameter) =
                signature.params.get_mut(index).filter(|it| it.by_value == own.by_value)
            else {
                continue;
            };
            let Some(object) = own.by_value else { continue };
            let home = builder.function.params[index];
            let given = std::mem::replace(&mut builder.function[call].args[index + 1], home);
            // One object may be made from another that is about to be overwritten.
            staged.extend(
                (given != home).then(|| (home, builder.copy_object(given, object), object)),
            );
            parameter.by_value = parameter.by_value.filter(|_| rules.passes_objects);
        }
        for (home, copy, (bytes, align)) in staged {
            builder.copy(home, copy, bytes.into(), align);
        }
        builder.function[call].op = Op::Call(signature.into());
        true
    });
    builder.finish();
}

/// Whether the callee leaves its result as the function's own callers expect it.
fn agrees(function: &Function, call: Value) -> bool {
    let Op::Call(signature) = &function[call].op else { return false };
    let mut pairs = function.signature.results.iter().zip(&signature.results);
    pairs
        .all(|(own, callee)| [callee.passing(), Parameter::new(callee.ty)].contains(&own.passing()))
}

/// What a block returns, if that is all that it does.
enum Exit {
    DoesMore,
    Always(Option<Value>),
    ByPredecessor(FxHashMap<Block, Value>),
}

impl Exit {
    fn of(function: &Function, block: Block) -> Exit {
        let phis = function.phis(block);
        let ending = &function[function.blocks[block][phis.len()]];
        let result = ending.args.first().copied();
        match result.filter(|it| phis.contains(it)).map(|phi| &function[phi]) {
            _ if ending.op != Op::Return => Exit::DoesMore,
            Some(trilane_ir::Node { op: Op::Phi(sources), args, .. }) => {
                Exit::ByPredecessor(sources.iter().copied().zip(args.iter().copied()).collect())
            }
            _ => Exit::Always(result),
        }
    }

    fn returns(&self, from: Block) -> Option<Option<Value>> {
        match self {
            Exit::DoesMore => None,
            Exit::Always(result) => Some(*result),
            Exit::ByPredecessor(results) => results.get(&from).map(|&result| Some(result)),
        }
    }
}
