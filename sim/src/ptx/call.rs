//! Calls and returns, and the functions that the CUDA driver would supply.
//!
//! Parameters live in each thread's local memory, and a call copies them between frames. A frame's
//! slots remember the call site, so lanes that share a function can return to different places.

use super::access::{read, write};
use super::block::Block;
use super::error::LaneFault;
use super::operation::{Access, CODE_WINDOW, Slot};
use super::printf;
use super::program::{CallSite, Field, Routine, Service};
use super::warp::{State, Strand, Warp, lanes};
use super::{Cause, Device, Program};

/// Local memory below this address is not used, so that no variable is at address 0.
const STACK_START: u64 = 16;
const SAVED_BYTES: u64 = 8;
/// The registers that a GPU gives a thread, in pairs.
const MOST_SAVED: u64 = 128;

impl Service {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "vprintf" => Self::Print,
            "malloc" => Self::Allocate,
            "free" => Self::Free,
            "__assertfail" => Self::FailAssertion,
            _ => return None,
        })
    }

    /// The sizes of its parameters and of its results.
    fn signature(self) -> [&'static [usize]; 2] {
        match self {
            Self::Print => [&[8, 8], &[4]],
            Self::Allocate => [&[8], &[8]],
            Self::Free => [&[8], &[]],
            Self::FailAssertion => [&[8, 8, 4, 8, 8], &[]],
        }
    }

    fn run(self, arguments: &[u64], local: &[u8], block: &mut Block) -> Result<u64, Cause> {
        match self {
            Self::Print => {
                let template = block.string(local, arguments[0], usize::MAX)?;
                let mut values = PackedValues { block, local, next: arguments[1], count: 0 };
                let text = printf::format(&template, &mut values)?;
                let count = values.count;
                block.output.write_all(&text).map_err(|error| Cause::Output(error.kind()))?;
                // CUDA's printf counts the arguments, not the characters.
                Ok(count)
            }
            Self::Allocate => {
                let Device { memory, heap_bytes, .. } = block.device;
                let bytes =
                    arguments[0].checked_next_multiple_of(4).filter(|bytes| bytes <= heap_bytes);
                let address = bytes.and_then(|bytes| memory.allocate_within(bytes, 16, 256));
                *heap_bytes -= address.and(bytes).unwrap_or(0);
                Ok(address.unwrap_or(0))
            }
            Self::Free if arguments[0] == 0 => Ok(0),
            Self::Free => {
                let bytes = block.device.memory.free(arguments[0])?;
                block.device.heap_bytes = block.device.heap_bytes.saturating_add(bytes);
                Ok(0)
            }
            Self::FailAssertion => {
                let mut text = |address| {
                    let bytes = block.string(local, address, 1000)?;
                    Ok(String::from_utf8_lossy(&bytes).escape_debug().to_string())
                };
                let (condition, file) = (text(arguments[0])?, text(arguments[1])?);
                Err(Cause::Assertion(format!("`{condition}` at {file}:{}", arguments[2])))
            }
        }
    }
}

/// The buffer that `vprintf` takes: each value at its natural alignment.
struct PackedValues<'a, 'b> {
    block: &'a mut Block<'b>,
    local: &'a [u8],
    next: u64,
    count: u64,
}

impl printf::Arguments for PackedValues<'_, '_> {
    fn integer(&mut self, bits: u32) -> Result<u64, Cause> {
        let bytes = (bits / 8) as u8;
        let address = self.next.checked_next_multiple_of(bytes.into()).unwrap_or(self.next);
        (self.next, self.count) = (address.wrapping_add(bytes.into()), self.count + 1);
        self.block.load(self.local, Access::generic(bytes), address)
    }

    fn string(&mut self, address: u64, limit: usize) -> Result<Vec<u8>, Cause> {
        self.block.string(self.local, address, limit)
    }
}

fn copy_fields(local: &mut [u8], from: (u64, &[Field]), to: (u64, &[Field])) {
    for (source, destination) in from.1.iter().zip(to.1) {
        let start = (from.0 + source.offset) as usize;
        local.copy_within(start..start + source.bytes, (to.0 + destination.offset) as usize);
    }
}

fn matches_signature(site: &CallSite, callee: &Routine) -> bool {
    fn sizes(fields: &[Field]) -> impl Iterator<Item = usize> {
        fields.iter().map(|field| field.bytes)
    }
    let given = [&site.arguments, &site.results];
    match callee.service {
        Some(service) => (given.iter().zip(service.signature()))
            .all(|(given, wanted)| sizes(given).eq(wanted.iter().copied())),
        // As on a GPU, a caller may pass more than is taken, and ignore the result.
        None => {
            sizes(&site.arguments).take(callee.parameters.len()).eq(sizes(&callee.parameters))
                && (site.results.is_empty() || sizes(&site.results).eq(sizes(&callee.results)))
        }
    }
}

