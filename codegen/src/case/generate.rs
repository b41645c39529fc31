//! Seeded functions with every kind of operand, frame and control flow, irreducible included.

use std::sync::LazyLock;

use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use trilane_ir::Origin;

use super::Case;
use crate::machine::*;

const SCALAR: Class = Class(0);
const VECTOR: Class = Class(1);
const TEN_BITS: Reach = -512..=511;
const FIFTEEN_BITS: Reach = -16384..=16383;

fn scalar(index: u32) -> PReg {
    PReg::new(SCALAR, index)
}

fn of_both_classes(indices: std::ops::Range<u32>) -> RegisterSet {
    indices.flat_map(|index| [scalar(index), PReg::new(VECTOR, index)]).collect()
}

static CALL_CLOBBERS: LazyLock<RegisterSet> = LazyLock::new(|| of_both_classes(0..8));
static FEW_CLOBBERS: LazyLock<RegisterSet> = LazyLock::new(|| [scalar(0)].into_iter().collect());

impl Case {
    /// A function with about `regions` branches and loops, for an invented machine with twelve
    /// registers of each of two classes. It is the same for the same arguments.
    pub fn random(seed: u64, regions: u32) -> Case {
        let mut case = Case::invented(Body::default());
        case.name = format!("seed-{seed}");
        case.body = generate(SmallRng::seed_from_u64(seed), &mut case, regions);
        case
    }

    /// `body` on that machine. Registers 0 to 7 of each class are caller-saved, and 8 to 11
    /// callee-saved; class 0 holds addresses.
    pub fn invented(body: Body) -> Case {
        let class = |name, class, bytes| {
            let allocatable = Some((0..12).map(|index| PReg::new(class, index)).collect());
            RegisterClass { name, bytes, allocatable, essential: Vec::new() }
        };
        let file = RegisterFile {
            classes: vec![class("scalar", SCALAR, 4), class("vector", VECTOR, 64)],
            callee_saved: of_both_classes(8..12),
            last_resort: RegisterSet::default(),
            write_shadow: 4,
        };
        let rules = FrameRules {
            stack_align: 64,
            return_address_bytes: 0,
            link_register: Some(scalar(13)),
            stack_pointer: scalar(12),
            frame_pointer: scalar(11),
            frame_pointer_drop: 0,
            base_pointer: scalar(10),
            saves_pointers: true,
            spill_reach: FIFTEEN_BITS,
        };
        Case::new("invented", body, file, rules)
    }
}

/// Varies `machine`, and makes a function for it.
fn generate(mut random: SmallRng, machine: &mut Case, regions: u32) -> Body {
    let is_unbounded = random.random_ratio(1, 10);
    if is_unbounded {
        machine.file.classes.iter_mut().for_each(|class| class.allocatable = None);
        machine.file.callee_saved = RegisterSet::default();
        (machine.rules.link_register, machine.rules.saves_pointers) = (None, false);
    } else if random.random() {
        let rules = &mut machine.rules;
        (rules.stack_align, rules.return_address_bytes, rules.frame_pointer_drop) = (16, 4, 8);
        rules.link_register = None;
    }
    if random.random() {
        machine.rules.spill_reach = -300..=300;
    }
    let mut body = Body::default();
    for _ in 0..random.random_range(1..4) {
        let bytes = *[0, 4, 100, 40_000].choose(&mut random).unwrap();
        body.slots
            .push(SlotSize { bytes, align: *[1, 4, 4, 16, 256].choose(&mut random).unwrap() });
    }
    body.outgoing_bytes = *[0, 0, 8, 20_000].choose(&mut random).unwrap();
    body.moves_stack_pointer = random.random_ratio(1, 4);
    body.keeps_frame_pointer = random.random_ratio(1, 4);
    let (window, fixes) = (random.random_range(3..40), !is_unbounded);
    let mut generator = Generator { random, body, scope: Vec::new(), window, fixes, depth: 0 };
    generator.open(&[], &[]);
    generator.push(Kind::Entry, &[]);
    for class in [SCALAR, VECTOR] {
        let value = generator.value(class);
        generator.push(Kind::Target(0), &[Operand::write(value)]);
        generator.scope.push(value);
    }
    (0..regions).for_each(|_| generator.region(3));
    generator.push(Kind::Return, &[]);
    generator.body.find_predecessors();
    generator.body
}

struct Generator {
    random: SmallRng,
    body: Body,
    /// The values whose definitions dominate the open block.
    scope: Vec<VReg>,
    /// How far back in scope operands come from, which sets the pressure.
    window: usize,
    fixes: bool,
    depth: u32,
}

