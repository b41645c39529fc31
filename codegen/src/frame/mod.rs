//! From virtual registers to code that is ready to emit.
//!
//! No register is set aside as scratch. Where a far offset, a move cycle or a move between two
//! spill slots needs one, the scavenger takes a free one, or else frees one by way of an emergency
//! slot. That cannot fail: the plan is made for the most slots that could ever be needed, and
//! the allocator is run only if every instruction leaves a register to borrow.

mod check;
mod cost;
mod layout;
mod liveness;
mod lower;
mod plan;
mod scavenge;
mod wrap;

use std::time::Duration;

pub use check::{Violation, check};
pub use cost::{Cost, Solution};

use self::layout::Layout;
use self::liveness::Liveness;
use self::lower::{Lowered, Stop};
use self::plan::Plan;
use self::wrap::Wrapping;
use crate::Statistics;
use crate::machine::{Body, Class, Code, FrameRules, Limit, RegisterFile};
use crate::regalloc::{self, Allocation, Allocator, Assignment, Judge, Observer, Problem, Score};

/// The most bytes that a frame may have.
pub const MAX_FRAME_BYTES: u64 = 1 << 30;

/// How to allocate registers.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The function's name.
    pub name: &'a str,
    /// Who chooses them.
    pub allocator: &'a dyn Allocator,
    /// How many of each class allocator and scavenger may choose among.
    pub limit: Limit,
    /// Whether to [`check`] the result.
    pub verify: bool,
}

/// Why a function could not be finished.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The limit is below what some instruction needs at once.
    #[error("too few {class} registers: the limit is {limit}, and the minimum is {minimum}")]
    TooFewRegisters {
        /// A class that falls short.
        class: &'static str,
        /// The limit.
        limit: u32,
        /// The least limit that would do.
        minimum: u32,
    },
    /// The limit asks for more callee-saved registers than there can be.
    #[error(
        "{count} registers cannot be callee-saved: the limit and the calling convention allow {most}"
    )]
    TooManySaved {
        /// What it asks for.
        count: u32,
        /// What it could.
        most: u32,
    },
    /// An instruction needs more registers than the target has.
    #[error("an instruction needs more {0} registers than the target has")]
    Unallocatable(&'static str),
    /// The frame, or an offset into it, is beyond [`MAX_FRAME_BYTES`].
    #[error("the stack frame spans {0} bytes, and the limit is {MAX_FRAME_BYTES}")]
    FrameTooLarge(u64),
    /// The target's loads and stores do not reach even the emergency slots.
    #[error("the target's spill offsets must reach {0} bytes")]
    ShortReach(u32),
    /// The allocator failed.
    #[error(transparent)]
    Allocator(#[from] regalloc::Error),
    /// The checker found the code wrong.
    #[error("the register allocation is wrong: {0}")]
    Wrong(#[from] Violation),
}

/// Allocates registers, lays out the frame and puts every offset in reach.
pub fn finish(
    body: &Body,
    file: &RegisterFile,
    rules: &FrameRules,
    options: &Options,
) -> Result<Code, Error> {
    finish_observed(body, file, rules, options, &mut ())
}

/// Does what [`finish`] does, and tells `observer` each decision.
pub fn finish_observed(
    body: &Body,
    file: &RegisterFile,
    rules: &FrameRules,
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Code, Error> {
    let plan = Plan::new(body, file, rules, options.limit)?;
    let finished = attempt(&plan, options, observer)?;
    Ok(finished.code)
}

/// Does what [`finish_observed`] does, and measures the result.
pub(crate) fn finish_measured(
    body: &Body,
    file: &RegisterFile,
    rules: &FrameRules,
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Solution, Error> {
    let plan = Plan::new(body, file, rules, options.limit)?;
    let Attempt { problem, code, time } = attempt(&plan, options, observer)?;
    let pressure =
        (0..file.classes.len() as u8).map(|it| problem.peak_pressure(Class(it))).collect();
    Ok(Solution {
        statistics: Statistics::of(&code),
        cost: Cost::of(&problem, &code),
        code,
        pressure,
        time,
    })
}

impl Judge for Plan<'_> {
    fn cost(&self, problem: &Problem, assignment: Assignment) -> Option<Cost> {
        let allocation = regalloc::resolve(problem, assignment, &self.pointers(), &mut ()).ok()?;
        let code = fit_frame(self, &allocation, Wrapping::new(self, problem, &allocation), &mut ());
        Some(Cost::of(problem, &code.ok()?))
    }
}

struct Attempt<'a> {
    problem: Problem<'a>,
    code: Code,
    time: Duration,
}

fn attempt<'a>(
    plan: &'a Plan,
    &Options { name, allocator, verify, .. }: &Options<'a>,
    observer: &mut dyn Observer,
) -> Result<Attempt<'a>, Error> {
    let (settings, start) = (allocator.settings(), crate::timing::now());
    let (mut problem, rules) =
        (Problem::with_settings(name, plan.body, &plan.file, settings), plan.rules);
    problem.judge = Some(plan);
    observer.analyzed(&problem);
    let assignment = allocator.allocate(&problem, observer)?;
    if settings.verify || cfg!(debug_assertions) {
        assignment.check_names(&problem)?;
    }
    let allocation = regalloc::resolve(&problem, assignment, &plan.pointers(), observer)?;
    let time = start.map_or(Duration::ZERO, |it| it.elapsed());
    let code = fit_frame(plan, &allocation, Wrapping::new(plan, &problem, &allocation), observer)?;
    if verify || settings.verify {
        check(plan.body, &plan.file, rules, &code).inspect_err(|_| observer.rejected(&code))?;
    }
    if settings.learns {
        let parts = Cost::of(&problem, &code);
        allocator.scored(Score::Function { function: name, cost: parts.total(), parts });
    }
    Ok(Attempt { problem, code, time })
}

