//! The Nyuzi device of the installable driver, which environment variables describe.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::OnceLock;

use trilane_sim::nyuzi::Mode;

use crate::device::Port;
use crate::{Error, Executable, Measures, RunOptions, RunStatistics, Simulation, files};

static NYUZI: OnceLock<Port> = OnceLock::new();

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from)
}

/// A library has no other way to tell what went wrong.
pub(super) fn complain(text: impl std::fmt::Display) {
    _ = writeln!(io::stderr(), "trilane: {text}");
}

/// The program is about to read a device's time.
pub(super) fn warn_of_time() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    if variable("TRILANE_FAST").is_some() {
        ONCE.call_once(|| {
            complain("warning: with TRILANE_FAST no cycles are counted, so Nyuzi's times are wrong")
        });
    }
}

pub(super) fn start_nyuzi() -> Result<Port, Error> {
    // Whatever happens next, the temporary files must go.
    crate::leftovers::at_exit(finish);
    let mut options = RunOptions::default();
    if let Some(path) = variable("TRILANE_CONFIG") {
        let text = files::read_to_string(&path).map_err(Error::at(&path))?;
        options.machine.apply_toml(&path.to_string_lossy(), &text)?;
        crate::read_instructions(&mut options.machine, &crate::SourceOptions::default())?;
    }
    options.mode = if variable("TRILANE_FAST").is_some() { Mode::Fast } else { Mode::Timed };
    let port = Port::spawn(move |serve| {
        let mut simulation =
            Simulation::new(&Executable::accelerator(&options.machine)?, &options)?;
        simulation.as_device(&mut io::stdout(), &mut (), |device, _, _| serve(device));
        Ok(())
    })?;
    Ok(NYUZI.get_or_init(|| port).clone())
}

fn save(path: &std::path::Path, measures: Measures) -> Result<(), Error> {
    let statistics = RunStatistics { status: None, compilation: None, measures };
    let text = serde_json::to_string_pretty(&statistics).map_err(Error::at(path))?;
    std::fs::write(path, text + "\n").map_err(Error::at(path))
}

extern "C" fn finish() {
    if let Some((path, port)) = variable("TRILANE_STATS").zip(NYUZI.get()) {
        let measures = port.call(|device| Ok(device.measures()));
        measures.and_then(|it| save(&path, it)).unwrap_or_else(complain);
    }
    crate::leftovers::clear_temporaries();
}