impl Generator {
    fn value(&mut self, class: Class) -> VReg {
        self.body.vregs.push(VRegInfo { class, bytes: if class == SCALAR { 4 } else { 64 } })
    }

    fn push(&mut self, kind: Kind, operands: &[Operand]) -> &mut Instruction {
        let rule = match kind {
            Kind::Entry => "entry",
            Kind::FrameAddress | Kind::FrameLoad(_) | Kind::FrameStore(_) => "frame",
            Kind::Jump => "jump",
            Kind::Return => "return",
            Kind::Target(number) => ["compute", "call", "branch"][number as usize],
        };
        let label = self.label();
        self.body.blocks[label].instructions.end += 1;
        let inst =
            self.body.instructions.push(Instruction::new(kind, operands, Origin::UNKNOWN, rule));
        &mut self.body.instructions[inst]
    }

    fn class(&mut self) -> Class {
        if self.random.random_ratio(2, 3) { SCALAR } else { VECTOR }
    }

    fn old(&mut self, class: Class) -> VReg {
        let skipped = self.random.random_range(0..self.window.min(self.scope.len()));
        let nearest = self.scope.iter().rev().skip(skipped).chain(&self.scope);
        nearest.copied().find(|&it| self.body.vregs[it].class == class).unwrap()
    }

    fn frame_operand(&mut self) -> Option<FrameOperand> {
        let slot = Slot::from_u32(self.random.random_range(0..self.body.slots.len() as u32));
        let areas = [Area::Slot(slot), Area::Slot(slot), Area::Incoming, Area::Outgoing];
        let area = *areas.choose(&mut self.random).unwrap();
        let offset = *[0, 64, 600, 30_000].choose(&mut self.random).unwrap();
        let reach = if self.random.random() { TEN_BITS } else { FIFTEEN_BITS };
        Some(FrameOperand { area, offset, reach })
    }

    fn instruction(&mut self) {
        let class = self.class();
        let (old, new) = (self.old(class), self.value(class));
        let frame = self.frame_operand();
        match self.random.random_range(0..12) {
            0 => self.push(Kind::Target(0), &[Operand::write(new)]).rematerializable = true,
            1 => {
                let is_address = class == SCALAR && self.random.random();
                let kind = if is_address { Kind::FrameAddress } else { Kind::FrameLoad(4) };
                let is_constant = self.random.random();
                let instruction = self.push(kind, &[Operand::write(new)]);
                (instruction.frame, instruction.rematerializable) = (frame, is_constant);
            }
            2 => {
                return self.push(Kind::FrameStore(4), &[Operand::read(old)]).frame = frame;
            }
            3 if self.fixes => {
                let mut operands = vec![Operand::write(new).fixed(PReg::new(class, 0))];
                for index in 0..self.random.random_range(0..5) {
                    let class = self.class();
                    operands.push(Operand::read(self.old(class)).fixed(PReg::new(class, index)));
                }
                operands.extend(self.random.random_ratio(1, 4).then(|| Operand::read(old)));
                self.body.makes_calls = true;
                self.push(Kind::Target(1), &operands).clobbers = Some(&CALL_CLOBBERS);
            }
            _ => {
                let operands = self.operands(new, old);
                let frame = frame.filter(|_| self.random.random_ratio(1, 6));
                let clobbers = self.fixes && self.random.random_ratio(1, 12);
                let instruction = self.push(Kind::Target(0), &operands);
                (instruction.frame, instruction.clobbers) =
                    (frame, clobbers.then_some(&*FEW_CLOBBERS));
            }
        }
        self.scope.push(new);
    }

    fn operands(&mut self, new: VReg, old: VReg) -> Vec<Operand> {
        let is_early = self.random.random_ratio(1, 6);
        let result = if is_early { Operand::write_early(new) } else { Operand::write(new) };
        let mut operands = vec![result, Operand::read(old)];
        for _ in 0..self.random.random_range(0..3) {
            let class = self.class();
            operands.push(Operand::read(self.old(class)));
        }
        if self.random.random_ratio(1, 8) {
            operands.push(Operand::write_early(self.value(SCALAR)));
        }
        let mut numbers = [0, 1, 2, 7, 9];
        numbers.shuffle(&mut self.random);
        for (operand, number) in operands.iter_mut().zip(numbers) {
            if self.fixes && self.random.random_ratio(1, 10) {
                let class = self.body.vregs[operand.vreg].class;
                *operand = operand.fixed(PReg::new(class, number));
            }
        }
        if self.random.random_ratio(1, 4) {
            operands[0] = operands[0].tied(1);
        }
        operands
    }

