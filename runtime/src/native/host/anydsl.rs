//! The AnyDSL runtime. It prints through the C library, to stay in order with `printf`.

use std::ffi::{c_char, c_void};
use std::sync::LazyLock;
use std::time::Instant;

use crate::native::pool::Pool;

const ALIGNMENT: usize = 64;

pub fn find(name: &str) -> Option<*const ()> {
    Some(match name {
        "anydsl_alloc" => alloc as _,
        "anydsl_release" => release as _,

        "anydsl_parallel_for" => parallel_for as _,
        "anydsl_get_micro_time" => micro_time as _,
        "anydsl_print_string" => print_string as _,
        "anydsl_print_i32" => print_i32 as _,
        "anydsl_print_f64" => print_f64 as _,
        _ => return None,
    })
}

extern "C" fn alloc(_device: i32, bytes: i64) -> *mut c_void {
    let Ok(bytes) = usize::try_from(bytes) else { return std::ptr::null_mut() };
    // SAFETY: the alignment is a power of two and the size a multiple of it.
    unsafe { libc::aligned_alloc(ALIGNMENT, bytes.next_multiple_of(ALIGNMENT)) }
}

unsafe extern "C" fn release(_device: i32, memory: *mut c_void) {
    // SAFETY: the program passes null or what `alloc` gave it.
    unsafe { libc::free(memory) }
}

type Body = unsafe extern "C" fn(closure: usize, from: i32, to: i32);

unsafe extern "C" fn parallel_for(threads: i32, from: i32, to: i32, closure: usize, body: Body) {
    static POOL: LazyLock<Pool> = LazyLock::new(|| {
        Pool::new(std::thread::available_parallelism().map_or(0, |threads| threads.get() - 1))
    });
    POOL.run(usize::try_from(threads).unwrap_or(0), from..to, move |piece| {
        // SAFETY: the program promises that its body may run on several threads at once, and
        // its closure lives until `run` returns, which is after the last piece.
        unsafe { body(closure, piece.start, piece.end) }
    });
}

extern "C" fn micro_time() -> i64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_micros() as i64
}

unsafe extern "C" fn print_string(text: *const c_char) {
    // SAFETY: the program passes a C string, as the format wants.
    unsafe { libc::printf(c"%s".as_ptr(), text) };
}

extern "C" fn print_i32(number: i32) {
    // SAFETY: the argument matches the format.
    unsafe { libc::printf(c"%d".as_ptr(), number) };
}

extern "C" fn print_f64(number: f64) {
    // SAFETY: the argument matches the format.
    unsafe { libc::printf(c"%g".as_ptr(), number) };
}
