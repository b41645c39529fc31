//! Checks a case against the invariants that allocation relies on.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Case, Invalid};
use crate::machine::{
    Area, Constraint, Inst, Instruction, Kind, Label, Operand, PReg, Timing, VReg,
};

/// The most bytes of a register, a return address or the stack's alignment.
const MOST_BYTES: u32 = 4096;
const DEEPEST_LOOP: u32 = 10_000;
const HIGHEST_FREQUENCY: f32 = 1e20;

type Verdict = Result<(), &'static str>;

fn require(holds: bool, problem: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(problem) }
}

fn at(place: impl std::fmt::Display) -> impl FnOnce(&'static str) -> Invalid {
    move |problem| Invalid(format!("{place} {problem}"))
}

fn is_size(bytes: u32) -> bool {
    bytes.is_power_of_two() && bytes <= MOST_BYTES
}

fn is_distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> bool {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort_unstable();
    items.windows(2).all(|pair| pair[0] != pair[1])
}

impl Case {
    /// Checks the invariants of the machine IR. The other methods may panic on a case that fails.
    pub fn validate(&self) -> Result<(), Invalid> {
        let body = &self.body;
        self.check_machine().map_err(at("the machine"))?;
        for (value, info) in &body.vregs {
            let class = self.file.classes.get(usize::from(info.class.0));
            let fits = class.is_some_and(|class| is_size(info.bytes) && info.bytes <= class.bytes);
            require(fits, "fits no register class").map_err(at(value))?;
        }
        for (slot, size) in &body.slots {
            let is_sound = size.align.is_power_of_two() && size.align <= 1 << 30;
            require(is_sound, "has an impossible alignment").map_err(at(slot))?;
        }
        let follow = |end: u32, range: &std::ops::Range<u32>| {
            (range.start == end && range.start < range.end).then_some(range.end)
        };
        let end = body.blocks.values().map(|block| &block.instructions).try_fold(0, follow);
        let is_tiled = end.is_some_and(|end| end > 0 && end as usize == body.instructions.len());
        require(is_tiled, "must share out the instructions in order").map_err(at("the blocks"))?;
        for (inst, instruction) in &body.instructions {
            self.check_instruction(inst, instruction).map_err(at(inst))?;
        }
        body.blocks.keys().try_for_each(|label| self.check_block(label).map_err(at(label)))?;
        self.check_definitions()
    }

    fn exists(&self, register: PReg) -> bool {
        usize::from(register.class().0) < self.file.classes.len()
    }

    /// Whether an operand or a clobber can name `register`.
    fn can_be_named(&self, register: PReg) -> bool {
        let class = self.file.classes.get(usize::from(register.class().0));
        register.index() < 64 && class.is_some_and(|class| class.allocatable.is_some())
    }

    fn check_machine(&self) -> Verdict {
        let (file, rules) = (&self.file, &self.rules);
        require((1..=4).contains(&file.classes.len()), "must have 1 to 4 register classes")?;
        for (number, class) in (0..).zip(&file.classes) {
            let registers = || class.allocatable.iter().flatten().copied();
            let is_free = |it: PReg| it != rules.stack_pointer && Some(it) != rules.link_register;
            require(is_size(class.bytes), "has registers of an impossible size")?;
            require(
                registers().all(|it| it.class().0 == number && it.index() < 64 && is_free(it))
                    && is_distinct(registers()),
                "offers a register that is repeated, reserved, or not of its class",
            )?;
        }
        let pointers = [rules.stack_pointer, rules.frame_pointer, rules.base_pointer];
        let mut named = file.callee_saved.iter().chain(pointers).chain(rules.link_register);
        require(named.all(|register| self.exists(register)), "names a class that it lacks")?;
        let is_address = |it: &PReg| it.class() == rules.stack_pointer.class();
        require(
            pointers.iter().all(is_address)
                && is_distinct(pointers.into_iter().chain(rules.link_register)),
            "must have different registers of one class for its pointers",
        )?;
        require(
            is_size(rules.stack_align)
                && rules.return_address_bytes.max(rules.frame_pointer_drop) <= MOST_BYTES
                && rules.spill_reach.contains(&0),
            "has impossible frame rules",
        )
    }

