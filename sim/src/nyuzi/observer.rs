//! Hooks into a running machine.
//!
//! The engines are compiled twice: for `()`, whose hooks come to nothing, and for `dyn Observer`.
//! Both modes report the same things, in the order in which they take effect, and nothing from a wrong
//! path.

use trilane_isa::Image;
use trilane_isa::nyuzi::{Scalar, Vector};

use super::{Cause, Trap};

/// The instruction that an event belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The thread that runs it.
    pub thread: usize,
    /// Its virtual address.
    pub pc: u32,
    /// Its encoding.
    pub word: u32,
    /// The machine's clock.
    pub clock: u64,
}

/// Something that an instruction did. Addresses are virtual.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect<'a> {
    /// Wrote a value to a scalar register.
    Scalar(Scalar, u32),
    /// Wrote the lanes in a mask to a vector register. The other lanes hold what was computed.
    Vector(Vector, u32, &'a [u32]),
    /// Read RAM.
    Load {
        /// The first byte.
        address: u32,
        /// The number of bytes.
        size: u32,
    },
    /// Wrote RAM from a scalar register.
    Store {
        /// The first byte.
        address: u32,
        /// The number of bytes.
        size: u32,
        /// The whole register.
        value: u32,
    },
    /// Wrote some lanes of a vector, all within one line.
    BlockStore {
        /// The address of lane 0.
        address: u32,
        /// The bytes of each lane.
        size: u32,
        /// The lanes written.
        mask: u32,
        /// The whole register.
        values: &'a [u32],
    },
    /// Wrote one lane of a scatter.
    ScatterStore {
        /// The first byte.
        address: u32,
        /// The lane.
        lane: u8,
        /// Its value.
        value: u32,
    },
    /// Entered a trap handler instead of completing.
    Trap(Trap),
}

/// A step of an instruction through the timing model. A thread's instructions take each in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// It hit L1I.
    Fetched {
        /// Its virtual address.
        pc: u32,
        /// Its encoding.
        word: u32,
    },
    /// It took an issue slot.
    Issued {
        /// Whether it is a gather or scatter that needs more slots.
        lanes_remain: bool,
    },
    /// It took effect.
    Executed {
        /// The cycle in which it leaves the pipeline, unless lanes remain.
        writeback: Option<u64>,
    },
    /// All of the thread's instructions that had not taken effect were dropped.
    RolledBack,
}

/// Watches a run: the base of traces, profiles and debuggers.
pub trait Observer {
    /// `false` promises that the hooks do nothing, so that an engine may skip them.
    #[inline(always)]
    fn is_active(&self) -> bool {
        true
    }

    /// The instruction at `site` had an effect.
    #[inline(always)]
    fn effect(&mut self, _site: Site, _effect: Effect<'_>) {}

    /// The instruction at `site` completed, and its thread goes on at `next_pc`.
    #[inline(always)]
    fn retired(&mut self, _site: Site, _next_pc: u32) {}

    /// Timing model only: the thread spent `cycles` from `site.clock` on `cause`, for the sake of
    /// the instruction at `site.pc`. `site.word` says nothing here.
    #[inline(always)]
    fn spent(&mut self, _site: Site, _cause: Cause, _cycles: u64) {}

    /// Timing model only, and on wrong paths too: an instruction of `thread` reached a stage.
    #[inline(always)]
    fn stage(&mut self, _thread: usize, _clock: u64, _stage: Stage) {}

    /// More code has been loaded, and `image` is now the whole program.
    fn loaded(&mut self, _image: &Image) {}

    /// Asked after each instruction in fast mode, and after each cycle in the timing model.
    #[inline(always)]
    fn wants_pause(&mut self) -> bool {
        false
    }
}

impl Observer for () {
    #[inline(always)]
    fn is_active(&self) -> bool {
        false
    }
}

/// Implements [`Observer`] for a container, given how to make a call on each of its members.
macro_rules! forward {
    (|$this:ident| $($members:expr),*) => {


        fn effect(&mut $this, site: Site, effect: Effect<'_>) {
            $($members.into_iter().for_each(|it| it.effect(site, effect));)*
        }

        fn retired(&mut $this, site: Site, next_pc: u32) {
            $($members.into_iter().for_each(|it| it.retired(site, next_pc));)*
        }

        fn spent(&mut $this, site: Site, cause: Cause, cycles: u64) {
            $($members.into_iter().for_each(|it| it.spent(site, cause, cycles));)*
        }

        fn stage(&mut $this, thread: usize, clock: u64, stage: Stage) {
            $($members.into_iter().for_each(|it| it.stage(thread, clock, stage));)*
        }

        fn loaded(&mut $this, image: &Image) {
            $($members.into_iter().for_each(|it| it.loaded(image));)*
        }

        fn wants_pause(&mut $this) -> bool {
            $($members.into_iter().any(|it| it.wants_pause()))|*
        }
    };
}

impl<T: Observer + ?Sized> Observer for &mut T {
    #[inline(always)]
    fn is_active(&self) -> bool {
        T::is_active(self)
    }

    forward!(|self| [&mut **self]);
}

impl<T: Observer> Observer for Option<T> {
    fn is_active(&self) -> bool {
        self.as_ref().is_some_and(T::is_active)
    }

    forward!(|self| self.as_mut());
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    fn is_active(&self) -> bool {
        self.0.is_active() || self.1.is_active()
    }

    forward!(|self| [&mut self.0], [&mut self.1]);
}
