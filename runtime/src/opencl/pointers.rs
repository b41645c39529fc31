//! The pointers that OpenCL's functions take.
//!
//! Only a C caller can make one of these, and it promises that each is null or leads to what the
//! specification says. So this is the only place where they are followed.
#![allow(unsafe_code, reason = "OpenCL has a C interface")]

use std::ffi::{CStr, c_char};
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

use super::constants::CL_INVALID_VALUE;
use super::{Result, require};

/// Leads to values that the caller gives.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct In<T>(*const T);

/// Leads to room for results.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Out<T>(*mut T);

/// The address of bytes that last until the command which uses them has run.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub(super) struct Bytes(usize);

impl<T: Copy> In<T> {
    pub const NULL: Self = In(std::ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// The first `count`; or none, if it is null.
    pub fn take(self, count: usize) -> Vec<T> {
        // SAFETY: see the module's comment.
        (0..if self.is_null() { 0 } else { count })
            .map(|index| unsafe { self.0.add(index).read_unaligned() })
            .collect()
    }

    /// A list whose count is 0 if it is null, and only then.
    pub fn list(self, count: u32) -> Option<Vec<T>> {
        (self.is_null() == (count == 0)).then(|| self.take(count as usize))
    }
}

impl In<usize> {
    /// Names and their values, up to a name of 0.
    pub fn properties(self) -> Vec<[usize; 2]> {
        let pair = |index: usize| In(self.0.wrapping_add(2 * index));
        let pairs = (0..).map(pair).take_while(|it| !self.is_null() && it.take(1) != [0]);
        pairs.map(|it| it.take(2).as_chunks().0[0]).collect()
    }
}

impl In<u8> {
    /// So many bytes of text, or with 0 those up to a zero.
    pub fn text(self, length: usize) -> Option<String> {
        let bytes = match length {
            _ if self.is_null() => return None,
            // SAFETY: see the module's comment.
            0 => unsafe { CStr::from_ptr(self.0.cast::<c_char>()) }.to_bytes().to_vec(),
            _ => self.take(length),
        };
        Some(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
    }
}

impl<T: Copy> Out<T> {
    pub const NULL: Self = Out(std::ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn set(self, value: T) {
        self.fill(&[value]);
    }

    pub fn fill(self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: see the module's comment.
            unsafe { self.0.cast::<u8>().copy_from(values.as_ptr().cast(), size_of_val(values)) };
        }
    }

    /// Gives as many of `values` as there is `room` for, and how many there are.
    pub fn give_list(self, room: u32, count: Out<u32>, values: &[T]) {
        self.fill(&values[..values.len().min(room as usize)]);
        count.set(values.len() as u32);
    }
}

impl Out<u8> {
    /// Answers a query.
    pub fn answer(self, room: usize, size: Out<usize>, Answer(bytes): Answer) -> Result {
        require(self.is_null() || room >= bytes.len(), CL_INVALID_VALUE)?;
        self.fill(&bytes);
        size.set(bytes.len());
        Ok(())
    }

    /// What is there already, where a query takes a list of pointers to fill.
    pub fn as_list(self) -> In<Out<u8>> {
        In(self.0.cast())
    }
}

impl Bytes {
    pub const NULL: Bytes = Bytes(0);

    /// Those of an allocation that a device shares with the host, and that its buffer keeps alive.
    pub fn of_device(address: u64) -> Bytes {
        Bytes(address as usize)
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn at(self, offset: usize) -> Bytes {
        Bytes(self.0 + offset)
    }

    pub fn copy_from(self, from: Bytes, count: usize) {
        // SAFETY: see the module's comment. Ranges of buffers have been checked against their sizes.
        unsafe {
            with_exposed_provenance_mut::<u8>(self.0)
                .copy_from(with_exposed_provenance(from.0), count)
        };
    }

    pub fn write(self, bytes: &[u8]) {
        self.copy_from(Bytes(bytes.as_ptr().expose_provenance()), bytes.len());
    }
}

/// The value that a query gives.
pub(super) struct Answer(pub Vec<u8>);

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl From<$number> for Answer {
            fn from(value: $number) -> Answer {
                Answer(value.to_ne_bytes().into())
            }
        }
    )*};
}

numbers!(i32 u32 u64 usize);

impl From<bool> for Answer {
    fn from(value: bool) -> Answer {
        u32::from(value).into()
    }
}

impl From<&str> for Answer {
    fn from(text: &str) -> Answer {
        Answer([text.as_bytes(), &[0]].concat())
    }
}

impl From<&[usize]> for Answer {
    fn from(values: &[usize]) -> Answer {
        Answer(values.iter().flat_map(|it| it.to_ne_bytes()).collect())
    }
}
