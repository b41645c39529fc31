//! A pass in any language: a process that reads a function as JSON, and prints it changed.

use super::{JsonPass, Pass};
use crate::process::Process;

impl JsonPass for Process {
    fn answer(&self, function: &str) -> Result<String, String> {
        let question: serde_json::Value =
            serde_json::from_str(function).map_err(|cause| cause.to_string())?;
        let dialogue = self.start::<serde_json::Value>("JSON (print anything else to stderr)")?;
        dialogue.ask_last(&question).map(|answer| answer.to_string())
    }

    fn process(&self) -> Option<&Process> {
        Some(self)
    }
}

impl Pass {
    /// The pass that starts `process` once for each function. Passes are copied freely, so this one
    /// is never freed.
    pub fn external(name: &str, process: Process) -> Pass {
        Pass::json(name.to_owned().leak(), Box::leak(Box::new(process)))
    }
}
