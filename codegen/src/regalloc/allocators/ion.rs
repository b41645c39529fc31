//! The regalloc2 crate as a baseline.
//!
//! It says where each value is when, as it would for a debugger. Moves and stores then come from the
//! same code as for every other allocator. Where its rules are looser than ours, a value goes to
//! memory around the difference.

use std::time::{Duration, Instant};

use cranelift_entity::EntityRef;
use regalloc2::{
    self as theirs, Block, InstPosition, InstRange, OperandConstraint, OperandKind, OperandPos,
    ProgPoint,
};

use super::board::{Board, each_class, spill_cost, visits};
use super::greedy::{clip, rest};
use crate::machine::{Class, Constraint, Inst, Instruction, Label, Operand, PReg, Timing, VReg};
use crate::regalloc::{Allocator, Assignment, Error, Observer, Point, Problem};

const CLASSES: [theirs::RegClass; 3] =
    [theirs::RegClass::Int, theirs::RegClass::Float, theirs::RegClass::Vector];

/// The backtracking allocator of Cranelift.
pub struct Regalloc2;

impl Regalloc2 {
    /// The least time of several `runs` of the crate alone, from the function to its list of moves.
    pub fn time(problem: &Problem, runs: usize) -> Result<Duration, Error> {
        let (machine, function) = (machine(problem)?, Function::new(problem, true));
        let mut context = theirs::Ctx::default();
        (0..runs).try_fold(Duration::MAX, |least, _| {
            let start = Instant::now();
            theirs::run_with_ctx(&function, &machine, &Default::default(), &mut context)
                .map_err(failed)?;
            Ok(least.min(start.elapsed()))
        })
    }
}

fn failed(cause: theirs::RegAllocError) -> Error {
    Error::Failed(format!("regalloc2: {cause}"))
}

impl Allocator for Regalloc2 {
    fn allocate(
        &self,
        problem: &Problem,
        observer: &mut dyn Observer,
    ) -> Result<Assignment, Error> {
        let machine = machine(problem)?;
        let run = |is_exact| {
            let mut function = Function::new(problem, is_exact);
            let whole = (theirs::Inst::new(0), theirs::Inst::new(function.operands.len()));
            let values = problem.body().vregs.keys().filter_map(|it| value(problem, it));
            function.labels = values.map(|it| (it, whole.0, whole.1, it.vreg() as u32)).collect();
            theirs::run(&function, &machine, &Default::default())
        };
        // With the fewest registers that will do for us, its constraints can ask for one more. Then it
        // only says what should have a register.
        let mut places = run(true).or_else(|_| run(false)).map_err(failed)?.debug_locations;
        places.sort_by_key(|it| (it.0, it.1));
        each_class(problem, observer, None, |board, class| {
            adopt(board, class, &places);
            Ok(())
        })
    }
}

fn adopt(
    board: &mut Board,
    class: Class,
    places: &[(u32, ProgPoint, ProgPoint, theirs::Allocation)],
) {
    let problem = board.problem;
    let point = |it: ProgPoint| match (Inst::new(it.inst().index()), it.pos()) {
        (inst, InstPosition::Before) => Point::before(inst),
        (inst, InstPosition::After) => Point::writing(inst),
    };
    for life in problem.values(class) {
        let (number, birth, visits) =
            (life.ranges[0].value.as_u32(), life.ranges[0].start, visits(problem, life.ranges));
        let own = places[places.partition_point(|it| it.0 < number)..]
            .iter()
            .take_while(|it| it.0 == number);
        let mut spans = Vec::<std::ops::Range<Point>>::new();
        for &(_, from, to, place) in own {
            let Some(index) =
                board.registers.iter().position(|&it| Some(register(it)) == place.as_reg())
            else {
                continue;
            };
            let start = match point(from) {
                start if start.inst() == birth.inst() && start.is_writing() => birth,
                start => {
                    if start.is_writing() {
                        start.next()
                    } else {
                        start
                    }
                }
            };
            let span = start..point(to);
            let (ranges, is_late) =
                (clip(life.ranges, &span), spans.last().is_none_or(|it| it.end <= start));
            let cuts_a_visit =
                visits.first().is_some_and(|it| it.start < span.end && span.end < it.end);
            if is_late && !cuts_a_visit && !ranges.is_empty() && board.is_free(&ranges, index) {
                let piece = board.add(ranges.clone(), spill_cost(problem, &ranges));
                board.assign(piece, index, "regalloc2 chose it");
                spans.push(span);
            }
        }
        let rest = rest(problem, life.ranges, &spans);
        if !rest.is_empty() {
            let piece = board.add(rest, 0.0);
            board.spill(piece, "regalloc2 gave it no register here");
        }
    }
}

fn register(register: PReg) -> theirs::PReg {
    theirs::PReg::new(register.index() as usize, CLASSES[usize::from(register.class().0)])
}

/// There is none for a value of an unbounded class.
fn value(problem: &Problem, value: VReg) -> Option<theirs::VReg> {
    let class = problem.body().vregs[value].class;
    problem
        .classes()
        .any(|it| it.0 == class)
        .then(|| theirs::VReg::new(value.index(), CLASSES[usize::from(class.0)]))
}

fn machine(problem: &Problem) -> Result<theirs::MachineEnv, Error> {
    let mut sets = [[theirs::PRegSet::empty(); 3]; 2];
    for &it in problem.classes().flat_map(|class| class.1) {
        if it.index() >= 63 || usize::from(it.class().0) >= CLASSES.len() {
            return Err(Error::Failed(
                "regalloc2 takes at most three classes of 63 registers".to_owned(),
            ));
        }
        sets[usize::from(problem.is_callee_saved(it))][usize::from(it.class().0)].add(register(it));
    }
    let [preferred_regs_by_class, non_preferred_regs_by_class] = sets;
    Ok(theirs::MachineEnv {
        preferred_regs_by_class,
        non_preferred_regs_by_class,
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    })
}

