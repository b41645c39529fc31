//! Linear scan beside the regalloc2 crate, on the same problems and under one cost model.
//!
//! ```sh
//! trilane regalloc dump PROGRAM.ll --target x86 -o cases
//! cargo bench -p trilane-lab --features regalloc2 --bench regalloc2 -- "$PWD"/cases/*.json
//! ```
//!
//! Each time is the least of several runs, from the function to the list of moves.

use std::collections::HashSet;
use std::hint::black_box;
use std::time::{Duration, Instant};

use regalloc2::{
    self as theirs, Block, Inst, InstRange, OperandConstraint, OperandKind, OperandPos,
};
use trilane_codegen::Registry;
use trilane_codegen::case::{Case, Cost};
use trilane_codegen::machine::{self as ours, Constraint, Kind, Timing};
use trilane_codegen::regalloc::{Point, Problem};

/// The command's own.
#[global_allocator]
static HEAP: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RUNS: usize = 11;
/// regalloc2 cannot rematerialise, so the second is the like-for-like one.
const OURS: [&str; 2] = ["linear-scan", "linear-scan:remat=off"];
const CLASSES: [theirs::RegClass; 3] =
    [theirs::RegClass::Int, theirs::RegClass::Float, theirs::RegClass::Vector];

fn register(register: ours::PReg) -> theirs::PReg {
    theirs::PReg::new(register.index() as usize, CLASSES[usize::from(register.class().0)])
}

struct Node {
    instructions: InstRange,
    successors: Vec<Block>,
    predecessors: Vec<Block>,
    parameters: Vec<theirs::VReg>,
    arguments: Vec<theirs::VReg>,
}

struct Function {
    blocks: Vec<Node>,
    operands: Vec<Vec<theirs::Operand>>,
    clobbers: Vec<theirs::PRegSet>,
    /// For a terminator, whether it has successors.
    branches: Vec<Option<bool>>,
    values: usize,
}

impl Function {
    fn new(body: &ours::Body) -> Function {
        let value = |it: &ours::VReg| {
            theirs::VReg::new(it.as_u32() as usize, CLASSES[usize::from(body.vregs[*it].class.0)])
        };
        let label = |it: &ours::Label| Block::new(it.as_u32() as usize);
        let operand = |it: &ours::Operand| {
            let constraint = match it.constraint {
                Constraint::Register => OperandConstraint::Reg,
                Constraint::Fixed(fixed) => OperandConstraint::FixedReg(register(fixed)),
                Constraint::Tied(source) => OperandConstraint::Reuse(source.into()),
            };
            let (kind, position) = match (it.timing, it.constraint) {
                (Timing::Use, _) => (OperandKind::Use, OperandPos::Early),
                (Timing::Def, _) | (_, Constraint::Tied(_)) => (OperandKind::Def, OperandPos::Late),
                (Timing::EarlyDef, _) => (OperandKind::Def, OperandPos::Early),
            };
            theirs::Operand::new(value(&it.vreg), constraint, kind, position)
        };
        let clobbers = |it: &ours::Instruction| {
            let is_result = |clobbered| {
                it.operands.iter().any(|it| {
                    it.timing != Timing::Use && it.constraint == Constraint::Fixed(clobbered)
                })
            };
            let all =
                it.clobbers.into_iter().flat_map(|set| set.iter()).filter(|&it| !is_result(it));
            all.map(register).fold(theirs::PRegSet::empty(), theirs::PRegSet::with)
        };
        let mut branches = vec![None; body.instructions.len()];
        let mut node = |it: &ours::MachineBlock| {
            let (start, end) = (it.instructions.start as usize, it.instructions.end as usize);
            branches[end - 1] = Some(!it.successors.is_empty());
            Node {
                instructions: InstRange::new(Inst::new(start), Inst::new(end)),
                successors: it.successors.iter().map(label).collect(),
                predecessors: it.predecessors.iter().map(label).collect(),
                parameters: it.parameters.iter().map(value).collect(),
                arguments: it.arguments.iter().map(value).collect(),
            }
        };
        Function {
            blocks: body.blocks.values().map(&mut node).collect(),
            operands: body
                .instructions
                .values()
                .map(|it| it.operands.iter().map(operand).collect())
                .collect(),
            clobbers: body.instructions.values().map(clobbers).collect(),
            branches,
            values: body.vregs.len(),
        }
    }
}

#[rustfmt::skip]
impl theirs::Function for Function {
    fn num_insts(&self) -> usize { self.operands.len() }
    fn num_blocks(&self) -> usize { self.blocks.len() }
    fn num_vregs(&self) -> usize { self.values }
    fn entry_block(&self) -> Block { Block::new(0) }
    fn block_insns(&self, block: Block) -> InstRange { self.blocks[block.index()].instructions }
    fn block_succs(&self, block: Block) -> &[Block] { &self.blocks[block.index()].successors }
    fn block_preds(&self, block: Block) -> &[Block] { &self.blocks[block.index()].predecessors }
    fn block_params(&self, block: Block) -> &[theirs::VReg] { &self.blocks[block.index()].parameters }
    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[theirs::VReg] { &self.blocks[block.index()].arguments }
    fn is_ret(&self, inst: Inst) -> bool { self.branches[inst.index()] == Some(false) }
    fn is_branch(&self, inst: Inst) -> bool { self.branches[inst.index()] == Some(true) }
    fn inst_operands(&self, inst: Inst) -> &[theirs::Operand] { &self.operands[inst.index()] }
    fn inst_clobbers(&self, inst: Inst) -> theirs::PRegSet { self.clobbers[inst.index()] }
    fn spillslot_size(&self, _: theirs::RegClass) -> usize { 1 }
}

struct Score {
    time: Duration,
    /// Of spills, reloads and moves; and of those with the saving of callee-saved registers.
    costs: [f64; 2],
}

