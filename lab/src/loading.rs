//! Shows an inspector the kernels that an OpenCL program compiles as it runs.

use trilane_runtime::{BuildOptions, Error, Executable, RunOptions, Simulation};
use trilane_sim::nyuzi::Mode;

/// Runs `executable` quickly, with no effect on files or streams, and lets `build` compile for it.
pub fn watch(
    executable: &Executable,
    build: &BuildOptions<'_>,
    run: &RunOptions,
) -> Result<(), Error> {
    let mut options = run.clone();
    (options.mode, options.max_cycles, options.is_detached, options.is_isolated) =
        (Mode::Fast, None, true, true);
    let mut simulation = Simulation::new(executable, &options)?;
    simulation.build = *build;
    let stop = simulation.run(&mut std::io::sink(), &mut ())?;
    simulation.outcome(stop).status.map(drop)
}
