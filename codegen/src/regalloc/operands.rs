//! Reduces operand constraints to two cases, so that allocators need know nothing of them.
//!
//! An operand sits either in a fixed register or in some value's home. A tied use sits in the home
//! of its definition, which therefore starts early. A use that does not sit in its own home is
//! copied to its seat by the moves before the instruction.

use smallvec::SmallVec;

use crate::machine::{
    Body, Class, Constraint, Instruction, Kind, PReg, RegisterFile, Timing, VReg,
};

/// Where an instruction finds an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Seat {
    Fixed(PReg),
    HomeOf(VReg),
}

/// The seat of each operand.
pub(super) fn seats(instruction: &Instruction) -> SmallVec<[Seat; 6]> {
    let operands = &instruction.operands[..];
    let mut seats = SmallVec::new();
    for operand in operands {
        seats.push(match operand.constraint {
            Constraint::Fixed(register) => Seat::Fixed(register),
            _ => Seat::HomeOf(operand.vreg),
        });
    }
    for (index, definition) in operands.iter().enumerate() {
        let Constraint::Tied(source) = definition.constraint else { continue };
        let source = usize::from(source);
        if let Constraint::Fixed(register) = operands[source].constraint {
            seats[index] = Seat::Fixed(register);
            continue;
        }
        seats[source] = seats[index];
        if definition.timing == Timing::Def {
            // Other reads of the same value can share the copy.
            for other in 0..operands.len() {
                if seats[other] == Seat::HomeOf(operands[source].vreg) {
                    seats[other] = seats[index];
                }
            }
        }
    }
    seats
}

/// Whether a definition holds its register while the instruction still reads.
pub(super) fn starts_early(timing: Timing, constraint: Constraint) -> bool {
    timing == Timing::EarlyDef || matches!(constraint, Constraint::Tied(_))
}

/// A class with too few registers for some instruction's own operands, or for the scavenger.
pub(crate) fn shortage(body: &Body, file: &RegisterFile, address_class: Class) -> Option<Class> {
    (0..).map(Class).zip(&file.classes).find_map(|(class, description)| {
        let registers = description.allocatable.as_deref()?;
        // A move between two far spill slots takes one register for the value, one for the address.
        let floor = if class == address_class { 2 } else { 0 };
        let fits = |instruction: &Instruction| {
            let is_roomy =
                instruction.clobbers.is_none() && instruction.operands.len() < registers.len();
            is_roomy || has_room(body, instruction, class, registers, class == address_class)
        };
        (registers.len() < floor || !body.instructions.values().all(fits)).then_some(class)
    })
}

fn has_room(
    body: &Body,
    instruction: &Instruction,
    class: Class,
    registers: &[PReg],
    holds_addresses: bool,
) -> bool {
    let mut read = SmallVec::<[VReg; 6]>::new();
    let (mut early, mut late) = (0, 0);
    let (mut fixed_read, mut fixed_written) = (SmallVec::<[PReg; 16]>::new(), Vec::new());
    for (operand, seat) in instruction.operands.iter().zip(seats(instruction)) {
        if body.vregs[operand.vreg].class != class {
            continue;
        }
        let is_early = starts_early(operand.timing, operand.constraint);
        match (seat, operand.timing) {
            (Seat::Fixed(register), Timing::Use) => fixed_read.push(register),
            (Seat::Fixed(register), _) => {
                fixed_written.push(register);
                fixed_read.extend(is_early.then_some(register));
            }
            (Seat::HomeOf(owner), Timing::Use) if owner == operand.vreg => read.push(owner),
            (_, Timing::Use) => {}
            _ if is_early => early += 1,
            _ => late += 1,
        }
    }
    read.sort_unstable();
    read.dedup();
    let base = holds_addresses && instruction.frame.is_some();
    let base = usize::from(base && instruction.kind != Kind::FrameAddress);
    let free = |reading: bool, writing: bool| {
        let is_taken = |register: &PReg| {
            let clobbered = instruction.clobbers.is_some_and(|set| set.contains(*register));
            reading && fixed_read.contains(register)
                || writing && (clobbered || fixed_written.contains(register))
        };
        registers.iter().filter(|register| !is_taken(register)).count()
    };
    early <= free(true, true)
        && early + read.len() + base <= free(true, false)
        && early + late <= free(false, true)
}
