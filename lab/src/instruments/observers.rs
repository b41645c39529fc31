//! What watches a run: the trace, the profile and the logs for viewers.

use std::io::Write;
use std::path::PathBuf;

use trilane_runtime::{Error, Simulation};
use trilane_sim::nyuzi::{PipelineLog, Profile, Stop, Timeline, Trace, TraceFormat};

use super::calls::CallChecker;
use crate::Destination;

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Nyuzi traces and profiles")]
pub(super) struct Observers {
    /// Report clobbered callee-saved registers, an unbalanced stack, and reads of what was never
    /// set, each at its line; implies -O0 unless a level is given
    #[arg(long, conflicts_with_all = ["sample", "fast_forward", "region", "restore"])]
    pub check_calls: bool,
    /// Write each instruction and its effects
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Show cycles, stalls and misses by function, line and instruction, or write them to FILE
    #[arg(long, value_name = "FILE", num_args = 0..=1, require_equals = true, conflicts_with_all = ["fast", "sample"])]
    profile: Option<Option<PathBuf>>,
    /// Write the disassembly of what ran, with each instruction's costs
    #[arg(long, value_name = "FILE", conflicts_with_all = ["fast", "sample"])]
    annotate: Option<PathBuf>,
    /// Write the cycles of each call stack, for a flame graph
    #[arg(long, value_name = "FILE", conflicts_with_all = ["fast", "sample"])]
    folded: Option<PathBuf>,
    /// Write a pipeline log for Konata
    #[arg(long, value_name = "FILE", conflicts_with_all = ["fast", "sample"])]
    konata: Option<PathBuf>,
    /// Write a timeline of each thread's calls and waits for Perfetto
    #[arg(long, value_name = "FILE", conflicts_with_all = ["fast", "sample"])]
    perfetto: Option<PathBuf>,
}

impl Observers {
    /// The profile goes to `notes` unless it has a file.
    pub fn run(
        &self,
        simulation: &mut Simulation,
        console: &mut dyn Write,
        notes: &dyn Fn(&str),
    ) -> Result<Stop, Error> {
        let image = &simulation.machine.image().clone();
        let file = |path: &Option<PathBuf>| Destination::optional(path.as_deref());
        let (tables, annotated, folded) =
            (file(&self.profile.clone().flatten())?, file(&self.annotate)?, file(&self.folded)?);
        let logs = [file(&self.trace)?, file(&self.konata)?, file(&self.perfetto)?];
        let [trace, konata, perfetto] =
            logs.each_ref().map(|log| log.as_ref().map(Destination::open).transpose());
        let mut trace = trace?
            .map(|out| Trace::new(out, TraceFormat::Instructions).on(simulation.machine.config()));
        let mut konata = konata?.map(|out| PipelineLog::new(out, image));
        let mut perfetto =
            perfetto?.map(|out| Timeline::new(out, image, simulation.machine.config()));
        let profiling = self.profile.is_some() || annotated.is_some() || folded.is_some();
        let mut profile = profiling.then(|| Profile::new(image));

        if self.check_calls && image.lines.is_empty() {
            let message = "--check-calls needs source lines: give it assembly, IR or C";
            return Err(Error::Request(message.to_owned()));
        }
        let mut calls =
            self.check_calls.then(|| CallChecker::new(image, simulation.machine.config(), notes));

        let recorders = ((&mut trace, &mut konata), (&mut perfetto, &mut profile));
        let stop = simulation.run(console, &mut (recorders, &mut calls))?;

        let written = [
            trace.map(Trace::finish),
            konata.map(PipelineLog::finish),
            perfetto.map(Timeline::finish),
        ];
        logs.iter()
            .flatten()
            .zip(written.into_iter().flatten())
            .try_for_each(|(log, draft)| log.close(draft))?;
        if let Some(profile) = profile {
            let source =
                |address| simulation.machine.image().line_at(address).map(ToString::to_string);
            let caveat = simulation
                .machine
                .config()
                .caveat()
                .map(|it| format!("\n{it}\n"))
                .unwrap_or_default();
            match tables {
                Some(file) => file.write((profile.tables(&source) + &caveat).as_bytes())?,
                None if self.profile.is_some() => notes(&profile.tables(&source)),
                None => {}
            }
            annotated.map_or(Ok(()), |file| {
                file.write((profile.annotated(&source) + &caveat).as_bytes())
            })?;
            folded.map_or(Ok(()), |file| file.write(profile.folded().as_bytes()))?;
        }
        let Some(faults) = calls.map(|it| it.faults()).filter(|&it| it > 0) else {
            return Ok(stop);
        };
        if let Stop::Fault(fault) = stop {
            notes(&format!("error: {fault}"));
        }
        let plural = if faults == 1 { "" } else { "s" };
        Err(Error::Request(format!("--check-calls found {faults} fault{plural}")))
    }
}
