//! Commands, the order in which they run, and their events.

use super::constants::*;
use super::context::{Context, Queue};
use super::objects::{Handle, Object, State};
use super::platform::Device;
use super::pointers::{Answer, In, Out};
use super::{PROGRESS, Result, Status, create, driver, require, status};
use crate::Error;
use crate::device::Port;

type Callback = extern "C" fn(Handle, Status, usize);

/// What a command does, given its queue's device.
type Work = Box<dyn FnOnce(&Port) -> std::result::Result<(), Error> + Send>;

pub(super) struct Event {
    context: Handle,
    /// None, for a user event.
    queue: Handle,
    kind: u32,
    pub status: Status,
    /// When it started and ended on its device's clock, if its queue profiles.
    times: Option<[u64; 2]>,
    callbacks: Vec<(Status, Callback, usize)>,
}

impl Object for Event {
    const INVALID: Status = CL_INVALID_EVENT;
}

pub(super) struct Command {
    event: Handle,
    queue: Handle,
    waits: Vec<Handle>,
    /// Even in a queue that is out of order: whether it follows all before it, and precedes all after.
    follows_all: bool,
    is_barrier: bool,
    holds: Vec<Handle>,
    work: Work,
}

/// The parameters that end every call which enqueues.
#[derive(Clone, Copy)]
pub(super) struct Events(pub u32, pub In<Handle>, pub Out<Handle>);

/// A command that is about to be enqueued.
pub(super) struct Order {
    pub queue: Handle,
    pub kind: u32,
    pub blocks: bool,
    /// What must live until it has run.
    pub holds: Vec<Handle>,
}

impl State {
    pub fn enqueue(
        &mut self,
        Order { queue, kind, blocks, mut holds }: Order,
        Events(count, list, out): Events,
        work: impl FnOnce(&Port) -> std::result::Result<(), Error> + Send + 'static,
    ) -> Result {
        let (context, waits) = (
            self.get::<Queue>(queue)?.context,
            list.list(count).ok_or(CL_INVALID_EVENT_WAIT_LIST)?,
        );
        for &event in &waits {
            require(
                self.get::<Event>(event).or(Err(CL_INVALID_EVENT_WAIT_LIST))?.context == context,
                CL_INVALID_CONTEXT,
            )?;
        }
        let event = self.add(
            Event { context, queue, kind, status: CL_QUEUED, times: None, callbacks: Vec::new() },
            vec![queue],
        );
        holds.extend(waits.iter().chain([&event]));
        self.awaited.extend(blocks.then_some(event));
        holds.iter().chain(blocks.then_some(&event)).for_each(|&it| self.hold(it));
        if out.is_null() {
            self.release(event)
        } else {
            out.set(event)
        }
        let is_barrier = kind == CL_COMMAND_BARRIER;
        let follows_all = waits.is_empty() && (is_barrier || kind == CL_COMMAND_MARKER);
        self.commands.push_back(Command {
            event,
            queue,
            waits,
            follows_all,
            is_barrier,
            holds,
            work: Box::new(work),
        });
        self.advance();
        Ok(())
    }

    fn status_of(&mut self, event: Handle) -> Status {
        self.get::<Event>(event).map_or(CL_COMPLETE, |it| it.status)
    }

    fn is_ready(&mut self, index: usize) -> bool {
        let Command { queue, follows_all, ref waits, .. } = self.commands[index];
        let must_wait = waits.clone().into_iter().any(|it| self.status_of(it) > CL_COMPLETE);
        let is_in_order = self
            .get::<Queue>(queue)
            .is_ok_and(|it| it.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0);
        !must_wait
            && !self
                .commands
                .range(..index)
                .any(|it| it.queue == queue && (is_in_order || follows_all || it.is_barrier))
    }

    /// Runs every command that can run.
    fn advance(&mut self) {
        while let Some(index) = (0..self.commands.len()).find(|&it| self.is_ready(it))
            && let Some(Command { event, queue, waits, holds, work, .. }) =
                self.commands.remove(index)
        {
            let outcome = match waits.into_iter().any(|it| self.status_of(it) < CL_COMPLETE) {
                true => Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
                false => self.carry_out(event, queue, work),
            };
            self.end_event(event, outcome.err().unwrap_or(CL_COMPLETE));
            holds.into_iter().for_each(|it| self.let_go(it));
        }
    }

    fn carry_out(&mut self, event: Handle, queue: Handle, work: Work) -> Result {
        let Queue { device, properties, .. } = *self.get(queue)?;
        let port = self.get::<Device>(device)?.port.clone();
        let is_timed = properties & CL_QUEUE_PROFILING_ENABLE != 0 && self.references(event) > 0;
        let now = || is_timed.then(|| port.call(|device| Ok(device.nanoseconds())).ok()).flatten();
        let (start, outcome, end) = (now(), work(&port), now());
        self.get::<Event>(event)?.times = start.zip(end).map(Into::into);
        // Where trilane runs the program, a kernel's fault ends it, as it does one for CUDA.
        outcome.map_err(|error| {
            match self.hosted {
                Some((.., fail)) => self.due.insert(0, Box::new(move || fail(error))),
                None => driver::complain(format_args!("error: {error}")),
            }
            CL_OUT_OF_RESOURCES
        })
    }

    fn end_event(&mut self, handle: Handle, status: Status) {
        let Ok(event) = self.get::<Event>(handle) else { return };
        event.status = status;
        std::mem::take(&mut event.callbacks)
            .into_iter()
            .for_each(|callback| self.call_back(handle, status, callback));
        PROGRESS.notify_all();
    }

