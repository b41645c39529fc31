//! How each value that passes from one iteration to the next does so in vectors.
//!
//! The instructions on the way from such a value to its next are its *cycle*. A reduction or a
//! choice keeps a result in each lane, and merges them after the loop. Any other cycle is cut: a
//! marker gives the value in every lane, and the rest of the iteration is plain vector code.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::{BinaryOp, Build, Builder, Function, Module, Node, Type, Value};

use super::super::plan::spine;
use super::super::shape::ACROSS;
use super::iteration::{Input, Iteration, Output};
use super::patterns::{self, Choice};
use super::straighten::straighten;

/// The longest cycle to repeat for each lane.
const MAX_SERIAL: usize = 24;

pub(super) enum Kind {
    Reduction(BinaryOp),
    /// It is replaced on some trips, as this one of the choices decides.
    Chosen(usize),
    /// The trip on which a choice was last made.
    When,
    /// A marker gives it.
    Cut,
}

/// What an instruction that looks across the lanes does. `usize` is a carried value's output.
pub(super) enum Marker {
    /// `[next]`: each lane gets that of the lane before.
    Previous(usize),
    /// `[step]`: each lane gets the sum of the steps before it.
    Scan(usize),
    /// Runs a cycle for one lane after another. Its operands are all that the cycle reads.
    Serial(Serial),
    /// `[serial]`: another value that the same cycle carries.
    Beside(usize),
}

pub(super) struct Serial {
    /// Each value that it carries: the output, the parameter, and the next value.
    pub members: Vec<(usize, Value, Value)>,
    pub nodes: Vec<(Value, Node)>,
    /// What the nodes call each of the marker's operands.
    pub inputs: Vec<Value>,
}

#[derive(Default)]
pub(super) struct Carried {
    /// By output.
    pub kinds: FxHashMap<usize, Kind>,
    pub choices: Vec<Choice>,
    pub markers: FxHashMap<Value, Marker>,
}

/// Who uses each value of an iteration.
pub(super) struct Uses {
    pub users: SecondaryMap<Value, Vec<Value>>,
    /// Each carried parameter with its next value.
    links: Vec<(Value, Value)>,
}

impl Uses {
    fn new(iteration: &Iteration) -> Uses {
        let (function, mut users) = (&iteration.function, SecondaryMap::<Value, Vec<Value>>::new());
        for value in function.instructions() {
            function[value].args.iter().for_each(|&arg| users[arg].push(value));
        }
        let results = iteration.results();
        Uses {
            users,
            links: iteration
                .carried()
                .map(|(parameter, output)| (parameter, results[output]))
                .collect(),
        }
    }

    /// All that both depends on `parameter` and leads to it, in this trip or later ones.
    fn cycle(&self, iteration: &Iteration, parameter: Value) -> FxHashSet<Value> {
        let reach = |step: &dyn Fn(Value) -> Vec<Value>| {
            let (mut seen, mut work) = (FxHashSet::default(), step(parameter));
            while let Some(value) = work.pop() {
                if seen.insert(value) {
                    work.extend(step(value));
                }
            }
            seen
        };
        let links = || self.links.iter();
        let after = reach(&|value| {
            self.users[value]
                .iter()
                .copied()
                .chain(links().filter(|it| it.1 == value).map(|it| it.0))
                .collect()
        });
        let before = reach(&|value| {
            iteration.function[value]
                .args
                .iter()
                .copied()
                .chain(links().filter(|it| it.0 == value).map(|it| it.1))
                .collect()
        });
        &after & &before
    }
}

impl Carried {
    /// `reorders` says that sums of floats may be taken in any order.
    pub fn new(
        module: &Module,
        iteration: &mut Iteration,
        reorders: bool,
    ) -> Result<Carried, String> {
        let (mut this, uses) = (Carried::default(), Uses::new(iteration));
        let mut others = FxHashSet::default();
        for (parameter, output) in iteration.carried() {
            let cycle = uses.cycle(iteration, parameter);
            match patterns::reduction(
                iteration,
                &uses,
                &cycle,
                [parameter, iteration.results()[output]],
                reorders,
            ) {
                Some(op) => _ = this.kinds.insert(output, Kind::Reduction(op)),
                None => others.extend(cycle),
            }
        }
        straighten(module, iteration, &others)
            .ok_or("an inner loop or a load passes a value on to the next iteration")?;
        this.find_choices(module, iteration);
        this.cut_cycles(module, iteration)?;
        Ok(this)
    }

