//! Charges each cycle of a core, and of each of its threads, to one cause.
//!
//! Nothing is counted while a thread waits. When its next instruction executes, the cycles since its
//! previous one are cut at the moments when each obstacle went away:
//!
//! ```text
//! previous | rollback | front end | operands | conflict | this instruction
//! ```
//!
//! The core's own cycles since its previous instruction are cut at the same moments. All times here
//! are those of execution, three cycles after issue.

use super::decode::Decoded;
use crate::nyuzi::memory::low_lanes;
use crate::nyuzi::{Cause, Observer, Site, Stalls, Thread, ThreadStats};

#[derive(Clone)]
pub struct Account {
    pub stats: ThreadStats,
    /// The first cycle that is not charged yet.
    since: u64,
    /// Why the thread was last rolled back, by which instruction, and when it can be under way again.
    pub rollback: Cause,
    pub rollback_pc: u32,
    pub resumes: u64,
    /// When it entered software arithmetic, if it is there.
    arithmetic_since: Option<u64>,
}

impl Account {
    /// Notes a jump, which may lead into software arithmetic or out of it.
    #[inline(always)]
    pub fn jump(&mut self, now: u64, is_arithmetic: bool) {
        let since = std::mem::replace(&mut self.arithmetic_since, is_arithmetic.then_some(now));
        self.stats.arithmetic_cycles += since.map_or(0, |it| now - it);
    }
}

/// The instructions that all cores have completed, by the number of the opcode.
pub struct Executed {
    pub all: [u64; 256],
    /// Those with a vector operand, and their active lanes.
    pub vectors: [[u64; 2]; 256],
}

#[derive(Clone)]
pub struct Ledger {
    pub threads: Vec<Account>,
    pub stalls: Stalls,
    /// The first of the core's cycles that is not charged yet. No thread's is later.
    since: u64,
}

impl Ledger {
    pub fn new(threads: usize, now: u64) -> Self {
        let account = Account {
            stats: ThreadStats::default(),
            since: now,
            rollback: Cause::Fetch,
            rollback_pc: 0,
            resumes: 0,
            arithmetic_since: None,
        };
        Self { threads: vec![account; threads], stalls: Stalls::default(), since: now }
    }

    /// Counts an instruction that `thread` completes.
    #[inline(always)]
    pub fn count(
        &mut self,
        index: usize,
        decoded: &Decoded,
        thread: &Thread,
        executed: &mut Executed,
    ) {
        executed.all[usize::from(decoded.number)] += 1;
        if decoded.is_vector {
            let (mask, all) = (thread.mask(decoded.op.mask), u32::from(thread.lanes));
            let lanes = u64::from(if mask == low_lanes(all) { all } else { mask.count_ones() });
            self.threads[index].stats.vector_instructions += 1;
            self.threads[index].stats.active_lanes += lanes;
            let [vectors, active] = &mut executed.vectors[usize::from(decoded.number)];
            (*vectors, *active) = (*vectors + 1, *active + lanes);
        }
    }

    /// Charges the wait of the instruction that executes at `site`. The front end and its operands
    /// each held it up for a cause and until a time.
    #[inline(always)]
    pub fn wait(
        &mut self,
        index: usize,
        site: Site,
        front: (Cause, u64),
        operands: (Cause, u64),
        observer: &mut impl Observer,
    ) {
        let (account, now) = (&mut self.threads[index], site.clock);
        let (mut own, mut core) = (account.since, self.since);
        let mut charge = |own: &mut u64, cause, end: u64, pc| {
            account.stats.stalls[cause] += end - *own;
            if end != *own {
                observer.spent(Site { pc, clock: *own, ..site }, cause, end - *own);
            }
            self.stalls[cause] += end.max(core) - core;
            (*own, core) = (end, end.max(core));
        };
        if account.resumes.max(front.1) > own {
            let resumes = account.resumes.clamp(own, now);
            charge(&mut own, account.rollback, resumes, account.rollback_pc);
            charge(&mut own, front.0, front.1.max(resumes), site.pc);
        }
        let ready = operands.1.max(own);
        charge(&mut own, operands.0, ready, site.pc);
        charge(&mut own, Cause::Conflict, now, site.pc);
        (account.since, self.since) = (now, now);
    }

    /// Charges the slot of an instruction or lane that completed. One that did not leaves its slot
    /// to its rollback.
    #[inline(always)]
    pub fn complete(&mut self, index: usize, site: Site, observer: &mut impl Observer) {
        let account = &mut self.threads[index];
        account.stats.stalls[Cause::Useful] += 1;
        self.stalls[Cause::Useful] += 1;
        (account.since, self.since) = (site.clock + 1, site.clock + 1);
        observer.spent(site, Cause::Useful, 1);
    }

    /// Charges all that is open of thread `index` to `cause`.
    pub fn settle_thread(
        &mut self,
        index: usize,
        site: Site,
        cause: Cause,
        observer: &mut impl Observer,
    ) {
        let account = &mut self.threads[index];
        let since = std::mem::replace(&mut account.since, site.clock);
        account.stats.stalls[cause] += site.clock - since;
        if since < site.clock {
            observer.spent(Site { clock: since, ..site }, cause, site.clock - since);
        }
    }

    /// The same for the core. It goes with every [`settle_thread`](Self::settle_thread).
    pub fn settle_core(&mut self, now: u64, cause: Cause) {
        self.stalls[cause] += now - std::mem::replace(&mut self.since, now);
    }
}
