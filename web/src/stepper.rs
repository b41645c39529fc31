//! Steps through a program, forwards and back.
//!
//! The machine is deterministic, so a moment is just a number of completed instructions, and going
//! back is running again. All threads run, in fast mode; a step ends when the chosen one has made it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use trilane_isa::nyuzi::Instruction;
use trilane_isa::object::SymbolKind;
use trilane_isa::{Image, SourceLine, source_name};
use trilane_runtime::{Error, Simulation};
use trilane_sim::nyuzi::{Effect, Limits, Mode, Observer, Site, instruction_text};

use crate::build::Build;
use crate::run;

/// The most instructions of one move forwards, so that an endless loop hands back.
const LONGEST_MOVE: u64 = 20_000_000;
/// The instructions that are listed on each side of the next one.
const LISTED: u32 = 40;
const MEMORY_BYTES: u32 = 256;

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "to", rename_all = "camelCase")]
pub enum Move {
    Here,
    Start,
    End,
    NextInstruction,
    NextLine,
    PreviousInstruction,
    PreviousLine,
    Line { line: u32 },
    Moment { moment: u64 },
}

/// The moments at which a move may end.
#[derive(Clone, Copy)]
enum Goal {
    None,
    Address(u32),
    Instruction,
    /// The thread comes to another line of the program's own file: any, or this one.
    Line(Option<u32>),
}

/// The line of the program's own file, if any, from each address on.
type Lines = BTreeMap<u32, Option<u32>>;

fn own_lines(image: &Image, file: &str) -> Lines {
    let own = |line: &SourceLine| (&*line.file == file).then_some(line.line);
    let mut lines =
        Lines::from_iter(image.lines.iter().map(|it| (*it.0, it.1.as_ref().and_then(own))));
    // A prologue has no line, and counts as part of the first.
    for symbol in image.symbols.iter().filter(|it| it.kind == SymbolKind::Function) {
        let code = symbol.address..symbol.address.saturating_add(symbol.size);
        let first = lines.range(code.clone()).find_map(|it| *it.1);
        lines.range_mut(code).take_while(|it| it.1.is_none()).for_each(|it| *it.1 = first);
    }
    lines
}

/// Follows one thread.
struct Tracker {
    lines: Lines,
    thread: usize,
    goal: Goal,
    /// Whether to pause at the goal, or only to note it.
    pauses: bool,
    moment: u64,
    /// When the goal was last met.
    met: Option<u64>,
    /// The thread's latest line.
    line: Option<u32>,
    /// The address and bytes of its latest access to memory.
    access: Option<(u32, u32)>,
}

impl Tracker {
    fn line_at(&self, address: u32) -> Option<u32> {
        *self.lines.range(..=address).next_back()?.1
    }
}

impl Observer for Tracker {
    fn effect(&mut self, site: Site, effect: Effect<'_>) {
        self.access = match effect {
            _ if site.thread != self.thread => return,
            Effect::Load { address, size } | Effect::Store { address, size, .. } => {
                Some((address, size))
            }
            Effect::BlockStore { address, size, values, .. } => {
                Some((address, size * values.len() as u32))
            }
            Effect::ScatterStore { address, .. } => Some((address, 4)),
            _ => return,
        }
    }

    fn retired(&mut self, site: Site, next_pc: u32) {
        self.moment += 1;
        let is_met = match self.goal {
            _ if site.thread != self.thread => false,
            Goal::None => false,
            Goal::Address(address) => address == next_pc,
            Goal::Instruction => true,
            Goal::Line(wanted) => self.line_at(next_pc).is_some_and(|line| {
                self.line.replace(line) != Some(line) && wanted.is_none_or(|it| it == line)
            }),
        };
        if is_met {
            self.met = Some(self.moment);
        }
    }

    fn wants_pause(&mut self) -> bool {
        self.pauses && self.met.is_some()
    }
}

pub struct Stepper {
    simulation: Simulation<'static>,
    tracker: Tracker,
    /// The moment at which `main` begins.
    start: u64,
    output: Vec<u8>,
    ending: Option<Value>,
    /// Whether the last move gave up.
    is_cut: bool,
}

impl Stepper {
    /// Stands at the start of `main`, or of a program that has none.
    pub fn new(build: &Build) -> Result<Stepper, Error> {
        let mut stepper = Stepper::at_reset(build, 0)?;
        if let Some(main) = stepper.simulation.machine.image().symbol("main").map(|it| it.address) {
            stepper.advance(Goal::Address(main), true, LONGEST_MOVE)?;
            stepper.start = stepper.tracker.met.unwrap_or(0);
            if stepper.tracker.met.is_none() {
                return Stepper::at_reset(build, 0);
            }
        }
        Ok(stepper)
    }

    fn at_reset(build: &Build, thread: usize) -> Result<Stepper, Error> {
        let simulation = build.start()?;
        let tracker = Tracker {
            lines: own_lines(simulation.machine.image(), build.name()),
            thread,
            goal: Goal::None,
            pauses: false,
            moment: 0,
            met: None,
            line: None,
            access: None,
        };
        Ok(Stepper {
            simulation,
            tracker,
            start: 0,
            output: Vec::new(),
            ending: None,
            is_cut: false,
        })
    }

