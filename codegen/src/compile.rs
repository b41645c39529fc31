//! Compiles a module: finds what is needed, runs the pipeline on each function, joins the results.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use trilane_ir::{Error, Module, Origin, Symbol, Type};
use trilane_isa::object::Object;

use crate::description::Facilities;
use crate::emit::Unit;
use crate::timing::Stopwatch;
use crate::{Architecture, CompiledFunction, Options};

use crate::description::{Description, Head};
use crate::legalize::Builtins;
use crate::pipeline::{Finished, Shared, compile_function};
use crate::refusal::Refusal;
use crate::run_passes::EarlyPasses;
use crate::target::{Target, nyuzi::Nyuzi, ptx::Ptx, x86::X86};
use crate::{Remark, Statistics, custom, kernel, parallel, vectorize};

/// The most bytes that a variable may have: both binary targets address data with 32 bits.
const MAX_VARIABLE_BYTES: u64 = 1 << 31;

/// A compiled module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The object; PTX has none.
    pub object: Option<Object>,
    /// The assembly, if it was asked for, or the PTX.
    pub assembly: Option<String>,
    /// The functions, in the module's order.
    pub functions: Vec<CompiledFunction>,
    /// What the output names and the module does not define, each with its first use.
    pub undefined: Vec<(Symbol, Origin)>,
    /// What became of the kernels and the loops.
    pub remarks: Vec<Remark>,
}

impl Compiled {
    /// The sums over all functions.
    pub fn statistics(&self) -> Statistics {
        self.functions.iter().map(|function| function.statistics).sum()
    }
}

/// The first step of [`compile`]: rewrites intrinsics, unwinding, thread-locals, destructors and
/// kernels as the target needs. With no target, the result suits all of them and the interpreter,
/// and kernels stay as they are.
pub fn lower(module: &mut Module, options: Option<&Options<'_>>) -> Result<Vec<Remark>, Error> {
    let target = options.map(Options::target);
    crate::lower::lower(module, target.as_ref(), options.is_none_or(|it| it.is_whole_program))?;
    if let Some(options) = options.filter(|it| it.architecture == Architecture::Nyuzi) {
        custom::bind(module, &options.machine)?;
    }
    kernel::keep_in_step(module);
    match options.zip(target) {
        Some((options, target))
            if options.launches_kernels && !target.legality.has(Head::Grid, Type::I32) =>
        {
            kernel::lower(module, &target, options.optimize && options.vectorize)
        }
        _ => Ok(Vec::new()),
    }
}

/// Compiles a verified module, which it lowers, and to which it adds declarations of builtins.
/// The output is the same however many cores share the work.
pub fn compile(module: &mut Module, options: &Options<'_>) -> Result<Compiled, Error> {
    let mut stopwatch = Stopwatch::start(options.times);
    if options.optimize && options.vectorize {
        let legality = options.target().legality;
        vectorize::declare_forms(module, &legality);
        vectorize::align_arrays(module, &legality);
    }
    let remarks = lower(module, Some(options))?;

    stopwatch.lap("lower");
    let outcome = match options.architecture {
        Architecture::Nyuzi => compile_for(&Nyuzi::new(&options.machine), module, options),
        Architecture::Ptx => compile_for(&Ptx::new(options.gpu), module, options),
        Architecture::X86 => compile_for(&X86::new(), module, options),
    };
    if let (Some(inspector), Ok(Compiled { functions, .. })) = (options.inspector, &outcome) {
        functions.iter().for_each(|it| inspector.compiled(&module.globals[it.symbol].name, it));
    }
    let outcome = outcome
        .map(|compiled| Compiled { remarks: [remarks, compiled.remarks].concat(), ..compiled });
    outcome.map_err(|refusal| Error::new(refusal.message, module.place(refusal.origin).cloned()))
}

