//! Emulated thread-local storage, with the interface of libgcc's.

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};

/// What the compiler emits for each thread-local variable.
#[repr(C)]
pub struct Control {
    bytes: usize,
    alignment: usize,
    /// Its place in each thread's table, from 1; 0 until it is first used.
    index: AtomicUsize,
    /// Its first contents; null for zeros.
    template: *const c_void,
}

struct Instance(*mut c_void);

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: it came from `aligned_alloc`, and its thread is ending.
        unsafe { libc::free(self.0) };
    }
}

thread_local! {
    static INSTANCES: RefCell<Vec<Option<Instance>>> = const { RefCell::new(Vec::new()) };
}

/// `__emutls_get_address`: this thread's instance of a variable.
pub extern "C" fn address(control: &Control) -> *mut c_void {
    let index = control.index();
    let found = INSTANCES.try_with(|instances| {
        let mut instances = instances.borrow_mut();
        if instances.len() <= index {
            instances.resize_with(index + 1, || None);
        }
        instances[index].get_or_insert_with(|| Instance(control.instantiate())).0
    });
    // A destructor of the program's may run after ours.
    found.unwrap_or_else(|_| control.instantiate())
}

impl Control {
    fn index(&self) -> usize {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let order = Ordering::Relaxed;
        if self.index.load(order) == 0 {
            // Whoever loses a race has only wasted a number.
            let _ = self.index.compare_exchange(0, NEXT.fetch_add(1, order), order, order);
        }
        self.index.load(order)
    }

    fn instantiate(&self) -> *mut c_void {
        let alignment = self.alignment.max(size_of::<usize>());
        // SAFETY: the new memory has at least `bytes` bytes, as the program's template has.
        unsafe {
            let memory =
                libc::aligned_alloc(alignment, self.bytes.max(1).next_multiple_of(alignment));
            match (memory.is_null(), self.template.is_null()) {
                (true, _) => libc::abort(),
                (_, true) => libc::memset(memory, 0, self.bytes),
                _ => libc::memcpy(memory, self.template, self.bytes),
            }
        }
    }
}
