//! Stands in for the host layer where x86-64 Linux code cannot run.

use std::ffi::CString;
use std::sync::Arc;

use super::Error;
use super::link::{Linked, Plan};

pub fn check() -> Result<(), Error> {
    Err(Error::UnsupportedHost)
}

pub fn exit(status: i32) -> ! {
    std::process::exit(status)
}

pub fn find(_: &str) -> Option<usize> {
    None
}

pub fn load(_: &Plan) -> Result<Linked, Error> {
    Err(Error::UnsupportedHost)
}

pub fn run(_: Arc<Linked>, _: usize, _: Vec<CString>, _: usize) -> Result<i32, Error> {
    Err(Error::UnsupportedHost)
}

pub fn flush() {}

pub fn memory_bytes() -> u64 {
    0
}

pub fn open_library(_: &std::path::Path) -> Result<(), String> {
    Err(Error::UnsupportedHost.to_string())
}

pub struct Capture;

impl Capture {
    pub fn start(_: &std::fs::File) -> std::io::Result<Capture> {
        Err(std::io::Error::other(Error::UnsupportedHost))
    }
}
