//! OpenCL 1.2's host API, over the devices. A program that trilane runs calls it in
//! this process; any other reaches it through the installable driver, `trilane-icd`.
//!
//! All objects are in one `State`, behind one lock. A command runs when it is enqueued, unless it
//! must wait for a user event. Callbacks run once the lock is free again.

mod builds;
mod constants;
mod context;
mod dispatch;
mod driver;
mod event;
mod kernel;
mod memory;
mod objects;
mod platform;
mod pointers;
mod program;
mod transfers;

use std::path::PathBuf;
use std::sync::{Condvar, Mutex, PoisonError};

use self::constants::*;
pub use self::dispatch::address_of;
pub(crate) use self::dispatch::functions;
use self::event::Event;
use self::objects::{Handle, State};
use self::pointers::Out;
use crate::device::{Facts, Port};
use crate::system::lock;

/// `CL_SUCCESS`, or an error's code.
type Status = i32;
type Result<T = ()> = std::result::Result<T, Status>;

/// Ends the program that trilane is running.
type Fail = fn(crate::Error) -> !;

static STATE: Mutex<Option<State>> = Mutex::new(None);
/// Tells those who wait for events that one may have ended.
static PROGRESS: Condvar = Condvar::new();

/// Gives the program that is about to run in this process a platform whose first device is this one.
pub(crate) fn start_in_process(port: Port, facts: Facts, clang: Option<PathBuf>, fail: Fail) {
    *lock(&STATE) = Some(State::new(Some((port, facts, fail)), clang));
}

/// Forgets every object.
pub(crate) fn stop() {
    *lock(&STATE) = None;
}

fn require(condition: bool, otherwise: Status) -> Result {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// Carries out a call; then runs the callbacks that are due, and waits for the events that it awaits.
fn call<T>(work: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
    let mut guard = lock(&STATE);
    let state = guard.get_or_insert_with(|| {
        State::new(None, std::env::var_os("TRILANE_CLANG").map(PathBuf::from))
    });
    let (mut result, mut awaited) = (work(state), std::mem::take(&mut state.awaited));
    while let Some(state) = guard.as_mut() {
        for event in std::mem::take(&mut awaited) {
            match state.get::<Event>(event).map_or(CL_COMPLETE, |it| it.status) {
                1.. => awaited.push(event),
                status => {
                    result = result.and_then(|it| {
                        require(status == CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
                            .map(|()| it)
                    });
                    state.let_go(event);
                }
            }
        }
        let due = std::mem::take(&mut state.due);
        if !due.is_empty() {
            drop(guard);
            due.into_iter().for_each(|callback| callback());
            guard = lock(&STATE);
        } else if awaited.is_empty() {
            break;
        } else {
            guard = PROGRESS.wait(guard).unwrap_or_else(PoisonError::into_inner);
        }
    }
    result
}

/// A call that gives a status.
fn status(work: impl FnOnce(&mut State) -> Result) -> Status {
    call(work).err().unwrap_or(CL_SUCCESS)
}

/// A call that gives an object or an address, and puts its status in `error`.
fn create(error: Out<Status>, work: impl FnOnce(&mut State) -> Result<Handle>) -> Handle {
    let result = call(work);
    error.set(result.err().unwrap_or(CL_SUCCESS));
    result.unwrap_or(0)
}
