//! Choosing the thread that issues, where that is more than taking turns.

use super::Pipeline;
use crate::nyuzi::Cause;
use crate::nyuzi::policy::{Choose, ThreadView};
use crate::nyuzi::state::State;
use crate::nyuzi::timing::issue::EXECUTE;

/// A policy, and what it is shown.
pub struct Scheduler {
    pub policy: Box<dyn Choose>,
    pub views: Vec<ThreadView>,
}

impl Pipeline {
    #[inline(never)]
    pub(super) fn choose(&mut self, state: &State, ready: u32) -> Option<usize> {
        let able = Some(self.issue.unhindered(ready)).filter(|&it| it != 0)?;
        let index = match self.scheduler.take() {
            None => self.issue.next_in_turn(able)?,
            Some(mut scheduler) => {
                for (index, view) in scheduler.views.iter_mut().enumerate() {
                    let is = |threads: u32| threads >> index & 1 != 0;
                    view.waits_for = match () {
                        () if is(able) => None,
                        () if is(ready) => Some(Cause::Conflict),
                        () => Some(self.obstacle(index, state.clock)),
                    };
                    let opcode = self.issue.head(index).decoded.op.opcode;
                    view.next = self.front.head_address(index).map(|it| (it, opcode));
                    view.instructions = state.threads[self.first_thread + index].retired;
                }
                let index = scheduler.policy.choose(state.clock, &scheduler.views);
                let chosen = scheduler.views.get_mut(index).filter(|it| it.waits_for.is_none());
                chosen
                    .expect("the scheduler must choose a thread that waits for nothing")
                    .last_issue = state.clock;
                self.scheduler = Some(scheduler);
                index
            }
        };
        self.issue.occupy(index);
        Some(index)
    }

    /// What keeps thread `index` from being ready to issue in cycle `now`.
    fn obstacle(&self, index: usize, now: u64) -> Cause {
        let operands = self.issue.head(index).operands;
        match self.hold_up(index, now + EXECUTE + 1) {
            Cause::Fetch | Cause::FetchMiss
                if self.front.head_address(index).is_some() && operands.cycle() > now =>
            {
                operands.cause()
            }
            cause => cause,
        }
    }
}