    fn check_instruction(&self, inst: Inst, instruction: &Instruction) -> Verdict {
        let (body, operands) = (&self.body, &instruction.operands[..]);
        let is_entry = instruction.kind == Kind::Entry;
        require(is_entry == (inst.index() == 0), "must be an entry if it is first, and only then")?;
        require(operands.iter().all(|it| body.vregs.is_valid(it.vreg)), "names an unknown value")?;
        let class = |operand: &Operand| body.vregs[operand.vreg].class;
        for operand in operands {
            let is_possible = match operand.constraint {
                Constraint::Register => true,
                Constraint::Fixed(it) => it.class() == class(operand) && self.can_be_named(it),
                Constraint::Tied(source) => operands.get(usize::from(source)).is_some_and(|it| {
                    it.timing == Timing::Use
                        && operand.timing != Timing::Use
                        && class(it) == class(operand)
                }),
            };
            require(is_possible, "has an impossible constraint")?;
        }
        // A result is in a fixed register if it, or the operand that it is tied to, says so.
        let seat = |it: &Operand| match it.constraint {
            Constraint::Tied(source)
                if operands[usize::from(source)].constraint == Constraint::Register =>
            {
                it.constraint
            }
            Constraint::Tied(source) => operands[usize::from(source)].constraint,
            other => other,
        };
        for (index, left) in
            operands.iter().enumerate().filter(|it| seat(it.1) != Constraint::Register)
        {
            let collides = |(other, right): (usize, &Operand)| match (left.timing, right.timing) {
                _ if other == index || seat(left) != seat(right) => false,
                (Timing::Use, Timing::Use) => left.vreg != right.vreg,
                (Timing::EarlyDef, Timing::Use) => left.constraint != Constraint::Tied(other as u8),
                (Timing::Use, _) | (Timing::Def, Timing::Use) => false,
                _ => true,
            };
            require(
                !operands.iter().enumerate().any(collides),
                "wants two values in one register",
            )?;
        }
        let clobbers = instruction.clobbers.copied().unwrap_or_default();
        require(clobbers.iter().all(|it| self.can_be_named(it)), "clobbers an unknown register")?;
        let pointer = self.rules.stack_pointer;
        let moves_pointer = clobbers.contains(pointer)
            || operands
                .iter()
                .any(|it| it.timing != Timing::Use && seat(it) == Constraint::Fixed(pointer));
        require(
            !moves_pointer || body.moves_stack_pointer || is_entry,
            "overwrites the stack pointer",
        )?;
        if let Some(frame) = &instruction.frame {
            let is_known = !matches!(frame.area, Area::Slot(slot) if !body.slots.is_valid(slot));
            require(is_known && frame.reach.contains(&0), "has an impossible frame operand")?;
        }
        let sole = |reads: bool| matches!(operands, [it] if (it.timing == Timing::Use) == reads);
        let is_formed = match instruction.kind {
            Kind::FrameAddress | Kind::FrameLoad(_) => sole(false) && instruction.frame.is_some(),
            Kind::FrameStore(_) => sole(true) && instruction.frame.is_some(),
            Kind::Jump => operands.is_empty(),
            Kind::Entry | Kind::Return | Kind::Target(_) => true,
        };
        require(is_formed, "lacks the operands of its kind")?;
        let is_plain = matches!(operands, [it] if *it == Operand::write(it.vreg))
            && instruction.clobbers.is_none()
            && !is_entry;
        require(is_plain || !instruction.rematerializable, "cannot be rematerialised")
    }

