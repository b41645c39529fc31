//! Execution and rollback.
//!
//! Whatever its pipeline, an instruction issued in cycle I takes effect in I+3, so instructions
//! execute in the order of issue and need no operands kept for them. What differs is when the
//! destination is free again, and when a rollback comes: at once for the integer pipeline, and a
//! cycle later for the memory pipeline. A squashed instruction never executes.

use trilane_isa::nyuzi::Opcode;
use trilane_isa::nyuzi::Pipeline as Unit;

use super::{Pipeline, Shared, executing, takes_interrupts};
use crate::nyuzi::exec::{Flow, Kind, execute, execute_plain};
use crate::nyuzi::policy::Branch;
use crate::nyuzi::state::State;
use crate::nyuzi::stop::Break;
use crate::nyuzi::timing::arbiter::bits;
use crate::nyuzi::timing::data::TimedPort;

use crate::nyuzi::timing::fetch::index_of;
use crate::nyuzi::timing::issue::EXECUTE;
use crate::nyuzi::{Cause, Observer, Site, Stage};

impl Pipeline {
    /// Carries out an instruction, and says whether its thread is rolled back in this same cycle.
    #[inline(always)]
    pub(super) fn execute<O: Observer>(
        &mut self,
        now: u64,
        state: &mut State,
        shared: &mut Shared,
        thread: u32,
        observer: &mut O,
    ) -> bool {
        let (index, entry) = (index_of(thread), &self.issued[executing(now)]);
        let decoded = &entry.decoded;
        let site = Site { clock: now, ..self.site(state, index, decoded.op.word) };
        let front = (
            if entry.remarks.missed { Cause::FetchMiss } else { Cause::Fetch },
            entry.available + EXECUTE,
        );
        let operands = (entry.operands.cause(), entry.operands.cycle() + EXECUTE);
        self.ledger.wait(index, site, front, operands, observer);
        let is_guessed = self.front.predictor.is_some() && decoded.op.kind == Kind::Branch;
        if observer.is_active()
            || !decoded.is_plain
            || is_guessed
            || self.data.answer_pending & thread != 0
        {
            return self.execute_any(state, shared, thread, observer);
        }
        self.ledger.complete(index, site, observer);
        self.ledger.count(index, decoded, &state.threads[site.thread], &mut shared.executed);
        let jumps = execute_plain(state, site.thread, &decoded.op);
        if jumps {
            self.ledger.threads[index].jump(site.clock, state.is_in_arithmetic(site.thread));
            self.charge_rollback(index, Cause::Branch, site);
        }
        jumps
    }

    /// Notes that the instruction at `site` has thread `index` rolled back in the cycle of `site`.
    #[inline(always)]
    fn charge_rollback(&mut self, index: usize, cause: Cause, site: Site) {
        let account = &mut self.ledger.threads[index];
        (account.rollback, account.rollback_pc) = (cause, site.pc);
        account.resumes = site.clock + 1 + self.front.latency + EXECUTE;
    }

