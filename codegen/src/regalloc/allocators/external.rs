//! An allocator in any language: a process that reads a problem as JSON and prints an assignment.

use std::io::{BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::machine::{PReg, VReg};
use crate::regalloc::{
    Allocator, Assignment, Decision, Error, Lifetime, LiveRange, Observer, Point, Problem, Use,
};
use crate::stored::Version;

const VERSION: u32 = 1;

pub struct External(PathBuf);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    #[serde(rename = "version")]
    _version: Version<VERSION>,
    ranges: Vec<Kept>,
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
    pub fn at(path: &str) -> Result<Arc<dyn Allocator>, String> {
        if path.is_empty() {
            return Err("name a program, as in exec:allocator.py".to_owned());
        }
        let path = std::fs::canonicalize(path).map_err(|cause| cause.to_string())?;
        Ok(Arc::new(External(path)))
    }

    fn ask(&self, question: &Value) -> Result<Answer, Box<dyn std::error::Error>> {
        let mut child =
            Command::new(&self.0).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (mut input, output) =
            child.stdin.take().zip(child.stdout.take()).ok_or("it has no pipes")?;
        let answer = std::thread::scope(|scope| {
            // A program that stops reading is judged by its status and its answer.
            scope.spawn(move || _ = input.write_all(format!("{question}\n").as_bytes()));
            let answer = serde_json::from_reader::<_, Answer>(BufReader::new(output));
            if answer.as_ref().is_err_and(|cause| !cause.is_eof()) {
                _ = child.kill();
            }
            answer
        });
        match (child.wait()?, answer) {
            (status, Err(cause)) if status.success() || !cause.is_eof() => {
                Err(format!("its answer is not an assignment: {cause}").into())
            }
            (status, Ok(answer)) if status.success() => Ok(answer),
            (status, _) => Err(status.to_string().into()),
        }
    }
}

impl Allocator for External {
    fn allocate(
        &self,
        problem: &Problem,
        observer: &mut dyn Observer,
    ) -> Result<Assignment, Error> {
        let failed = |cause: String| Error::Failed(format!("{}: {cause}", self.0.display()));
        let answer = self.ask(&question(problem)).map_err(|cause| failed(cause.to_string()))?;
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
}

fn question(problem: &Problem) -> Value {
    let register = |&register: &PReg| {
        let reserved = problem.reservations(register).iter();
        json!({
            "name": register,
            "callee_saved": problem.is_callee_saved(register),
            "reserved": Value::from_iter(reserved.map(|it| json!({ "point": it.point, "owner": it.owner }))),
        })
    };
    let describe = |it: &Use| {
        let frequency = problem.frequency(it.point);
        json!({ "point": it.point, "need": it.need, "hint": it.hint, "frequency": frequency })
    };
    let value = |life: Lifetime| {
        json!({
            "value": life.ranges[0].value,
            "rematerializable": problem.is_rematerializable(life.ranges[0].value),
            "ranges": Value::from_iter(life.ranges.iter().map(|it| json!([it.start, it.end]))),
            "uses": Value::from_iter(life.uses.iter().map(describe)),
        })
    };
    let classes = problem.classes().map(|(class, registers)| {
        json!({
            "registers": Value::from_iter(registers.iter().map(register)),
            "values": Value::from_iter(problem.values(class).map(value)),
        })
    });
    json!({ "version": VERSION, "classes": Value::from_iter(classes), "body": problem.body() })
}
