//! The register-allocation laboratory: what an allocator costs, how far that is from the best, and
//! where it goes wrong.

mod files;
mod profile;
mod report;
mod shrink;
mod usage;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use trilane_codegen::case::{Case, Solution};
use trilane_codegen::regalloc::Allocator;
use trilane_codegen::{CompiledFunction, Inspector, frame};
use trilane_isa::Image;

pub use self::files::{dump, read, save};
pub use self::report::Report;
pub use self::shrink::shrink;
pub(crate) use self::usage::{CodeMap, Counter, Purpose, Spent, Usage};

/// Keeps what the compiler shows it.
#[derive(Default)]
pub(crate) struct Collector(Mutex<Collected>);

/// The functions of a compilation, by name.
#[derive(Default)]
pub(crate) struct Collected {
    /// Their allocation problems.
    pub cases: BTreeMap<String, Case>,
    pub solutions: BTreeMap<String, Solution>,
    /// What became of them.
    pub compiled: BTreeMap<String, CompiledFunction>,
}

impl Collected {
    /// Each function that the linker kept, with its address.
    fn placed(&self, image: &Image) -> impl Iterator<Item = (&String, &CompiledFunction, u32)> {
        // The library may have a private function of the same name.
        let symbols = image.symbols.iter().map(|it| ((&it.name, u64::from(it.size)), it.address));
        let addresses: BTreeMap<_, _> = symbols.rev().collect();
        self.compiled.iter().filter_map(move |(name, it)| {
            Some((name, it, *addresses.get(&(name, it.statistics.text_bytes))?))
        })
    }
}

impl Collector {
    /// All that it has been shown so far, which it then forgets.
    pub fn take(&self) -> Collected {
        self.with(std::mem::take)
    }

    fn with<R>(&self, action: impl FnOnce(&mut Collected) -> R) -> R {
        action(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Inspector for Collector {
    fn allocating(&self, case: Case) {
        self.with(|all| all.cases.insert(case.name.clone(), case));
    }

    fn allocated(&self, name: &str, solution: &Solution) {
        self.with(|all| all.solutions.insert(name.to_owned(), solution.clone()));
    }

    fn compiled(&self, name: &str, function: &CompiledFunction) {
        self.with(|all| all.compiled.insert(name.to_owned(), function.clone()));
    }
}

/// How an allocator fails on a case.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// It gave up, or its answer is wrong.
    #[error(transparent)]
    Error(frame::Error),
    /// It panicked, with this message.
    #[error("the allocator panicked: {0}")]
    Panic(String),
}

impl Fault {
    /// Runs `allocator` and the checker on `case`.
    pub fn find(case: &Case, allocator: &dyn Allocator) -> Option<Fault> {
        match catch_unwind(AssertUnwindSafe(|| case.allocate(allocator))) {
            Ok(outcome) => outcome.err().map(Fault::Error),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied());
                Some(Fault::Panic(text.unwrap_or_default().to_owned()))
            }
        }
    }

    /// The smallest case that fails as `case` does with this fault, and its own fault.
    pub fn shrink(self, case: &Case, allocator: &dyn Allocator) -> (Case, Fault) {
        // An allocator that panics has said so once already.
        let hook = std::panic::take_hook();
        std::panic::set_hook(Box::new(|_| {}));
        let small =
            shrink(case, |case| Fault::find(case, allocator).is_some_and(|it| it.is_like(&self)));
        let fault = Fault::find(&small, allocator).unwrap_or(self);
        std::panic::set_hook(hook);
        (small, fault)
    }

    /// Whether both are the same kind of failure.
    pub fn is_like(&self, other: &Fault) -> bool {
        use std::mem::discriminant as kind;

        use frame::Error::{Allocator, Wrong};
        match (self, other) {
            (Fault::Error(Wrong(ours)), Fault::Error(Wrong(theirs))) => kind(ours) == kind(theirs),
            (Fault::Error(Allocator(ours)), Fault::Error(Allocator(theirs))) => {
                kind(ours) == kind(theirs)
            }
            (Fault::Error(ours), Fault::Error(theirs)) => kind(ours) == kind(theirs),
            _ => kind(self) == kind(other),
        }
    }
}

/// The generated case of this seed. A third have the fewest registers that will do, which may be
/// as few as two; a third have a few more, and a third have no limit.
pub fn generated(seed: u64) -> Case {
    let mut case = Case::random(seed, if seed % 8 == 7 { 3 } else { 1 });
    if seed % 3 < 2 {
        case.limit = Some(2);
        if let Err(frame::Error::TooFewRegisters { minimum, .. }) = case.offered() {
            case.limit = Some(minimum);
        }
        let spare = if seed % 3 == 1 { 1 + seed / 3 % 4 } else { 0 };
        case.limit = case.limit.map(|least| least + spare as u32);
    }
    case
}
