//! A program's life inside our process: constructors, `main`, exit handlers.
//!
//! The C library's `exit` would end the caller too. Ours sends the status to the thread that waits
//! in [`run`], and then sleeps for good, because the program's frames cannot be unwound.

use std::ffi::{CString, c_char, c_int};
use std::io::Write;
use std::mem::transmute;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::fault;
use crate::native::Error;
use crate::native::link::Linked;

/// The C library needs some stack of its own, however little the program asks for.
const SMALLEST_STACK_BYTES: usize = 256 << 10;

type Main = unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;
type Handler = unsafe extern "C" fn(usize);

static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
static STATUS: Mutex<Option<Sender<i32>>> = Mutex::new(None);
static HANDLERS: Mutex<Vec<(Handler, usize)>> = Mutex::new(Vec::new());

unsafe extern "C" {
    static mut environ: *mut *mut c_char;
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn find(name: &str) -> Option<*const ()> {
    Some(match name {
        "exit" => exit as _,
        "atexit" => at_exit as _,
        "__cxa_atexit" => at_exit_with as _,
        "__emutls_get_address" => super::thread_local::address as _,
        "__cxa_throw" | "__cxa_rethrow" => throw as _,
        // Only its address matters: C++ passes it to `__cxa_atexit`.
        "__dso_handle" => (&raw const HANDLERS).cast(),
        _ => return None,
    })
}

/// While this lives, writing to a closed pipe ends the process, as C programs expect. Rust ignores
/// the signal, and a program that never checks `printf` would print for ever.
struct FatalPipes(libc::sighandler_t);

impl FatalPipes {
    fn start() -> FatalPipes {
        // SAFETY: the default action runs no code of ours.
        FatalPipes(unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) })
    }
}

impl Drop for FatalPipes {
    fn drop(&mut self) {
        // SAFETY: this was the process's own action.
        unsafe { libc::signal(libc::SIGPIPE, self.0) };
    }
}

pub fn run(
    program: Arc<Linked>,
    main: usize,
    arguments: Vec<CString>,
    stack_bytes: usize,
) -> Result<i32, Error> {
    let _turn = lock(&ONE_AT_A_TIME);
    let _reporting = fault::Reporting::start(program.clone());
    let (sender, receiver) = channel();
    *lock(&STATUS) = Some(sender);
    // What Rust has buffered belongs before the program's output. A closed stream is its affair.
    let _ = std::io::stdout().flush();
    let _pipes = FatalPipes::start();
    let builder = thread::Builder::new().name("main".to_owned());
    builder.stack_size(stack_bytes.max(SMALLEST_STACK_BYTES)).spawn(move || {
        let count = arguments.len() as c_int;
        let pointers = arguments.into_iter().map(CString::into_raw).chain([std::ptr::null_mut()]);
        let pointers = pointers.collect::<Vec<_>>().leak().as_mut_ptr();
        let mut status = 0;
        for &address in program.constructors.iter().chain([&main]) {
            // SAFETY: the address is that of a loaded function, which the caller chose to trust.
            // Constructors get the arguments of `main`, and the ABI lets either ignore them.
            status = unsafe { transmute::<usize, Main>(address)(count, pointers, environ) };
        }
        finish(status);
    })?;
    receiver.recv().map_err(|error| std::io::Error::other(error).into())
}

fn finish(status: i32) {
    // A handler may add more, so the lock is not held while it runs.
    let next = || lock(&HANDLERS).pop();
    while let Some((handler, argument)) = next() {
        // SAFETY: the program registered this function with this argument.
        unsafe { handler(argument) };
    }
    // SAFETY: null asks for every open stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    if let Some(sender) = lock(&STATUS).take() {
        // The receiver is gone only if `run` has already failed.
        let _ = sender.send(status);
    }
}

pub extern "C" fn exit(status: c_int) -> ! {
    finish(status);
    loop {
        thread::park();
    }
}

/// Our code has no unwind tables, so no handler could be found.
extern "C" fn throw() -> ! {
    // SAFETY: null asks for every open stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    _ = writeln!(
        std::io::stderr(),
        "error: the program threw an exception, which trilane cannot catch"
    );
    std::process::exit(128 + libc::SIGABRT)
}

extern "C" fn at_exit(handler: Handler) -> c_int {
    at_exit_with(handler, 0)
}

extern "C" fn at_exit_with(handler: Handler, argument: usize) -> c_int {
    lock(&HANDLERS).push((handler, argument));
    0
}
