//! The loops that lanes could run: counted, of moderate size, and with only plain instructions.

use trilane_ir::{BinaryOp, Block, Function, Op, Scalar, Type, Value};

use super::hints;
use super::plan::Surroundings;
use crate::analysis::Test;

/// Dependences are sought between all pairs of accesses, so these keep the work bounded.
const MAX_INSTRUCTIONS: usize = 600;
const MAX_ACCESSES: usize = 96;
const MAX_CARRIED: usize = 24;

/// A condition on which an iteration leaves the loop early.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pub block: Block,
    pub condition: Value,
    pub leaves_if: bool,
}

#[derive(Clone)]
pub(super) struct Candidate {
    pub header: Block,
    pub preheader: Block,
    pub latch: Block,
    /// What counts the trips.
    pub test: Test,
    pub exits: Vec<Exit>,
}

impl Candidate {
    pub fn new(around: Surroundings<'_>, header: Block) -> Result<Candidate, String> {
        let Surroundings { function, nest, .. } = around;
        let (loops, mut accesses) = (nest.graph.loops(), 0);
        for (count, value) in nest.instructions(function, header).enumerate() {
            check(around, value)?;
            accesses += usize::from(matches!(function[value].op, Op::Load(_) | Op::Store(_)));
            if count >= MAX_INSTRUCTIONS || accesses > MAX_ACCESSES {
                return Err(format!(
                    "it has over {MAX_INSTRUCTIONS} instructions or {MAX_ACCESSES} accesses; split it"
                ));
            }
        }
        let (Some(preheader), [latch]) =
            (nest.entry(header), &Vec::from_iter(nest.latches(header))[..])
        else {
            return Err("it goes round in more than one way, as with a `goto`".to_owned());
        };
        if hints::forbids(function, *latch) {
            return Err("a pragma forbids it, or the front end has vectorized it".to_owned());
        }
        if function.phis(header).len() > MAX_CARRIED || function.successors(preheader).count() > 1 {
            return Err("too much passes from one iteration to the next".to_owned());
        }
        let mut exits = Vec::new();
        for &block in loops.blocks(header) {
            let stays = |it: Block| loops.contains(header, it);
            let end = &function[function.terminator(block)];
            let is_certain = loops.innermost(block) == Some(header)
                && nest.graph.dominators().dominates(block, *latch);
            match end.op {
                _ if function.successors(block).all(stays) => {}
                Op::Branch([yes, _], _) if is_certain => split(
                    function,
                    Exit { block, condition: end.args[0], leaves_if: !stays(yes) },
                    &mut exits,
                ),
                _ => return Err(
                    "it is left from within a branch or an inner loop; test for that on every trip"
                        .to_owned(),
                ),
            }
        }
        let as_test = |(index, exit): (usize, &Exit)| {
            Some((index, Test::of_any(function, nest, header, exit.block, exit.condition)?))
        };
        let (index, test) = exits.iter().enumerate().rev().find_map(as_test).ok_or("its number of trips is not known when it starts; count to a bound that the loop does not change")?;
        if test.counter.step.unsigned_abs()
            >> (test.width(function, around.module.pointer_bits) - 1)
            != 0
        {
            return Err("its counter steps by half of its type or more".to_owned());
        }
        exits.remove(index);
        Ok(Candidate { header, preheader, latch: *latch, test, exits })
    }

    /// Whether every iteration runs whole. If not, the last is left to the scalar loop.
    pub fn runs_whole(&self) -> bool {
        self.exits.is_empty() && self.test.latch == self.latch
    }
}

/// Adds the exit, or its parts if either of two conditions takes it.
fn split(function: &Function, exit: Exit, exits: &mut Vec<Exit>) {
    let mut work = vec![exit.condition];
    while let Some(condition) = work.pop() {
        let is = |value: Value, truth: bool| function.as_bits(value) == Some(truth.into());
        match (&function[condition].op, &function[condition].args[..], exit.leaves_if) {
            _ if exits.len() + work.len() > MAX_CARRIED => exits.push(Exit { condition, ..exit }),
            (Op::Binary(BinaryOp::Or), both, true) | (Op::Binary(BinaryOp::And), both, false) => {
                work.extend(both)
            }
            (Op::Select, &[first, yes, second], true) if is(yes, true) => {
                work.extend([second, first])
            }
            (Op::Select, &[first, second, no], false) if is(no, false) => {
                work.extend([second, first])
            }
            _ => exits.push(Exit { condition, ..exit }),
        }
    }
}

fn check(around: Surroundings<'_>, value: Value) -> Result<(), String> {
    let (function, node) = (around.function, &around.function[value]);
    let reason = match node.op {
        Op::Load(access) | Op::Store(access) if !access.is_plain() => {
            "it has a volatile or atomic access"
        }
        Op::Call(_) | Op::Invoke(..) if !node.op.is_pure() => {
            let callee =
                function.callee(value).map_or("a pointer", |it| &around.module.globals[it].name);
            return Err(format!(
                "it calls {callee}, which may have effects; move the call out, or let it be inlined"
            ));
        }
        Op::MemoryCopy { .. } | Op::MemorySet(_) => "it copies or fills a block of memory",
        Op::Load(_) | Op::Store(_) | Op::Phi(_) | Op::Jump(_) | Op::Branch(..) | Op::Switch(_) => {
            ""
        }
        ref op if op.is_pure() => "",
        _ => "it has an atomic, an allocation or another effect that must keep its order",
    };
    let has_lanes = |ty: Type| {
        matches!(
            ty,
            Type::Void
                | Type::Scalar(
                    Scalar::Int(..=64) | Scalar::Float | Scalar::Double | Scalar::Pointer(0)
                )
        )
    };
    match node.args.iter().chain([&value]).map(|&it| function[it].ty).find(|&it| !has_lanes(it)) {
        Some(Type::Vector(..)) => Err("it uses vectors already".to_owned()),
        _ if !reason.is_empty() => Err(reason.to_owned()),
        Some(ty) => {
            Err(format!("no lane holds its type {}", around.module.aggregates.describe(ty)))
        }
        None => Ok(()),
    }
}
