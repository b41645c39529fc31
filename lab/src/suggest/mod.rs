//! Finds the instructions that a program would gain most from.
//!
//! A profile gives each expression of the optimised program its cycles. The costliest become
//! instructions, one at a time, and the program runs again with each.

mod c;

use std::fmt;
use std::sync::Mutex;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use trilane_codegen::{CompiledFunction, Expression, Formula, Inspector, expressions};
use trilane_ir::{BinaryOp, Function, Op, Origin, UnaryOp};
use trilane_runtime::{Error, Program, Simulation, read_instructions};
use trilane_sim::nyuzi::{Config, Profile, Stats};

use crate::sweep::Experiment;

/// How many are measured for each that is wanted.
const TRIED: usize = 2;
/// Simple operations in a row that fit one stage of a pipeline.
const PER_STAGE: f32 = 3.0;

/// What `trilane suggest` finds. It prints as a C file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Suggestions {
    /// The cycles of the program as it is.
    pub cycles: u64,
    /// Those that save cycles, best first.
    pub instructions: Vec<Suggestion>,
}

/// One instruction, and what a run with it measured.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Suggestion {
    /// Its function's name.
    pub name: String,
    /// The function.
    pub c: String,
    /// The latency that it was given.
    pub latency: u32,
    /// Where it is computed most.
    pub place: String,
    /// The program's cycles with it.
    pub cycles: u64,
    /// The estimated area that it adds.
    pub area_mm2: f64,
}

/// The expressions of each function, and where its code came from.
#[derive(Default)]
struct Survey {
    expressions: Mutex<Vec<(String, Vec<Expression>)>>,
    compiled: Mutex<Vec<(String, CompiledFunction)>>,
}

impl Inspector for Survey {
    fn optimized(&self, name: &str, function: &Function) {
        let found = expressions(function);
        self.expressions.lock().iter_mut().for_each(|it| it.push((name.to_owned(), found.clone())));
    }

    fn compiled(&self, name: &str, function: &CompiledFunction) {
        self.compiled.lock().iter_mut().for_each(|it| it.push((name.to_owned(), function.clone())));
    }
}

struct Candidate {
    formula: Formula,
    /// The code that it would replace, as a function's name and an origin there.
    covers: FxHashSet<(String, Origin)>,
    /// The cycles that it may save.
    hope: f64,
    place: String,
}

/// Up to `count` instructions for `program`, which is built and run as in `experiment`. Where there
/// is a clang, what is measured is the C that is printed.
pub fn suggest(
    experiment: &Experiment<'_>,
    program: &Program,
    count: usize,
) -> Result<Suggestions, Error> {
    let (base, folder) = (&experiment.run.machine, trilane_runtime::leftovers::Temporary::new()?);
    let is_free = |name: &String| {
        base.instructions.iter().all(|it| it.name != *name)
            && program.module().is_none_or(|it| it.find(name).is_none())
    };
    let mut names = (1..).map(|it| format!("fused{it}")).filter(is_free);
    let (candidates, name) =
        (candidates(experiment, program, TRIED * count)?, names.clone().next().unwrap_or_default());
    let (mut machines, through_c) = (vec![base.clone()], experiment.source.has_clang());
    for Candidate { formula, .. } in &candidates {
        let (file, text) = match through_c {
            true => ("instruction.c", c::function(&name, formula)),
            false => {
                ("instruction.ll", formula.text().replace("@instruction", &format!("@{name}")))
            }
        };
        let (file, mut machine) = (folder.path().join(file), base.clone());
        std::fs::write(&file, text)?;
        machine.add_instruction(&format!(
            "{}:{name}:latency={}",
            file.display(),
            latency(formula, base)
        ))?;
        let mut plain = trilane_runtime::SourceOptions::default();
        plain.clang.clone_from(&experiment.source.clang);
        read_instructions(&mut machine, &plain)?;
        machines.push(machine);
    }
    let runs = experiment.try_machines(program, &machines).into_iter();
    let runs: Vec<Stats> = runs.map(|it| it.map_err(Error::Request)).collect::<Result<_, _>>()?;
    let area = |run: &Stats| run.estimate.as_ref().map_or(0.0, |it| it.total.area_mm2);
    let is_used = |run: &Stats| run.operations.contains_key(&name);
    let mut gains = Vec::from_iter(
        candidates
            .iter()
            .zip(&runs[1..])
            .filter(|it| is_used(it.1) && it.1.cycles < runs[0].cycles),
    );
    gains.sort_by_key(|it| it.1.cycles);
    let describe =
        |((Candidate { formula, place, .. }, run), name): ((&Candidate, &Stats), String)| {
            Suggestion {
                c: c::function(&name, formula),
                name,
                latency: latency(formula, base),
                place: place.clone(),
                cycles: run.cycles,
                area_mm2: area(run) - area(&runs[0]),
            }
        };
    Ok(Suggestions {
        cycles: runs[0].cycles,
        instructions: gains.into_iter().zip(&mut names).take(count).map(describe).collect(),
    })
}

