//! Runs a program a slice at a time, so that its output shows as it comes and it can be stopped.

use serde_json::{Value, json};
use trilane_runtime::{Error, Simulation};
use trilane_sim::nyuzi::{Machine, Stop};

use crate::build::Build;
use crate::host;

pub struct Running(Simulation<'static>);

impl Running {
    pub fn new(build: &Build) -> Result<Running, Error> {
        build.start().map(Running)
    }

    pub fn advance(&mut self, cycles: u64, display: (u32, u32)) -> Result<Value, Error> {
        let (simulation, mut output) = (&mut self.0, Vec::new());
        simulation.plan.limits.cycles = Some(simulation.machine.clock() + cycles);
        let stop = simulation.run(&mut output, &mut ())?;
        show(&simulation.machine, &output, display);
        let (stats, ending) = (simulation.stats(), ending(&stop));
        let outcome = simulation.outcome(stop);
        Ok(json!({
            "clock": simulation.machine.clock(),
            "cycles": stats.cycles,
            "instructions": stats.instructions,
            "caveat": simulation.machine.config().caveat(),
            "warnings": outcome.warnings,
            "ending": ending,
        }))
    }
}

/// Sends the host what the program has printed and drawn.
pub fn show(machine: &Machine, output: &[u8], (width, height): (u32, u32)) {
    host::ask("output", output);
    machine.frame(width, height).iter().for_each(|pixels| drop(host::ask("pixels", pixels)));
}

/// How a program has ended, if it has.
pub fn ending(stop: &Stop) -> Option<Value> {
    match stop {
        Stop::Exited(status) => Some(json!({ "status": status })),
        Stop::Fault(fault) => {
            let line = fault.position.line.as_ref().map(|it| (&*it.file, it.line));
            Some(json!({ "fault": fault.to_string(), "place": line }))
        }
        Stop::Paused(_) => None,
    }
}
