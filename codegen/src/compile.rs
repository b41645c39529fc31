//! Compiles a module: finds what is needed, runs the pipeline on each function, joins the results.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use trilane_ir::{Definition, Error, Global, Linkage, Module, Origin, Symbol};
use trilane_isa::object::Object;

use crate::case::Case;
use crate::emit::{Mark, Unit};
use crate::kernel::{self, Processor, Remark};
use crate::legalize::Builtins;
use crate::pipeline::{Finished, compile_function};
use crate::record::Record;
use crate::refusal::Refusal;
use crate::regalloc::{Allocator, LinearScan, Profile};
use crate::target::{self, Target};
use crate::{Statistics, parallel};

/// The most bytes that a variable may have: both binary targets address data with 32 bits.
const MAX_VARIABLE_BYTES: u64 = 1 << 31;

/// A machine to compile for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Architecture {
    /// Nyuzi.
    Nyuzi,
    /// x86-64 with AVX2, under the System V ABI.
    X86,
    /// NVIDIA's PTX.
    Ptx,
}

/// How to compile. Start from [`Options::new`].
#[derive(Clone)]
#[non_exhaustive]
pub struct Options<'a> {
    /// The machine.
    pub architecture: Architecture,
    /// Whether to run the optimiser; on by default.
    pub optimize: bool,
    /// How many registers of each class the allocator may choose among.
    pub registers: Option<u32>,
    /// The register allocator; linear scan by default.
    pub allocator: &'a dyn Allocator,
    /// Measured block frequencies for the allocator.
    pub profile: Option<&'a Profile>,
    /// Who is shown each function on its way.
    pub inspector: Option<&'a dyn Inspector>,
    /// Whether to check the legal IR and the register allocation.
    pub verify: bool,
    /// Whether the threads of GPU kernels share vector lanes on Nyuzi and x86, when optimising.
    pub vectorize: bool,
    /// Whether Nyuzi and x86 code runs the module's kernels itself, as it does by default. If not,
    /// `trilane_launch` is left for someone else to define.
    pub launches_kernels: bool,
    /// The oldest GPU that PTX is for, as the number in `sm_90`. By default, the oldest that can run it.
    pub gpu: Option<u32>,
    /// Whether to write assembly beside the object. PTX is always text.
    pub assembly: bool,
    /// The symbols to compile, with all that they and the constructors use. By default, every
    /// definition that another module could name.
    pub roots: Option<Vec<Symbol>>,
}

impl Options<'_> {
    /// The defaults for a machine.
    pub fn new(architecture: Architecture) -> Self {
        static LINEAR_SCAN: std::sync::LazyLock<LinearScan> =
            std::sync::LazyLock::new(LinearScan::default);
        Options {
            architecture,
            optimize: true,
            registers: None,
            allocator: &*LINEAR_SCAN,
            profile: None,
            inspector: None,
            verify: false,
            vectorize: true,
            launches_kernels: true,
            gpu: None,
            assembly: false,
            roots: None,
        }
    }
}

/// Is shown functions as they are compiled, in any order and from any thread.
pub trait Inspector: Sync {
    /// Whether to record every stage of this function, which takes several times as long.
    fn wants_record(&self, _module: &Module, _function: &Global) -> bool {
        false
    }

    /// A function is about to have its registers allocated.
    fn allocating(&self, _case: Case) {}

    /// A record that was asked for is complete. These come in the module's order.
    fn recorded(&self, _record: Record) {}

    /// The function of this name is finished.
    fn compiled(&self, _name: &str, _function: &CompiledFunction) {}
}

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
    /// What became of the kernels.
    pub remarks: Vec<Remark>,
}

/// What is known of one compiled function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CompiledFunction {
    /// Its symbol in the module.
    pub symbol: Symbol,
    /// Its counts.
    pub statistics: Statistics,
    /// Where each part of its code came from, in order of offset.
    pub marks: Vec<Mark>,
}

impl Compiled {
    /// The sums over all functions.
    pub fn statistics(&self) -> Statistics {
        self.functions.iter().map(|function| function.statistics).sum()
    }
}

/// Compiles a verified module, to which it adds declarations of the builtins that code may call.
/// The output is the same however many cores share the work.
pub fn compile(module: &mut Module, options: &Options<'_>) -> Result<Compiled, Error> {
    let mut remarks = Vec::new();
    if let Some(mut processor) =
        Processor::of(options.architecture).filter(|_| options.launches_kernels)
    {
        if !(options.optimize && options.vectorize) {
            processor.lanes = 1;
        }
        remarks = kernel::lower(module, processor)?;
    }
    let outcome = match options.architecture {
        Architecture::Nyuzi => compile_for::<target::nyuzi::Nyuzi>(module, options),
        Architecture::Ptx => compile_for::<target::ptx::Ptx>(module, options),
        Architecture::X86 => compile_for::<target::x86::X86>(module, options),
    };
    if let (Some(inspector), Ok(Compiled { functions, .. })) = (options.inspector, &outcome) {
        functions.iter().for_each(|it| inspector.compiled(&module.globals[it.symbol].name, it));
    }
    let outcome = outcome.map(|compiled| Compiled { remarks, ..compiled });
    outcome.map_err(|refusal| Error::new(refusal.message, module.place(refusal.origin).cloned()))
}

