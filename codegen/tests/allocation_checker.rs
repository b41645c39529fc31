//! The checker must catch planted faults.

mod machine_model;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use machine_model::*;
use rand::rngs::SmallRng;
use rand::seq::IteratorRandom;
use rand::{Rng, SeedableRng};
use trilane_codegen::frame::{Options, check, finish};
use trilane_codegen::machine::*;
use trilane_codegen::regalloc::{
    Allocator, Assignment, Error, Home, LinearScan, Observer, Problem,
};

/// Spills, a call, a far access with an emergency save, and saved registers.
fn sample() -> (Machine, Body, Code) {
    let mut builder = Builder::new();
    let slot = builder.body.slots.push(SlotSize { bytes: 4096, align: 4 });
    let live: Vec<_> = (0..12).map(|_| builder.compute(SCALAR, &[])).collect();
    let frame = FrameOperand { area: Area::Slot(slot), offset: 2048, reach: TEN_BITS };
    builder.push(Kind::FrameStore(4), &[Operand::read(live[0])]).frame = Some(frame);
    builder.consume(&live);
    builder.call(&[Operand::read(live[1]).fixed(scalar(0))]);
    (0..2).for_each(|_| builder.consume(&live));
    let (machine, body) = (Machine::new(), builder.ret());
    let code = machine.finish(&body, None).unwrap();
    (machine, body, code)
}

fn complaint(plant: impl FnOnce(&mut Vec<Step>, &mut Frame)) -> String {
    let (machine, body, mut code) = sample();
    plant(&mut code.blocks[Label::from_u32(0)], &mut code.frame);
    check(&body, &machine.file, &machine.rules, &code).unwrap_err().to_string()
}

fn first(steps: &[Step], role: Role) -> usize {
    steps.iter().position(|step| step.role == role).unwrap()
}

#[test]
fn a_wrong_register_is_explained() {
    let mut builder = Builder::new();
    let values = [0; 2].map(|_| builder.compute(SCALAR, &[]));
    builder.consume(&values);
    let (machine, body) = (Machine::new(), builder.ret());
    let mut code = machine.finish(&body, None).unwrap();
    let step = &mut code.blocks[Label::from_u32(0)][3];
    let Action::Instruction { registers, .. } = &mut step.action else { panic!("{step:?}") };
    registers[0] = scalar(1);
    let message = check(&body, &machine.file, &machine.rules, &code).unwrap_err().to_string();
    assert_eq!(message, "inst3 (test) expects %0, but in label0, r0.1 holds %1");
}

#[test]
fn no_added_step_can_go() {
    for role in [Role::Spill, Role::Reload, Role::EmergencySave, Role::EmergencyRestore] {
        let message = complaint(|steps, _| drop(steps.remove(first(steps, role))));
        assert!(message.contains("expects"), "{role:?}: {message}");
    }
    let message = complaint(|steps, _| drop(steps.remove(first(steps, Role::FarAddress))));
    assert!(message.contains("for a frame address"), "{message}");
}

#[test]
fn a_shrink_wrapped_register_is_saved_and_restored_on_every_path() {
    let mut damaged = 0;
    for case in (0..200).map(|seed| trilane_codegen::case::Case::random(seed, 1)) {
        let (code, file) =
            (case.allocate(&LinearScan::default()).unwrap(), case.offered().unwrap());
        for (label, steps) in &code.blocks {
            for index in (0..steps.len()).filter(|&it| steps[it].saved_register().is_some()) {
                let mut code = code.clone();
                code.blocks[label].remove(index);
                assert!(check(&case.body, &file, &case.rules, &code).is_err(), "{}", case.name);
                damaged += 1;
            }
        }
    }
    assert!(damaged > 20, "{damaged}");
}

#[test]
fn a_callee_saved_register_must_be_saved() {
    let message = complaint(|_, frame| frame.saves.retain(|&(register, _)| register != scalar(8)));
    assert!(message.contains("r0.8, which has not been saved"), "{message}");
    let message = complaint(|_, frame| frame.saves.retain(|&(register, _)| register != scalar(13)));
    assert!(message.contains("does not save a pointer"), "{message}");
}

