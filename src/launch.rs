//! `trilane launch`.

use std::process::ExitCode;

use trilane_lab::Arrays;
use trilane_runtime::{Error, Launch};
use trilane_sim::nyuzi::Mode;

use crate::{Registry, options, output, run};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    build: options::Build,
    /// The kernel, if there are several
    #[arg(long, value_name = "NAME", help_heading = "Launch")]
    kernel: Option<String>,
    /// Blocks in the grid
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = sizes, help_heading = "Launch")]
    grid: Sizes,
    /// Threads in a block
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = sizes, help_heading = "Launch")]
    block: Sizes,
    /// Dynamic shared memory for each block
    #[arg(long, value_name = "BYTES", default_value_t = 0, help_heading = "Launch")]
    shared: u32,
    /// One for each of the kernel's parameters: a number; IN.npy; zeros, such as float32[64,3]; either
    /// of those with :OUT.npy to save the array afterwards; or local[BYTES] for a __local pointer
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    #[command(flatten)]
    engines: run::Engines,
    /// Simulate Nyuzi without counting cycles
    #[arg(long)]
    fast: bool,
}

/// Three sizes, and how many of them were given.
type Sizes = ([u32; 3], u8);

fn sizes(text: &str) -> Result<Sizes, &'static str> {
    let given: Option<Vec<u32>> = text.split(',').map(|size| size.trim().parse().ok()).collect();
    let given = given.filter(|it| it.len() <= 3 && !it.contains(&0));
    let given = given.ok_or("expected up to three positive sizes, such as 16,16")?;
    Ok((std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(1)), given.len() as u8))
}

pub fn launch(mut arguments: Arguments, registry: &Registry) -> Result<ExitCode, Error> {
    arguments.build.require_whole_program()?;
    let (build, mut options) = (&arguments.build, arguments.build.run_options(registry)?);
    arguments.engines.apply(&mut options);
    options.mode = if arguments.fast { Mode::Fast } else { Mode::Timed };
    let (compiler, stats) = (build.options(registry)?, build.stats()?);
    let mut launch = Launch::new(arguments.grid.0, arguments.block.0, Vec::new());
    launch.dimensions = arguments.grid.1.max(arguments.block.1);
    let arrays = Arrays::read(&arguments.arguments, &mut launch)?;
    (launch.kernel, launch.shared_bytes) = (arguments.kernel, arguments.shared);
    let outcome = build.program()?.launch(&mut launch, &compiler, &options, &mut output::Stdout)?;
    if matches!(outcome.status, Ok(0)) {
        arrays.save(&launch.arguments)?;
    }
    run::report(outcome, stats)
}