fn compile_for<T: Target>(module: &mut Module, options: &Options<'_>) -> Result<Compiled, Refusal> {
    let first = module.globals.values().next().map_or(Origin::UNKNOWN, |global| global.origin);
    if T::LEGALITY.address_type().int_bits() > Some(module.pointer_bits) {
        let (name, bits) = (T::LEGALITY.name, module.pointer_bits);
        let message =
            format!("{name} needs 64-bit pointers, and the module's data layout has {bits}");
        return Err(Refusal::new(first, message));
    }
    if !module.assembly.is_empty() && !T::ASSEMBLES {
        return Err(foreign_assembly::<T>(first));
    }
    let builtins = Builtins::declare(module, T::LEGALITY);
    let module = &*module;
    let mut needed = Needed::<T>::new(module);
    let mut wave = roots(module, options);
    // With assembly of the user's in it, the whole unit goes through the assembler.
    let has_assembly = !module.assembly.is_empty()
        || module.globals.values().any(|it| it.inline_assembly().is_some());
    let with_text = Options { assembly: options.assembly || has_assembly, ..options.clone() };
    // Only compiled code shows which builtins are needed, and which callees were always inlined.
    while !wave.is_empty() {
        wave = needed.compile_wave(wave, &builtins, &with_text)?;
    }
    needed.join(options)
}

fn foreign_assembly<T: Target>(origin: Origin) -> Refusal {
    Refusal::new(
        origin,
        format!("assembly in IR is not supported on {}, only on Nyuzi", T::LEGALITY.name),
    )
}

fn roots(module: &Module, options: &Options<'_>) -> Vec<Symbol> {
    let is_exported = |&symbol: &Symbol| {
        let global = &module.globals[symbol];
        global.is_defined()
            && (global.kernel || matches!(global.linkage, Linkage::External | Linkage::Weak))
    };
    let mut roots = options
        .roots
        .clone()
        .unwrap_or_else(|| module.globals.keys().filter(is_exported).collect());
    roots.extend(module.constructors.iter().map(|constructor| constructor.1));
    roots.extend(module.named_in(&module.assembly));
    roots
}

/// The part of a module that has been compiled so far.
struct Needed<'a, T: Target> {
    module: &'a Module,
    seen: SecondaryMap<Symbol, bool>,
    functions: BTreeMap<Symbol, Finished<T>>,
    variables: Vec<Symbol>,
    undefined: BTreeMap<Symbol, Origin>,
}

impl<'a, T: Target> Needed<'a, T> {
    fn new(module: &'a Module) -> Self {
        let (functions, undefined) = (BTreeMap::new(), BTreeMap::new());
        Needed { module, seen: SecondaryMap::new(), functions, variables: Vec::new(), undefined }
    }

    /// Compiles `roots`, and returns the further definitions that the code names.
    fn compile_wave(
        &mut self,
        mut roots: Vec<Symbol>,
        builtins: &Builtins,
        options: &Options<'_>,
    ) -> Result<Vec<Symbol>, Refusal> {
        let module = self.module;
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
            if matches!(&global.definition, Definition::Variable(Some(it)) if it.size > MAX_VARIABLE_BYTES)
            {
                let message = format!("@{} is larger than the limit of 2 GiB", global.name);
                return Err(Refusal::new(global.origin, message));
            }
            self.variables.push(symbol);
            references.extend(module.references(symbol));
        }
        let outcomes = parallel::map(&bodies, |&(symbol, body)| {
            compile_function::<T>(module, symbol, body, builtins, options)
        });
        for ((symbol, _), outcome) in bodies.into_iter().zip(outcomes) {
            let mut finished = outcome.map_err(|refusal| self.in_function(symbol, refusal))?;
            references.append(&mut finished.references);
            self.functions.insert(symbol, finished);
        }
        let mut next = Vec::new();
        for (symbol, origin) in references {
            if module.globals[symbol].inline_assembly().is_some() {
                if !T::ASSEMBLES {
                    return Err(foreign_assembly::<T>(origin));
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
        let recorders: Vec<_> = self.functions.values_mut().map(|it| it.recorder.take()).collect();
        let output = T::finish(Unit {
            module: self.module,
            functions: self
                .functions
                .into_iter()
                .map(|(symbol, it)| (symbol, it.emitted))
                .collect(),
            variables: self.variables,
            undefined: self.undefined.keys().copied().collect(),
            gpu: options.gpu,
            wants_assembly: options.assembly,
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
        for ((recorder, function), listing) in
            recorders.into_iter().zip(&functions).zip(output.listings)
        {
            if let (Some(recorder), Some(inspector)) = (recorder, options.inspector) {
                inspector.recorded(recorder.finish(self.module, function, listing));
            }
        }
        Ok(Compiled {
            object: output.object,
            assembly: output.assembly,
            functions,
            undefined: self.undefined.into_iter().collect(),
            remarks: Vec::new(),
        })
    }
}
