//! No target unwinds, so an `invoke` is a call, and its landing pad is never reached.

use trilane_ir::{Function, Node, Op, Replacements, Type};

pub(super) fn remove_unwinding(function: &mut Function) {
    let (mut results, mut has_changed) = (Replacements::default(), false);
    function.personality = None;
    for index in 0..function.layout.len() {
        let block = function.layout[index];
        let last = function.terminator(block);
        let ending = match &function[last].op {
            Op::Invoke(signature, [normal, _]) => {
                let (normal, ty) = (*normal, signature.result());
                (function[last].op, function[last].ty) = (Op::Call(signature.clone()), ty);
                let mut after = function.blocks[normal].iter().copied();
                if ty != Type::Void
                    && let Some(result) = after.find(|&it| function[it].op == Op::InvokeResult)
                {
                    function.pass_name(result, last);
                    results.replace(result, last);
                }
                Op::Jump(normal)
            }
            Op::Resume => {
                function[last] = Node::new(Op::Trap, Type::Void, &[], function[last].origin);
                Op::Unreachable
            }
            _ => continue,
        };
        function.append(block, Node::new(ending, Type::Void, &[], function[last].origin));
        has_changed = true;
    }
    if has_changed {
        results.apply(function);
        function.remove_unreachable_blocks();
    }
}
