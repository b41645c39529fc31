//! Turns the slots of private allocas into SSA values.

use cranelift_entity::SecondaryMap;
use trilane_ir::{Block, Function, Graph, Module, Node, Op, Origin, Replacements, Type, Value};

use super::context::Context;
use super::phis::remove_trivial_phis;
use super::slots::{overlapping_runs, private_uses, reinterpretation, slot_type};
use super::split::split_copies;
use super::ssa::{Variable, Variables};

/// Promotes every slot, and gives whether there were any.
pub(super) fn promote(function: &mut Function, context: &mut Context<'_>) -> bool {
    promote_slots(function, context.module, &mut |origin, message| context.remark(origin, message))
}

/// The same, for code that has used variables in place of phis.
pub(crate) fn promote_silently(function: &mut Function, module: &Module) {
    promote_slots(function, module, &mut |_, _| {});
}

type Listener<'a> = dyn FnMut(Origin, &dyn Fn() -> String) + 'a;

fn promote_slots(function: &mut Function, module: &Module, remark: &mut Listener<'_>) -> bool {
    let pointer_bits = module.pointer_bits;
    if !function.instructions().any(|value| matches!(function[value].op, Op::Alloca { .. })) {
        return false;
    }

    function.remove_unreachable_blocks();
    let flow = &Graph::of(function).flow;
    split_copies(function, flow, module);
    let mut variables = Variables::default();
    // The variable of each load and store that is to go.
    let mut slots: SecondaryMap<Value, Option<Variable>> = SecondaryMap::new();
    for run in overlapping_runs(&private_uses(function, flow.order(), pointer_bits)) {
        let Some(ty) = slot_type(run, pointer_bits) else { continue };
        let (alloca, start) = (run[0].alloca, run[0].start);
        let origin = function[alloca].origin;
        remark(origin, &|| {
            format!(
                "the {ty} at byte {start} of {} lives in a register",
                super::context::name(function, alloca)
            )
        });
        let variable = variables.declare(function, ty, origin);
        run.iter().for_each(|access| slots[access.instruction] = Some(variable));
    }
    if variables.is_empty() {
        return false;
    }
    for &block in flow.order() {
        for &value in &function.blocks[block] {
            if let Some(variable) = slots[value] {
                variables.expect(variable, block, matches!(function[value].op, Op::Store(_)));
            }
        }
    }
    let mut replacements = Replacements::default();
    variables.rename(function, flow, |variables, function, block| {
        for value in std::mem::take(&mut function.blocks[block]) {
            let Some(variable) = slots[value] else {
                function.blocks[block].push(value);
                continue;
            };
            let (Node { ref op, ty, ref args, origin, .. }, current) =
                (function[value].clone(), variables.read(variable));
            if let Op::Store(_) = op {
                let ty = function[current].ty;
                variables
                    .assign(variable, convert(function, block, args[1], ty, origin, pointer_bits));
            } else {
                replacements
                    .replace(value, convert(function, block, current, ty, origin, pointer_bits));
            }
        }
    });
    replacements.apply(function);
    function.remove_dead_code();
    remove_trivial_phis(function);
    true
}

fn convert(
    function: &mut Function,
    block: Block,
    value: Value,
    ty: Type,
    origin: Origin,
    pointer_bits: u32,
) -> Value {
    match reinterpretation(function[value].ty, ty, pointer_bits) {
        Some(cast) if function[value].ty != ty => {
            function.append(block, Node::new(Op::Cast(cast), ty, &[value], origin))
        }
        _ => value,
    }
}