    #[inline(never)]
    fn execute_any(
        &mut self,
        state: &mut State,
        shared: &mut Shared,
        thread: u32,
        observer: &mut impl Observer,
    ) -> bool {
        let index = index_of(thread);
        let is_control = self.issued[executing(state.clock)].decoded.op.kind == Kind::Control;
        if is_control {
            self.publish(state);
        }
        let entry = &self.issued[executing(state.clock)];
        let decoded = &entry.decoded;
        let site @ Site { thread: id, .. } = self.site(state, index, decoded.op.word);
        // A second pass must complete, even if its page has meanwhile left the ITLB.
        let second_pass = self.data.answer_pending & thread != 0;
        let op = if second_pass { &self.unanswered[index] } else { &decoded.op };
        let mut port = TimedPort::new(&mut self.data, self.core, index, site.pc);
        let retired = state.retired;
        // The endless loop that follows a thread's suspending itself is not counted as work.
        let parked = op.is_endless() && !state.enabled.contains(id);
        let (mut flow, mut more_lanes) = (Flow::Replay, entry.more_lanes);
        if !parked {
            loop {
                flow = execute(state, id, op, &mut port, observer);
                if flow != Flow::NextLane || more_lanes == 0 {
                    break;
                }
                more_lanes -= 1;
            }
        }
        let (cause, blocks, completed) = (port.refusal, port.blocks, state.retired != retired);
        self.outgoing |= is_control || self.data.has_request();
        if is_control {
            let threads = &state.threads[self.first_thread..][..state.threads_per_core];
            self.takes_interrupts = takes_interrupts(threads);
            self.front.translate_from_now(index);
        }
        if completed || flow == Flow::NextLane {
            self.ledger.complete(index, site, observer);
            let writeback = site.clock
                + u64::from(self.issue.timing(decoded).writeback).saturating_sub(EXECUTE);
            observer.stage(
                id,
                site.clock,
                Stage::Executed { writeback: completed.then_some(writeback) },
            );
        }
        if completed {
            self.ledger.count(index, decoded, &state.threads[id], &mut shared.executed);
        }

        if flow == Flow::Jump {
            self.ledger.threads[index].jump(site.clock, state.is_in_arithmetic(site.thread));
        }

        let mut in_order = matches!(flow, Flow::Next | Flow::NextLane);
        if let Some(predictor) = &mut self.front.predictor {
            if matches!(op.opcode, Opcode::Bz | Opcode::Bnz) {
                let (pc, is_taken) = (site.pc, flow == Flow::Jump);
                let branch = Branch { thread: index, pc, target: pc.wrapping_add(op.immediate) };
                predictor.learn(branch, entry.remarks.note, is_taken);
                self.data.activity.mispredictions += u64::from(entry.remarks.predicted != is_taken);
            }
            if entry.remarks.predicted {
                in_order = flow == Flow::Jump && self.refetching & thread == 0;
            } else if op.kind == Kind::Control && op.opcode != Opcode::GetCr {
                self.refetching |= thread;
            }
        }
        if in_order && op.word == decoded.op.word {
            return false;
        }
        match flow {
            Flow::Replay => self.unanswered[index] = decoded.op,
            // What runs after the last thread has stopped is no part of the program.
            Flow::Fault(cause) if !state.enabled.is_empty() => {
                shared.stop.get_or_insert(Break::Fault(id, cause));
                self.outgoing = true;
            }
            _ => {}
        }
        let late = decoded.unit == Unit::Memory;
        if late {
            (self.rollback, self.refused) = (thread, !completed);
            self.rollback_blocks = if blocks { thread } else { 0 };
        }
        self.charge_rollback(index, cause, Site { clock: site.clock + u64::from(late), ..site });
        !late
    }

    /// Squashes whatever `thread` has in the pipelines, and sends it to its architectural pc.
    #[inline(never)]
    pub(super) fn restart(&mut self, state: &State, thread: u32, observer: &mut impl Observer) {
        let index = index_of(thread);
        for (issuer, entry) in self.issuers.iter_mut().zip(&self.issued) {
            if *issuer == thread {
                self.issue.squash(index, &entry.decoded);
                *issuer = 0;
            }
        }
        let architectural = &state.threads[self.first_thread + index];
        self.issue.restart(index, architectural.lane);
        self.front.restart(index, architectural);
        self.refetching &= !thread;
        observer.stage(self.first_thread + index, state.clock, Stage::RolledBack);
    }

    /// The rollback that the memory pipeline raised in the cycle before.
    #[inline(never)]
    pub(super) fn roll_back_late(&mut self, state: &State, observer: &mut impl Observer) {
        let thread = std::mem::take(&mut self.rollback);
        self.blocked |= self.rollback_blocks;
        if self.refused {
            let refused = &self.issued[executing(state.clock - 1)];
            self.issue.squash(index_of(thread), &refused.decoded);
        }
        self.restart(state, thread, observer);
    }

    /// Completes the instructions that have had their effect and only wait for a second pass.
    pub fn complete_second_passes(&mut self, state: &mut State, observer: &mut impl Observer) {
        for index in bits(self.data.answer_pending) {
            if self.data.threads[index].answer.is_some() {
                let pc = state.threads[self.first_thread + index].pc;
                let mut port = TimedPort::new(&mut self.data, self.core, index, pc);
                execute(
                    state,
                    self.first_thread + index,
                    &self.unanswered[index],
                    &mut port,
                    observer,
                );
            }
        }
    }
}