fn compile_for<T: Target>(
    target: &T,
    module: &mut Module,
    options: &Options<'_>,
) -> Result<Compiled, Refusal> {
    let Description { legality, facilities, .. } = target.description();
    let first = module.globals.values().next().map_or(Origin::UNKNOWN, |global| global.origin);
    if legality.address_type().int_bits() > Some(module.pointer_bits) {
        let (name, bits) = (legality.name, module.pointer_bits);
        let message =
            format!("{name} needs 64-bit pointers, and the module's data layout has {bits}");
        return Err(Refusal::new(first, message));
    }
    if !module.assembly.is_empty() && !facilities.contains(Facilities::ASSEMBLY) {
        return Err(foreign_assembly(target.description(), first));
    }
    let early = EarlyPasses::run(module, target.description(), options)?;
    let builtins = Builtins::declare(module, legality);
    let patterns = match options.architecture {
        Architecture::Nyuzi => custom::patterns(&options.machine, module, target.description()),
        _ => Ok(Vec::new()),
    };
    let shared = Shared {
        early,
        builtins,
        patterns: patterns.map_err(|it| Refusal::new(first, it.to_string()))?,
    };
    let module = &*module;
    let mut needed = Needed::new(target, module);
    let mut wave = roots(module, options);
    // With assembly of the user's in it, the whole unit goes through the assembler.
    let has_assembly = !module.assembly.is_empty()
        || module.globals.values().any(|it| it.inline_assembly().is_some());
    let with_text = Options { assembly: options.assembly || has_assembly, ..options.clone() };
    // Only compiled code shows which builtins are needed, and which callees were always inlined.
    while !wave.is_empty() {
        wave = needed.compile_wave(wave, &shared, &with_text)?;
    }
    let mut stopwatch = Stopwatch::start(options.times);
    needed.join(options).inspect(|_| stopwatch.lap("assemble"))
}

fn foreign_assembly(target: &Description, origin: Origin) -> Refusal {
    Refusal::new(
        origin,
        format!("assembly in IR is not supported on {}, only on Nyuzi", target.legality.name),
    )
}

fn roots(module: &Module, options: &Options<'_>) -> Vec<Symbol> {
    let is_exported = |&symbol: &Symbol| {
        let global = &module.globals[symbol];
        global.is_defined()
            && (global.kernel || global.linkage.is_exported() || global.placement.used.is_some())
    };
    let mut roots = options
        .roots
        .clone()
        .unwrap_or_else(|| module.globals.keys().filter(is_exported).collect());
    roots.extend(module.constructors.iter().chain(&module.destructors).map(|it| it.1));
    roots.extend(module.named_in(&module.assembly));
    roots
}

/// The part of a module that has been compiled so far.
struct Needed<'a, T: Target> {
    target: &'a T,
    module: &'a Module,
    seen: SecondaryMap<Symbol, bool>,
    functions: BTreeMap<Symbol, Finished<T>>,
    variables: Vec<Symbol>,
    undefined: BTreeMap<Symbol, Origin>,
}

impl<'a, T: Target> Needed<'a, T> {
    fn new(target: &'a T, module: &'a Module) -> Self {
        let (functions, undefined) = (BTreeMap::new(), BTreeMap::new());
        Needed {
            target,
            module,
            seen: SecondaryMap::new(),
            functions,
            variables: Vec::new(),
            undefined,
        }
    }

