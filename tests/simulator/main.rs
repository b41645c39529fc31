//! The simulator's flags and subcommands, as a user meets them.

mod allocation;
mod debugging;
mod emulator;
mod explaining;
mod flags;
mod studies;
mod support;
mod sweep;
