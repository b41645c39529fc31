//! What a pass knows of the module and the target, and how it explains itself.

use trilane_ir::{Function, Module, Origin, Value};

use super::cost::weight;
use crate::analysis::Registers;

use crate::description::{Description, Tuning};
use crate::timing::Stopwatch;

/// Is shown the IR that each pass has left, with the pass's remarks.
pub(crate) trait PassObserver {
    fn passed(
        &mut self,
        pass: &'static str,
        module: &Module,
        function: &mut Function,
        remarks: Vec<(Origin, String)>,
    );
}

pub(crate) struct Context<'a> {
    pub(crate) module: &'a Module,
    pub(super) registers: Registers<'a>,
    pub(super) tuning: Tuning,
    /// The width of the target's integer registers.
    pub(super) word_bits: u32,
    /// How many more instructions inlining and unrolling may add to the function.
    pub(crate) allowance: u32,
    /// What passes have said, if anyone is listening.
    pub(crate) remarks: Option<Vec<(Origin, String)>>,
    observer: Option<&'a mut dyn PassObserver>,
    pub(crate) stopwatch: Stopwatch<'a>,
}

impl<'a> Context<'a> {
    /// `limit` is the most registers of each class that the allocator may use.
    pub(crate) fn new(
        module: &'a Module,
        target: &'a Description,
        limit: crate::machine::Limit,
    ) -> Self {
        Context {
            module,
            registers: Registers::of(target, limit, module.pointer_bits),
            tuning: target.tuning,
            word_bits: target.legality.address_type().int_bits().unwrap_or(32),
            allowance: 0,
            remarks: None,
            observer: None,
            stopwatch: Stopwatch::default(),
        }
    }

    /// Lets `function` grow by its share, and a little more so that a small one can too.
    pub(crate) fn allow_growth(&mut self, function: &Function) {
        let size: u32 = function.instructions().map(|value| weight(function, value)).sum();
        self.allowance = (size / 5 * 3 + 40).saturating_mul(self.tuning.growth) / 60;
    }

    pub(crate) fn observe_with(&mut self, observer: &'a mut dyn PassObserver) {
        (self.remarks, self.observer) = (Some(Vec::new()), Some(observer));
    }

    /// Runs a pass, under the name that a dump gives it.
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

    /// Shows the observer, if there is one, what a pass has left.
    pub(crate) fn passed(&mut self, pass: &'static str, function: &mut Function) {
        self.stopwatch.lap(pass);
        if let (Some(observer), Some(remarks)) = (&mut self.observer, &mut self.remarks) {
            observer.passed(pass, self.module, function, std::mem::take(remarks));
        }
    }

    pub(crate) fn remark(&mut self, origin: Origin, message: impl FnOnce() -> String) {
        if let Some(remarks) = &mut self.remarks {
            remarks.push((origin, message()));
        }
    }
}

/// What a remark calls a value.
pub(super) fn name(function: &Function, value: Value) -> String {
    function.value_names[value].as_ref().map_or("a value".to_owned(), |name| format!("%{name}"))
}