/// regalloc2's score, unless it refuses the case.
fn run_theirs(case: &Case, context: &mut theirs::Ctx) -> Option<Score> {
    let file = case.offered().ok()?;
    let mut machine = theirs::MachineEnv {
        preferred_regs_by_class: Default::default(),
        non_preferred_regs_by_class: Default::default(),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    for (index, class) in file.classes.iter().enumerate() {
        for &it in class.allocatable.as_ref()? {
            let sets = match file.callee_saved.contains(it) {
                true => &mut machine.non_preferred_regs_by_class,
                false => &mut machine.preferred_regs_by_class,
            };
            sets.get_mut(index)?.add(register(it));
        }
    }
    let (function, options) = (Function::new(&case.body), theirs::RegallocOptions::default());
    let mut time = Duration::MAX;
    for _ in 0..RUNS {
        let start = Instant::now();
        black_box(theirs::run_with_ctx(&function, &machine, &options, context).ok()?);
        time = time.min(start.elapsed());
    }
    let problem = Problem::new(&case.body, &file);
    let cost = |(point, theirs::Edit::Move { from, to }): &(theirs::ProgPoint, theirs::Edit)| {
        let frequency =
            problem.frequency(Point::before(ours::Inst::from_u32(point.inst().raw_u32())));
        f64::from(frequency) * if from.is_reg() && to.is_reg() { Cost::REGISTER_STEP } else { 1.0 }
    };
    let (output, is_saved) = (&context.output, |it: &ours::PReg| file.callee_saved.contains(*it));
    let targets = output.edits.iter().map(|(_, theirs::Edit::Move { to, .. })| to);
    let used: HashSet<_> =
        output.allocs.iter().chain(targets).filter_map(|it| it.as_reg()).collect();
    let offered = file.classes.iter().flat_map(|class| class.allocatable.iter().flatten().copied());
    let saves = offered.filter(is_saved).filter(|&it| used.contains(&register(it))).count();
    let cost: f64 = output.edits.iter().map(cost).sum();
    Some(Score { time, costs: [cost, cost + 2.0 * saves as f64] })
}

fn run_ours(case: &Case, name: &str) -> Score {
    let allocator = Registry::default().select(name).unwrap();
    let solutions: Vec<_> = (0..RUNS).map(|_| case.solve(&*allocator).unwrap()).collect();
    let (time, cost) = (solutions.iter().map(|it| it.time).min().unwrap(), solutions[0].cost);
    Score { time, costs: [cost.total() - cost.saves, cost.total()] }
}

fn compare(title: &str, cases: &[Case]) {
    let mut context = theirs::Ctx::default();
    // It refuses some operand constraints by panicking.
    let mut attempt = |case| {
        let run = std::panic::AssertUnwindSafe(|| run_theirs(case, &mut context));
        std::panic::catch_unwind(run).unwrap_or_else(|_| {
            context = theirs::Ctx::default();
            None
        })
    };
    // Taking turns on each function, both meet the same load on the machine.
    let scores = |case| Some((case, attempt(case)?, OURS.map(|name| run_ours(case, name))));
    let all: Vec<_> = cases.iter().filter_map(scores).collect();
    let instructions: usize = all.iter().map(|it| it.0.body.instructions.len()).sum();
    let their_time: Duration = all.iter().map(|it| it.1.time).sum();
    let each = |time: Duration| time.as_nanos() / instructions.max(1) as u128;
    println!("{title}: {} of {} functions, {instructions} instructions", all.len(), cases.len());
    println!("  regalloc2: {} ns an instruction", each(their_time));
    for (index, name) in OURS.into_iter().enumerate() {
        let time: Duration = all.iter().map(|it| it.2[index].time).sum();
        println!("  {name}: {} ns, {:.2}x as fast", each(time), their_time.div_duration_f64(time));
        for (kind, what) in ["spills and moves", "with saves"].into_iter().enumerate() {
            let pairs = || all.iter().map(|it| (it.2[index].costs[kind], it.1.costs[kind]));
            let sum = pairs().map(|it| it.0).sum::<f64>() / pairs().map(|it| it.1).sum::<f64>();
            let logarithms: f64 = pairs().map(|it| ((1.0 + it.0) / (1.0 + it.1)).ln()).sum();
            let mean = (logarithms / all.len() as f64).exp();
            println!("    {what}: cost {sum:.2}x in sum, {mean:.2}x in geometric mean");
        }
    }
}

/// A generated function without what regalloc2 cannot express: a tie to a fixed or early operand.
fn generated(seed: u64, regions: u32) -> Case {
    let mut case = Case::random(seed, regions);
    for instruction in case.body.instructions.values_mut().filter(|it| it.kind == Kind::Target(0)) {
        if instruction.operands.iter().any(|it| matches!(it.constraint, Constraint::Tied(_))) {
            instruction.operands[1..]
                .iter_mut()
                .for_each(|it| it.constraint = Constraint::Register);
            instruction.operands[0].timing = Timing::Def;
        }
    }
    case
}

fn main() {
    let paths: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with("--")).collect();
    let read = |path| Case::from_json(&std::fs::read_to_string(path).unwrap()).unwrap();
    if !paths.is_empty() {
        return compare("the files", &Vec::from_iter(paths.iter().map(read)));
    }
    compare("generated", &Vec::from_iter((0..200).map(|seed| generated(seed, 4))));
    println!("growth of linear scan:");
    for regions in [26, 260, 2700] {
        let case = generated(1, regions);
        let (time, instructions) = (run_ours(&case, OURS[0]).time, case.body.instructions.len());
        println!(
            "  {instructions:7} instructions: {} ns each",
            time.as_nanos() / instructions as u128
        );
    }
}
