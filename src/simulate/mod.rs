//! `trilane run` on Nyuzi: the simulator's own flags.

pub mod capture;
pub mod machine;
mod summary;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};
use trilane_isa::Image;
use trilane_sim::nyuzi::{
    Debugger, GdbServer, Limits, Machine, Mode, Stats, Stop, Trace, TraceFormat,
};

use self::capture::{Display, Dump, DumpRequest};
pub use self::summary::summary;
use crate::failure::Failure;
use crate::output::{self, Destination};

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Nyuzi simulator")]
pub struct Simulation {
    /// Simulate without counting cycles
    #[arg(long)]
    fast: bool,
    /// Stop with an error after this many cycles
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
    /// Write each instruction and its effects
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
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
    #[arg(long, value_name = "PORT", conflicts_with = "trace")]
    gdb: Option<u16>,
    #[command(flatten)]
    pub hardware: machine::Hardware,
}

impl Simulation {
    /// Runs `image`, and writes the files that were asked for however the run ends.
    pub fn run(
        &self,
        image: &Image,
        argv: &[String],
        mut limits: Limits,
        inputs: &[PathBuf],
    ) -> Result<(Stop, Stats), Failure> {
        let mut machine = self.hardware.machine(image, argv)?;
        machine.devices_mut().set_input(io::stdin());
        let file = |path: &Option<PathBuf>| {
            path.as_ref().map(|path| Destination::new(path, inputs)).transpose()
        };
        let (png, trace) = (file(&self.png)?, file(&self.trace)?);
        let dumps = self.dump.iter().map(|request| Dump::new(request, &machine, inputs));
        let dumps = dumps.collect::<Result<Vec<_>, _>>()?;
        if let Some(folder) = &self.frames {
            self.display.record(&mut machine, folder)?;
        }
        limits.cycles = self.max_cycles;
        let mode = if self.fast { Mode::Fast } else { Mode::Timed };
        let stop = if let Some(port) = self.gdb {
            serve_gdb(&mut machine, port, &limits)?
        } else if let Some(file) = trace {
            limits.cancel = Some(on_interrupt()?);
            let mut trace = Trace::new(file.open()?, TraceFormat::Instructions);
            let stop = machine.run_observed(mode, &limits, &mut io::stdout(), &mut trace);
            file.close(trace.finish())?;
            stop.map_err(Failure::Simulation)?
        } else {
            limits.cancel = Some(on_interrupt()?);
            machine.run(mode, &limits, &mut io::stdout()).map_err(Failure::Simulation)?
        };
        dumps.iter().try_for_each(|dump| dump.write(&machine))?;
        let picture = png.map_or(Ok(()), |png| self.display.save(&machine, &png));
        if let Stop::Exited(_) = stop {
            picture?;
        }
        Ok((stop, machine.stats()))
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
    server.serve(Debugger::new(machine, &mut io::stdout()), limits).map_err(Failure::Simulation)
}
