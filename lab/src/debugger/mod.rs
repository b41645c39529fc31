//! A debugger for Nyuzi that takes its commands as lines of text.

mod session;

use clap::Parser;

pub use self::session::DebugSession;

/// A VALUE is a sum or difference, with no spaces, of numbers, symbols and registers: main+8, sp-0x40.
#[derive(Parser)]
#[command(multicall = true, help_template = "{subcommands}\n\n{about}\n")]
enum Command {
    /// Run all threads
    #[command(visible_aliases = ["c", "run"])]
    Continue,
    /// Run instructions of the current thread alone
    #[command(visible_alias = "s")]
    Step {
        #[arg(default_value_t = 1)]
        count: u32,
    },
    /// Step, and run a call to its return
    #[command(visible_alias = "n")]
    Next,
    /// Run until the current function returns
    Finish,
    /// Stop before the instruction at an address, or list the breakpoints and watchpoints
    #[command(visible_alias = "b")]
    Break { address: Option<String> },
    /// Stop after a store to some bytes
    Watch {
        address: String,
        #[arg(default_value_t = 4)]
        size: u32,
        /// Stop after a load too
        #[arg(long)]
        loads: bool,
    },
    /// Remove the breakpoint or watchpoint at an address, or all of them
    #[command(visible_alias = "d")]
    Delete { address: Option<String> },
    /// Show the scalar registers
    #[command(visible_aliases = ["r", "regs"])]
    Registers,
    /// Show a value, a vector register, or a control register such as cr4
    #[command(visible_alias = "p")]
    Print { value: String },
    /// Change a register, the pc, or the word at an address
    Set {
        place: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Show words of memory
    #[command(visible_alias = "x")]
    Memory {
        address: String,
        #[arg(default_value_t = 16, value_parser = clap::value_parser!(u32).range(..=1 << 20))]
        words: u32,
    },
    /// Show instructions
    #[command(visible_aliases = ["l", "disasm"])]
    Disassemble {
        #[arg(default_value = "pc")]
        address: String,
        #[arg(default_value_t = 8, value_parser = clap::value_parser!(u32).range(..=1 << 20))]
        count: u32,
    },
    /// Show the calls that led here
    #[command(visible_alias = "bt")]
    Backtrace,
    /// Choose the current thread, or list the threads
    #[command(visible_aliases = ["t", "threads"])]
    Thread { number: Option<usize> },
    /// Leave the debugger
    #[command(visible_alias = "q")]
    Quit,
}
