//! Runs GPU kernels on a processor that has lanes and threads, but no grid.
//!
//! Each kernel becomes an ordinary function that runs one block, and `trilane_launch` spreads the
//! blocks with `anydsl_parallel_for`. The result is plain IR, which the interpreter can run too.
//!
//! ```text
//! kernel
//!   bind       thread indices and shared memory are parameters, in callees too
//!   inline     one function, with every barrier in it
//!   elements   a thread's own vectors are scalars                              \
//!   canonical  two-way branches, and loops with one way in and one way round    |
//!   shape      which values differ between lanes, and so which branches         | vector form only
//!   widen      one call is a group of threads, a lane each                     /
//!   turns      shuffles and votes go through memory                              scalar form only
//!   schedule   a loop over the groups of a block, which take turns at barriers
//! ```

mod bind;
mod builder;
mod canonical;
mod elements;
mod find;
mod inline;
mod launch;
mod plan;
mod private;
mod schedule;
mod shape;
mod turns;
mod widen;

use trilane_ir::{Error, Function, Module, Op, Origin, Symbol};

use crate::refusal::Refusal;
use crate::{Architecture, opt};
pub(crate) use builder::extent;
pub use find::Kernels;
use launch::Entry;
use private::Area;
use schedule::Walk;
use shape::Shapes;

/// LLVM's address space for the memory that a block shares.
pub const SHARED_SPACE: u32 = 3;

const WARP_SIZE: u32 = 32;

/// What the vectoriser needs to know of a processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Processor {
    /// How many threads to run as one group. With 1, kernels keep their scalar form.
    pub lanes: u32,
    /// The bits of an address that count.
    pub address_bits: u32,
    /// Whether a vector access must be a whole, aligned block, and takes a mask for free.
    pub aligned_blocks: bool,
}

impl Processor {
    /// The description of an architecture, or `None` if it runs kernels by itself.
    pub fn of(architecture: Architecture) -> Option<Processor> {
        let (lanes, address_bits, aligned_blocks) = match architecture {
            Architecture::Nyuzi => (16, 32, true),
            Architecture::X86 => (8, 64, false),
            Architecture::Ptx => return None,
        };
        Some(Processor { lanes, address_bits, aligned_blocks })
    }
}

/// What became of a kernel, or of one of its instructions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Remark {
    /// The kernel or the instruction.
    pub origin: Origin,
    /// What was done, and why.
    pub message: String,
}

impl Remark {
    fn new(origin: Origin, message: impl Into<String>) -> Remark {
        Remark { origin, message: message.into() }
    }

    /// The message after its place, which is in the front end's source if that is known.
    pub fn describe(&self, module: &Module) -> String {
        match module.place(self.origin).map(|place| (place, &place.debug)) {
            Some((_, Some(at))) if at.line > 0 => {
                format!("{}:{}:{}: {}", at.file, at.line, at.column, self.message)
            }
            Some((place, _)) => format!("{place}: {}", self.message),
            None => self.message.clone(),
        }
    }
}

/// Makes the kernels of `module` launchable on `processor`, and defines `trilane_launch`.
/// A module that has no kernel and launches none is left alone.
pub fn lower(module: &mut Module, processor: Processor) -> Result<Vec<Remark>, Error> {
    let kernels = Kernels::find(module);
    if kernels.all().is_empty() && !launch::is_wanted(module) {
        return Ok(Vec::new());
    }
    let (mut entries, mut remarks) = (Vec::new(), Vec::new());
    let indirect = find::address_taken(module);
    for &kernel in kernels.all() {
        let entry = lower_kernel(module, kernel, &indirect, processor, &mut remarks);
        entries.push(entry.map_err(|Refusal { origin, message }| {
            let global = &module.globals[kernel];
            let place = module.place(origin).or(module.place(global.origin));
            Error::new(format!("in @{}: {message}", global.name), place.cloned())
        })?);
    }
    kernels.remove_device_code(module);
    launch::define(module, &entries)?;
    Ok(remarks)
}

