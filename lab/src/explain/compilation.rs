//! Compiles a program for one target, and keeps the dumps of its own functions.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashSet;
use trilane_codegen::Inspector;
use trilane_codegen::dump::{FunctionDump, Graph, StageName};
use trilane_ir::{Global, Module, Op};
use trilane_isa::{is_made_of, is_named, source_name};
use trilane_runtime::{BuildOptions, Emit, Error, Executable, Program, RunOptions, Target};

/// The most IR instructions that are dumped at once.
const MAX_INSTRUCTIONS: usize = 50_000;
/// How many functions an error names.
const LISTED_FUNCTIONS: usize = 12;

/// The dumps of a program's functions, on one target.
#[derive(Debug)]
pub struct Compilation {
    pub(super) dumps: Vec<FunctionDump>,
    executable: Result<Executable, String>,
    rejection: Option<Error>,
}

/// Asks for the functions that come from the program's own files, and so not for the library's.
#[derive(Default)]
struct Collector<'a> {
    /// With none, all that has a place is the program's own.
    files: Option<FxHashSet<Arc<str>>>,
    functions: &'a [String],
    dumps: Mutex<Vec<FunctionDump>>,
    /// The functions whose allocation has been rejected, which are wanted wherever they come from.
    rejected: Mutex<FxHashSet<String>>,
}

impl Inspector for Collector<'_> {
    fn wants_dump(&self, module: &Module, function: &Global) -> bool {
        let place = module.place(function.origin);
        place.is_some_and(|it| {
            self.files.as_ref().map_or(!it.file.ends_with(".ll"), |files| files.contains(&it.file))
        }) && is_among(self.functions, function)
            && !is_stub(function)
            || lock(&self.rejected).contains(&function.name)
    }

    fn rejected(&self, name: &str) {
        lock(&self.rejected).insert(name.to_owned());
    }

    fn dumped(&self, dump: FunctionDump) {
        lock(&self.dumps).push(dump);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Once a kernel is rewritten for a processor, all that is left under its name is a trap.
fn is_stub(function: &Global) -> bool {
    function.body().is_some_and(|body| {
        let mut nodes = body.instructions().map(|value| &body[value]);
        nodes.next().is_some_and(|it| it.op == Op::Trap && it.origin == function.origin)
    })
}

impl Collector<'_> {
    /// Compiles, and gives the dumps. If what is rejected was not asked for, it compiles again.
    fn collect<T>(&self, compile: impl Fn() -> T) -> (T, Vec<FunctionDump>) {
        let mut outcome = compile();
        let is_shown = lock(&self.dumps).iter().any(FunctionDump::is_rejected);
        if !is_shown && !lock(&self.rejected).is_empty() {
            lock(&self.dumps).clear();
            outcome = compile();
        }
        let mut dumps = std::mem::take(&mut *lock(&self.dumps));
        // Those that are rejected come from many threads.
        dumps.sort_by_cached_key(|it| it.is_rejected().then(|| it.name().to_owned()));
        (outcome, dumps)
    }
}

/// What is made of a kernel has the kernel's name and a suffix.
fn is_among(functions: &[String], function: &Global) -> bool {
    functions.is_empty() || functions.iter().any(|name| is_made_of(&function.name, name))
}

impl Compilation {
    /// Compiles `program`, and dumps the `functions` with these names, or else all of its own.
    pub fn new(
        program: Program,
        options: &BuildOptions<'_>,
        functions: &[String],
    ) -> Result<Compilation, Error> {
        let refusal = "only IR and C can be explained; `trilane disasm` lists machine code";
        let module = program.module().ok_or_else(|| Error::Request(refusal.to_owned()))?;
        if !program.loads_code() {
            check_choice(module, functions).map_err(Error::Request)?;
        }
        let files = Some(module.places.values().map(|place| place.file.clone()).collect());
        let collector = Collector { files, functions, ..Collector::default() };
        let mut options = *options;
        options.inspector = Some(&collector);
        let (built, dumps) = collector.collect(|| match program.target() {
            Target::Nyuzi if program.has_entry() => program.clone().executable(&options).map(Ok),
            target => program.clone().compile(Emit::Assembly, &options).map(|_| match target {
                Target::Nyuzi => Err("it has no `main`".to_owned()),
                _ => Err("only Nyuzi counts cycles".to_owned()),
            }),
        });
        // A program that compiles and does not link still has its stages to show.
        let (executable, rejection) = match built {
            Ok(executable) => (executable, None),
            Err(error) if dumps.is_empty() => return Err(error),
            Err(error) if dumps.iter().any(FunctionDump::is_rejected) => {
                (Err("its register allocation was rejected".to_owned()), Some(error))
            }
            Err(error) => (Err(error.to_string()), None),
        };
        Ok(Compilation { dumps, executable, rejection })
    }

