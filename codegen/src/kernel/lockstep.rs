//! Keeps a warp in step where its threads talk through volatile shared memory.
//!
//! Before `sm_70` a warp always moved as one, and older kernels leave out the barriers of a
//! reduction's last steps. That is a race today. So the active threads meet before each such access.

use rustc_hash::FxHashSet;
use trilane_ir::{
    Build, Builder, Constant, ControlFlow, Function, Module, Op, Origin, SHARED_SPACE, Symbol,
    Type, Value, WarpOp,
};

use super::find::{Kernels, calls};
use super::private::Roots;

/// The volatile loads and stores of `function` that may touch shared memory.
fn accesses(module: &Module, symbol: Symbol, function: &Function) -> Vec<Value> {
    let is_volatile = |it: &Value| matches!(function[*it].op, Op::Load(access) | Op::Store(access) if access.volatile);
    let mut found = Vec::from_iter(function.instructions().filter(is_volatile));
    if !found.is_empty() {
        let roots = Roots::new(function);
        found.retain(|&it| {
            let root = roots.of(function[it].args[0]);
            match function[root].op {
                Op::Param => !module.globals[symbol].kernel,
                Op::Alloca { .. } => false,
                _ => !matches!(function.as_constant(root), Some(&Constant::Address(it, _)) if module.globals[it].space != SHARED_SPACE),
            }
        });
    }
    found
}

impl Kernels {
    /// Those accesses, for each function that only kernels with shared memory run.
    fn volatile_accesses(&self, module: &Module) -> Vec<(Symbol, Vec<Value>)> {
        let shares = |kernel: &Symbol| {
            module.reachable([*kernel]).iter().any(|&it| module.globals[it].space == SHARED_SPACE)
        };
        let reached = module.reachable(self.all().iter().copied().filter(shares));
        let with_accesses = reached
            .into_iter()
            .filter_map(|it| Some((it, accesses(module, it, module.globals[it].body()?))));
        let mut found = Vec::from_iter(with_accesses.filter(|it| !it.1.is_empty()));
        if !found.is_empty() {
            let (mut on_host, mut work) =
                (FxHashSet::default(), Vec::from_iter(module.find("main")));
            while let Some(symbol) = work.pop() {
                work.extend(
                    module.globals[symbol]
                        .body()
                        .filter(|_| on_host.insert(symbol))
                        .into_iter()
                        .flat_map(calls)
                        .filter_map(|it| it.0),
                );
            }
            found.retain(|it| !on_host.contains(&it.0));
        }
        found
    }

    /// For each function that counts on a warp's moving in step, the first load that does.
    pub fn lockstep_loads(&self, module: &Module) -> Vec<Origin> {
        let first = |(symbol, accesses): (Symbol, Vec<Value>)| {
            unordered_load(module.globals[symbol].body()?, &accesses.into_iter().collect())
        };
        self.volatile_accesses(module).into_iter().filter_map(first).collect()
    }
}

/// One of `accesses` that loads after another has stored, with no meeting between.
fn unordered_load(function: &Function, accesses: &FxHashSet<Value>) -> Option<Origin> {
    let mut work = Vec::from_iter(
        ControlFlow::new(function).order().iter().rev().map(|&block| (block, false)),
    );
    let mut seen = FxHashSet::default();
    while let Some((block, mut has_stored)) = work.pop() {
        for &value in &function.blocks[block] {
            match (&function[value].op, accesses.contains(&value)) {
                (Op::Load(_), true) if has_stored => return Some(function[value].origin),
                (Op::Store(_), true) => has_stored = true,
                (Op::Barrier | Op::Warp(_) | Op::Fence, _) => has_stored = false,
                _ => {}
            }
        }
        work.extend(
            function
                .successors(block)
                .filter(|&it| has_stored && seen.insert(it))
                .map(|it| (it, true)),
        );
    }
    None
}

/// Makes the active threads meet before each volatile access to shared memory.
pub(crate) fn keep_in_step(module: &mut Module) {
    for (symbol, accesses) in Kernels::find(module).volatile_accesses(module) {
        let accesses = FxHashSet::from_iter(accesses);
        module.edit_body(symbol, |module, body| {
            let (mut builder, mut has_met) = (Builder::new(module, body), false);
            builder.rewrite(|builder, value| {
                if accesses.contains(&value) && !has_met {
                    let active = builder.emit(Op::Warp(WarpOp::Active), Type::I32, &[]);
                    builder.effect(Op::Warp(WarpOp::Sync), &[active]);
                }
                has_met = builder.function[value].op == Op::Warp(WarpOp::Sync);
                true
            });
            builder.finish();
        });
    }
}