    fn straight(&mut self) {
        (0..self.random.random_range(0..6)).for_each(|_| self.instruction());
    }

    fn parameters(&mut self) -> Vec<VReg> {
        let classes: Vec<_> = (0..self.random.random_range(0..7)).map(|_| self.class()).collect();
        classes.into_iter().map(|class| self.value(class)).collect()
    }

    /// Opens a block, as a successor of each of `from`.
    fn open(&mut self, from: &[Label], parameters: &[VReg]) -> Label {
        let start = self.body.instructions.len() as u32;
        let label = self.body.blocks.push(MachineBlock {
            instructions: start..start,
            parameters: parameters.to_vec(),
            loop_depth: self.depth,
            ..MachineBlock::default()
        });
        self.scope.extend(parameters);
        from.iter().for_each(|&from| self.link(from, label));
        label
    }

    fn link(&mut self, from: Label, to: Label) {
        self.body.blocks[from].successors.push(to);
    }

    fn label(&self) -> Label {
        self.body.blocks.keys().next_back().unwrap()
    }

    /// Ends the block with a jump, not yet linked, to a block with these parameters.
    fn leave(&mut self, parameters: &[VReg]) -> Label {
        // Parameters passed to each other make cycles of moves.
        let rotates = parameters.first().is_some_and(|it| self.scope.contains(it));
        let mut arguments = Vec::new();
        for (index, &parameter) in parameters.iter().enumerate() {
            let vregs = &self.body.vregs;
            let class = vregs[parameter].class;
            let mut others = parameters.iter().cycle().skip(index + 1);
            let next = *others.find(|&&it| vregs[it].class == class).unwrap();
            let rotates = rotates && self.random.random_ratio(2, 3);
            arguments.push(if rotates { next } else { self.old(class) });
        }
        let label = self.label();
        self.push(Kind::Jump, &[]);
        self.body.blocks[label].arguments = arguments;
        label
    }

    fn fork(&mut self) -> Label {
        let mut operands = vec![Operand::read(self.old(SCALAR))];
        if self.random.random_ratio(1, 6) {
            operands.push(Operand::write_early(self.value(SCALAR)));
        }
        let frame = self.frame_operand().filter(|_| self.random.random_ratio(1, 6));
        self.push(Kind::Target(2), &operands).frame = frame;
        self.label()
    }

    fn region(&mut self, nesting: u32) {
        self.straight();
        match self.random.random_range(0..7) {
            _ if nesting == 0 => {}
            0 | 1 => self.choice(nesting - 1),
            2 | 3 => self.natural_loop(nesting - 1),
            4 => self.irreducible_loop(),
            _ => {}
        }
        self.straight();
    }

    fn choice(&mut self, nesting: u32) {
        let (fork, scope, parameters) = (self.fork(), self.scope.len(), self.parameters());
        let mut ends = Vec::new();
        for arm in 0..self.random.random_range(2..4) {
            self.open(&[fork], &[]);
            self.region(nesting);
            if arm > 0 && self.depth == 0 && self.random.random_ratio(1, 5) {
                self.push(Kind::Return, &[]);
            } else {
                ends.push(self.leave(&parameters));
            }
            self.scope.truncate(scope);
        }
        self.open(&ends, &parameters);
    }

    fn natural_loop(&mut self, nesting: u32) {
        let parameters = self.parameters();
        let entry = self.leave(&parameters);
        self.depth += 1;
        let header = self.open(&[entry], &parameters);
        self.region(nesting);
        let (test, scope) = (self.fork(), self.scope.len());
        self.open(&[test], &[]);
        if self.random.random() {
            self.region(nesting);
        }
        let latch = self.leave(&parameters);
        self.link(latch, header);
        self.scope.truncate(scope);
        self.depth -= 1;
        self.open(&[test], &[]);
    }

    /// Two blocks that jump to each other, and can each be entered from outside.
    fn irreducible_loop(&mut self) {
        let (fork, scope) = (self.fork(), self.scope.len());
        let parameters = [self.parameters(), self.parameters()];
        let entries = [0, 1].map(|side| {
            self.open(&[fork], &[]);
            self.leave(&parameters[side])
        });
        let first = self.open(&[entries[0]], &parameters[0]);
        self.straight();
        let across = self.leave(&parameters[1]);
        self.scope.truncate(scope);
        self.open(&[entries[1], across], &parameters[1]);
        self.straight();
        let test = self.fork();
        self.open(&[test], &[]);
        let back = self.leave(&parameters[0]);
        self.link(back, first);
        self.open(&[test], &[]);
    }
}
