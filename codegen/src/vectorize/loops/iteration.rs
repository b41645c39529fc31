//! One iteration of a loop, as a function for the engine.
//!
//! Its parameters are what it takes from before the loop and from the iteration before. Its one
//! return lists what it hands on. It has no way out of the loop: an early exit is only a marker.

use rustc_hash::FxHashMap;
use trilane_ir::{Block, Build, Builder, Function, Node, Op, Parameter, Replacements, Type, Value};

use super::super::canonicalize;
use super::super::shape::{ACROSS, MAX_STRIDE, Seed, Shape};
use super::candidate::Candidate;
use super::dependence::Touch;
use super::plan::Surroundings;
use super::reload::Reload;
use super::sum::{Atom, Sum};
use crate::analysis::Counter;

/// What a parameter stands for.
#[derive(Clone)]
pub(super) enum Input {
    /// A value from before the loop.
    Outer(Value),
    /// Where a run of addresses starts.
    Base(Sum),
    /// The number of the trip.
    Trip,
    Counter(Counter),
    /// What the iteration before has handed on, in this place among the outputs.
    Carried(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Output {
    /// The next value of this phi of the loop.
    Next(Value),
    /// A value of the loop that is used after it.
    Escaping(Value),
    /// The marker of an early exit.
    Exit,
    /// The trip on which a choice was last made.
    When,
    /// The next value of the [`Reload`].
    Reloaded,
}

pub(super) struct Iteration {
    pub function: Function,
    pub inputs: Vec<Input>,
    /// What each operand of the return is.
    pub outputs: Vec<Output>,
    /// The copy of each load and store.
    pub copies: FxHashMap<Value, Value>,
}

impl Iteration {
    pub fn new(
        around: Surroundings<'_>,
        candidate: &Candidate,
        touches: &[Touch],
        escaping: &[Value],
        reload: Option<&Reload>,
    ) -> Result<Iteration, String> {
        let Surroundings { module, function: source, nest, .. } = around;
        let (header, blocks) = (candidate.header, nest.graph.loops().blocks(candidate.header));
        let mut this = Iteration {
            function: Function::default(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            copies: FxHashMap::default(),
        };
        let mut handed_on = Vec::new();
        for &phi in source.phis(header) {
            let input = Counter::of_any(source, nest, header, phi).map_or_else(
                || {
                    handed_on.extend(around.ends(header, phi).map(|it| it.1));
                    this.outputs.push(Output::Next(phi));
                    Input::Carried(this.outputs.len() - 1)
                },
                Input::Counter,
            );
            let parameter = this.add_input(input, source[phi].ty);
            this.copies.insert(phi, parameter);
        }
        this.outputs.extend(escaping.iter().map(|&it| Output::Escaping(it)));
        handed_on.extend(escaping);

        let mut places = FxHashMap::<Block, Block>::default();
        let body = |block: Block| {
            &source.blocks[block][if block == header { source.phis(header).len() } else { 0 }..]
        };
        for &block in blocks {
            places.insert(block, this.function.add_block());
            for &value in body(block) {
                this.copies
                    .insert(value, this.function.append(places[&block], source[value].clone()));
            }
        }
        let end = this.function.add_block();
        for &value in blocks.iter().flat_map(|&it| body(it)) {
            let args = source[value].args.iter().map(|&it| this.copy_of(source, it)).collect();
            let node = &mut this.function[this.copies[&value]];
            node.args = args;
            if let Op::Phi(sources) = &mut node.op {
                sources.iter_mut().for_each(|it| *it = places[it]);
            }
            let inside = Vec::from_iter(node.op.successors().filter(|it| places.contains_key(it)));
            if inside.len() < node.op.successors().count() {
                (node.op, node.args) = (Op::Jump(inside[0]), Default::default());
            }
            node.op
                .successors_mut()
                .for_each(|it| *it = if *it == header { end } else { places[it] });
        }
        let mut results = Vec::from_iter(handed_on.into_iter().map(|it| this.copy_of(source, it)));
        for exit in &candidate.exits {
            let condition = this.copy_of(source, exit.condition);
            let origin = source[source.terminator(exit.block)].origin;
            let mut builder = Builder::at(module, &mut this.function, places[&exit.block], origin);
            let leaves = builder.xor(condition, u32::from(!exit.leaves_if));
            results.push(builder.emit(ACROSS, Type::I1, &[leaves]));
            this.outputs.push(Output::Exit);
        }
        let origin = source[source.terminator(candidate.latch)].origin;
        let mut replacements = Replacements::default();
        if let Some(reload) = reload {
            let (ty, mut choice) =
                (reload.first.1, this.function[this.copies[&reload.select]].clone());
            let carried = this.add_input(Input::Carried(this.outputs.len()), ty);
            (choice.ty, choice.args[reload.side], choice.args[3 - reload.side]) =
                (ty, this.copies[&reload.offered], carried);
            results.push(this.function.append(end, choice));
            this.outputs.push(Output::Reloaded);

            replacements.replace(this.copies[&reload.load], carried);
        }
        this.function.append(end, Node::new(Op::Return, Type::Void, &results, origin));
        replacements.apply(&mut this.function);
        this.step_addresses(around, header, touches);
        this.function =
            canonicalize(module, std::mem::take(&mut this.function)).map_err(|it| it.message)?;
        Ok(this)
    }

    pub fn add_input(&mut self, input: Input, ty: Type) -> Value {
        self.inputs.push(input);
        self.function.signature.params.push(Parameter::new(ty));
        let parameter =
            self.function.add(Node::new(Op::Param, ty, &[], trilane_ir::Origin::UNKNOWN));
        *self.function.params.push_mut(parameter)
    }

    fn copy_of(&mut self, source: &Function, value: Value) -> Value {
        if let Some(constant) = source.as_constant(value) {
            return self.function.constant(source[value].ty, constant.clone());
        }
        self.copies.get(&value).copied().unwrap_or_else(|| {
            let parameter = self.add_input(Input::Outer(value), source[value].ty);
            *self.copies.entry(value).or_insert(parameter)
        })
    }

    /// Computes each address that only steps from its start, so that the engine sees its stride.
    fn step_addresses(&mut self, around: Surroundings<'_>, header: Block, touches: &[Touch]) {
        let trip = self.add_input(Input::Trip, around.module.index_type());
        let (mut bases, mut steps) = (FxHashMap::<Sum, Value>::default(), FxHashMap::default());
        for touch in touches {
            let (stride, start) = touch.address.split(Atom::Trip(header));
            if let Some(stride) =
                stride.as_constant().filter(|it| it.unsigned_abs() < MAX_STRIDE && !start.varies())
            {
                let base = *bases
                    .entry(start.symbolic())
                    .or_insert_with(|| self.add_input(Input::Base(start.symbolic()), Type::PTR));
                steps.insert(self.copies[&touch.access], (base, stride, start.constant()));
            }
        }
        let mut builder = Builder::new(around.module, &mut self.function);
        builder.rewrite(|builder, value| {
            if let Some(&(base, stride, offset)) = steps.get(&value) {
                let index = if stride < 0 { builder.sub_from(0, trip) } else { trip };
                let at = if stride == 0 {
                    base
                } else {
                    builder.offset(base, index, stride.unsigned_abs())
                };
                builder.function[value].args[0] = builder.field(at, offset as u64);
            }
            true
        });
    }

    /// The return.
    pub fn end(&self) -> Value {
        let mut ends = self.function.layout.iter().map(|&it| self.function.terminator(it));
        ends.find(|&it| self.function[it].op == Op::Return).expect("an iteration ends")
    }

    /// What is handed on, in the order of the outputs.
    pub fn results(&self) -> &[Value] {
        &self.function[self.end()].args
    }

    /// Each parameter that the iteration before gives, with the place of its output.
    pub fn carried(&self) -> impl Iterator<Item = (Value, usize)> {
        self.function.params.iter().zip(&self.inputs).filter_map(|(&parameter, input)| match *input
        {
            Input::Carried(output) => Some((parameter, output)),
            _ => None,
        })
    }

    pub fn seeds(&self) -> impl Iterator<Item = Seed> {
        self.inputs.iter().zip(&self.function.params).map(|(input, &parameter)| {
            let shape = match input {
                Input::Outer(_) | Input::Base(_) => Shape::UNIFORM,
                Input::Trip => Shape::exact(1),
                Input::Counter(counter) if is_linear(counter, self.function[parameter].ty) => {
                    Shape::exact(counter.step)
                }
                Input::Counter(_) | Input::Carried(_) => Shape::Varying,
            };
            Seed { shape, is_small: false }
        })
    }
}

/// Whether the engine can take a counter as its first lane. A narrow one may wrap within a vector.
pub(super) fn is_linear(counter: &Counter, ty: Type) -> bool {
    counter.factor.is_none() && ty.int_bits().is_none_or(|it| it >= 32)
}
