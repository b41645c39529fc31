//! Handles, and how long their objects live.

use std::any::Any;
use std::collections::VecDeque;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::event::Command;
use super::{Result, Status, dispatch, require, status};
use crate::clang::Clang;
use crate::device::{Facts, Port};

/// The address of a word that points to the table of functions, as a driver's loader expects.
pub(super) type Handle = usize;

pub(super) trait Object: Any + Send {
    /// The error for a handle that is not one of this kind.
    const INVALID: Status;

    /// Its last moment.
    fn end(&mut self, _own: Handle, _state: &mut State) {}
}

struct Entry {
    /// The program's references.
    references: u32,
    /// Those of objects and commands.
    holders: u32,
    holds: Vec<Handle>,
    object: Box<dyn Any + Send>,
    end: fn(&mut dyn Any, Handle, &mut State),
    _word: Box<usize>,
}

#[derive(Default)]
pub(super) struct State {
    entries: FxHashMap<Handle, Entry>,
    pub platform: Handle,
    /// They start when they are first asked for.
    pub devices: Option<Vec<Handle>>,
    /// The device of the program that trilane runs in this process, if it is one.
    pub hosted: Option<(Port, Facts, super::Fail)>,
    pub clang_program: Option<PathBuf>,
    pub clang: Option<Clang>,
    /// The commands that cannot run yet, in order.
    pub commands: VecDeque<Command>,
    /// Callbacks to run.
    pub due: Vec<Box<dyn FnOnce() + Send>>,
    /// Events that the present call holds, and must wait for.
    pub awaited: Vec<Handle>,
}

impl State {
    pub fn new(
        hosted: Option<(Port, Facts, super::Fail)>,
        clang_program: Option<PathBuf>,
    ) -> State {
        let mut state = State { hosted, clang_program, ..State::default() };
        state.platform = state.add(super::platform::Platform, Vec::new());
        state
    }

    /// Adds an object that the program has one reference to, and that keeps `holds` alive.
    pub fn add<T: Object>(&mut self, object: T, holds: Vec<Handle>) -> Handle {
        holds.iter().for_each(|&it| self.hold(it));
        let word = Box::new(dispatch::table());
        let handle = std::ptr::from_ref::<usize>(&word).expose_provenance();
        let end = |object: &mut dyn Any, own, state: &mut State| {
            object.downcast_mut::<T>().into_iter().for_each(|it| it.end(own, state))
        };
        self.entries.insert(
            handle,
            Entry { references: 1, holders: 0, holds, object: Box::new(object), end, _word: word },
        );
        handle
    }

    pub fn get<T: Object>(&mut self, handle: Handle) -> Result<&mut T> {
        self.entries.get_mut(&handle).and_then(|it| it.object.downcast_mut()).ok_or(T::INVALID)
    }

    pub fn references(&self, handle: Handle) -> u32 {
        self.entries.get(&handle).map_or(0, |it| it.references)
    }

    pub fn hold(&mut self, handle: Handle) {
        self.entries.entry(handle).and_modify(|it| it.holders += 1);
    }

    pub fn let_go(&mut self, handle: Handle) {
        self.entries.entry(handle).and_modify(|it| it.holders -= 1);
        self.collect(handle);
    }

    /// Drops one of the program's references.
    pub fn release(&mut self, handle: Handle) {
        self.entries.entry(handle).and_modify(|it| it.references -= 1);
        self.collect(handle);
    }

    fn collect(&mut self, handle: Handle) {
        if self.entries.get(&handle).is_some_and(|it| it.references + it.holders == 0)
            && let Some(mut entry) = self.entries.remove(&handle)
        {
            (entry.end)(&mut *entry.object, handle, self);
            entry.holds.into_iter().for_each(|it| self.let_go(it));
        }
    }
}

pub(super) extern "C" fn retain<T: Object>(handle: Handle) -> Status {
    status(|state| {
        state.get::<T>(handle)?;
        state.entries.entry(handle).and_modify(|it| it.references += 1);
        Ok(())
    })
}

pub(super) extern "C" fn release<T: Object>(handle: Handle) -> Status {
    status(|state| {
        state.get::<T>(handle)?;
        require(state.references(handle) > 0, T::INVALID).map(|()| state.release(handle))
    })
}

/// For an object that is never freed, or a call that has nothing else to do.
pub(super) extern "C" fn check<T: Object>(handle: Handle) -> Status {
    status(|state| state.get::<T>(handle).map(drop))
}
