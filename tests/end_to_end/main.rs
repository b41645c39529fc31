//! Tests of the `trilane` command, run as a user would run it.
//!
//! A test that needs something which the machine lacks is reported as ignored, with the reason.
//! With `TRILANE_NO_SKIPS` set, as in CI, it fails instead.

mod accelerator;
mod beside_gcc;
mod broken;
mod c;
mod calls;
mod command_line;
mod compare;
mod course;
mod emergency;
mod errors;
mod explain;
mod files;
mod finding_faults;
mod hosted;
mod keeping;
mod kernels;
mod libc;
mod linker;
mod loops;
mod machines;
mod nyuzi_code;
mod programs;
mod ptx;
mod real_inputs;
mod round_trip;
mod stored;
mod support;

fn main() {
    let suites = [
        accelerator::trials,
        hosted::trials,
        beside_gcc::trials,
        broken::trials,
        keeping::trials,
        c::trials,
        command_line::trials,
        calls::trials,
        compare::trials,
        course::trials,
        emergency::trials,
        errors::trials,
        explain::trials,
        files::trials,
        finding_faults::trials,
        libc::trials,
        linker::trials,
        loops::trials,
        machines::trials,
        nyuzi_code::trials,
        kernels::trials,
        programs::trials,
        ptx::trials,
        round_trip::trials,
        stored::trials,
        real_inputs::trials,
    ];
    let trials = suites.iter().flat_map(|suite| suite()).collect();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit();
}