#[test]
fn a_spill_must_be_whole_in_reach_and_in_its_area() {
    let with_spill = |offset: Option<i32>, size| {
        complaint(|steps, _| {
            let index = first(steps, Role::Spill);
            let Action::Store { at, bytes, .. } = &mut steps[index].action else { panic!() };
            (at.offset, *bytes) = (offset.unwrap_or(at.offset), size);
        })
    };
    assert!(with_spill(None, 2).contains("only 2 bytes"));
    assert!(with_spill(Some(20_000), 4).contains("out of reach"));
    assert!(with_spill(Some(2048), 4).contains("outside the spill area"));
}

#[test]
fn an_instruction_may_not_be_lost() {
    let message = complaint(|steps, _| drop(steps.remove(1)));
    assert!(message.contains("out of order"), "{message}");
}

fn digest(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

/// Runs `code` along a seeded path, where each result is a digest of its instruction and inputs.
/// Returns what each instruction read.
fn trace(body: &Body, code: &Code, seed: u64) -> Vec<u64> {
    let mut path = SmallRng::seed_from_u64(seed);
    let (mut registers, mut memory) = (HashMap::<PReg, u64>::new(), HashMap::new());
    let mut far = HashMap::new();
    let (mut label, mut reads) = (Label::from_u32(0), Vec::new());
    for _ in 0..60 {
        for step in &code.blocks[label] {
            let read = |register| registers.get(&register).copied().unwrap_or_default();
            let place = |at: FrameAddress| match far.get(&at.base) {
                Some(&(held, address)) if held == read(at.base) => address,
                _ => (at.base, at.offset),
            };
            let operands = match step.action {
                Action::Instruction { ref registers, .. } => registers.to_vec(),
                Action::Copy { to, .. } | Action::Load { to, .. } | Action::Address { to, .. } => {
                    vec![to]
                }
                Action::Store { from, .. } => vec![from],
            };
            let value = match (step.inst, &step.action) {
                (Some(inst), _) => {
                    let instruction = &body.instructions[inst];
                    let all = instruction.operands.iter().zip(operands);
                    let (uses, results): (Vec<_>, Vec<_>) =
                        all.partition(|it| it.0.timing == Timing::Use);
                    let inputs = digest(uses.iter().map(|it| read(it.1)).collect::<Vec<_>>());
                    reads.push(inputs);
                    registers.extend(
                        instruction.clobbers.iter().flat_map(|it| it.iter()).map(|it| (it, 0)),
                    );
                    registers.extend(results.iter().map(|it| (it.1, digest((it.0.vreg, inputs)))));
                    continue;
                }
                (_, &Action::Copy { from, .. }) => read(from),
                (_, &Action::Load { at, .. }) => {
                    memory.get(&place(at)).copied().unwrap_or_default()
                }
                (_, &Action::Store { from, at, .. }) => {
                    memory.insert(place(at), read(from));
                    continue;
                }
                (_, &Action::Address { to, at }) => {
                    far.insert(to, (digest((at.base, at.offset)), (at.base, at.offset)));
                    digest((at.base, at.offset))
                }
                (None, Action::Instruction { .. }) => unreachable!(),
            };
            registers.insert(operands[0], value);
        }
        match &body.blocks[label].successors[..] {
            [] => break,
            next => label = next[path.random_range(0..next.len())],
        }
    }
    reads
}

fn corrupt(code: &mut Code, random: &mut SmallRng) {
    let label = Label::from_u32(random.random_range(0..code.blocks.len() as u32));
    let steps = &mut code.blocks[label];
    let index = random.random_range(0..steps.len());
    let is_added = steps[index].inst.is_none();
    let register = match (random.random_range(0..4), &mut steps[index].action) {
        (0, _) if is_added => return drop(steps.remove(index)),
        (1, _) if is_added => return steps.swap(index, index + 1),
        (2, Action::Load { at, bytes, .. } | Action::Store { at, bytes, .. }) => {
            return at.offset += *bytes as i32;
        }
        (choice, Action::Instruction { registers, .. }) => registers.get_mut(choice),
        (_, Action::Copy { from, .. } | Action::Store { from, .. }) => Some(from),
        (_, Action::Load { to, .. } | Action::Address { to, .. }) => Some(to),
    };
    if let Some(register) = register {
        *register = PReg::new(register.class(), random.random_range(0..4));
    }
}

#[test]
fn every_corruption_that_changes_a_run_is_caught() {
    const CORRUPTIONS: u64 = 10_000;
    let (mut harmful, mut rejected) = (0, 0);
    let cases = (0..).filter_map(|seed| {
        let (machine, body) = Machine::random(seed, 1);
        Some((seed, machine.finish(&body, Some(8)).ok()?, machine, body))
    });
    for (seed, code, machine, body) in cases.take(CORRUPTIONS as usize / 50) {
        let mut random = SmallRng::seed_from_u64(seed);
        let expected = [0, 1, 2].map(|path| trace(&body, &code, path));
        for attempt in 0..50 {
            let mut corrupted = code.clone();
            while corrupted.blocks == code.blocks {
                corrupt(&mut corrupted, &mut random);
            }
            let differs =
                (0..3).any(|path| trace(&body, &corrupted, path) != expected[path as usize]);
            let verdict = check(&body, &machine.file, &machine.rules, &corrupted);
            assert!(verdict.is_err() || !differs, "seed {seed}, attempt {attempt}");
            (harmful, rejected) =
                (harmful + u64::from(differs), rejected + u64::from(verdict.is_err()));
        }
    }
    println!("of {CORRUPTIONS} corruptions, {harmful} changed a run and {rejected} were rejected");
    assert!(harmful > CORRUPTIONS / 10, "only {harmful} corruptions changed anything");
}

/// Linear scan, but with one value's home changed from one point on.
struct Careless(u64);

impl Allocator for Careless {
    fn allocate(
        &self,
        problem: &Problem,
        observer: &mut dyn Observer,
    ) -> Result<Assignment, Error> {
        let mut assignment = LinearScan::default().allocate(problem, observer)?;
        let random = &mut SmallRng::seed_from_u64(self.0);
        for (class, registers) in problem.classes() {
            let Some(life) = problem.values(class).choose(random) else { continue };
            let point =
                problem.points().filter(|&point| life.covers(point)).choose(random).unwrap();
            let homes = registers.iter().map(|&it| Home::Register(it)).chain([Home::Memory]);
            assignment.place(life.ranges[0].value, point, homes.choose(random).unwrap());
        }
        Ok(assignment)
    }
}

#[test]
fn an_outside_allocator_is_checked_unasked_and_cannot_cause_a_panic() {
    let mut rejected = 0;
    for seed in 0..300 {
        let (machine, body) = Machine::random(seed, 1);
        let options = Options {
            name: "f",
            allocator: &Careless(seed),
            limit: Limit::of(Some(8)),
            verify: false,
        };
        match finish(&body, &machine.file, &machine.rules, &options) {
            Ok(code) => check(&body, &machine.file, &machine.rules, &code).unwrap(),
            Err(_) => rejected += 1,
        }
    }
    assert!(rejected > 100, "{rejected}");
}

#[test]
fn the_path_to_a_wrong_value_is_named() {
    let mut builder = Builder::new();
    let value = builder.compute(SCALAR, &[]);
    builder.branch(&[], &[1, 2]);
    builder.block(0, &[]);
    builder.jump(3, &[]);
    builder.block(0, &[]);
    builder.compute(SCALAR, &[]);
    builder.jump(3, &[]);
    builder.block(0, &[]);
    builder.consume(&[value]);
    let (machine, body) = (Machine::new(), builder.ret());
    let mut code = machine.finish(&body, None).unwrap();
    let step = &mut code.blocks[Label::from_u32(2)][0];
    let Action::Instruction { registers, .. } = &mut step.action else { panic!("{step:?}") };
    registers[0] = scalar(0);
    assert_eq!(
        check(&body, &machine.file, &machine.rules, &code).unwrap_err().to_string(),
        "inst6 (test) expects %0, but in label2, r0.0 holds %1, on the path label2 -> label3"
    );
}
