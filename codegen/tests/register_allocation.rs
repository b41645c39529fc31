//! Allocation is correct on generated functions, and good on the shapes that matter.

mod machine_model;

use std::collections::BTreeSet;
use std::time::Instant;

use machine_model::*;
use trilane_codegen::frame::{self, Error, Options};
use trilane_codegen::machine::*;
use trilane_codegen::regalloc::{
    self, Allocator, Assignment, Decision, Home, Need, Observer, Point, Problem, Registry,
};

/// `TRILANE_SEEDS` asks for a longer run.
fn seeds() -> u64 {
    std::env::var("TRILANE_SEEDS").map_or(400, |count| count.parse().unwrap())
}

#[test]
fn scarce_registers_still_give_correct_code() {
    for seed in 0..seeds() {
        let (machine, body) = random::problem(seed, 1 + seed as u32 % 4);
        let Err(Error::TooFewRegisters { minimum, .. }) = machine.finish(&body, Some(0)) else {
            panic!("seed {seed}: no registers were enough");
        };
        let below = machine.finish(&body, Some(minimum - 1));
        assert!(matches!(below, Err(Error::TooFewRegisters { .. })), "seed {seed}");
        for limit in [Some(minimum), Some(minimum + 1), Some(minimum + 3), None] {
            if let Err(error) = machine.finish(&body, limit) {
                panic!("seed {seed}, limit {limit:?}: {error}");
            }
        }
    }
}

#[test]
fn too_few_registers_is_an_error_that_gives_the_minimum() {
    let mut builder = Builder::new();
    let inputs = [0; 3].map(|_| builder.compute(VECTOR, &[]));
    builder.compute(VECTOR, &inputs);
    let error = Machine::new().finish(&builder.ret(), Some(2)).unwrap_err();
    assert_eq!(error.to_string(), "too few vector registers: the limit is 2, and the minimum is 3");
}

/// Keeps each value in a register only where it must. It uses nothing but the public interface.
struct SpillAll;

impl Allocator for SpillAll {
    fn allocate(
        &self,
        problem: &Problem,
        _: &mut dyn Observer,
    ) -> Result<Assignment, regalloc::Error> {
        let mut assignment = Assignment::default();
        for (class, registers) in problem.classes() {
            let mut taken = BTreeSet::new();
            for &register in registers {
                taken.extend(problem.reservations(register).iter().map(|it| (register, it.point)));
            }
            // Early definitions have the least choice, so they choose first.
            let mut visits = Vec::new();
            for life in problem.values(class) {
                let mut uses = life.uses.iter().filter(|it| it.need.is_register());
                while let Some(first) = uses.next() {
                    let is_early = first.need == Need::EarlyRegister;
                    let last = if is_early { uses.next().unwrap() } else { first };
                    visits.push((!is_early, [first.point, last.point], life.ranges[0].value));
                }
            }
            visits.sort();
            visits.dedup();
            for (_, points, value) in visits {
                let is_free = |it: &&PReg| points.iter().all(|&at| !taken.contains(&(**it, at)));
                let register = *registers.iter().find(is_free).unwrap();
                taken.extend(points.map(|point| (register, point)));
                assignment.place(value, points[0], Home::Register(register));
                assignment.place(value, points[1].next(), Home::Memory);
            }
        }
        Ok(assignment)
    }
}

#[test]
fn an_outside_allocator_shares_resolution_and_the_checker() {
    let mut registry = Registry::default();
    registry.add("spill-all", SpillAll);
    assert_eq!(registry.names().collect::<Vec<_>>(), ["linear-scan", "spill-all"]);
    let options =
        Options { allocator: registry.get("spill-all").unwrap(), limit: Some(12), verify: true };
    for seed in 0..seeds() / 2 {
        let (machine, body) = random::problem(seed, 2);
        if let Err(error) = frame::finish(&body, &machine.file, &machine.rules, &options) {
            panic!("seed {seed}: {error}");
        }
    }
}

