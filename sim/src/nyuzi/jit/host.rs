//! Executable memory, and the call into it: all of the translator's unsafe code.
//!
//! The same pages are mapped twice, once writable and once executable.

#![allow(unsafe_code, reason = "mapping and calling machine code has no safe interface")]

use std::ptr;

use super::convention::Frame;

/// The room for code. Only the pages that are written take up memory.
pub const CODE_BYTES: usize = 32 << 20;

/// Whether this processor has every instruction that the translator emits.
pub fn is_supported() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt")
}

/// The address of [`CODE_BYTES`] of mapped memory, which it owns.
struct Mapping(usize);

impl Mapping {
    fn of(start: *mut libc::c_void) -> Option<Self> {
        (start != libc::MAP_FAILED).then(|| Self(start as usize))
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and no reference into it outlives a borrow of its owner.
        unsafe { libc::munmap(self.0 as *mut _, CODE_BYTES) };
    }
}

pub struct CodeMemory {
    writable: Mapping,
    executable: Mapping,
}

impl CodeMemory {
    /// `None` if the system refuses.
    pub fn new() -> Option<Self> {
        let (data, code) = (libc::PROT_READ | libc::PROT_WRITE, libc::PROT_READ | libc::PROT_EXEC);
        let shared = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the kernel chooses the address, so nothing is replaced.
        let first = unsafe { libc::mmap(ptr::null_mut(), CODE_BYTES, data, shared, -1, 0) };
        let writable = Mapping::of(first)?;
        // SAFETY: an old size of 0 asks for a second mapping of shared pages, and moves nothing.
        let second = unsafe { libc::mremap(first, 0, CODE_BYTES, libc::MREMAP_MAYMOVE) };
        let executable = Mapping::of(second)?;
        // SAFETY: these pages are ours, and nothing refers to them yet.
        let protected = unsafe { libc::mprotect(second, CODE_BYTES, code) } == 0;
        protected.then_some(Self { writable, executable })
    }

    /// Where the code at `offset` runs.
    pub fn address(&self, offset: usize) -> usize {
        self.executable.0 + offset
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        // SAFETY: the mapping is this long, and the borrow shows that its code is not running.
        let all = unsafe { std::slice::from_raw_parts_mut(self.writable.0 as *mut u8, CODE_BYTES) };
        all[offset..offset + bytes.len()].copy_from_slice(bytes);
    }

    /// Calls the entry routine, which must have been written at offset 0.
    pub fn call(&self, frame: &mut Frame<'_>) -> u32 {
        // SAFETY: the routine follows this convention. It and the traces reach only what `frame`
        // borrows: registers at fixed offsets, tables by masked indices, and RAM and its marks by
        // addresses that they have checked against its size or found in a shortcut.
        unsafe {
            let entry: extern "sysv64" fn(&mut Frame<'_>) -> u32 =
                std::mem::transmute(self.executable.0);
            entry(frame)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_mapping_is_both_writable_and_executable() {
        let memory = CodeMemory::new().expect("the system allows executable memory");
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        for (mapping, expected) in [(&memory.writable, " rw-s "), (&memory.executable, " r-xs ")] {
            let line = maps.lines().find(|line| line.starts_with(&format!("{:x}-", mapping.0)));
            assert!(line.unwrap().contains(expected), "{line:?}");
        }
    }
}