    /// The event is held until then.
    fn call_back(
        &mut self,
        event: Handle,
        now: Status,
        (trigger, callback, datum): (Status, Callback, usize),
    ) {
        self.due.push(Box::new(move || {
            callback(event, if now < CL_COMPLETE { now } else { trigger }, datum);
            status(|state| {
                state.let_go(event);
                Ok(())
            });
        }));
    }
}

fn enqueue_nothing(queue: Handle, kind: u32, blocks: bool, events: Events) -> Status {
    status(|state| {
        state.enqueue(Order { queue, kind, blocks, holds: Vec::new() }, events, |_| Ok(()))
    })
}

pub(super) extern "C" fn marker_with_list(
    queue: Handle,
    count: u32,
    list: In<Handle>,
    event: Out<Handle>,
) -> Status {
    enqueue_nothing(queue, CL_COMMAND_MARKER, false, Events(count, list, event))
}

pub(super) extern "C" fn barrier_with_list(
    queue: Handle,
    count: u32,
    list: In<Handle>,
    event: Out<Handle>,
) -> Status {
    enqueue_nothing(queue, CL_COMMAND_BARRIER, false, Events(count, list, event))
}

pub(super) extern "C" fn marker(queue: Handle, event: Out<Handle>) -> Status {
    if event.is_null() { CL_INVALID_VALUE } else { marker_with_list(queue, 0, In::NULL, event) }
}

pub(super) extern "C" fn barrier(queue: Handle) -> Status {
    barrier_with_list(queue, 0, In::NULL, Out::NULL)
}

pub(super) extern "C" fn enqueue_wait(queue: Handle, count: u32, list: In<Handle>) -> Status {
    if count == 0 || list.is_null() {
        CL_INVALID_VALUE
    } else {
        barrier_with_list(queue, count, list, Out::NULL)
    }
}

pub(super) extern "C" fn finish(queue: Handle) -> Status {
    enqueue_nothing(queue, CL_COMMAND_MARKER, true, Events(0, In::NULL, Out::NULL))
}

pub(super) extern "C" fn wait(count: u32, list: In<Handle>) -> Status {
    status(|state| {
        let events = list.list(count).filter(|it| !it.is_empty()).ok_or(CL_INVALID_VALUE)?;
        let contexts = events
            .iter()
            .map(|&it| Ok(state.get::<Event>(it)?.context))
            .collect::<Result<Vec<_>>>()?;
        require(contexts.iter().all(|&it| it == contexts[0]), CL_INVALID_CONTEXT)?;
        events.iter().for_each(|&it| state.hold(it));
        state.awaited = events;
        Ok(())
    })
}

pub(super) extern "C" fn create_user_event(context: Handle, error: Out<Status>) -> Handle {
    create(error, |state| {
        state.get::<Context>(context)?;
        let event = Event {
            context,
            queue: 0,
            kind: CL_COMMAND_USER,
            status: CL_SUBMITTED,
            times: None,
            callbacks: Vec::new(),
        };
        Ok(state.add(event, vec![context]))
    })
}

pub(super) extern "C" fn set_user_status(handle: Handle, new: Status) -> Status {
    status(|state| {
        let event = state.get::<Event>(handle)?;
        require(event.kind == CL_COMMAND_USER, CL_INVALID_EVENT)?;
        require(new <= CL_COMPLETE, CL_INVALID_VALUE)
            .and(require(event.status == CL_SUBMITTED, CL_INVALID_OPERATION))?;
        state.end_event(handle, new);
        state.advance();
        Ok(())
    })
}

pub(super) extern "C" fn set_callback(
    handle: Handle,
    trigger: Status,
    callback: Option<Callback>,
    datum: usize,
) -> Status {
    status(|state| {
        let now = state.get::<Event>(handle)?.status;
        let callback = callback
            .filter(|_| (CL_COMPLETE..=CL_SUBMITTED).contains(&trigger))
            .ok_or(CL_INVALID_VALUE)?;
        state.hold(handle);
        match now <= trigger {
            true => state.call_back(handle, now, (trigger, callback, datum)),
            false => state.get::<Event>(handle)?.callbacks.push((trigger, callback, datum)),
        }
        Ok(())
    })
}

pub(super) extern "C" fn info(
    handle: Handle,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|state| {
        let (references, event) = (state.references(handle), state.get::<Event>(handle)?);
        let answer: Answer = match name {
            CL_EVENT_COMMAND_QUEUE => event.queue.into(),
            CL_EVENT_CONTEXT => event.context.into(),
            CL_EVENT_COMMAND_TYPE => event.kind.into(),
            CL_EVENT_COMMAND_EXECUTION_STATUS => event.status.into(),
            CL_EVENT_REFERENCE_COUNT => references.into(),
            _ => return Err(CL_INVALID_VALUE),
        };
        value.answer(room, size, answer)
    })
}

pub(super) extern "C" fn profiling_info(
    handle: Handle,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|state| {
        let [start, end] =
            state.get::<Event>(handle)?.times.ok_or(CL_PROFILING_INFO_NOT_AVAILABLE)?;
        require(
            (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_END).contains(&name),
            CL_INVALID_VALUE,
        )?;
        if state.hosted.is_none() {
            driver::warn_of_time();
        }
        value.answer(room, size, if name == CL_PROFILING_COMMAND_END { end } else { start }.into())
    })
}
