//! What a pass knows of the module and the target, and how it explains itself.

use trilane_ir::{Function, Module, Origin, Value};

use super::cost::weight;
use crate::analysis::Registers;
use crate::record::Recorder;
use crate::target::{Description, Tuning};

pub(crate) struct Context<'a> {
    pub(super) module: &'a Module,
    pub(super) registers: Registers<'a>,
    pub(super) tuning: Tuning,
    /// The width of the target's integer registers.
    pub(super) word_bits: u32,
    /// How many more instructions inlining and unrolling may add to the function.
    pub(super) allowance: u32,
    /// What passes have said, if anyone is listening.
    pub(super) remarks: Option<Vec<(Origin, String)>>,
    recorder: Option<Box<Recorder>>,
}

impl<'a> Context<'a> {
    /// `limit` is the most registers of each class that the allocator may use.
    pub(crate) fn new(module: &'a Module, target: &'a Description, limit: Option<u32>) -> Self {
        Context {
            module,
            registers: Registers::of(target, limit, module.pointer_bits),
            tuning: target.tuning,
            word_bits: target.legality.address_type().int_bits().unwrap_or(32),
            allowance: 0,
            remarks: None,
            recorder: None,
        }
    }

    /// Lets `function` grow by three fifths, and a little more so that a small one can too.
    pub(crate) fn allow_growth(&mut self, function: &Function) {
        let size: u32 = function.instructions().map(|value| weight(function, value)).sum();
        self.allowance = size / 5 * 3 + 40;
    }

    pub(crate) fn record_with(&mut self, recorder: Option<Box<Recorder>>) {
        (self.remarks, self.recorder) = (recorder.is_some().then(Vec::new), recorder);
    }

    pub(crate) fn into_recorder(self) -> Option<Box<Recorder>> {
        self.recorder
    }

    /// Runs a pass, under the name that a record gives it.
    pub(crate) fn run<R>(
        &mut self,
        name: &'static str,
        function: &mut Function,
        pass: impl FnOnce(&mut Function, &mut Self) -> R,
    ) -> R {
        let outcome = pass(function, self);
        self.passed(name, function);
        outcome
    }

    /// Shows the recorder, if there is one, what a pass has left.
    pub(crate) fn passed(&mut self, pass: &'static str, function: &mut Function) {
        if let (Some(recorder), Some(remarks)) = (&mut self.recorder, &mut self.remarks) {
            recorder.ir(pass, self.module, function, std::mem::take(remarks));
        }
    }

    pub(super) fn remark(&mut self, origin: Origin, message: impl FnOnce() -> String) {
        if let Some(remarks) = &mut self.remarks {
            remarks.push((origin, message()));
        }
    }
}

/// What a remark calls a value.
pub(super) fn name(function: &Function, value: Value) -> String {
    function.value_names[value].as_ref().map_or("a value".to_owned(), |name| format!("%{name}"))
}
