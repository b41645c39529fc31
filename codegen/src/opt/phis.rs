//! Removes phis that have only one value. Removing one can do the same to the phis that use it,
//! as in a nest of loops that never changes a variable, so those are looked at again.

use cranelift_entity::{EntitySet, SecondaryMap};
use trilane_ir::{Function, Op, Replacements, Value};

/// Every block must be reachable.
pub(super) fn remove_trivial_phis(function: &mut Function) {
    let mut pending: Vec<Value> =
        function.layout.iter().rev().flat_map(|&block| function.phis(block)).copied().collect();
    let mut queued = EntitySet::new();
    queued.extend(pending.iter().copied());
    let mut users: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    for &phi in &pending {
        for &operand in &function[phi].args {
            if matches!(function[operand].op, Op::Phi(_)) {
                users[operand].push(phi);
            }
        }
    }
    let mut replacements = Replacements::default();
    while let Some(phi) = pending.pop() {
        let operands = function[phi].args.iter().map(|&operand| replacements.resolve(operand));
        let mut others = operands.filter(|&operand| operand != phi);
        let Some(only) = others.next().filter(|&first| others.all(|other| other == first)) else {
            queued.remove(phi);
            continue;
        };
        // It stays marked as queued, so that it is never looked at again.
        replacements.replace(phi, only);
        let mut moved = std::mem::take(&mut users[phi]);
        pending.extend(moved.iter().filter(|&&user| queued.insert(user)));
        if moved.len() > users[only].len() {
            std::mem::swap(&mut moved, &mut users[only]);
        }
        users[only].extend(moved);
    }
    replacements.apply(function);
}
