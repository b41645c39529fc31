//! Observers that explain a run.

pub(super) mod calls;
mod diagram;
mod in_flight;
mod konata;
mod profile;
mod timeline;
mod trace;

use std::fmt;
use std::io::{self, Write};

pub use diagram::{Interval, Passage, PipelineDiagram};
pub use konata::PipelineLog;
pub use profile::Profile;
pub use timeline::Timeline;
pub use trace::{Trace, TraceFormat, instruction_text};

/// A writer that keeps its first error for later, since a hook cannot return one.
struct Log<W> {
    out: W,
    result: io::Result<()>,
}

impl<W: Write> Log<W> {
    fn new(out: W) -> Self {
        Self { out, result: Ok(()) }
    }

    fn line(&mut self, text: fmt::Arguments<'_>) {
        if self.result.is_ok() {
            self.result = writeln!(self.out, "{text}");
        }
    }

    fn has_failed(&self) -> bool {
        self.result.is_err()
    }

    fn finish(mut self) -> io::Result<W> {
        self.result?;
        self.out.flush()?;
        Ok(self.out)
    }
}

/// The name of the function at `address`, fit for a line of any of the reports.
fn function_name(image: &trilane_isa::Image, address: u32) -> String {
    let name = image.symbol_at(address).map_or("?", |symbol| &symbol.name);
    trilane_isa::source_name(name).replace(|it: char| it.is_control() || it == ';', "_")
}