    fn check_block(&self, label: Label) -> Verdict {
        let (body, block) = (&self.body, &self.body.blocks[label]);
        let mut values = block.parameters.iter().chain(&block.arguments);
        require(values.all(|&it| body.vregs.is_valid(it)), "names an unknown value")?;
        let is_known = block.successors.iter().all(|&next| body.blocks.is_valid(next));
        require(
            is_known && is_distinct(&block.successors),
            "has an unknown or repeated successor",
        )?;
        match label.index() {
            0 => require(
                block.predecessors.is_empty() && block.parameters.is_empty(),
                "is the entry, and so can have no predecessor or parameter",
            ),
            _ => require(block.predecessors.iter().any(|&it| it < label), "follows no predecessor"),
        }?;
        let is_likely = block.frequency.is_none_or(|it| it > 0.0 && it <= HIGHEST_FREQUENCY);
        require(
            is_likely && block.loop_depth <= DEEPEST_LOOP,
            "has an impossible frequency or depth",
        )?;
        let mut all = block.instructions.clone().map(|it| &body.instructions[Inst::from_u32(it)]);
        let last = all.next_back().ok_or("is empty")?;
        require(
            all.all(|it| !matches!(it.kind, Kind::Jump | Kind::Return)),
            "goes on after its end",
        )?;
        let class = |&value: &VReg| body.vregs.get(value).map(|info| info.class);
        let is_alone = |&next: &Label| {
            body.blocks[next].predecessors.len() == 1 && body.blocks[next].parameters.is_empty()
        };
        match (last.kind, &block.successors[..]) {
            (Kind::Jump, &[next]) => require(
                block
                    .arguments
                    .iter()
                    .map(class)
                    .eq(body.blocks[next].parameters.iter().map(class)),
                "passes other arguments than its successor takes",
            ),
            (Kind::Return, []) | (Kind::Target(_), _) => require(
                block.arguments.is_empty()
                    && block.successors.iter().all(is_alone)
                    && !last.rematerializable,
                "must jump to pass arguments, or to reach a block with other predecessors",
            ),
            _ => Err("does not end in a jump to one block, a return or a branch"),
        }
    }

    /// Each value has one definition, which a walk back from any use meets on every path.
    fn check_definitions(&self) -> Result<(), Invalid> {
        let body = &self.body;
        // With the first instruction that may read it.
        let mut definitions = SecondaryMap::<VReg, Option<(Label, u32)>>::new();
        let mut uses = Vec::new();
        for (label, block) in &body.blocks {
            let range = &block.instructions;
            let mut defined: Vec<_> =
                block.parameters.iter().map(|&it| (it, range.start)).collect();
            for index in range.clone() {
                for operand in &body.instructions[Inst::from_u32(index)].operands {
                    match operand.timing {
                        Timing::Use => uses.push((operand.vreg, label, index)),
                        // What a terminator defines is only a temporary.
                        _ if index + 1 == range.end => defined.push((operand.vreg, u32::MAX)),
                        _ => defined.push((operand.vreg, index + 1)),
                    }
                }
            }
            uses.extend(block.arguments.iter().map(|&value| (value, label, range.end - 1)));
            for (value, from) in defined {
                let is_first = definitions[value].replace((label, from)).is_none();
                require(is_first, "is defined twice").map_err(at(value))?;
            }
        }
        uses.sort_unstable();
        let mut reached = SecondaryMap::<Label, Option<VReg>>::new();
        for (value, label, index) in uses {
            let undefined =
                || Invalid(format!("inst{index} may read {value} before it is defined"));
            let (home, _) = definitions[value].filter(|it| it.1 <= index).ok_or_else(undefined)?;
            let mut work = vec![label];
            while let Some(block) = work.pop() {
                if block < home {
                    return Err(undefined());
                } else if block != home && reached[block].replace(value) != Some(value) {
                    work.extend(&body.blocks[block].predecessors);
                }
            }
        }
        Ok(())
    }
}
