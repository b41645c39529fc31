//! What a user attaches to a run on Nyuzi: traces, profiles, dumps, pictures, checkpoints and GDB.

mod calls;
pub(crate) mod capture;
mod observers;

use std::io::Write;
use std::path::PathBuf;

use trilane_runtime::{Error, Host, Outcome, Simulation};
use trilane_sim::nyuzi::{Debugger, GdbServer, Regions, Stop, Thread};

use self::capture::{Display, Dump, DumpRequest};
use self::observers::Observers;
use crate::Destination;

/// What to take from a simulation, as the flags of `trilane run` say it.
#[derive(clap::Args, Default, PartialEq)]
#[command(about = None, next_help_heading = "Nyuzi simulator")]
pub struct Instruments {
    /// Save the machine and end, where --fast-forward or --region would start measuring, or at a
    /// limit or Ctrl-C
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,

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
    #[arg(long, value_name = "PORT", conflicts_with_all = ["Observers", "fast_forward", "region", "checkpoint"])]
    gdb: Option<u16>,

    #[command(flatten)]
    observers: Observers,
}

impl Instruments {
    /// Runs a program, and writes the files that were asked for however the run ends.
    /// `notes` is given what the user should be told.
    pub fn run(
        &self,
        mut simulation: Simulation<'_>,
        console: &mut dyn Write,
        notes: &dyn Fn(&str),
    ) -> Result<Outcome, Error> {
        if self.need_whole_program() && simulation.stats().host == Some(Host::Native) {
            return Err(Error::Request(
                "--checkpoint, --gdb, --check-calls, --dump, --png and --frames need --host nyuzi"
                    .to_owned(),
            ));
        }
        let png = Destination::optional(self.png.as_deref())?;
        let checkpoint = Destination::optional(self.checkpoint.as_deref())?;
        let Simulation { machine, plan, .. } = &mut simulation;
        let dumps = self.dump.iter().map(|request| Dump::new(request, machine));
        let dumps = dumps.collect::<Result<Vec<_>, _>>()?;
        if let Some(folder) = &self.frames {
            self.display.record(machine, folder)?;
        }
        let skips = plan.fast_forward.is_some() || plan.regions != Regions::Ignored;
        let stop = match self.gdb {
            Some(port) => Some(serve_gdb(&mut simulation, port, console, notes)?),
            None if checkpoint.is_some() && skips => {
                // A checkpoint holds no caches to warm.
                plan.regions =
                    if plan.regions == Regions::Warm { Regions::Cold } else { plan.regions };
                machine.keep_caches_warm(false);
                plan.prepare(machine, console)?
            }
            None => Some(self.observers.run(&mut simulation, console, notes)?),
        };

        dumps.iter().try_for_each(|dump| dump.write(&simulation.machine))?;
        let picture = png.map_or(Ok(()), |png| self.display.save(&simulation.machine, &png));
        match (stop, checkpoint) {
            (Some(Stop::Exited(_)), Some(_)) => Err(Error::Request(
                "there is no checkpoint, since the program ran to its end".into(),
            )),
            (Some(Stop::Paused(_)) | None, Some(file)) => {
                let (outcome, machine) =
                    (simulation.outcome(Stop::Exited(0)), &mut simulation.machine);
                file.write(&machine.checkpoint())?;
                notes(&format!(
                    "saved a checkpoint after {} instructions, with {}",
                    machine.threads().iter().map(Thread::instructions).sum::<u64>(),
                    machine.position(0)
                ));
                Ok(outcome)
            }
            (Some(stop @ (Stop::Fault(_) | Stop::Paused(_))), _) => Ok(simulation.outcome(stop)),
            (stop, _) => picture.map(|()| simulation.outcome(stop.unwrap_or(Stop::Exited(0)))),
        }
    }

    /// Whether they look at a machine that holds the whole program.
    pub fn need_whole_program(&self) -> bool {
        self.checkpoint.is_some()
            || self.gdb.is_some()
            || self.checks_calls()
            || !self.dump.is_empty()
            || self.png.is_some()
            || self.frames.is_some()
    }

    /// Whether the program is held to the calling convention.
    pub fn checks_calls(&self) -> bool {
        self.observers.check_calls
    }

    /// Whether the run waits for a debugger, which then decides when it stops.
    pub fn serves_gdb(&self) -> bool {
        self.gdb.is_some()
    }
}

pub(crate) fn serve_gdb(
    simulation: &mut Simulation,
    port: u16,
    console: &mut dyn Write,
    notes: &dyn Fn(&str),
) -> Result<Stop, Error> {
    let refused = |error| Error::Request(format!("cannot listen on 127.0.0.1:{port}: {error}"));
    let server = GdbServer::listen(port).map_err(refused)?;
    notes(&format!("waiting for a GDB client on 127.0.0.1:{}", server.port().map_err(refused)?));
    Ok(server.serve(Debugger::new(&mut simulation.machine, console), &simulation.plan.limits)?)
}
