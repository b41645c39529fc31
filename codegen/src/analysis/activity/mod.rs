//! Activity analysis: which values and instructions can carry a derivative from the active
//! arguments of a function to one of its results.
//!
//! The function and its callees become one graph of where bits can go, with memory resolved by a
//! points-to analysis. A value is *varied* if an active argument reaches it, and *useful* if it
//! reaches a result: the returned value, memory that outlives the call, or a foreign function.
//!
//! Comparisons, conversions to integers and the indices of addresses choose a path, and carry no
//! derivative. While those choices stay the same, no float that is marked inactive can change.

mod build;
mod graph;
mod listing;

use cranelift_entity::EntitySet;
use trilane_ir::{Error, Function, Module, Op, Scalar, Symbol, Type, Value};

use self::graph::Solution;

/// The activity of one function.
#[derive(Debug)]
pub struct Activity<'a> {
    module: &'a Module,
    symbol: Symbol,
    function: &'a Function,
    values: EntitySet<Value>,
    instructions: EntitySet<Value>,
}

impl<'a> Activity<'a> {
    /// Analyses the function `symbol`, of whose parameters those at the indices `active` are
    /// active. Memory reached from different arguments is taken as distinct.
    ///
    /// It is an error if the function has no body, or its points-to sets are too large.
    pub fn new(module: &'a Module, symbol: Symbol, active: &[usize]) -> Result<Self, Error> {
        let global = &module.globals[symbol];
        let fail = |cause: &str| {
            Error::new(format!("@{} {cause}", global.name), module.place(global.origin).cloned())
        };
        let function = global.body().ok_or_else(|| fail("is not a function with a body"))?;
        let (values, instructions) = (EntitySet::new(), EntitySet::new());
        let mut activity = Activity { module, symbol, function, values, instructions };
        let active = active.iter().filter_map(|&index| function.params.get(index));
        activity.values.extend(active.copied());
        if !activity.values.is_empty() {
            let solution = build::graph(module, symbol, function, &activity.values).solve();
            activity.mark(&solution.ok_or_else(|| fail("has too many pointers to analyse"))?);
        }
        Ok(activity)
    }

    /// Whether a parameter or a result is active (`icv:0`): a float that is varied, other bits
    /// that are varied and useful, or a pointer to memory that holds something varied.
    pub fn is_active_value(&self, value: Value) -> bool {
        self.values.contains(value)
    }

    /// Whether an instruction passes a derivative on towards a result, or overwrites one (`ici:0`).
    pub fn is_active_instruction(&self, instruction: Value) -> bool {
        self.instructions.contains(instruction)
    }

    fn mark(&mut self, solution: &Solution) {
        let function = self.function;
        let is_pointer = |value| matches!(function[value].ty.lane(), Some(Scalar::Pointer(_)));
        let carries = |value| !is_pointer(value) && solution.carries(build::node_of(value));
        let leads_to_active = |value| {
            (is_pointer(value) || matches!(function[value].ty, Type::Aggregate(_)))
                && solution.leads_to_varied(build::node_of(value))
        };
        for value in function.instructions() {
            let node = &function[value];
            let is_varied_float = node.ty.is_float() && solution.is_varied(build::node_of(value));
            if is_varied_float || carries(value) || leads_to_active(value) {
                self.values.insert(value);
            }
            let writes = || solution.points_to_carrier(build::node_of(node.args[0]));
            let is_active = match node.op {
                Op::Store(_) | Op::MaskedStore(_) => !is_pointer(node.args[1]) && writes(),
                Op::Scatter(..) => {
                    writes() || solution.points_to_carrier(build::node_of(node.args[1]))
                }
                Op::MemoryCopy { .. } | Op::MemorySet(_) | Op::Atomic(..) => writes(),
                Op::CompareExchange(_) => writes(),
                Op::Call(_) => {
                    carries(value)
                        || node.args.iter().any(|&arg| carries(arg) || leads_to_active(arg))
                }
                _ => carries(value),
            };
            if is_active {
                self.instructions.insert(value);
            }
        }
    }
}
