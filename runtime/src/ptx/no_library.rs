//! Stands for `libloading` in WebAssembly, where no driver can be loaded.

use std::path::Path;

pub(super) type LoadError = &'static str;

pub(super) enum Library {}

impl Library {
    pub fn new(_path: &Path) -> Result<Library, LoadError> {
        Err("WebAssembly loads no libraries")
    }

    pub fn get<T>(&self, _name: &[u8]) -> Result<&T, LoadError> {
        match *self {}
    }
}
