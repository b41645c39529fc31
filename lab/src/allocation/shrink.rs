//! Makes a case smaller for as long as it still shows a fault.
//!
//! An edit may be careless: afterwards, whatever it left unreachable or undefined is removed too,
//! and a result that is still no valid case is passed over.

use std::collections::{BTreeMap, BTreeSet};

use trilane_codegen::case::Case;
use trilane_codegen::machine::{
    Body, Constraint, Inst, Instruction, Kind, Label, MachineBlock, Timing, VReg,
};

/// A function whose blocks own their instructions.
#[derive(Clone)]
struct Draft(BTreeMap<Label, (MachineBlock, Vec<Instruction>)>);

#[derive(Clone, Copy)]
enum Edit {
    /// Returns at the end of the block.
    End,
    /// Joins the block's only successor to it.
    Merge,
    DropSuccessor(usize),
    DropParameter(usize),
    /// This many instructions from this one.
    DropInstructions(usize, usize),
    DropOperand(usize, usize),
    /// Frees an instruction of its constraints, clobbers and frame operand.
    Relax(usize),
}

/// A case from which no single edit can take more, and for which `fails` still holds. It calls
/// `fails` a few times for each instruction.
pub fn shrink(case: &Case, fails: impl Fn(&Case) -> bool) -> Case {
    let mut best = case.clone();
    loop {
        let before = size(&best.body);
        // From the end, so that the labels and indices that are yet to come keep their meaning.
        for label in best.body.blocks.keys().rev() {
            for edit in
                best.body.blocks.get(label).map(|it| edits(&best.body, it)).unwrap_or_default()
            {
                let mut draft = Draft::of(&best.body);
                let Some(()) = draft.apply(label, edit) else { continue };
                let mut smaller = best.clone();
                draft.write(&mut smaller.body);
                if size(&smaller.body) < size(&best.body)
                    && smaller.validate().is_ok()
                    && fails(&smaller)
                {
                    best = smaller;
                }
            }
        }
        if size(&best.body) == before {
            return best;
        }
    }
}

fn size(body: &Body) -> usize {
    let of_instruction = |it: &Instruction| {
        let constraints =
            it.operands.iter().filter(|it| it.constraint != Constraint::Register).count();
        1 + it.operands.len()
            + constraints
            + usize::from(it.clobbers.is_some())
            + usize::from(it.frame.is_some())
    };
    let of_block = |it: &MachineBlock| 1 + it.parameters.len() + it.successors.len();
    body.instructions.values().map(of_instruction).chain(body.blocks.values().map(of_block)).sum()
}

/// The boldest first.
fn edits(body: &Body, block: &MachineBlock) -> Vec<Edit> {
    let length = block.instructions.len();
    let mut edits = vec![Edit::End];
    edits.extend((0..block.successors.len()).rev().map(Edit::DropSuccessor));
    for count in (0..=length.ilog2()).rev().map(|power| 1 << power) {
        edits.extend(
            (0..length - 1).rev().step_by(count).map(|it| Edit::DropInstructions(it, count)),
        );
    }
    edits.extend((0..block.parameters.len()).rev().map(Edit::DropParameter));
    for (index, inst) in block.instructions.clone().map(Inst::from_u32).enumerate() {
        edits.push(Edit::Relax(index));
        let operands = 0..body.instructions[inst].operands.len();
        edits.extend(operands.rev().map(|operand| Edit::DropOperand(index, operand)));
    }
    edits.push(Edit::Merge);
    edits
}

fn drop_operand(instruction: &mut Instruction, index: usize) {
    instruction.operands.remove(index);
    for operand in &mut instruction.operands {
        operand.constraint = match operand.constraint {
            Constraint::Tied(source) if usize::from(source) == index => Constraint::Register,
            Constraint::Tied(source) if usize::from(source) > index => Constraint::Tied(source - 1),
            other => other,
        };
    }
}

impl Draft {
    fn of(body: &Body) -> Draft {
        let own = |block: &MachineBlock| {
            let all =
                block.instructions.clone().map(|it| body.instructions[Inst::from_u32(it)].clone());
            (block.clone(), all.collect())
        };
        Draft(body.blocks.iter().map(|(label, block)| (label, own(block))).collect())
    }

