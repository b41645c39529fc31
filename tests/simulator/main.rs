//! The simulator's flags and subcommands, as a user meets them.

mod debugging;
mod emulator;
mod flags;
mod support;
