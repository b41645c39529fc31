//! A program's life inside our process: constructors, `main`, exit handlers.
//!
//! The C library's `exit` would end the caller too. Ours sends the status to the thread that waits
//! in [`run`], and then sleeps for good, because the program's frames cannot be unwound.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::io::Write;
use std::mem::transmute;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;

use super::fault;
use crate::native::Error;
use crate::native::link::Linked;
use crate::system::lock;

/// The C library needs some stack of its own, however little the program asks for.
const SMALLEST_STACK_BYTES: usize = 256 << 10;

type Handler = unsafe extern "C" fn(usize);

static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
static STATUS: Mutex<Option<Sender<i32>>> = Mutex::new(None);
static HANDLERS: Mutex<Vec<(Handler, usize)>> = Mutex::new(Vec::new());

unsafe extern "C" {
    static mut environ: *mut *mut c_char;
    static mut optind: c_int;
}

pub fn find(name: &str) -> Option<*const ()> {
    Some(match name {
        "exit" => exit as _,
        "atexit" => at_exit as _,
        "__cxa_atexit" => at_exit_with as _,
        "__emutls_get_address" => super::thread_local::address as _,
        "__tls_get_addr" => super::thread_local::find as _,
        "__cxa_thread_atexit" | "__cxa_thread_atexit_impl" => at_thread_exit as _,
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
    // SAFETY: no program runs, so nothing else uses what an earlier one has left in the C library.
    unsafe {
        libc::srand(1);
        libc::seed48([0; 3].as_mut_ptr());
        optind = 1;
    }
    let builder = thread::Builder::new().name("main".to_owned());
    builder.stack_size(stack_bytes.max(SMALLEST_STACK_BYTES)).spawn(move || {
        let count = arguments.len() as c_int;
        let pointers = arguments.into_iter().map(CString::into_raw).chain([std::ptr::null_mut()]);
        let pointers = pointers.collect::<Vec<_>>().leak().as_mut_ptr();
        // Destructors run last, and the one that comes last in its array first.
        for &address in &program.destructors {
            // SAFETY: the address is that of a loaded function, which may ignore an argument.
            at_exit_with(unsafe { transmute::<usize, Handler>(address) }, 0);
        }
        let mut status = 0;
        for &address in program.constructors.iter().chain([&main]) {
            // SAFETY: the address is that of a loaded function, which the caller chose to trust.
            // Constructors get the arguments of `main`, and the ABI lets either ignore them.
            status = unsafe { call_as_outermost(count, pointers, environ, address) };
        }
        finish(status);
    })?;
    receiver.recv().map_err(|error| std::io::Error::other(error).into())
}

/// Calls `function` with the other arguments. This has no unwind table, so an exception that the
/// program does not catch finds the end of the stack here, and never meets Rust's frames.
#[unsafe(naked)]
unsafe extern "C" fn call_as_outermost(
    count: c_int,
    arguments: *mut *mut c_char,
    environment: *mut *mut c_char,
    function: usize,
) -> c_int {
    std::arch::naked_asm!("push rax", "call rcx", "pop rcx", "ret")
}

/// The destructors of a thread's `thread_local` objects.
struct ThreadHandlers(RefCell<Vec<(Handler, usize)>>);

thread_local! {
static THREAD_HANDLERS: ThreadHandlers = const { ThreadHandlers(RefCell::new(Vec::new())) };
}

impl ThreadHandlers {
    fn run(&self) {
        run_handlers(|| self.0.borrow_mut().pop());
    }
}

impl Drop for ThreadHandlers {
    fn drop(&mut self) {
        self.run();
    }
}

extern "C" fn at_thread_exit(handler: Handler, argument: usize) -> c_int {
    THREAD_HANDLERS.try_with(|all| all.0.borrow_mut().push((handler, argument))).is_err().into()
}

/// A handler may add more, so no list is held while it runs.
fn run_handlers(next: impl Fn() -> Option<(Handler, usize)>) {
    while let Some((handler, argument)) = next() {
        // SAFETY: the program registered this function with this argument.
        unsafe { handler(argument) };
    }
}

fn finish(status: i32) {
    _ = THREAD_HANDLERS.try_with(ThreadHandlers::run);
    run_handlers(|| lock(&HANDLERS).pop());
    super::flush();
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

extern "C" fn at_exit(handler: Handler) -> c_int {
    at_exit_with(handler, 0)
}

extern "C" fn at_exit_with(handler: Handler, argument: usize) -> c_int {
    lock(&HANDLERS).push((handler, argument));
    0
}
