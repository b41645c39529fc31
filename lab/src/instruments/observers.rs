//! What watches a run: the trace, the profile and the logs for viewers.

use std::io::Write;
use std::path::PathBuf;

use trilane_runtime::{Error, Simulation};
use trilane_sim::nyuzi::{PipelineLog, Profile, Stop, Timeline, Trace, TraceFormat};

use crate::Destination;

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Nyuzi traces and profiles")]
pub(super) struct Observers {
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

        let stop = simulation
            .run(console, &mut ((&mut trace, &mut konata), (&mut perfetto, &mut profile)))?;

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
        Ok(stop)
    }
}
