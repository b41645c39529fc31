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

/// How far up the stack to look for the caller of a library function.
const SEARCHED_WORDS: usize = 1 << 14;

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
        libc::SIGSEGV if address as u64 >> 32 == crate::system::WINDOW >> 32 => {
            write!(
                text,
                "error: host code used the device pointer {address:#x}, whose memory it must copy,"
            )?;
        }
        libc::SIGSEGV | libc::SIGBUS => write!(text, "error: {cause} at address {address:#x}")?,
        _ => write!(text, "error: {cause}")?,
    }
    let running = RUNNING.try_read().ok();
    let Some(program) = running.as_ref().and_then(|it| it.as_ref()) else { return writeln!(text) };
    let function = |address: usize| {
        let mut symbols = program.text.contains(&address).then_some(&program.symbols)?.iter();
        symbols.find(|symbol| address.wrapping_sub(symbol.address) < symbol.bytes)
    };
    if let Some(symbol) = function(counter) {
        return writeln!(text, " in {}+{:#x}", symbol.name, counter - symbol.address);
    }
    // A library or a wild pointer was called. The nearest return address tells from where.
    let words = (0..SEARCHED_WORDS).filter_map(|index| peek(stack.wrapping_add(8 * index)));
    let mut returns = words.map(u64::from_le_bytes).map(|word| word as usize);
    match returns.find_map(|it| function(it.wrapping_sub(1)).filter(|_| follows_call(it))) {
        Some(symbol) => writeln!(text, " in a call from {}", symbol.name),
        None => writeln!(text, " outside the program's own code"),
    }
}

/// Whether `call rel32`, `call register` or `call [rip + offset]` ends at this address.
fn follows_call(address: usize) -> bool {
    matches!(
        peek(address - 8),
        Some([.., 0xe8, _, _, _, _] | [.., 0xff, 0xd0..=0xd7] | [.., 0xff, 0x15, _, _, _, _])
    )
}

/// Reads our own memory through the kernel, which reports a bad address instead of faulting.
fn peek(address: usize) -> Option<[u8; 8]> {
    let mut bytes = [0; 8];
    let [to, from] = [bytes.as_mut_ptr().cast(), address as *mut c_void]
        .map(|iov_base| libc::iovec { iov_base, iov_len: 8 });
    // SAFETY: the kernel writes only the eight bytes of `bytes`.
    (unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) } == 8).then_some(bytes)
}
