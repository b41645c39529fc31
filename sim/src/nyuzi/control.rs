//! The control registers, as `getcr` and `setcr` see them.

use super::state::State;
use super::trap::Flags;

const THREAD_ID: u32 = 0;
const TRAP_HANDLER: u32 = 1;
const TRAP_PC: u32 = 2;
const TRAP_CAUSE: u32 = 3;
const FLAGS: u32 = 4;
const TRAP_ADDRESS: u32 = 5;
const CYCLES: u32 = 6;
const TLB_MISS_HANDLER: u32 = 7;
const SAVED_FLAGS: u32 = 8;
const ASID: u32 = 9;
const PAGE_DIRECTORY: u32 = 10;
const SCRATCHPAD_0: u32 = 11;
const SCRATCHPAD_1: u32 = 12;
const LANE: u32 = 13;
const INTERRUPT_ENABLE: u32 = 14;
const INTERRUPT_ACKNOWLEDGE: u32 = 15;
const INTERRUPT_PENDING: u32 = 16;
const INTERRUPT_TRIGGER: u32 = 17;
const MAILBOX: u32 = 18;
const SYSCALL: u32 = 19;
const SUSPEND: u32 = 20;
const RESUME: u32 = 21;
const EVENT_SELECT_0: u32 = 22;
const EVENT_SELECT_1: u32 = 23;
const FIRST_COUNTER_HALF: u32 = 24;
const LAST_COUNTER_HALF: u32 = 27;

/// The interrupt line of the console's receiver, as a mask.
const CONSOLE_LINE: u32 = 1 << 2;

/// Whether what control register `number` reads changes with the speed of the machine.
pub(super) fn depends_on_timing(number: u32) -> bool {
    matches!(number, CYCLES | INTERRUPT_PENDING | FIRST_COUNTER_HALF..=LAST_COUNTER_HALF)
}

impl State {
    /// What `getcr` gives.
    pub fn read_control_register(&mut self, id: usize, number: u32) -> u32 {
        self.devices.has_misread_time |= number == CYCLES && self.devices.mode == super::Mode::Fast;
        self.control_register(id, number)
    }

    pub fn control_register(&self, id: usize, number: u32) -> u32 {
        let thread = &self.threads[id];
        let (core, record) = (&self.cores[thread.core], &thread.traps[0]);
        match number {
            THREAD_ID => id as u32,
            TRAP_HANDLER => core.trap_handler,
            TRAP_PC => record.pc,
            TRAP_CAUSE => record.cause,
            FLAGS => record.flags.bits().into(),
            TRAP_ADDRESS => record.address,
            CYCLES => self.clock as u32,
            TLB_MISS_HANDLER => core.tlb_miss_handler,
            SAVED_FLAGS => thread.traps[1].flags.bits().into(),
            ASID => thread.asid.into(),
            PAGE_DIRECTORY => thread.page_directory,
            SCRATCHPAD_0 | SCRATCHPAD_1 => record.scratchpads[(number - SCRATCHPAD_0) as usize],
            LANE => record.lane.into(),
            INTERRUPT_ENABLE => thread.interrupt_enable.into(),
            INTERRUPT_PENDING => {
                thread.pending_interrupts(core.level_triggered, self.devices.lines()).into()
            }
            INTERRUPT_TRIGGER => core.level_triggered.into(),
            MAILBOX => core.mailbox,
            SYSCALL => record.syscall.into(),
            FIRST_COUNTER_HALF..=LAST_COUNTER_HALF => {
                let half = number - FIRST_COUNTER_HALF;
                (core.counters.read(half as usize / 2) >> (half % 2 * 32)) as u32
            }
            _ => u32::MAX,
        }
    }

    pub fn set_control_register(&mut self, id: usize, number: u32, value: u32) {
        let thread = &mut self.threads[id];
        let core = &mut self.cores[thread.core];
        let [record, saved, _] = &mut thread.traps;
        match number {
            TRAP_HANDLER => core.trap_handler = value,
            TRAP_PC => record.pc = value,
            FLAGS => record.flags = Flags::from_bits_truncate(value as u8),
            TLB_MISS_HANDLER => core.tlb_miss_handler = value,
            SAVED_FLAGS => saved.flags = Flags::from_bits_truncate(value as u8),
            ASID => thread.asid = value as u8,
            PAGE_DIRECTORY => thread.page_directory = value,
            SCRATCHPAD_0 | SCRATCHPAD_1 => {
                record.scratchpads[(number - SCRATCHPAD_0) as usize] = value;
            }
            LANE => record.lane = value as u8 % thread.lanes,
            INTERRUPT_ENABLE => {
                thread.interrupt_enable = value as u16;
                self.devices.registers.listening |= value & CONSOLE_LINE != 0;
            }
            INTERRUPT_ACKNOWLEDGE => thread.interrupt_latches &= !value as u16,
            INTERRUPT_TRIGGER => {
                core.level_triggered = value as u16;
                (0..self.threads.len()).for_each(|other| self.review_interrupts(other));
            }
            MAILBOX => core.mailbox = value,
            SUSPEND => {
                self.is_halted = value == u32::MAX;
                self.enabled.write(id, value, false)
            }
            RESUME => self.enabled.write(id, value, true),
            EVENT_SELECT_0 | EVENT_SELECT_1 => {
                core.counters.select((number - EVENT_SELECT_0) as usize, value);
            }
            _ => {}
        }
        self.review_interrupts(id);
    }
}
