//! A case for people to read, before or after allocation.

use std::fmt::{self, Write};

use super::Case;
use crate::machine::{
    Action, Code, Constraint, FrameAddress, Inst, Label, PReg, Role, Step, Timing, VReg,
};

fn list<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn passed(values: &[VReg]) -> String {
    if values.is_empty() { String::new() } else { format!("({})", list(values)) }
}

fn address(at: FrameAddress) -> String {
    format!("[{:?}{:+}]", at.base, at.offset)
}

impl Case {
    /// The function, an instruction a line. With `code`, each operand shows its register, and the
    /// steps that allocation added stand between the instructions.
    pub fn listing(&self, code: Option<&Code>) -> String {
        let mut text = format!("{}:\n", self.name.escape_debug());
        for (label, block) in &self.body.blocks {
            let depth = block.loop_depth;
            let note = if depth > 0 { format!("  ; loop depth {depth}") } else { String::new() };
            _ = writeln!(text, "{label}{}:{note}", passed(&block.parameters));
            let lines: Vec<_> = match code {
                Some(code) => code.blocks[label].iter().map(|step| self.step(step)).collect(),
                None => {
                    let all = block.instructions.clone().map(Inst::from_u32);
                    all.map(|inst| self.instruction(inst, &[])).collect()
                }
            };
            lines.iter().for_each(|line| _ = writeln!(text, "  {line}"));
            text += &self.exits(label);
        }
        text
    }

    fn exits(&self, label: Label) -> String {
        let block = &self.body.blocks[label];
        if block.successors.is_empty() {
            return String::new();
        }
        format!("  -> {}{}\n", list(&block.successors), passed(&block.arguments))
    }

    fn step(&self, step: &Step) -> String {
        let (registers, effect) = match &step.action {
            Action::Instruction { registers, .. } => (&registers[..], String::new()),
            Action::Copy { to, from, .. } => {
                (std::slice::from_ref(to), format!("{to:?} = {from:?}"))
            }
            Action::Load { to, at, .. } => {
                (std::slice::from_ref(to), format!("{to:?} = {}", address(*at)))
            }
            Action::Store { from, at, .. } => {
                (std::slice::from_ref(from), format!("{} = {from:?}", address(*at)))
            }
            Action::Address { to, at } => {
                (std::slice::from_ref(to), format!("{to:?} = &{}", address(*at)))
            }
        };
        let text = step.inst.map_or(effect, |inst| self.instruction(inst, registers));
        match step.role {
            Role::Selected(_) => text,
            role => format!("  {role:?}: {text}"),
        }
    }

    fn instruction(&self, inst: Inst, registers: &[PReg]) -> String {
        let instruction = &self.body.instructions[inst];
        let operands = |reads: bool| {
            let all = instruction.operands.iter().enumerate();
            list(all.filter(|(_, it)| (it.timing == Timing::Use) == reads).map(|(index, it)| {
                let early = if it.timing == Timing::EarlyDef { "early " } else { "" };
                let place = match (registers.get(index).copied(), it.constraint) {
                    (Some(register), _) | (_, Constraint::Fixed(register)) => {
                        format!(":{register:?}")
                    }
                    (_, Constraint::Tied(source)) => {
                        format!(":like {}", instruction.operands[usize::from(source)].vreg)
                    }
                    (_, Constraint::Register) => String::new(),
                };
                format!("{early}{}{place}", it.vreg)
            }))
        };
        let results = Some(operands(false)).filter(|it| !it.is_empty());
        let clobbers =
            instruction.clobbers.map(|set| format!("  ; clobbers {}", set.iter().count()));
        let line = format!(
            "{inst}: {}{} {}",
            results.map(|it| it + " = ").unwrap_or_default(),
            instruction.rule.escape_debug(),
            operands(true),
        );
        line.trim_end().to_owned() + &clobbers.unwrap_or_default()
    }
}