fn lower_kernel(
    module: &mut Module,
    kernel: Symbol,
    indirect: &[Symbol],
    mut processor: Processor,
    remarks: &mut Vec<Remark>,
) -> Result<Entry, Refusal> {
    let bound = bind::bind(module, kernel, indirect)?;
    let mut thread = inline::flatten(module, &bound)?;
    opt::reduce(&mut thread, &mut opt::Context::portable(module));
    private::mark_shared_atomics(&mut thread);
    let has = |wanted: fn(&Op) -> bool| thread.instructions().any(|it| wanted(&thread[it].op));
    let (uses_warps, mut waits) =
        (has(|op| matches!(op, Op::Warp(_))), has(|op| *op == Op::Barrier));
    if uses_warps && processor.lanes > 1 {
        // Shuffles and votes are vector operations when a group is exactly a warp.
        processor.lanes = WARP_SIZE;
    }
    let (name, origin) = (module.globals[kernel].name.clone(), module.globals[kernel].origin);
    let mut notes = Vec::new();
    let ragged = if uses_warps { Walk::Flat } else { Walk::Rows };
    let vectorized = match processor.lanes {
        1 => Err(Refusal::new(origin, "the vectoriser is off")),
        _ => {
            let thread = elements::split_vectors(module, thread.clone());
            [Walk::WholeRows, ragged]
                .into_iter()
                .map(|walk| vectorize(module, thread.clone(), walk, processor, &mut notes))
                .collect::<Result<Vec<_>, _>>()
        }
    };
    let (groups, lanes) = match vectorized {
        Ok(groups) => {
            notes.sort();
            notes.dedup();
            let lanes = processor.lanes;
            remarks
                .push(Remark::new(origin, format!("@{name} is vectorised, {lanes} threads wide")));
            remarks.extend(notes);
            (groups, lanes)
        }
        Err(Refusal { origin, message }) => {
            remarks.push(Remark::new(origin, format!("@{name} stays scalar: {message}")));
            let (mut function, mut state) = private::place(module, thread, 1)?;
            if uses_warps {
                (function, waits) = (turns::take_turns(module, function, &mut state)?, true);
            }
            (vec![Group { function, state, walk: Walk::WholeRows }], 1)
        }
    };
    let (mut bodies, mut state_bytes) = (Vec::new(), 0);
    for group in groups {
        let suffix = if group.walk == Walk::WholeRows { "block" } else { "ragged_block" };
        let (body, bytes) = schedule::schedule(module, group, lanes)?;
        state_bytes = bytes.max(state_bytes);
        bodies.push(bind::add_function(module, &format!("{name}.{suffix}"), body, origin));
    }
    let bodies = [bodies[0], bodies[bodies.len() - 1]];
    Ok(Entry { kernel, bodies, lanes, shared_bytes: bound.shared_bytes, state_bytes, waits })
}

/// The code of one group of threads, and the memory that it needs for itself.
struct Group {
    function: Function,
    state: Area,
    walk: Walk,
}

/// The vector form, or why there is none.
fn vectorize(
    module: &Module,
    thread: Function,
    walk: Walk,
    processor: Processor,
    remarks: &mut Vec<Remark>,
) -> Result<Group, Refusal> {
    let (thread, state) = private::place(module, thread, processor.lanes)?;
    let thread = canonical::canonicalize(module, schedule::skip_spare_lanes(module, thread, walk))?;
    let shapes = Shapes::new(&thread, module.pointer_bits, processor.lanes);
    shapes.check()?;
    let mut function = widen::widen(module, &shapes, processor, remarks);
    // Unused vector forms go first, or a slow path would share them and keep them alive.
    opt::remove_dead_code(&mut function);
    opt::reduce(&mut function, &mut opt::Context::portable(module));
    Ok(Group { function, state, walk })
}
