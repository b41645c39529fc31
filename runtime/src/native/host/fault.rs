//! Reports a program's fault by cause and function, and ends the process.
//!
//! A program that faults may have overwritten anything, so there is no way back to the caller.
//! The handler allocates nothing, and runs on the alternate stack that Rust gives each thread.

use std::ffi::{c_int, c_void};
use std::io::{Cursor, Write};
use std::sync::{Arc, RwLock};

use crate::native::link::Linked;

const SIGNALS: [(c_int, &str); 5] = [
    (libc::SIGSEGV, "invalid memory access"),
    (libc::SIGBUS, "invalid memory access"),
    (libc::SIGILL, "trap"),
    (libc::SIGFPE, "division by zero or overflow"),
    (libc::SIGABRT, "abort"),
];

/// A failed access this near the stack pointer has run into the guard page.
const STACK_MARGIN: usize = 4096;

static RUNNING: RwLock<Option<Arc<Linked>>> = RwLock::new(None);

/// Faults are reported while this lives.
pub struct Reporting {
    previous: [libc::sigaction; SIGNALS.len()],
}

impl Reporting {
    pub fn start(program: Arc<Linked>) -> Reporting {
        if let Ok(mut running) = RUNNING.write() {
            *running = Some(program);
        }
        // SAFETY: zeros are a valid `sigaction`, with an empty mask.
        let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
        action.sa_sigaction = report as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
        let previous = SIGNALS.map(|(signal, _)| {
            let mut previous = action;
            // SAFETY: both pointers are valid, and `report` has the shape that the flags promise.
            unsafe { libc::sigaction(signal, &action, &mut previous) };
            previous
        });
        Reporting { previous }
    }
}

impl Drop for Reporting {
    fn drop(&mut self) {
        for ((signal, _), previous) in SIGNALS.iter().zip(&self.previous) {
            // SAFETY: it puts back what the system gave us.
            unsafe { libc::sigaction(*signal, previous, std::ptr::null_mut()) };
        }
    }
}

extern "C" fn report(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes valid pointers to a handler installed with `SA_SIGINFO`.
    let (address, registers) = unsafe {
        ((*info).si_addr() as usize, &(*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs)
    };
    let [counter, stack] = [libc::REG_RIP, libc::REG_RSP].map(|it| registers[it as usize] as usize);
    let mut buffer = [0; 512];
    let mut text = Cursor::new(&mut buffer[..]);
    // A message that is too long is cut short.
    let _ = describe(&mut text, signal, address, counter, stack);
    let length = text.position() as usize;
    // SAFETY: the buffer holds `length` bytes. Stream locks are recursive, so a fault inside
    // `printf` does not block the flush; a second fault ends the process by the default action.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::write(libc::STDERR_FILENO, buffer.as_ptr().cast(), length);
        libc::_exit(128 + signal);
    }
}

fn describe(
    text: &mut impl Write,
    signal: c_int,
    address: usize,
    counter: usize,
    stack: usize,
) -> std::io::Result<()> {
    let cause = SIGNALS.iter().find(|(known, _)| *known == signal).map_or("fault", |it| it.1);
    match signal {
        libc::SIGSEGV if address.abs_diff(stack) < STACK_MARGIN => {
            write!(text, "error: stack overflow")?;
        }
        libc::SIGSEGV | libc::SIGBUS => write!(text, "error: {cause} at address {address:#x}")?,
        _ => write!(text, "error: {cause}")?,
    }
    let running = RUNNING.try_read().ok();
    let mut symbols = running.iter().flat_map(|it| it.iter()).flat_map(|it| &it.symbols);
    match symbols.find(|symbol| counter.wrapping_sub(symbol.address) < symbol.bytes) {
        Some(symbol) => writeln!(text, " in {}+{:#x}", symbol.name, counter - symbol.address),
        None => writeln!(text, " outside the program's own code"),
    }
}
