//! The bound and the shrinker.

use trilane_codegen::Registry;
use trilane_codegen::case::Case;
use trilane_codegen::machine::*;
use trilane_codegen::regalloc::{Allocator, Assignment, Error, Observer, Optimal, Problem};
use trilane_ir::Origin;
use trilane_lab::allocation::{Fault, generated, shrink};

fn bound(case: &Case) -> f64 {
    Optimal::new(1).bound(&Problem::new(&case.body, &case.offered().unwrap())).least
}

/// One block that defines `count` values and then reads each in turn, `rounds` times over.
fn round_robin(count: usize, rounds: usize, limit: u32) -> Case {
    let mut body = Body::default();
    let values: Vec<_> =
        (0..count).map(|_| body.vregs.push(VRegInfo { class: Class(0), bytes: 4 })).collect();
    let mut push = |kind, operands: &[Operand]| {
        body.instructions.push(Instruction::new(kind, operands, Origin::UNKNOWN, "test"));
    };
    push(Kind::Entry, &[]);
    values.iter().for_each(|&value| push(Kind::Target(0), &[Operand::write(value)]));
    values.repeat(rounds).iter().for_each(|&value| push(Kind::Target(0), &[Operand::read(value)]));
    push(Kind::Return, &[]);
    let instructions = 0..body.instructions.len() as u32;
    body.blocks.push(MachineBlock { instructions, ..MachineBlock::default() });
    let mut case = Case::invented(body);
    case.limit = Some(limit);
    case
}

#[test]
fn the_bound_is_the_optimum_where_that_is_known() {
    // Each value that has no caller-saved register costs a store and a load.
    for (count, limit, expected) in [(3, 4, 0.0), (4, 4, 2.0), (5, 4, 4.0), (7, 4, 8.0)] {
        let bound = bound(&round_robin(count, 1, limit));
        assert!((bound - expected).abs() < 1e-3, "{count} values: {bound}");
    }
}

#[test]
fn no_allocator_beats_the_bound_and_optimal_often_meets_it() {
    let (registry, mut met, mut all) = (Registry::default(), 0, 0);
    for case in (0..150).map(generated).filter(|case| case.body.instructions.len() < 60) {
        let bound = bound(&case);
        let cost = |name| case.solve(&*registry.select(name).unwrap()).unwrap().cost;
        for name in registry.names() {
            assert!(bound <= cost(name).memory * 1.000_01, "{}: {name} beats {bound}", case.name);
        }
        let (optimal, default) = (cost("optimal"), cost(Registry::DEFAULT));
        assert!(
            optimal.memory <= default.memory && optimal.total() <= default.total(),
            "{}",
            case.name
        );
        all += usize::from(bound > 0.0);
        met += usize::from(bound > 0.0 && optimal.memory <= bound * 1.000_1);
    }
    assert!(met * 3 > all, "{met} of {all}");
}

/// Gives each value a register by its number, whatever else is in it.
struct Hasty;

impl Allocator for Hasty {
    fn allocate(&self, problem: &Problem, _: &mut dyn Observer) -> Result<Assignment, Error> {
        let mut assignment = Assignment::default();
        for (class, registers) in problem.classes() {
            for &range in problem.values(class).flat_map(|life| life.ranges) {
                assignment.keep(range, registers[range.value.as_u32() as usize % registers.len()]);
            }
        }
        Ok(assignment)
    }
}

#[test]
fn a_failing_case_shrinks_to_a_few_instructions() {
    let mut shrunk = 0;
    for case in (0..24).map(generated).filter(|case| case.body.instructions.len() > 30).take(4) {
        let Some(fault) = Fault::find(&case, &Hasty) else { continue };
        let fails = |case: &Case| Fault::find(case, &Hasty).is_some_and(|it| it.is_like(&fault));
        let small = shrink(&case, fails);
        assert!(fails(&Case::from_json(&small.to_json()).unwrap()));
        assert!(small.body.instructions.len() <= 10, "{}", small.listing(None));
        shrunk += 1;
    }
    assert!(shrunk >= 2);
}