    /// Compiles `roots`, and returns the further definitions that the code names.
    fn compile_wave(
        &mut self,
        mut roots: Vec<Symbol>,
        shared: &Shared,
        options: &Options<'_>,
    ) -> Result<Vec<Symbol>, Refusal> {
        let (target, module) = (self.target, self.module);
        let (mut bodies, mut references) = (Vec::new(), Vec::new());
        roots.sort_unstable();
        for symbol in roots {
            let global = &module.globals[symbol];
            if std::mem::replace(&mut self.seen[symbol], true) || !global.is_defined() {
                continue;
            }
            if let Some(body) = global.body() {
                bodies.push((symbol, body));
                continue;
            }
            if global.variable().is_some_and(|it| it.size > MAX_VARIABLE_BYTES) {
                let message = format!("@{} is larger than the limit of 2 GiB", global.name);
                return Err(Refusal::new(global.origin, message));
            }
            self.variables.push(symbol);
            references.extend(module.references(symbol));
        }
        let job = |&(symbol, body): &(Symbol, _)| {
            compile_function(target, module, symbol, body, shared, options)
        };
        let outcomes = match options.allocator.settings().learns {
            true => bodies.iter().map(job).collect(),
            false => parallel::map(&bodies, job),
        };
        for ((symbol, _), outcome) in bodies.into_iter().zip(outcomes) {
            let mut finished = outcome.map_err(|refusal| self.in_function(symbol, refusal))?;
            references.append(&mut finished.references);
            self.functions.insert(symbol, finished);
        }
        let mut next = Vec::new();
        for (symbol, origin) in references {
            if module.globals[symbol].inline_assembly().is_some() {
                if !self.target.description().facilities.contains(Facilities::ASSEMBLY) {
                    return Err(foreign_assembly(self.target.description(), origin));
                }
                next.extend(module.references(symbol).into_iter().map(|named| named.0));
            } else if !module.globals[symbol].is_defined() {
                self.undefined.entry(symbol).or_insert(origin);
            } else if !self.seen[symbol] {
                next.push(symbol);
            }
        }
        Ok(next)
    }

    fn in_function(&self, symbol: Symbol, refusal: Refusal) -> Refusal {
        let global = &self.module.globals[symbol];
        let origin = self.module.place(refusal.origin).map_or(global.origin, |_| refusal.origin);
        Refusal::new(origin, format!("in @{}: {}", global.name, refusal.message))
    }

    fn join(mut self, options: &Options<'_>) -> Result<Compiled, Refusal> {
        self.variables.sort_unstable();
        let counts: Vec<_> =
            self.functions.iter().map(|(&symbol, it)| (symbol, it.statistics)).collect();
        let dumpers: Vec<_> = self.functions.values_mut().map(|it| it.dumper.take()).collect();
        let mut remarks = Vec::from_iter(self.functions.iter_mut().flat_map(|(&function, it)| {
            it.remarks.drain(..).map(move |(origin, message)| Remark {
                pass: "vectorize",
                function,
                origin,
                message,
            })
        }));
        // A loop that has been inlined or unrolled is still one loop to its author.
        let mut said = FxHashSet::default();
        remarks.retain(|it| said.insert(it.describe(self.module)));
        let output = self.target.finish(Unit {
            module: self.module,
            functions: self
                .functions
                .into_iter()
                .map(|(symbol, it)| (symbol, it.emitted))
                .collect(),
            variables: self.variables,
            undefined: self.undefined.keys().copied().collect(),

            wants_assembly: options.assembly,
            wants_lines: !options.is_whole_program,
        })?;
        if let Some(object) = output.object.as_ref().filter(|_| !self.module.assembly.is_empty()) {
            let defined = object
                .symbols
                .iter()
                .filter(|it| it.definition != trilane_isa::object::Definition::Undefined);
            defined
                .filter_map(|it| self.module.find(&it.name))
                .for_each(|it| _ = self.undefined.remove(&it));
        }
        let describe = |((symbol, counts), (text_bytes, marks))| CompiledFunction {
            symbol,
            statistics: Statistics { text_bytes, ..counts },
            marks,
        };
        let functions: Vec<_> = counts.into_iter().zip(output.functions).map(describe).collect();
        for ((dumper, function), listing) in
            dumpers.into_iter().zip(&functions).zip(output.listings)
        {
            if let (Some(dumper), Some(inspector)) = (dumper, options.inspector) {
                inspector.dumped(dumper.finish(
                    self.module,
                    &function.marks,
                    function.statistics,
                    listing,
                ));
            }
        }
        Ok(Compiled {
            object: output.object,
            assembly: output.assembly,
            functions,
            undefined: self.undefined.into_iter().collect(),
            remarks,
        })
    }
}
