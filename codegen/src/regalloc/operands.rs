//! Reduces operand constraints to two cases, so that allocators need know nothing of them.
//!
//! An operand sits either in a fixed register or in some value's home. A tied use sits in the home
//! of its definition, which therefore starts early. A use that does not sit in its own home is
//! copied to its placement by the moves before the instruction.

use smallvec::SmallVec;

use crate::machine::{
    Body, Class, Constraint, Instruction, Kind, Operand, PReg, RegisterFile, Timing, VReg,
};

/// Where an instruction finds an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Placement {
    Fixed(PReg),
    HomeOf(VReg),
}

/// Each operand with its placement.
pub(super) fn placements(
    instruction: &Instruction,
) -> impl Iterator<Item = (&Operand, Placement)> + Clone {
    let operands = &instruction.operands[..];
    let has_ties = operands.iter().any(|it| matches!(it.constraint, Constraint::Tied(_)));
    operands.iter().enumerate().map(move |(index, operand)| {
        let placement = match operand.constraint {
            Constraint::Fixed(register) => Placement::Fixed(register),
            _ if has_ties => placement_among_ties(operands, index),
            _ => Placement::HomeOf(operand.vreg),
        };
        (operand, placement)
    })
}

/// The placement of an operand that is not fixed itself.
fn placement_among_ties(operands: &[Operand], index: usize) -> Placement {
    let mut owner = operands[index].vreg;
    for (at, definition) in operands.iter().enumerate().rev() {
        let Constraint::Tied(source) = definition.constraint else { continue };
        let source = usize::from(source);
        match operands[source].constraint {
            Constraint::Fixed(register) if at == index => return Placement::Fixed(register),
            Constraint::Fixed(_) => {}
            _ if source == index => return Placement::HomeOf(definition.vreg),
            // Other reads of the same value can share the copy.
            _ if definition.timing == Timing::Def
                && operands[source].vreg == operands[index].vreg =>
            {
                owner = definition.vreg;
            }
            _ => {}
        }
    }
    Placement::HomeOf(owner)
}

/// Whether a definition holds its register while the instruction still reads.
pub(super) fn starts_early(timing: Timing, constraint: Constraint) -> bool {
    timing == Timing::EarlyDef || matches!(constraint, Constraint::Tied(_))
}

/// A class with too few registers for some instruction's own operands, or for the scavenger.
pub(crate) fn shortage(body: &Body, file: &RegisterFile, address_class: Class) -> Option<Class> {
    (0..).map(Class).zip(&file.classes).find_map(|(class, description)| {
        let registers = description.allocatable.as_deref()?;
        let offer = Offer {
            count: registers.len(),
            low: registers.iter().fold(0, |set, &it| set | bit(it)),
        };
        // A move between two far spill slots takes one register for the value, one for the address.
        let floor = if class == address_class { 2 } else { 0 };
        let fits = |instruction: &Instruction| {
            let clobbered = instruction.clobbers.map_or(0, |set| set.of_class(class) & offer.low);
            let is_roomy =
                instruction.operands.len() + (clobbered.count_ones() as usize) < offer.count;
            is_roomy || has_room(body, instruction, class, offer, class == address_class)
        };
        (registers.len() < floor || !body.instructions.values().all(fits)).then_some(class)
    })
}

/// The registers of one class.
#[derive(Clone, Copy)]
struct Offer {
    count: usize,
    /// Those that an instruction can name.
    low: u64,
}

pub(super) fn bit(register: PReg) -> u64 {
    1_u64.unbounded_shl(register.index())
}

fn has_room(
    body: &Body,
    instruction: &Instruction,
    class: Class,
    registers: Offer,
    holds_addresses: bool,
) -> bool {
    let mut read = SmallVec::<[VReg; 6]>::new();
    let (mut early, mut late) = (0, 0);
    let (mut fixed_read, mut fixed_written) = (0, 0);
    for (operand, placement) in placements(instruction) {
        if body.vregs[operand.vreg].class != class {
            continue;
        }
        let is_early = starts_early(operand.timing, operand.constraint);
        match (placement, operand.timing) {
            (Placement::Fixed(register), Timing::Use) => fixed_read |= bit(register),
            (Placement::Fixed(register), _) => {
                fixed_written |= bit(register);
                fixed_read |= if is_early { bit(register) } else { 0 };
            }
            (Placement::HomeOf(owner), Timing::Use) if owner == operand.vreg => read.push(owner),
            (_, Timing::Use) => {}
            _ if is_early => early += 1,
            _ => late += 1,
        }
    }
    read.sort_unstable();
    read.dedup();
    let base = holds_addresses && instruction.frame.is_some();
    let base = usize::from(base && instruction.kind != Kind::FrameAddress);
    let clobbered = instruction.clobbers.copied().unwrap_or_default();
    let free = |reading: bool, writing: bool| {
        let taken = (if reading { fixed_read } else { 0 })
            | (if writing { fixed_written | clobbered.of_class(class) } else { 0 });
        registers.count - (registers.low & taken).count_ones() as usize
    };
    early <= free(true, true)
        && early + read.len() + base <= free(true, false)
        && early + late <= free(false, true)
}