#[test]
fn an_observer_hears_who_displaced_whom() {
    struct Log(Vec<(VReg, Decision)>);
    impl Observer for Log {
        fn decided(&mut self, value: VReg, _: Point, decision: Decision) {
            self.0.push((value, decision));
        }
    }
    let mut builder = Builder::new();
    let [late, soon, last] = [0; 3].map(|_| builder.compute(SCALAR, &[]));
    builder.consume(&[soon, last, late]);
    let (machine, mut log) = (Machine::new(), Log(Vec::new()));
    let allocator = &regalloc::LinearScan::default();
    let options = Options { allocator, limit: Some(2), verify: true };
    frame::finish_observed(&builder.ret(), &machine.file, &machine.rules, &options, &mut log)
        .unwrap();
    assert_eq!(log.0[2..4], [(late, Decision::EvictFor(last)), (late, Decision::Spill)]);
}

/// The roles of the steps that allocation added to a block.
fn added(code: &Code, block: u32) -> Vec<Role> {
    let roles = code.blocks[Label::from_u32(block)].iter().map(|step| step.role);
    roles.filter(|role| !matches!(role, Role::Selected(_))).collect()
}

/// A loop (blocks 1 and 2) with a counter and `inner` invariants, which `outer` values outlive.
fn counted_loop(inner: usize, outer: usize, calls: bool, limit: Option<u32>) -> Code {
    let mut builder = Builder::new();
    let outer: Vec<_> = (0..outer).map(|_| builder.compute(SCALAR, &[])).collect();
    let inner: Vec<_> = (0..inner).map(|_| builder.compute(SCALAR, &[])).collect();
    let start = builder.compute(SCALAR, &[]);
    builder.consume(&outer);
    let [counter, next] = [0; 2].map(|_| builder.value(SCALAR));
    builder.jump(1, &[start]);
    builder.block(1, &[counter]);
    builder.consume(&inner);
    let temporary = builder.compute(SCALAR, &[counter]);
    builder.consume(&[temporary]);
    if calls {
        builder.call(&[]);
    }
    builder.push(Kind::Target(0), &[Operand::write(next).tied(1), Operand::read(counter)]);
    builder.branch(&[Operand::read(next)], &[2, 3]);
    builder.block(1, &[]);
    builder.jump(1, &[next]);
    builder.block(0, &[]);
    builder.consume(&outer);
    Machine::new().finish(&builder.ret(), limit).unwrap()
}

#[test]
fn spills_stay_out_of_a_loop_that_fits() {
    for code in [counted_loop(4, 10, false, Some(6)), counted_loop(3, 10, true, None)] {
        assert!(count(&code, Role::Spill) > 0);
        assert_eq!([added(&code, 1), added(&code, 2)], [[], []]);
    }
}

#[test]
fn a_loop_that_does_not_fit_reloads_invariants_and_stores_nothing() {
    let code = counted_loop(5, 3, false, Some(6));
    assert_eq!([added(&code, 1), added(&code, 2)].concat(), [Role::Reload]);
}

#[test]
fn values_go_straight_to_their_fixed_registers() {
    let mut builder = Builder::new();
    let temporary = builder.compute(SCALAR, &[]);
    let [second, first] = [0; 2].map(|_| builder.compute(SCALAR, &[temporary]));
    let result = builder.value(SCALAR);
    let arguments = [Operand::read(first).fixed(scalar(0)), Operand::read(second).fixed(scalar(1))];
    builder.call(&[arguments[0], arguments[1], Operand::write(result).fixed(scalar(0))]);
    builder.push(Kind::Return, &[Operand::read(result).fixed(scalar(0))]);
    let code = Machine::new().finish(&builder.build(), None).unwrap();
    assert_eq!(added(&code, 0), []);
    assert_eq!(code.frame.saves.len(), 1, "only the link register");
}

