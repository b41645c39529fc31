//! `trilane run` on Nyuzi: the simulator's own flags.

pub mod capture;
mod explain;
pub mod machine;
mod summary;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};
use trilane_isa::Image;
use trilane_runtime::Executable;
use trilane_sim::nyuzi::{Debugger, GdbServer, Limits, Machine, Mode, Plan, Regions, Stats, Stop};

use self::capture::{Display, Dump, DumpRequest};
pub use self::summary::summary;
use crate::failure::Failure;
use crate::output::{self, Destination};

/// What is simulated, and how closely.
#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Nyuzi simulator")]
pub struct Extent {
    /// Simulate without counting cycles
    #[arg(long)]
    fast: bool,
    /// Stop with an error after this many cycles
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
    /// Run as with --fast up to a symbol or address, and measure from there
    #[arg(long, value_name = "SYMBOL")]
    fast_forward: Option<String>,
    /// Measure only the regions that the program marks; `warm` keeps the caches running between
    #[arg(long, value_name = "CACHES", num_args = 0..=1, require_equals = true, default_missing_value = "cold", value_parser = ["cold", "warm"])]
    region: Option<String>,
}

impl Extent {
    pub fn plan(&self, image: &Image, limits: Limits) -> Result<Plan, Failure> {
        let mut plan = Plan::default();
        plan.mode = if self.fast { Mode::Fast } else { Mode::Timed };
        plan.limits = limits;
        plan.limits.cycles = self.max_cycles;
        plan.fast_forward =
            self.fast_forward.as_ref().map(|goal| capture::address(goal, image)).transpose()?;
        plan.regions = match self.region.as_deref() {
            None => Regions::Ignored,
            Some("warm") => Regions::Warm,
            Some(_) => Regions::Cold,
        };
        Ok(plan)
    }

    fn skips(&self) -> bool {
        self.fast_forward.is_some() || self.region.is_some()
    }
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Nyuzi simulator")]
pub struct Simulation {
    #[command(flatten)]
    extent: Extent,
    /// Save the machine and end, where --fast-forward or --region would start measuring, or at a
    /// limit or Ctrl-C
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Go on from a checkpoint of the same program
    #[arg(long, value_name = "FILE")]
    restore: Option<PathBuf>,
    /// Write a range of memory when the run ends; START may be a symbol
    #[arg(long, value_name = "FILE,START,LENGTH")]
    dump: Vec<DumpRequest>,
    /// Save what the display shows when the run ends
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// Save each new frame of the display as a PNG file in this folder
    #[arg(long, value_name = "FOLDER")]
    frames: Option<PathBuf>,
    /// The size of the display
    #[arg(long, value_name = "WxH", default_value = "640x480")]
    display: Display,
    /// Wait for a GDB client on this port of the loopback interface; implies --fast
    #[arg(long, value_name = "PORT", conflicts_with_all = ["Explanations", "fast_forward", "region", "checkpoint"])]
    gdb: Option<u16>,
    #[command(flatten)]
    pub hardware: machine::Hardware,
    #[command(flatten)]
    explanations: explain::Explanations,
}

impl Simulation {
    /// Runs a program, and writes the files that were asked for however the run ends.
    pub fn run(
        &self,
        executable: &Executable,
        argv: &[String],
        limits: Limits,
        inputs: &[PathBuf],
    ) -> Result<(Stop, Stats), Failure> {
        let mut plan = self.extent.plan(&executable.image, limits)?;
        let mut machine = self.hardware.machine(&executable.image, argv)?;
        machine.devices_mut().set_input(io::stdin());
        if let Some(path) = &self.restore {
            let restored = machine.restore(&std::fs::read(path).map_err(Failure::at(path))?);
            restored.map_err(io::Error::other).map_err(Failure::at(path))?;
        }
        let file = |path: &Option<PathBuf>| {
            path.as_ref().map(|path| Destination::new(path, inputs)).transpose()
        };
        let (png, checkpoint) = (file(&self.png)?, file(&self.checkpoint)?);
        let dumps = self.dump.iter().map(|request| Dump::new(request, &machine, inputs));
        let dumps = dumps.collect::<Result<Vec<_>, _>>()?;
        if let Some(folder) = &self.frames {
            self.display.record(&mut machine, folder)?;
        }
        plan.limits.cancel = self.gdb.is_none().then(on_interrupt).transpose()?;
        let stop = match self.gdb {
            Some(port) => Some(serve_gdb(&mut machine, port, &plan.limits)?),
            None if checkpoint.is_some() && self.extent.skips() => {
                plan.prepare(&mut machine, &mut output::Stdout).map_err(Failure::Simulation)?
            }
            None => Some(self.explanations.run(&plan, &mut machine, executable, inputs)?),
        };
        dumps.iter().try_for_each(|dump| dump.write(&machine))?;
        let picture = png.map_or(Ok(()), |png| self.display.save(&machine, &png));
        let stats = machine.stats();
        match (stop, checkpoint) {
            (Some(Stop::Exited(_)), Some(_)) => Err(Failure::Usage(
                "there is no checkpoint, since the program ran to its end".into(),
            )),
            (Some(Stop::Paused(_)) | None, Some(file)) => {
                file.write(&machine.checkpoint())?;
                output::note(&format!(
                    "saved a checkpoint at cycle {}, with {}",
                    machine.clock(),
                    machine.position(0)
                ));
                Ok((Stop::Exited(0), stats))
            }
            (Some(stop @ (Stop::Fault(_) | Stop::Paused(_))), _) => Ok((stop, stats)),
            (stop, _) => picture.map(|()| (stop.unwrap_or(Stop::Exited(0)), stats)),
        }
    }
}

/// A flag that Ctrl-C sets. While it is set, another Ctrl-C ends the process.
pub fn on_interrupt() -> Result<Arc<AtomicBool>, Failure> {
    let flag = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_default(SIGINT, flag.clone())
        .map_err(Failure::Simulation)?;
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, flag.clone()).map_err(Failure::Simulation)?;
    }
    Ok(flag)
}

pub fn serve_gdb(machine: &mut Machine, port: u16, limits: &Limits) -> Result<Stop, Failure> {
    let refused = |error| Failure::Usage(format!("cannot listen on 127.0.0.1:{port}: {error}"));
    let server = GdbServer::listen(port).map_err(refused)?;
    output::note(&format!(
        "waiting for a GDB client on 127.0.0.1:{}",
        server.port().map_err(refused)?
    ));
    server.serve(Debugger::new(machine, &mut output::Stdout), limits).map_err(Failure::Simulation)
}
