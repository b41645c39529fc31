//! Static counts of what register allocation cost.

use serde::{Deserialize, Serialize};

use crate::machine::{Code, Role};

/// Counts for one function, or their sums over several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Statistics {
    /// Stores to spill slots.
    pub spills: u64,
    /// Loads from spill slots.
    pub reloads: u64,
    /// Copies between registers.
    pub moves: u64,
    /// Values computed again in place of a reload.
    pub rematerializations: u64,
    /// Frame addresses too far for their instruction, each of which took a scavenged register.
    pub far_addresses: u64,
    /// Registers that the scavenger lent: for those, for move cycles and for moves between slots.
    pub scavenges: u64,
    /// Emergency spill slots in frames.
    pub emergency_slots: u64,
    /// Stores to emergency spill slots.
    pub emergency_saves: u64,
    /// Bytes of stack frame.
    pub frame_bytes: u64,
    /// Bytes of machine code; in PTX, of text.
    pub text_bytes: u64,
}

impl Statistics {
    pub(crate) fn of(code: &Code) -> Statistics {
        let mut counts = Statistics {
            scavenges: code.scavenges.into(),
            emergency_slots: code.frame.emergency_slots.into(),
            frame_bytes: (code.frame.save_bytes + code.frame.local_bytes).into(),
            ..Statistics::default()
        };
        for step in code.blocks.values().flatten() {
            match step.role {
                Role::Spill => counts.spills += 1,
                Role::Reload => counts.reloads += 1,
                Role::Move => counts.moves += 1,
                Role::Rematerialize => counts.rematerializations += 1,
                Role::FarAddress => counts.far_addresses += 1,
                Role::EmergencySave => counts.emergency_saves += 1,
                Role::Selected(_) | Role::EmergencyRestore | Role::Save | Role::Restore => {}
            }
        }
        counts
    }
}

impl std::iter::Sum for Statistics {
    fn sum<I: Iterator<Item = Statistics>>(parts: I) -> Statistics {
        parts.fold(Statistics::default(), |sum, part| Statistics {
            spills: sum.spills + part.spills,
            reloads: sum.reloads + part.reloads,
            moves: sum.moves + part.moves,
            rematerializations: sum.rematerializations + part.rematerializations,
            far_addresses: sum.far_addresses + part.far_addresses,
            scavenges: sum.scavenges + part.scavenges,
            emergency_slots: sum.emergency_slots + part.emergency_slots,
            emergency_saves: sum.emergency_saves + part.emergency_saves,
            frame_bytes: sum.frame_bytes + part.frame_bytes,
            text_bytes: sum.text_bytes + part.text_bytes,
        })
    }
}