/// The part of `file` that an allocator is offered for `body`.
pub(crate) fn offered(
    body: &Body,
    file: &RegisterFile,
    rules: &FrameRules,
    limit: Limit,
) -> Result<RegisterFile, Error> {
    Plan::new(body, file, rules, limit).map(|plan| plan.file)
}

/// Lays out the frame and scavenges, until the frame has all that the scavenger asks for.
///
/// Most functions ask for nothing. A new slot or save moves the others, which may call for one
/// more; but both only grow in number, and the plan has room for the most that there can be.
fn fit_frame(
    plan: &Plan,
    allocation: &Allocation,
    mut wrapping: Wrapping,
    observer: &mut dyn Observer,
) -> Result<Code, Error> {
    let mut written = liveness::written_registers(plan.body, allocation);
    let mut emergency = scavenge::Demand::default();
    loop {
        let liveness = Liveness::new(plan, allocation, &written, &wrapping);
        let layout = Layout::new(plan, allocation, &written, wrapping.registers, emergency)?;
        if layout.wrapped().any(|(_, at)| !plan.rules.spill_reach.contains(&at.offset)) {
            wrapping = Wrapping::default();
            continue;
        }
        match lower::lower(plan, allocation, &liveness, &wrapping, layout) {
            Ok(Lowered { code, demand, scavenges }) => {
                if !emergency.grow_to(demand) {
                    scavenges.into_iter().for_each(|it| observer.scavenged(it));
                    return Ok(code);
                }
            }
            Err(Stop::Failed(error)) => return Err(error),
            Err(Stop::NothingToBorrow(_)) if !wrapping.registers.is_empty() => {
                wrapping = Wrapping::default()
            }
            Err(Stop::NothingToBorrow(class)) => {
                let class = &plan.file.classes[usize::from(class.0)];
                let unsaved = class
                    .allocatable
                    .iter()
                    .flatten()
                    .find(|&it| plan.file.callee_saved.contains(*it) && !written.contains(it));
                written.insert(*unsaved.ok_or(Error::Unallocatable(class.name))?);
            }
        }
    }
}
