//! Thread-local storage: ELF's general model, and libgcc's emulated one.

use std::cell::RefCell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::native::link::{Template, ThreadLocal};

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

/// What the loader puts where a program takes the argument of `__tls_get_addr` from.
#[repr(C)]
pub struct Slot {
    /// The variable's address in its template.
    address: usize,
    storage: &'static ThreadLocal,
}

/// `__tls_get_addr`: this thread's instance of a variable.
pub extern "C" fn find(slot: &Slot) -> *mut c_void {
    match slot.storage {
        ThreadLocal::Own(template) => {
            address(template).wrapping_byte_add(slot.address - template.address)
        }
        ThreadLocal::Library(name) => super::find_in_libraries(name).unwrap_or(0) as *mut c_void,
    }
}

/// `__emutls_get_address`: this thread's instance of a variable.
pub extern "C" fn address(template: &Template) -> *mut c_void {
    let index = template.index();
    let found = INSTANCES.try_with(|instances| {
        let mut instances = instances.borrow_mut();
        if instances.len() <= index {
            instances.resize_with(index + 1, || None);
        }
        instances[index].get_or_insert_with(|| Instance(template.instantiate())).0
    });
    // A destructor of the program's may run after ours.
    found.unwrap_or_else(|_| template.instantiate())
}

impl Template {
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
            match (memory.is_null(), self.address == 0) {
                (true, _) => libc::abort(),
                (_, true) => libc::memset(memory, 0, self.bytes),
                _ => libc::memcpy(memory, self.address as *const c_void, self.bytes),
            }
        }
    }
}
