//! Finds a program's kernels, and the functions that make sense only within a launch.

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::{Definition, Function, Module, Node, Op, SHARED_SPACE, Symbol, Type, Value};

/// The functions that launch their first argument.
pub(super) const LAUNCHERS: [&str; 2] = ["trilane_launch", "trilane_launch_shared"];

/// The calls of a function, each with its callee if that is known.
pub(super) fn calls(function: &Function) -> impl Iterator<Item = (Option<Symbol>, Value)> {
    let calls = function.instructions().filter(|&it| matches!(function[it].op, Op::Call(_)));
    calls.map(|call| (function.callee(call), call))
}

/// The functions that a value is plainly one of.
fn choices(function: &Function, value: Value) -> Vec<Symbol> {
    let (mut found, mut work, mut seen) = (Vec::new(), vec![value], FxHashSet::default());
    while let Some(value) = work.pop() {
        found.extend(function.as_symbol(value));
        let passes_on = matches!(function[value].op, Op::Phi(_) | Op::Select | Op::Cast(_));
        if passes_on && seen.insert(value) {
            work.extend(&function[value].args);
        }
    }
    found
}

pub(super) type Callers = FxHashMap<Symbol, Vec<Symbol>>;

/// `seeds`, and every function that calls one of them, however indirectly.
pub(super) fn with_callers(mut seeds: Vec<Symbol>, callers: &Callers) -> FxHashSet<Symbol> {
    let mut found = FxHashSet::default();
    while let Some(symbol) = seeds.pop() {
        if found.insert(symbol) {
            seeds.extend(callers.get(&symbol).into_iter().flatten());
        }
    }
    found
}

/// The defined functions that are named other than as the callee of a call.
pub(super) fn address_taken(module: &Module) -> Vec<Symbol> {
    let mut surplus = FxHashMap::<Symbol, i64>::default();
    for (symbol, global) in &module.globals {
        for (named, _) in module.references(symbol) {
            *surplus.entry(named).or_default() += 1;
        }
        for callee in global.body().into_iter().flat_map(calls).filter_map(|call| call.0) {
            *surplus.entry(callee).or_default() -= 1;
        }
    }
    let is_taken = |symbol: &Symbol| surplus.get(symbol).is_some_and(|&count| count > 0);
    module.bodies().map(|it| it.0).filter(is_taken).collect()
}

pub(super) fn needs_a_grid(op: &Op) -> bool {
    matches!(op, Op::Grid(..) | Op::Barrier | Op::Warp(_))
}

/// A module's kernels. A kernel is annotated as one or is passed to `trilane_launch`; in a module
/// with no annotations, so is a function that reads thread indices and has no caller.
#[derive(Clone, Debug, Default)]
pub struct Kernels {
    all: Vec<Symbol>,
    /// What the host could not run itself.
    device_only: Vec<Symbol>,
}

impl Kernels {
    /// Finds them.
    pub fn find(module: &Module) -> Kernels {
        let asks = |(_, body): &(Symbol, &Function)| {
            body.instructions().any(|it| needs_a_grid(&body[it].op))
        };
        let asking: Vec<_> = module.bodies().filter(asks).map(|it| it.0).collect();
        let annotated: Vec<_> =
            module.globals.keys().filter(|&it| module.globals[it].kernel).collect();
        let launchers = LAUNCHERS.map(|name| module.find(name));
        if asking.is_empty() && annotated.is_empty() && launchers == [None; 2] {
            return Kernels::default();
        }
        let (mut all, mut callers) = (annotated.clone(), Callers::default());
        for (caller, body) in module.bodies() {
            for (callee, call) in calls(body) {
                let Some(callee) = callee else { continue };
                callers.entry(callee).or_default().push(caller);
                if let (true, Some(&kernel)) =
                    (launchers.contains(&Some(callee)), body[call].args.get(1))
                {
                    all.extend(choices(body, kernel));
                }
            }
        }
        let needy = with_callers(asking, &callers);
        let is_candidate = |symbol: &Symbol| {
            let global = &module.globals[*symbol];
            // Beside annotated kernels, it is a helper that the front end inlined and also kept.
            annotated.is_empty()
                && !callers.contains_key(symbol)
                && global.name != "main"
                && global.body().is_some_and(|body| body.signature.results.is_empty())
        };
        let candidates: Vec<_> = needy.iter().copied().filter(is_candidate).collect();
        // One whose address device code holds has a caller after all.
        let named = candidates.iter().chain(&all).flat_map(|&it| module.references(it));
        let used: FxHashSet<_> = module.reachable(named.map(|it| it.0)).into_iter().collect();
        all.extend(candidates.into_iter().filter(|symbol| !used.contains(symbol)));
        all.retain(|&symbol| module.globals[symbol].body().is_some());
        all.sort_unstable();
        all.dedup();
        // If `main` itself needs a grid, compiling it says where.
        let is_misused = module.find("main").is_some_and(|main| needy.contains(&main));
        let mut device_only = if is_misused { Vec::new() } else { Vec::from_iter(needy) };
        device_only.extend(annotated.into_iter().filter(|it| !callers.contains_key(it)));
        Kernels { all, device_only }
    }

    /// The kernels, in the module's order.
    pub fn all(&self) -> &[Symbol] {
        &self.all
    }

    /// The bytes of the shared variables that `kernel` uses.
    pub fn shared_bytes(module: &Module, kernel: Symbol) -> u64 {
        let globals = module.reachable([kernel]).into_iter().map(|it| &module.globals[it]);
        let variables =
            globals.filter(|it| it.space == SHARED_SPACE).filter_map(|it| it.variable());
        variables.fold(0, |end: u64, it| end.next_multiple_of(it.align.max(1).into()) + it.size)
    }

    /// Leaves in `module` only what a host can run. Device code keeps an address to be named by.
    pub fn remove_device_code(&self, module: &mut Module) {
        self.all.iter().for_each(|&symbol| module.globals[symbol].kernel = false);
        for &symbol in &self.device_only {
            let global = &mut module.globals[symbol];
            if let Definition::Function(signature, Some(body)) = &mut global.definition {
                **body = Function::new(signature.clone(), global.origin);
                let entry = body.add_block();
                for op in [Op::Trap, Op::Unreachable] {
                    body.append(entry, Node::new(op, Type::Void, &[], global.origin));
                }
            }
        }
    }
}