impl Warp {
    /// Takes local memory from `top` upwards, and returns where it starts.
    pub fn claim(
        &mut self,
        lane: usize,
        top: u64,
        bytes: u64,
        alignment: u64,
        block: &Block,
    ) -> Result<u64, LaneFault> {
        let start = top.next_multiple_of(alignment);
        let end = start.saturating_add(bytes);
        if end > block.device.stack_bytes.min(u32::MAX.into()) {
            return Err((lane, Cause::StackOverflow));
        }
        if self.locals[lane].len() < end as usize {
            self.locals[lane].resize(end as usize, 0);
        }
        Ok(start)
    }

    /// Gives one lane a frame for a routine, makes it ready there, and returns the frame's address.
    fn enter(
        &mut self,
        routine: &Routine,
        base: u32,
        lane: usize,
        top: u64,
        block: &Block,
    ) -> Result<u64, LaneFault> {
        // On a GPU a call also saves registers, and its return address.
        let saved = if routine.is_kernel {
            0
        } else {
            SAVED_BYTES * u64::from(routine.slots - Slot::DECLARED + 2).min(MOST_SAVED)
        };
        let bytes = (routine.frame_bytes + saved).max(1);
        let frame = self.claim(lane, top, bytes, routine.frame_alignment, block)?;
        self.registers.reserve(base + routine.slots).map_err(|cause| (lane, cause))?;
        self.registers.set(base, Slot::FRAME, lane, frame);
        self.registers.set(base, Slot::STACK, lane, frame + bytes);
        self.push(Strand { mask: 1 << lane, next: routine.start, base, state: State::Ready });
        Ok(frame)
    }

    pub fn start(
        &mut self,
        kernel: &Routine,
        arguments: &[&[u8]],
        block: &Block,
    ) -> Result<(), LaneFault> {
        for lane in lanes(self.all_lanes()) {
            let frame = self.enter(kernel, 0, lane, STACK_START, block)?;
            for (field, bytes) in kernel.parameters.iter().zip(arguments) {
                self.locals[lane][(frame + field.offset) as usize..][..field.bytes]
                    .copy_from_slice(bytes);
            }
        }
        Ok(())
    }

    pub fn call(
        &mut self,
        index: u32,
        strand: &Strand,
        block: &mut Block,
    ) -> Result<(), LaneFault> {
        let program = block.program;
        let site = &program.calls[index as usize];
        let base = strand.base + program.routines[site.caller].slots;
        for lane in lanes(strand.mask) {
            let [address, frame, top] = [site.callee, Slot::FRAME, Slot::STACK]
                .map(|slot| self.registers.get(strand.base, slot, lane));
            let callee = (program.routines.get((address.wrapping_sub(CODE_WINDOW) / 16) as usize))
                .filter(|callee| address % 16 == 0 && !callee.is_kernel)
                .ok_or((lane, Cause::NotAFunction(address)))?;
            if !matches_signature(site, callee) {
                return Err((lane, Cause::Signature(callee.name.clone())));
            }
            if let Some(service) = callee.service {
                let local = &mut self.locals[lane];
                let value = |field: &Field| read(local, frame + field.offset, field.bytes as u8);
                let arguments: Vec<u64> = site.arguments.iter().filter_map(value).collect();
                let result = service.run(&arguments, local, block).map_err(|c| (lane, c))?;
                for field in &site.results {
                    write(local, frame + field.offset, field.bytes as u8, result);
                }
                self.push(Strand { mask: 1 << lane, next: site.resume, ..*strand });
            } else {
                let inner = self.enter(callee, base, lane, top, block)?;
                self.registers.set(base, Slot::CALLER, lane, index.into());
                let local = &mut self.locals[lane];
                copy_fields(local, (frame, &site.arguments), (inner, &callee.parameters));
            }
        }
        Ok(())
    }

    pub fn leave(&mut self, strand: &Strand, program: &Program) {
        let results = &program.routines[program.source(strand.next).routine].results;
        for lane in lanes(strand.mask) {
            let site = &program.calls[self.registers.get(strand.base, Slot::CALLER, lane) as usize];
            let base = strand.base - program.routines[site.caller].slots;
            let [inner, outer] =
                [strand.base, base].map(|base| self.registers.get(base, Slot::FRAME, lane));
            copy_fields(&mut self.locals[lane], (inner, results), (outer, &site.results));
            self.push(Strand { mask: 1 << lane, next: site.resume, base, state: State::Ready });
        }
    }
}
