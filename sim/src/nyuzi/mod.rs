//! The Nyuzi simulator.
//!
//! A [`Machine`] holds one state, which two engines can advance: [`Mode::Fast`] computes results
//! only, and [`Mode::Timed`] follows the hardware cycle by cycle. Both are deterministic.

// What the machine offers the translator has no user where there is none.
#![cfg_attr(
    not(all(feature = "jit", target_arch = "x86_64", target_os = "linux")),
    allow(dead_code, unused_imports)
)]

mod checkpoint;
mod control;
mod cosimulation;
mod counters;
mod debug;
mod devices;
mod diagnose;
mod exec;
mod family;
mod fast;
#[cfg_attr(
    not(all(feature = "jit", target_arch = "x86_64", target_os = "linux")),
    path = "jit/absent.rs"
)]
mod jit;
mod kernels;
mod machine;
#[cfg_attr(target_family = "wasm", path = "unmapped.rs")]
mod mapping;
mod memory;
mod mode;
mod observe;
mod observer;
mod parts;
mod plan;
pub mod policy;
mod report;
mod sampling;
mod stalls;
mod state;
mod stats;
mod stop;
mod summary;
mod thread_set;
mod timing;
mod tlb;
mod totals;
mod trail;
mod trap;

pub use checkpoint::{CheckpointError, built_for};
pub use cosimulation::{CosimulationError, cosimulate};
pub use counters::{Activity, Counters};
pub use debug::{Debugger, GdbServer, Halt, Watchpoint};
pub use devices::{Devices, Service, Storage, scan_codes};
pub use exec::CustomInstructions;
pub use kernels::{Copies, Host, KernelStats, Tally, Traffic};
pub use machine::{LoadError, Machine};
pub use memory::Memory;
pub use mode::Mode;
pub use observe::{
    Interval, Passage, PipelineDiagram, PipelineLog, Profile, Timeline, Trace, TraceFormat,
    instruction_text,
};
pub use observer::{Effect, Observer, Site, Stage};
pub use parts::{Figures, IntervalStats, RegionStats};
pub use plan::{Plan, Regions};
pub use report::{CoreStats, Cost, Estimate, Rates, Stats, ThreadStats};
pub use sampling::{Sampled, Sampling};
pub use stalls::{Cause, Stalls};
pub use state::Thread;
pub use stats::{Events, L2Events};
pub use stop::{Fault, FaultCause, Limits, Pause, PauseReason, Position, Stop};
pub use timing::Dram;
pub use trap::{Access, Trap, TrapKind};
pub use trilane_isa::nyuzi::config::Config;
