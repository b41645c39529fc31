//! A `no_std` program that counts primes, and prints with the C library.
#![no_std]

use core::ffi::{c_char, c_int};

unsafe extern "C" {
    fn printf(format: *const c_char, ...) -> c_int;
    safe fn abort() -> !;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    let is_prime = |n: &u32| (2..).take_while(|d| d * d <= *n).all(|d| !n.is_multiple_of(d));
    let count = (2..1000).filter(is_prime).count() as c_int;
    // SAFETY: the format asks for one `int`.
    unsafe { printf(c"%d primes below 1000\n".as_ptr(), count) };
    0
}
