//! The `trilane` command, with the allocators that come with it.

fn main() -> std::process::ExitCode {
    trilane::main(&trilane::Registry::default())
}