    fn apply(&mut self, label: Label, edit: Edit) -> Option<()> {
        let (block, instructions) = self.0.get_mut(&label)?;
        match edit {
            Edit::End => {
                let last = instructions.last_mut()?;
                *last = Instruction::new(Kind::Return, &[], last.origin, "return");
                (block.successors, block.arguments) = Default::default();
            }
            Edit::Merge => {
                let next = Some(*block.successors.first()?).filter(|&it| it != label)?;
                let (next, more) = self.0.get(&next)?.clone();
                let (block, instructions) = self.0.get_mut(&label)?;
                instructions.splice(instructions.len() - 1.., more);
                (block.successors, block.arguments) = (next.successors, next.arguments);
            }
            Edit::DropSuccessor(index) => {
                (index < block.successors.len()).then(|| block.successors.remove(index))?;
            }
            Edit::DropParameter(index) => {
                let parameter = *block.parameters.get(index)?;
                self.drop_parameter(label, parameter);
            }
            Edit::DropInstructions(start, count) => {
                let end = (start + count).min(instructions.len() - 1);
                (start < end).then(|| instructions.drain(start..end))?;
            }
            Edit::DropOperand(index, operand) => {
                let instruction =
                    instructions.get_mut(index).filter(|it| operand < it.operands.len())?;
                drop_operand(instruction, operand);
            }
            Edit::Relax(index) => {
                let instruction = instructions.get_mut(index)?;
                instruction.operands.iter_mut().for_each(|it| it.constraint = Constraint::Register);
                instruction.clobbers = None;
                instruction.frame.take_if(|_| matches!(instruction.kind, Kind::Target(_)));
            }
        }
        self.drop_unreachable();
        while self.drop_undefined() {}
        Some(())
    }

    fn drop_parameter(&mut self, label: Label, parameter: VReg) {
        let Some((block, _)) = self.0.get_mut(&label) else { return };
        let Some(index) = block.parameters.iter().position(|&it| it == parameter) else { return };
        block.parameters.remove(index);
        for (from, _) in self.0.values_mut().filter(|(it, _)| it.successors.contains(&label)) {
            from.arguments.remove(index);
        }
    }

    fn drop_unreachable(&mut self) {
        let (mut reached, mut work) = (BTreeSet::new(), vec![Label::from_u32(0)]);
        while let Some(label) = work.pop() {
            if reached.insert(label) {
                work.extend(&self.0[&label].0.successors);
            }
        }
        self.0.retain(|label, _| reached.contains(label));
    }

    /// Removes the uses of values that have lost their definition, and says whether more may follow.
    fn drop_undefined(&mut self) -> bool {
        let mut defined = BTreeSet::new();
        for (block, instructions) in self.0.values() {
            let operands = instructions.iter().flat_map(|it| &it.operands);
            defined.extend(operands.filter(|it| it.timing != Timing::Use).map(|it| it.vreg));
            defined.extend(block.parameters.iter().copied());
        }
        for (_, instructions) in self.0.values_mut() {
            instructions.retain_mut(|instruction| {
                while let Some(index) =
                    instruction.operands.iter().position(|it| !defined.contains(&it.vreg))
                {
                    drop_operand(instruction, index);
                }
                !(instruction.operands.is_empty()
                    && matches!(instruction.kind, Kind::FrameStore(_)))
            });
        }
        let mut starved = Vec::new();
        for (block, _) in self.0.values().filter(|(it, _)| it.successors.len() == 1) {
            let next = block.successors[0];
            let passed = block.arguments.iter().zip(&self.0[&next].0.parameters);
            starved
                .extend(passed.filter(|(it, _)| !defined.contains(*it)).map(|(_, &it)| (next, it)));
        }
        starved.iter().for_each(|&(label, parameter)| self.drop_parameter(label, parameter));
        !starved.is_empty()
    }

    /// Replaces the blocks and instructions of `body`.
    fn write(self, body: &mut Body) {
        let labels: BTreeMap<_, _> =
            self.0.keys().copied().zip((0..).map(Label::from_u32)).collect();
        (body.blocks, body.instructions) = Default::default();
        for (mut block, instructions) in self.0.into_values() {
            let start = body.instructions.len() as u32;
            block.instructions = start..start + instructions.len() as u32;
            block.successors.iter_mut().for_each(|next| *next = labels[next]);
            instructions.into_iter().for_each(|it| _ = body.instructions.push(it));
            body.blocks.push(block);
        }
        body.find_predecessors();
    }
}