/// Runs the program, and gives the formulas that promise most.
fn candidates(
    experiment: &Experiment<'_>,
    program: &Program,
    count: usize,
) -> Result<Vec<Candidate>, Error> {
    let (survey, mut build, mut options) =
        (Survey::default(), experiment.build, experiment.run.clone());
    build.inspector = Some(&survey);
    (options.is_detached, options.is_isolated) = (true, true);
    let executable = program.clone().executable(&build)?;
    let (mut simulation, mut profile) =
        (Simulation::new(&executable, &options)?, Profile::new(&executable.image));
    simulation.build = build;
    let stop = simulation.run(&mut std::io::sink(), &mut profile)?;
    simulation.outcome(stop).status?;
    let image = simulation.machine.image().clone();
    drop(simulation);

    let compiled = FxHashMap::from_iter(survey.compiled.into_inner().unwrap_or_default());
    let mut spent = FxHashMap::<(String, Origin), (u64, u32)>::default();
    for (pc, _, stalls) in profile.instructions() {
        let Some((symbol, function)) =
            image.symbol_at(pc).and_then(|it| Some((it, compiled.get(&it.name)?)))
        else {
            continue;
        };
        let marks = &function.marks
            [..function.marks.partition_point(|it| it.offset <= pc - symbol.address)];
        marks.last().into_iter().for_each(|it| {
            spent.entry((symbol.name.clone(), it.origin)).or_insert((0, pc)).0 += stalls.total()
        });
    }
    let mut by_text = std::collections::BTreeMap::new();
    for (name, found) in survey.expressions.into_inner().unwrap_or_default() {
        for Expression { formula, origins, .. } in found {
            let covers = Vec::from_iter(
                origins
                    .into_iter()
                    .map(|it| (name.clone(), it))
                    .filter(|it| spent.contains_key(it)),
            );
            if !covers.is_empty() {
                by_text
                    .entry(formula.text())
                    .or_insert((formula, FxHashSet::default()))
                    .1
                    .extend(covers);
            }
        }
    }
    let mut left = Vec::from_iter(by_text.into_values().map(|(formula, covers)| {
        let cycles: u64 = covers.iter().map(|it| spent[it].0).sum();
        let hottest = covers.iter().map(|it| (spent[it], &it.0)).max();
        let place = hottest
            .map(|((_, pc), name)| image.line_at(pc).map_or(name.clone(), ToString::to_string));
        let hope = cycles as f64 * (1.0 - 1.0 / (formula.operations().count() as f64 + 0.5));
        Candidate { formula, hope, place: place.unwrap_or_default(), covers }
    }));
    let mut chosen = Vec::new();
    while chosen.len() < count
        && let Some(best) =
            (0..left.len()).max_by(|&one, &other| left[one].hope.total_cmp(&left[other].hope))
    {
        // Its own parts would otherwise fill the list.
        let best = left.remove(best);
        left.iter_mut()
            .filter(|it| !it.covers.is_disjoint(&best.covers))
            .for_each(|it| it.hope /= 2.0);
        chosen.push(best);
    }
    Ok(chosen)
}

/// That of an integer instruction, and the further stages that its longest chain of operations needs.
fn latency(Formula { function }: &Formula, machine: &Config) -> u32 {
    use BinaryOp::*;
    let (cycles, mut ready) = (&machine.latency, function.per_value::<f32>());
    let stages = |latency: u32| latency.saturating_sub(cycles.integer) as f32 + 1.0;
    let mut longest = 0.0f32;
    for value in function.instructions() {
        let node = &function[value];
        let own = match node.op {
            Op::Binary(Mul) => stages(cycles.multiply),
            Op::Binary(UDiv | SDiv | URem | SRem) => stages(cycles.divide),
            Op::Binary(FDiv) => stages(cycles.float_divide),
            Op::Unary(UnaryOp::Sqrt) => stages(cycles.sqrt),
            Op::Binary(FAdd | FSub | FMul) | Op::FusedMultiplyAdd => stages(cycles.float),
            Op::Cast(_) if node.ty.is_float() || function[node.args[0]].ty.is_float() => {
                stages(cycles.float)
            }
            Op::Return => 0.0,
            _ => 1.0 / PER_STAGE,
        };
        ready[value] = node.args.iter().map(|&it| ready[it]).fold(0.0, f32::max) + own;
        longest = longest.max(ready[value]);
    }
    (cycles.integer - 1 + (longest - 0.01).ceil() as u32).min(60)
}

impl fmt::Display for Suggestions {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "// The program takes {} cycles as it is.", self.cycles)?;
        if self.instructions.is_empty() {
            return writeln!(
                out,
                "// No expression of up to three words saved any as an instruction."
            );
        }
        writeln!(
            out,
            "// Each gain below was measured by a run with that instruction alone, on a machine that the RTL\n// cannot be. Areas are estimates for comparing machines."
        )?;
        for Suggestion { name, c, latency, place, cycles, area_mm2 } in &self.instructions {
            let (speedup, saved) = (
                self.cycles as f64 / *cycles as f64,
                100.0 - 100.0 * *cycles as f64 / self.cycles as f64,
            );
            let place = place.replace(|it: char| it.is_control() || it == '\\', "?");
            writeln!(
                out,
                "\n// Saves {saved:.1}%: {cycles} cycles, a speed-up of {speedup:.2}, for {area_mm2:.4} mm². Mostly at {place}."
            )?;
            write!(out, "// --instruction FILE:{name}:latency={latency}\n{c}")?;
        }
        Ok(())
    }
}
