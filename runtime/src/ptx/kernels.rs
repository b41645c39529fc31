//! Finds a program's kernels, and takes its host code apart from theirs.

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::{Constant, Definition, Function, Linkage, Module, Node, Op, Symbol, Type, Value};

/// LLVM's address space for the memory that a block shares.
pub(super) const BLOCK_SPACE: u32 = 3;

fn symbol_of(function: &Function, value: Value) -> Option<Symbol> {
    match function.as_constant(value)? {
        Constant::Address(symbol, 0) => Some(*symbol),
        _ => None,
    }
}

/// The direct calls of a function: each callee, and the call.
pub(super) fn calls(function: &Function) -> impl Iterator<Item = (Symbol, Value)> {
    let calls = function.instructions().filter(|&it| matches!(function[it].op, Op::Call(_)));
    calls.filter_map(|call| Some((symbol_of(function, function[call].args[0])?, call)))
}

/// The functions that a value is plainly one of.
fn choices(function: &Function, value: Value) -> Vec<Symbol> {
    let (mut found, mut work, mut seen) = (Vec::new(), vec![value], FxHashSet::default());
    while let Some(value) = work.pop() {
        found.extend(symbol_of(function, value));
        if matches!(function[value].op, Op::Phi(_) | Op::Select | Op::Cast(_)) && seen.insert(value)
        {
            work.extend(&function[value].args);
        }
    }
    found
}

/// The functions that make sense only in a launch: they, or what they call, ask about the grid.
fn needing_a_grid(module: &Module, callers: &FxHashMap<Symbol, Vec<Symbol>>) -> FxHashSet<Symbol> {
    let asks = |body: &Function| {
        body.instructions().any(|it| matches!(body[it].op, Op::Grid(..) | Op::Barrier))
    };
    let mut work: Vec<_> =
        module.globals.keys().filter(|&it| module.globals[it].body().is_some_and(asks)).collect();
    let mut found = FxHashSet::default();
    while let Some(symbol) = work.pop() {
        if found.insert(symbol) {
            work.extend(callers.get(&symbol).into_iter().flatten());
        }
    }
    found
}

/// A module's kernels.
pub(super) struct Kernels {
    pub symbols: Vec<Symbol>,
    /// Those that the host could not run itself.
    device_only: Vec<Symbol>,
}

impl Kernels {
    /// A kernel is annotated as one, is passed to `trilane_launch`, or reads thread indices and
    /// has no caller. Each is marked in the module.
    pub fn mark(module: &mut Module) -> Kernels {
        let launch = module.find("trilane_launch");
        let mut callers = FxHashMap::<_, Vec<_>>::default();
        let mut kernels: Vec<_> =
            module.globals.keys().filter(|&it| module.globals[it].kernel).collect();
        let annotated: FxHashSet<_> = kernels.iter().copied().collect();
        for (caller, body) in module.globals.iter().filter_map(|(it, own)| Some((it, own.body()?)))
        {
            for (callee, call) in calls(body) {
                callers.entry(callee).or_default().push(caller);
                if let Some(&kernel) = body[call].args.get(1).filter(|_| Some(callee) == launch) {
                    kernels.extend(choices(body, kernel));
                }
            }
        }
        let needy = needing_a_grid(module, &callers);
        let is_candidate = |symbol: &Symbol| {
            let global = &module.globals[*symbol];
            !callers.contains_key(symbol)
                && global.name != "main"
                && global.body().is_some_and(|body| body.signature.results.is_empty())
        };
        let candidates: Vec<_> = needy.iter().copied().filter(is_candidate).collect();
        // One whose address device code holds has a caller after all.
        let named = candidates.iter().chain(&kernels).flat_map(|&it| module.references(it));
        let used: FxHashSet<_> = module.reachable(named.map(|it| it.0)).into_iter().collect();
        kernels.extend(candidates.into_iter().filter(|symbol| !used.contains(symbol)));
        kernels.retain(|&symbol| module.globals[symbol].body().is_some());
        kernels.sort_unstable();
        kernels.dedup();
        kernels.iter().for_each(|&symbol| module.globals[symbol].kernel = true);
        let mut device_only = kernels.clone();
        device_only.retain(|it| needy.contains(it) || annotated.contains(it));
        Kernels { symbols: kernels, device_only }
    }

    /// The module for the host, and the variables that it must find in the device's memory.
    /// Those become external in `device`.
    pub fn split_off_host(&self, device: &mut Module, main: Symbol) -> (Module, Vec<Symbol>) {
        let mut host = device.clone();
        self.symbols.iter().for_each(|&symbol| host.globals[symbol].kernel = false);
        for &symbol in &self.device_only {
            // The host needs only an address to name it by.
            let global = &mut host.globals[symbol];
            if let Definition::Function(signature, Some(body)) = &mut global.definition {
                **body = Function::new(signature.clone(), global.origin);
                let entry = body.add_block();
                body.append(entry, Node::new(Op::Unreachable, Type::Void, &[], global.origin));
            }
        }
        let roots = host.constructors.iter().map(|constructor| constructor.1).chain([main]);
        let on_host: FxHashSet<_> = host.reachable(roots).into_iter().collect();
        let mut common = device.reachable(self.symbols.iter().copied());
        common.retain(|symbol| on_host.contains(symbol) && is_held_in_common(device, *symbol));
        for &symbol in &common {
            device.globals[symbol].linkage = Linkage::External;
            host.globals[symbol].linkage = Linkage::External;
            host.globals[symbol].definition = Definition::Variable(None);
        }
        (host, common)
    }
}

/// Each side keeps its own copy of a constant that holds addresses, such as a table of functions.
fn is_held_in_common(module: &Module, symbol: Symbol) -> bool {
    let global = &module.globals[symbol];
    let Definition::Variable(Some(variable)) = &global.definition else { return false };
    global.space != BLOCK_SPACE && (!variable.constant || variable.pointers.is_empty())
}