    /// Runs up to the moment `until`, or up to `goal` if it `pauses` there.
    fn advance(&mut self, goal: Goal, pauses: bool, until: u64) -> Result<(), Error> {
        let Stepper { simulation: Simulation { machine, .. }, tracker, output, ending, .. } = self;
        (tracker.goal, tracker.pauses, tracker.met) = (goal, pauses, None);
        tracker.line = tracker.line_at(machine.threads()[tracker.thread].pc());
        if ending.is_none() && tracker.moment < until {
            let limits = Limits::instructions(until);
            *ending = run::ending(&machine.run_observed(Mode::Fast, &limits, output, tracker)?);
        }
        Ok(())
    }

    /// Runs again from reset up to the moment `until`, and gives the last one that met `goal`.
    fn replay(&mut self, build: &Build, goal: Goal, until: u64) -> Result<Option<u64>, Error> {
        *self = Stepper { start: self.start, ..Stepper::at_reset(build, self.tracker.thread)? };
        self.advance(goal, false, until.max(self.start)).map(|()| self.tracker.met)
    }

    fn forward(&mut self, goal: Goal) -> Result<(), Error> {
        self.advance(goal, true, self.tracker.moment + LONGEST_MOVE)?;
        self.is_cut = self.tracker.met.is_none() && self.ending.is_none();
        Ok(())
    }

    fn back(&mut self, build: &Build, goal: Goal) -> Result<(), Error> {
        // An instruction that faults does not complete, so the moment before it is this one.
        let has_faulted = self.ending.as_ref().is_some_and(|it| it.get("fault").is_some());
        let before = self.tracker.moment.saturating_sub((!has_faulted).into());
        let moment = self.replay(build, goal, before)?.unwrap_or(0);
        if moment != self.tracker.moment {
            self.replay(build, Goal::None, moment)?;
        }
        Ok(())
    }

    pub fn go(&mut self, build: &Build, motion: Move, thread: usize) -> Result<(), Error> {
        let thread = thread.min(self.simulation.machine.threads().len() - 1);
        if thread != self.tracker.thread {
            (self.tracker.thread, self.tracker.access) = (thread, None);
        }
        self.is_cut = false;
        match motion {
            Move::Here => Ok(()),
            Move::Start => self.replay(build, Goal::None, 0).map(drop),
            Move::Moment { moment } => self.replay(build, Goal::None, moment).map(drop),
            Move::End => self.forward(Goal::None),
            Move::NextInstruction => self.forward(Goal::Instruction),
            Move::NextLine => self.forward(Goal::Line(None)),
            Move::Line { line } => self.forward(Goal::Line(Some(line))),
            Move::PreviousInstruction => self.back(build, Goal::Instruction),
            Move::PreviousLine => self.back(build, Goal::Line(None)),
        }
    }

    /// The thread, and the memory at `address`, or else around its latest access or its stack.
    pub fn show(&self, address: Option<u32>, display: (u32, u32)) -> Value {
        let (machine, tracker) = (&self.simulation.machine, &self.tracker);
        let (thread, memory, image) =
            (&machine.threads()[tracker.thread], machine.memory(), machine.image());
        run::show(machine, &self.output, display);

        let pc = thread.pc();
        let around = pc.saturating_sub(4 * LISTED)..pc.saturating_add(4 * LISTED);
        let is_code = |address: &u32| {
            let mut code = image.segments.iter().filter(|it| it.executable);
            code.any(|it| (it.address.into()..it.end()).contains(&u64::from(*address)))
        };
        let listing = around.step_by(4).filter(is_code).filter_map(|address| {
            let label = image.symbol_at(address).filter(|it| it.address == address);
            Some(json!({
                "address": address,
                "label": label.map(|it| source_name(&it.name)),
                "text": instruction_text(memory.word(address)?, address, image),
                "line": tracker.line_at(address),
            }))
        });
        let next = memory.word(pc).and_then(Instruction::decode_as_hardware);

        let stack = thread.scalars()[usize::from(trilane_isa::nyuzi::Scalar::SP.number())];
        let followed = tracker.access.map(|it| it.0).filter(|&it| it < memory.size());
        let first = address.map_or(followed.unwrap_or(stack) & !63, |it| it & !3);
        let words = (first..first.saturating_add(MEMORY_BYTES)).step_by(4);
        let variables = image.symbols.iter().filter(|it| it.kind != SymbolKind::Function);
        json!({
            "moment": tracker.moment,
            "start": self.start,
            "isCut": self.is_cut,
            "ending": self.ending,
            "thread": tracker.thread,
            "running": Vec::from_iter((0..machine.threads().len()).map(|it| machine.is_running(it))),
            "pc": pc,
            "function": image.symbol_at(pc).map(|it| source_name(&it.name)),
            "line": tracker.line_at(pc),
            "listing": Vec::from_iter(listing),
            "scalars": thread.scalars(),
            "vectors": thread.vectors(),
            "mask": next.and_then(|it| it.mask).map(|it| it.number()),
            "access": tracker.access,
            "address": first,
            "words": Vec::from_iter(words.map_while(|it| memory.word(it))),
            "variables": Vec::from_iter(variables.map(|it| (source_name(&it.name), it.address))),
        })
    }
}