    fn find_choices(&mut self, module: &Module, iteration: &mut Iteration) {
        let (uses, end) = (Uses::new(iteration), iteration.end());
        for mut choice in
            patterns::choices(iteration, &uses, |output| !self.kinds.contains_key(&output))
        {
            self.kinds
                .extend(choice.members.iter().map(|&it| (it, Kind::Chosen(self.choices.len()))));
            choice.when = iteration.outputs.len();
            self.kinds.insert(choice.when, Kind::When);
            iteration.outputs.push(Output::When);
            let trip = iteration
                .inputs
                .iter()
                .position(|it| matches!(it, Input::Trip))
                .map(|it| iteration.function.params[it]);
            let before = iteration.add_input(Input::Carried(choice.when), Type::I32);
            let mut builder = at_end(module, iteration);
            let now = builder.trunc(trip.expect("each iteration has its number"), Type::I32);
            let (yes, no) = if choice.replaces_if { (now, before) } else { (before, now) };
            let when = builder.select(choice.condition, yes, no);
            iteration.function[end].args.push(when);
            self.choices.push(choice);
        }
    }

    fn cut_cycles(&mut self, module: &Module, iteration: &mut Iteration) -> Result<(), String> {
        let (uses, end, all) =
            (Uses::new(iteration), iteration.end(), Vec::from_iter(iteration.carried()));
        let (results, mut cuts) = (iteration.results().to_vec(), Vec::new());
        let cycles = Vec::from_iter(all.iter().map(|it| uses.cycle(iteration, it.0)));
        for (&(parameter, output), cycle) in all.iter().zip(cycles) {
            if self.kinds.contains_key(&output) {
                continue;
            }
            let members = Vec::from_iter(
                all.iter().filter(|it| cycle.contains(&it.0)).map(|it| (it.1, it.0, results[it.1])),
            );
            let mut builder = at_end(module, iteration);
            let step = (members.len() == 1)
                .then(|| patterns::step(&mut builder, &cycle, parameter, results[output]))
                .flatten();
            let (marker, operands) = match step {
                _ if cycle.is_empty() => (Marker::Previous(output), vec![results[output]]),
                Some(step) => (Marker::Scan(output), vec![step]),
                None => {
                    let serial = serial(&mut builder, &cycle, members.clone())?;
                    let operands = serial.inputs.clone();
                    (Marker::Serial(serial), operands)
                }
            };
            let mut cut = |(output, parameter): (usize, Value), marker, operands: &[Value]| {
                let value = builder.emit(ACROSS, builder.ty(parameter), operands);
                self.kinds.insert(output, Kind::Cut);
                self.markers.insert(value, marker);
                cuts.push((parameter, output, value));
                value
            };
            let first = cut((output, parameter), marker, &operands);
            for &(output, parameter, _) in members.iter().skip(1) {
                cut((output, parameter), Marker::Beside(output), &[first]);
            }
        }
        for value in Vec::from_iter(iteration.function.instructions()) {
            for arg in &mut iteration.function[value].args {
                *arg = cuts.iter().find(|it| it.0 == *arg).map_or(*arg, |it| it.2);
            }
        }
        // A marker keeps its own state, so it is all that the return must keep alive.
        cuts.iter().for_each(|it| iteration.function[end].args[it.1] = it.2);
        iteration.function.remove_dead_code();
        Ok(())
    }
}

fn at_end<'a>(module: &'a Module, iteration: &'a mut Iteration) -> Builder<'a, &'a mut Function> {
    let (block, origin) =
        (spine(&iteration.function).pop(), iteration.function[iteration.end()].origin);
    Builder::at(module, &mut iteration.function, block.expect("an iteration ends"), origin)
}

fn serial(
    builder: &mut Builder<'_, &mut Function>,
    cycle: &FxHashSet<Value>,
    members: Vec<(usize, Value, Value)>,
) -> Result<Serial, String> {
    let values = Vec::from_iter(builder.function.instructions().filter(|it| cycle.contains(it)));
    let mut nodes = Vec::from_iter(values.into_iter().map(|it| (it, builder.function[it].clone())));
    if nodes.len() > MAX_SERIAL || nodes.iter().any(|it| !it.1.op.is_pure() || it.1.op == ACROSS) {
        return Err("each iteration needs the result of the one before".to_owned());
    }
    patterns::add_conditionally(builder, cycle, &mut nodes, &members);
    // Operands come before their users, whatever the layout.
    let (mut ordered, mut inputs) = (Vec::<(Value, Node)>::new(), Vec::new());
    while let Some(index) =
        nodes.iter().position(|it| !it.1.args.iter().any(|arg| nodes.iter().any(|it| it.0 == *arg)))
    {
        let (_, node) = ordered.push_mut(nodes.remove(index));
        inputs.extend(node.args.iter().filter(|it| !cycle.contains(it)));
    }
    inputs.sort_unstable();
    inputs.dedup();
    Ok(Serial { members, nodes: ordered, inputs })
}
