//! Allocation is correct on generated functions, and good on the shapes that matter.

mod machine_model;

use std::collections::BTreeSet;
use std::time::Instant;

use machine_model::*;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use trilane_codegen::Registry;
use trilane_codegen::case::Case;
use trilane_codegen::frame::{self, Error, Options};
use trilane_codegen::machine::*;
use trilane_codegen::regalloc::{
    Decision, Home, LinearScan, LiveRange, Observer, Point, Problem, Scavenge,
};

/// `TRILANE_SEEDS` asks for a longer run.
fn seeds() -> u64 {
    std::env::var("TRILANE_SEEDS").map_or(400, |count| count.parse().unwrap())
}

#[test]
fn scarce_registers_still_give_correct_code() {
    for seed in 0..seeds() {
        let (machine, body) = Machine::random(seed, 1 + seed as u32 % 4);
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

/// At the least limit that works, a little above it, and with none.
fn limits(seed: u64, regions: u32) -> impl Iterator<Item = Case> {
    let mut case = Case::random(seed, regions);
    case.limit = Some(0);
    let Err(Error::TooFewRegisters { minimum, .. }) = case.offered() else { panic!("seed {seed}") };
    [Some(minimum), Some(minimum + 2), None].into_iter().map(move |limit| {
        case.limit = limit;
        case.clone()
    })
}

#[test]
fn every_allocator_and_option_gives_correct_code() {
    let registry = Registry::default();
    let options =
        ["spill=furthest", "split=conflict", "hints=off:coalesce=off", "remat=off:choice=rotate"];
    let options = options.map(|it| format!("linear-scan:{it}"));
    for name in registry.names().chain(options.iter().map(String::as_str)) {
        let allocator = registry.select(&name.replace("optimal", "optimal:budget=0")).unwrap();
        for case in (0..seeds() / 5).flat_map(|seed| limits(seed, 1 + seed as u32 % 3)) {
            if let Err(error) = case.allocate(&*allocator) {
                panic!("{name}, {}, limit {:?}: {error}", case.name, case.limit);
            }
        }
    }
}

/// The values that are live on entry to each block, parameters aside, by the textbook's iteration.
fn live_on_entry(body: &Body) -> Vec<BTreeSet<VReg>> {
    let mut sets = vec![BTreeSet::new(); body.blocks.len()];
    loop {
        let before = sets.clone();
        for (label, block) in body.blocks.iter().rev() {
            let onward = block.successors.iter().flat_map(|next| &sets[next.as_u32() as usize]);
            let mut live: BTreeSet<_> = onward.chain(&block.arguments).copied().collect();
            for inst in block.instructions.clone().rev().map(Inst::from_u32) {
                for operand in &body.instructions[inst].operands {
                    match operand.timing {
                        Timing::Use => live.insert(operand.vreg),
                        _ => live.remove(&operand.vreg),
                    };
                }
            }
            live.retain(|value| !block.parameters.contains(value));
            sets[label.as_u32() as usize] = live;
        }
        if sets == before {
            return sets;
        }
    }
}

#[test]
fn values_are_live_exactly_where_iteration_says() {
    for Case { name, body, file, .. } in (0..100).map(|seed| Case::random(seed, 6)) {
        let problem = Problem::new(&body, &file);
        for (block, expected) in body.blocks.values().zip(live_on_entry(&body)) {
            let entry = Point::before(Inst::from_u32(block.instructions.start));
            let values = body.vregs.keys().filter(|value| !block.parameters.contains(value));
            let found =
                BTreeSet::from_iter(values.filter(|&it| problem.lifetime(it).covers(entry)));
            assert_eq!(found, expected, "{name} at {entry}");
        }
    }
}

#[test]
fn any_profile_gives_correct_code() {
    let allocator = LinearScan::default();
    for (seed, mut case) in
        (0..seeds() / 2).flat_map(|seed| limits(seed, 3).map(move |it| (seed, it)))
    {
        let random = &mut SmallRng::seed_from_u64(seed);
        for block in case.body.blocks.values_mut() {
            block.frequency = [0.01, 1.0, 30.0, 900.0].choose(random).copied();
        }
        assert_eq!(case.allocate(&allocator).err(), None, "{}", case.name);
    }
}

#[test]
fn each_idea_lowers_the_cost() {
    let cost = |name: &str| -> f64 {
        let allocator = Registry::default().select(name).unwrap();
        let cases = (0..30).filter_map(|seed| limits(seed, 2).nth(1));
        cases.map(|case| (1.0 + case.solve(&*allocator).unwrap().cost.total()).ln()).sum()
    };
    for (better, worse) in [
        ("classic", "spill-all"),
        ("coloring", "classic"),
        ("greedy", "classic"),
        ("ssa", "classic"),
        ("optimal:budget=1", "linear-scan"),
        ("linear-scan", "classic"),
        ("linear-scan", "linear-scan:hints=off:coalesce=off"),
        ("linear-scan", "linear-scan:spill=furthest:split=conflict"),
    ] {
        assert!(cost(better) < cost(worse), "{better} against {worse}");
    }
}

#[test]
fn a_bad_name_or_option_lists_the_good_ones() {
    for (name, expected) in [
        ("gredy", "the choices are: classic, coloring, greedy, linear-scan, optimal, "),
        ("classic:fast", "it takes no options"),
        ("ssa:choice=any", "is not choice=rested|lowest|rotate"),
        ("linear-scan:hints", "`hints` is none of spill=weight|furthest, "),
        ("exec", "name a program"),
    ] {
        let message = Registry::default().select(name).err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_case_survives_its_text() {
    for case in (0..20).flat_map(|seed| limits(seed, 2)) {
        let copy = Case::from_json(&case.to_json()).unwrap();
        let [ours, theirs] = [&case, &copy]
            .map(|it| it.listing(Some(&it.allocate(&LinearScan::default()).unwrap())));
        assert_eq!((ours, case.to_json()), (theirs, copy.to_json()));
    }
}

#[test]
fn a_damaged_case_is_refused_or_solved() {
    let (registry, mut solved) = (Registry::default(), 0);
    let allocators: Vec<_> = registry.names().map(|name| registry.select(name).unwrap()).collect();
    for seed in 0..seeds() * 2 {
        let random = &mut SmallRng::seed_from_u64(seed);
        let mut text = Case::random(seed % 50, 1).to_json();
        let digits: Vec<_> =
            text.match_indices(|it: char| it.is_ascii_digit()).map(|it| it.0).collect();
        let at = *digits.choose(random).unwrap();
        let numbers = ["0", "1", "2", "5", "64", "999", "2147483647", "4294967295"];
        text.replace_range(at..=at, numbers.choose(random).unwrap());
        let Ok(case) = Case::from_json(&text) else { continue };
        solved += usize::from(case.solve(&**allocators.choose(random).unwrap()).is_ok());
    }
    assert!(solved > 50, "{solved}");
}

#[test]
fn an_observer_hears_who_displaced_whom() {
    struct Log(Vec<(VReg, Decision)>);
    impl Observer for Log {
        fn decided(&mut self, value: VReg, _: Point, decision: Decision, _: std::fmt::Arguments) {
            self.0.push((value, decision));
        }
    }
    let mut builder = Builder::new();
    let [late, soon, last] = [0; 3].map(|_| builder.compute(SCALAR, &[]));
    builder.consume(&[soon, last, late]);
    let (machine, mut log) = (Machine::new(), Log(Vec::new()));
    let allocator = &LinearScan::default();
    let options = Options { name: "f", allocator, limit: Limit::of(Some(2)), verify: true };
    frame::finish_observed(&builder.ret(), &machine.file, &machine.rules, &options, &mut log)
        .unwrap();
    assert_eq!(log.0[2..4], [(late, Decision::EvictFor(last)), (late, Decision::Spill)]);
}

#[derive(Default)]
struct AllocationLog {
    assigned: BTreeSet<PReg>,
    spills: usize,
    scans: usize,
    loans: u32,
    homes: Vec<(LiveRange, Home)>,
    live_points: u32,
}

impl Observer for AllocationLog {
    fn analyzed(&mut self, problem: &Problem) {
        let ranges = problem.body().vregs.keys().flat_map(|it| problem.lifetime(it).ranges);
        self.live_points = ranges.map(|it| it.end.index() - it.start.index()).sum();
    }

    fn scanned(&mut self, _: VReg, _: Point, active: &[(VReg, PReg)], _: &[(VReg, PReg)]) {
        assert_eq!(BTreeSet::from_iter(active.iter().map(|it| it.1)).len(), active.len());
        self.scans += usize::from(!active.is_empty());
    }

    fn decided(&mut self, _: VReg, _: Point, decision: Decision, reason: std::fmt::Arguments) {
        assert!(reason.to_string().contains(' '));
        match decision {
            Decision::Assign(register) => _ = self.assigned.insert(register),
            other => self.spills += usize::from(other == Decision::Spill),
        }
    }

    fn settled(&mut self, range: LiveRange, home: Home) {
        self.homes.push((range, home));
    }

    fn scavenged(&mut self, scavenge: Scavenge) {
        self.loans += u32::from(scavenge.register.is_some());
    }
}

#[test]
fn every_allocator_accounts_for_what_it_does() {
    let registry = Registry::default();
    for name in registry.names() {
        let (allocator, mut scans) = (registry.select(name).unwrap(), 0);
        for case in (0..10).flat_map(|seed| limits(seed, 1)) {
            let mut log = AllocationLog::default();
            let code = case.allocate_observed(&*allocator, &mut log).unwrap();
            assert_eq!(code.blocks, case.allocate(&*allocator).unwrap().blocks);
            let told = log.homes.iter().map(|(it, _)| it.end.index() - it.start.index());
            assert_eq!((told.sum(), log.loans), (log.live_points, code.scavenges), "{name}");
            let is_told = |home| !matches!(home, Home::Register(it) if !log.assigned.contains(&it));
            assert!(log.homes.iter().all(|it| is_told(it.1)), "{name}");
            assert!(log.spills > 0 || count(&code, Role::Reload) == 0, "{name}");
            scans += log.scans;
        }
        let is_scan = matches!(name, "linear-scan" | "classic");
        // Where it gains nothing, `optimal` gives the default's code.
        assert!(name == "optimal" || is_scan == (scans > 0), "{name}");
    }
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
    assert_eq!(added(&code, 1), [Role::Save, Role::Spill, Role::Reload, Role::Restore]);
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
fn every_allocator_takes_thousands_of_values_live_at_once() {
    let mut builder = Builder::new();
    let values: Vec<_> = (0..5_000).map(|_| builder.compute(SCALAR, &[])).collect();
    builder.consume(&values);
    let (case, registry) = (Case::invented(builder.ret()), Registry::default());
    for name in registry.names() {
        match case.allocate(&*registry.select(name).unwrap()) {
            Ok(code) => assert!((4_988..=5_000).contains(&count(&code, Role::Reload)), "{name}"),
            Err(error) => assert!(name == "ssa" && error.to_string().contains("live for over")),
        }
    }
}

/// A chain of loops, each of which defines a value that lives to the end.
fn all_live_across_loops(count: u32) -> (Machine, Body) {
    let (mut builder, mut values) = (Builder::new(), Vec::new());
    for header in (0..count / 4).map(|index| 3 * index + 1) {
        builder.jump(header, &[]);
        builder.block(1, &[]);
        values.push(builder.compute(SCALAR, &[]));
        builder.branch(&[], &[header + 1, header + 2]);
        builder.block(1, &[]);
        builder.jump(header, &[]);
        builder.block(0, &[]);
    }
    builder.consume(&values);
    (Machine::new(), builder.ret())
}

#[test]
fn time_is_about_linear() {
    let shapes: [fn(u32) -> (Machine, Body); 4] =
        [early_exits, all_live, all_live_across_loops, |size| Machine::random(1, size / 40)];
    for (shape, make) in shapes.into_iter().enumerate() {
        let [small, large] = [500, 16_000].map(|size| {
            let (machine, body) = make(size);
            let options = Options {
                name: "f",
                allocator: &LinearScan::default(),
                limit: Limit::of(None),
                verify: shape != 2,
            };
            let run = |_| {
                let start = Instant::now();
                frame::finish(&body, &machine.file, &machine.rules, &options).unwrap();
                start.elapsed().as_secs_f64() / body.instructions.len() as f64
            };
            (0..3).map(run).fold(f64::INFINITY, f64::min)
        });
        println!("shape {shape}: {small:e} and {large:e} seconds an instruction");
        // Quadratic time would give 32; the rest is room for caches and a busy machine.
        assert!(large < 16.0 * small, "shape {shape}");
    }
}