#[test]
fn a_constant_is_computed_after_a_call_and_not_before() {
    let mut builder = Builder::new();
    let constant = builder.value(SCALAR);
    builder.push(Kind::Target(0), &[Operand::write(constant)]).rematerializable = true;
    builder.call(&[]);
    builder.consume(&[constant]);
    let body = builder.ret();
    let code = Machine::new().finish(&body, None).unwrap();
    assert_eq!(added(&code, 0), [Role::Rematerialize]);
    assert_eq!(code.blocks[Label::from_u32(0)].len(), body.instructions.len());
}

#[test]
fn a_call_on_one_path_costs_the_other_nothing() {
    let mut builder = Builder::new();
    let value = builder.compute(VECTOR, &[]);
    builder.branch(&[], &[1, 2]);
    builder.block(0, &[]);
    builder.call(&[]);
    builder.jump(3, &[]);
    builder.block(0, &[]);
    builder.jump(3, &[]);
    builder.block(0, &[]);
    builder.consume(&[value]);
    let code = Machine::new().finish(&builder.ret(), None).unwrap();
    assert_eq!(added(&code, 1), [Role::Spill, Role::Reload]);
    assert_eq!([0, 2, 3].map(|block| added(&code, block).len()), [0; 3]);
}

#[test]
fn spill_slots_and_unbounded_registers_are_reused() {
    let mut builder = Builder::new();
    for _ in 0..50 {
        let values = [0; 4].map(|_| builder.compute(VECTOR, &[]));
        builder.consume(&values);
    }
    let (mut machine, body) = (Machine::new(), builder.ret());
    machine.file.classes[1].allocatable = None;
    machine.file.callee_saved = RegisterSet::default();
    let free = machine.finish(&body, None).unwrap();
    let used = free.blocks.values().flatten().flat_map(|step| match &step.action {
        Action::Instruction { registers, .. } => registers.clone(),
        other => panic!("{other:?} is needless"),
    });
    assert_eq!(used.collect::<BTreeSet<_>>().len(), 4);
    assert_eq!(machine.finish(&body, Some(2)).unwrap().frame.local_bytes, 2 * 64);
}

/// A chain of tests, each with its own value that only a far exit reads.
fn early_exits(count: u32) -> (Machine, Body) {
    let mut builder = Builder::new();
    let mut values = Vec::new();
    for index in 0..count {
        values.push(builder.compute(SCALAR, &[]));
        builder.branch(&[], &[index + 1, count + 1 + index]);
        builder.block(0, &[]);
    }
    let result = builder.value(SCALAR);
    builder.push(Kind::Return, &[]);
    for value in values {
        builder.block(0, &[]);
        builder.jump(2 * count + 1, &[value]);
    }
    builder.block(0, &[result]);
    builder.consume(&[result]);
    (Machine::new(), builder.ret())
}

/// One block in which all values are live at once.
fn all_live(count: u32) -> (Machine, Body) {
    let mut builder = Builder::new();
    let values: Vec<_> = (0..count).map(|_| builder.compute(SCALAR, &[])).collect();
    for &value in &values {
        builder.call(&[Operand::read(value).fixed(scalar(0))]);
    }
    (Machine::new(), builder.ret())
}

#[test]
fn time_is_about_linear() {
    let shapes: [fn(u32) -> (Machine, Body); 3] =
        [early_exits, all_live, |size| random::problem(1, size / 40)];
    for (shape, make) in shapes.into_iter().enumerate() {
        let [small, large] = [1_000, 32_000].map(|size| {
            let (machine, body) = make(size);
            let run = |_| {
                let start = Instant::now();
                machine.finish(&body, None).unwrap();
                start.elapsed().as_secs_f64() / body.instructions.len() as f64
            };
            (0..3).map(run).fold(f64::INFINITY, f64::min)
        });
        println!("shape {shape}: {small:e} and {large:e} seconds an instruction");
        // Quadratic time would give 32; the rest is room for caches and a busy machine.
        assert!(large < 16.0 * small, "shape {shape}");
    }
}
