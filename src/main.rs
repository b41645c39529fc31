//! The `trilane` command, with the allocators that come with it.

/// Compiling is mostly small allocations, and this takes its memory in huge pages.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    trilane::main(&trilane::Registry::default())
}
