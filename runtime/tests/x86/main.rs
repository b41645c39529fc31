//! The x86 target, judged by running its code.

mod loader;
