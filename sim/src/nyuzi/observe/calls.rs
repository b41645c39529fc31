//! Call stacks, rebuilt from the instructions that a thread completes.
//!
//! Nyuzi's frames have no chain to walk, and an image need not have unwind tables. So a call or a
//! trap pushes a frame here, and a branch to a frame's return address pops all down to it.

use trilane_isa::nyuzi::{Instruction, Opcode};

use crate::nyuzi::Site;
use crate::nyuzi::family::family;

/// Calls that never return must not fill the host's memory. Past this, the outer half is forgotten.
const DEEPEST: usize = 1 << 16;
/// The most frames that one branch may leave.
const LONGEST_UNWIND: usize = 64;
/// The top four bits of every branch.
const BRANCH_FORMAT: u32 = 0xf;

#[derive(Clone, Copy)]
pub struct Frame<T> {
    /// The call, or the instruction that trapped.
    pub from: u32,
    is_trap: bool,
    pub data: T,
}

#[derive(Clone, Default)]
pub struct CallStack<T> {
    /// The outermost first.
    pub frames: Vec<Frame<T>>,
}

impl<T> CallStack<T> {
    /// Follows an instruction that completed. A new frame keeps `data`. Gives the frames that ended.
    pub fn retire(&mut self, site: Site, next_pc: u32, data: T) -> Vec<Frame<T>> {
        if site.word >> 28 != BRANCH_FORMAT {
            return Vec::new();
        }
        let mut inner = self.frames.iter().rev().take(LONGEST_UNWIND);
        let left = match Instruction::decode_as_hardware(site.word).map(|it| it.opcode) {
            // A call to the next instruction only reads the pc.
            Some(Opcode::Call | Opcode::CallRegister) if next_pc != site.pc.wrapping_add(4) => {
                self.push(Frame { from: site.pc, is_trap: false, data });
                None
            }
            Some(Opcode::BRegister) => inner.position(|it| it.from.wrapping_add(4) == next_pc),
            Some(Opcode::Eret) => inner.position(|it| it.is_trap),
            Some(Opcode::Call | Opcode::CallRegister | Opcode::B | Opcode::Bz | Opcode::Bnz) => {
                None
            }
            Some(
                family!(arithmetic | extension | access | cache | trap)
                | Opcode::GetCr
                | Opcode::SetCr,
            )
            | None => None,
        };
        self.frames.split_off(self.frames.len() - left.map_or(0, |skipped| skipped + 1))
    }

    /// Follows an instruction into a trap handler.
    pub fn trap(&mut self, site: Site, data: T) {
        self.push(Frame { from: site.pc, is_trap: true, data });
    }

    fn push(&mut self, frame: Frame<T>) {
        if self.frames.len() == DEEPEST {
            self.frames.drain(..DEEPEST / 2);
        }
        self.frames.push(frame);
    }
}