    /// The compiler's error, if it rejected an allocation. Only the functions at fault are then dumped.
    pub fn take_rejection(&mut self) -> Option<Error> {
        self.rejection.take()
    }

    /// Dumps the kernels too that its program compiles when it runs as `run` says, if it does that.
    pub fn add_loaded(
        &mut self,
        options: &BuildOptions<'_>,
        functions: &[String],
        run: &RunOptions,
    ) -> Result<(), Error> {
        let Some(executable) = self.executable.as_ref().ok().filter(|it| it.loads_code()) else {
            return Ok(());
        };
        let (collector, mut options) = (Collector { functions, ..Collector::default() }, *options);
        options.inspector = Some(&collector);
        let (outcome, dumps) =
            collector.collect(|| crate::loading::watch(executable, &options, run));
        self.dumps.extend(dumps);
        let Some(rejected) = self.dumps.iter().find(|it| it.is_rejected()) else { return outcome };
        // The program is told that its build failed, and may end in any way.
        let cause = format!("the register allocation of @{} was rejected", rejected.name());
        (self.executable, self.rejection) = (Err(cause.clone()), Some(Error::Request(cause)));
        Ok(())
    }

    /// The functions that were dumped, in the program's order.
    pub fn records(&self) -> &[FunctionDump] {
        &self.dumps
    }

    /// Each function after the passes or stages in `stage_names`: as text, with its changes if `diff`; or
    /// as a `graph` for Graphviz.
    pub fn print(
        &self,
        stage_names: &[StageName],
        diff: bool,
        graph: Option<Graph>,
    ) -> Result<String, Error> {
        let print = |dump: &FunctionDump| match graph {
            Some(graph) => stage_names.iter().filter_map(|&it| dump.graphviz(graph, it)).collect(),
            None => dump.print_after(stage_names, diff),
        };
        let text: String = self.dumps.iter().map(print).collect();
        let names = stage_names.iter().map(StageName::to_string).collect::<Vec<_>>().join(" or ");
        let none = || {
            Error::Request(format!(
                "no pass called {names} ran; `--print-after all` shows those that did"
            ))
        };
        if text.is_empty() { Err(none()) } else { Ok(text) }
    }

    /// The linked program, or why the simulator cannot run it.
    pub fn executable(&self) -> Result<&Executable, &str> {
        self.executable.as_ref().map_err(String::as_str)
    }
}

fn check_choice(module: &Module, functions: &[String]) -> Result<(), String> {
    let defined = || module.globals.values().filter(|global| global.body().is_some());
    let known = || {
        let names = defined().map(|it| source_name(&it.name).escape_debug().to_string());
        let more = if defined().count() > LISTED_FUNCTIONS { ", and more" } else { "" };
        names.take(LISTED_FUNCTIONS).collect::<Vec<_>>().join(", ") + more
    };
    if defined().next().is_none() {
        return Err("the input defines no function".to_owned());
    }
    if let Some(name) = functions.iter().find(|&name| defined().all(|it| !is_named(&it.name, name)))
    {
        return Err(format!("the input defines no function `{name}`; it has {}", known()));
    }
    let chosen = defined().filter(|it| is_among(functions, it)).filter_map(Global::body);
    match chosen.map(|body| body.instructions().count()).sum() {
        ..=MAX_INSTRUCTIONS => Ok(()),
        count => Err(format!(
            "there are {count} instructions to explain, and the limit is {MAX_INSTRUCTIONS}; \
             choose with --function among {}",
            known()
        )),
    }
}
