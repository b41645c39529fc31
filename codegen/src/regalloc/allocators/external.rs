//! An allocator in any language: a process that reads a problem as JSON and prints an assignment.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crossbeam::queue::SegQueue;
use serde::{Deserialize, Serialize};

use crate::machine::{Body, PReg, VReg};
use crate::process::{Dialogue, Process};
use crate::regalloc::{
    Allocator, Assignment, Decision, Error, Hint, Lifetime, LiveRange, Need, Observer, Point,
    Problem, Reservation, Use,
};
use crate::stored::Version;

const VERSION: u32 = 1;

pub struct External {
    process: Process,
    /// What its latest answer asked for. Until it has said that it reads lines, it may be waiting
    /// for the end of its input.
    keeps_alive: AtomicBool,
    omits_body: AtomicBool,
    idle: SegQueue<Dialogue<Answer>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    #[serde(rename = "version")]
    _version: Version<VERSION>,
    ranges: Vec<Kept>,
    #[serde(default)]
    keep_alive: bool,
    #[serde(default)]
    omit_body: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Kept {
    value: VReg,
    start: Point,
    end: Point,
    register: PReg,
}

impl External {
    pub fn named(command: &str) -> Result<Arc<dyn Allocator>, String> {
        let (keeps_alive, omits_body, idle) = Default::default();
        Ok(Arc::new(External { process: Process::named(command)?, keeps_alive, omits_body, idle }))
    }

    fn ask(&self, problem: &Problem) -> Result<Answer, String> {
        let question = question(problem, !self.omits_body.load(Relaxed));
        let mut dialogue =
            self.idle.pop().map_or_else(|| self.process.start("an assignment"), Ok)?;
        let answer = if self.keeps_alive.load(Relaxed) {
            let answer = dialogue.ask(&question)?;
            if answer.keep_alive {
                self.idle.push(dialogue);
            }
            answer
        } else {
            dialogue.ask_last(&question)?
        };
        self.keeps_alive.store(answer.keep_alive, Relaxed);
        self.omits_body.store(answer.omit_body, Relaxed);
        Ok(answer)
    }
}

impl Allocator for External {
    fn allocate(
        &self,
        problem: &Problem,
        observer: &mut dyn Observer,
    ) -> Result<Assignment, Error> {
        let failed =
            |cause: String| Error::Failed(format!("{}: {cause}", self.process.path().display()));
        let answer = self.ask(problem).map_err(failed)?;
        let mut assignment = Assignment::default();
        for &Kept { value, start, end, register } in &answer.ranges {
            if start >= end {
                return Err(failed(format!("a range of {value} ends no later than it starts")));
            }
            assignment.keep(LiveRange { start, end, value }, register);
        }
        assignment.check_names(problem)?;
        for Kept { value, start, end, register } in answer.ranges {
            let reason = format_args!("the outside allocator chose it");
            observer.considered(&[LiveRange { start, end, value }]);
            observer.decided(value, start, Decision::Assign(register), reason);
        }
        Ok(assignment)
    }

    fn process(&self) -> Option<&Process> {
        Some(&self.process)
    }
}

#[derive(Serialize)]
struct Question<'a> {
    version: Version<VERSION>,
    name: &'a str,
    classes: Vec<Class<'a>>,
    blocks: Vec<Stretch>,
    loops: Vec<Stretch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<&'a Body>,
}

#[derive(Serialize)]
struct Stretch {
    start: Point,
    end: Point,
    frequency: f32,
    depth: usize,
}

#[derive(Serialize)]
struct Class<'a> {
    registers: Vec<Register<'a>>,
    values: Vec<Value>,
}

#[derive(Serialize)]
struct Register<'a> {
    name: PReg,
    callee_saved: bool,
    reserved: &'a [Reservation],
}

#[derive(Serialize)]
struct Value {
    value: VReg,
    rematerializable: bool,
    ranges: Vec<[Point; 2]>,
    uses: Vec<Mention>,
}

#[derive(Serialize)]
struct Mention {
    point: Point,
    need: Need,
    hint: Option<Hint>,
    frequency: f32,
}

fn question<'a>(problem: &'a Problem, has_body: bool) -> Question<'a> {
    let register = |&name: &PReg| Register {
        name,
        callee_saved: problem.is_callee_saved(name),
        reserved: problem.reservations(name),
    };
    let mention = |&Use { point, need, hint }: &Use| Mention {
        point,
        need,
        hint,
        frequency: problem.frequency(point),
    };
    let value = |life: Lifetime| Value {
        value: life.ranges[0].value,
        rematerializable: problem.is_rematerializable(life.ranges[0].value),
        ranges: life.ranges.iter().map(|it| [it.start, it.end]).collect(),
        uses: life.uses.iter().map(mention).collect(),
    };
    let classes = problem.classes().map(|(class, registers)| Class {
        registers: registers.iter().map(register).collect(),
        values: problem.values(class).map(value).collect(),
    });
    let (flow, body) = (&problem.flow, problem.body());
    let stretch = |start, end| Stretch {
        start,
        end,
        frequency: flow.frequency(start),
        depth: flow.loops_around(start).count(),
    };
    Question {
        version: Version,
        name: problem.name(),
        classes: classes.collect(),
        blocks: body.blocks.keys().map(|it| stretch(flow.start(it), flow.end(it))).collect(),
        loops: flow.loops().iter().map(|it| stretch(it.start, it.end)).collect(),
        body: has_body.then_some(body),
    }
}