struct Node {
    instructions: InstRange,
    successors: Vec<Block>,
    predecessors: Vec<Block>,
    parameters: Vec<theirs::VReg>,
    arguments: Vec<theirs::VReg>,
}

#[derive(Default)]
struct Function {
    blocks: Vec<Node>,
    operands: Vec<Vec<theirs::Operand>>,
    clobbers: Vec<theirs::PRegSet>,
    /// For a terminator, whether it has successors.
    branches: Vec<Option<bool>>,
    values: usize,
    labels: Vec<(theirs::VReg, theirs::Inst, theirs::Inst, u32)>,
}

impl Function {
    /// Unless it `is_exact`, operands may be anywhere.
    fn new(problem: &Problem, is_exact: bool) -> Function {
        let body = problem.body();
        let mut function = Function { values: body.vregs.len(), ..Function::default() };
        let values = |all: &[VReg]| all.iter().filter_map(|&it| value(problem, it)).collect();
        let labels = |all: &[Label]| all.iter().map(|it| Block::new(it.index())).collect();
        for block in body.blocks.values() {
            let [start, end] =
                [block.instructions.start, block.instructions.end].map(|it| it as usize);
            function.branches.resize(end - 1, None);
            function.branches.push(Some(!block.successors.is_empty()));
            function.blocks.push(Node {
                instructions: InstRange::new(theirs::Inst::new(start), theirs::Inst::new(end)),
                successors: labels(&block.successors),
                predecessors: labels(&block.predecessors),
                parameters: values(&block.parameters),
                arguments: values(&block.arguments),
            });
        }
        for instruction in body.instructions.values() {
            let operands = instruction.operands.iter().enumerate();
            let operands = Vec::from_iter(
                operands
                    .filter_map(|(index, it)| operand(problem, instruction, index, it, is_exact)),
            );
            let is_result = |clobbered: &theirs::PReg| {
                operands.iter().any(|it| {
                    it.kind() == OperandKind::Def
                        && it.constraint() == OperandConstraint::FixedReg(*clobbered)
                })
            };
            let clobbers =
                instruction.clobbers.into_iter().flat_map(|set| set.iter()).map(register);
            function.clobbers.push(
                clobbers
                    .filter(|it| !is_result(it))
                    .fold(theirs::PRegSet::empty(), theirs::PRegSet::with),
            );
            function.operands.push(operands);
        }
        function
    }
}

fn operand(
    problem: &Problem,
    instruction: &Instruction,
    index: usize,
    it: &Operand,
    is_exact: bool,
) -> Option<theirs::Operand> {
    let operands = &instruction.operands;
    let is_offered = |fixed| problem.classes().any(|class| class.1.contains(&fixed));
    // It can tie a late result to a free operand, once in an instruction that fixes nothing else.
    let can_tie = is_exact
        && instruction.clobbers.is_none()
        && operands
            .iter()
            .all(|it| it.timing != Timing::EarlyDef && value(problem, it.vreg).is_some())
        && operands.iter().filter(|it| it.constraint != Constraint::Register).count() == 1;
    let is_source = it.constraint == Constraint::Register
        && operands.iter().any(|it| it.constraint == Constraint::Tied(index as u8));
    let constraint = match it.constraint {
        _ if !is_exact => OperandConstraint::Any,
        Constraint::Register if is_source && !can_tie => OperandConstraint::Any,
        Constraint::Register => OperandConstraint::Reg,
        Constraint::Fixed(fixed) if is_offered(fixed) => {
            OperandConstraint::FixedReg(register(fixed))
        }
        Constraint::Tied(source) if can_tie => OperandConstraint::Reuse(source.into()),
        Constraint::Tied(source)
            if operands[usize::from(source)].constraint == Constraint::Register =>
        {
            OperandConstraint::Reg
        }
        _ => OperandConstraint::Any,
    };
    let (kind, position) = match (it.timing, it.constraint) {
        (Timing::Use, _) => (OperandKind::Use, OperandPos::Early),
        (Timing::Def, Constraint::Tied(_)) if !can_tie => (OperandKind::Def, OperandPos::Early),
        (Timing::Def, _) => (OperandKind::Def, OperandPos::Late),
        (Timing::EarlyDef, _) => (OperandKind::Def, OperandPos::Early),
    };
    Some(theirs::Operand::new(value(problem, it.vreg)?, constraint, kind, position))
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
    fn branch_blockparams(&self, block: Block, _: theirs::Inst, _: usize) -> &[theirs::VReg] { &self.blocks[block.index()].arguments }
    fn is_ret(&self, inst: theirs::Inst) -> bool { self.branches[inst.index()] == Some(false) }
    fn is_branch(&self, inst: theirs::Inst) -> bool { self.branches[inst.index()] == Some(true) }
    fn inst_operands(&self, inst: theirs::Inst) -> &[theirs::Operand] { &self.operands[inst.index()] }
    fn inst_clobbers(&self, inst: theirs::Inst) -> theirs::PRegSet { self.clobbers[inst.index()] }
    fn spillslot_size(&self, _: theirs::RegClass) -> usize { 1 }
    fn debug_value_labels(&self) -> &[(theirs::VReg, theirs::Inst, theirs::Inst, u32)] { &self.labels }
}
