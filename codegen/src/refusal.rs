//! Why a stage cannot compile a function.

use trilane_ir::Origin;

/// Something in the program that the target cannot do, and the instruction that asks for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Refusal {
    pub origin: Origin,
    pub message: String,
}

impl Refusal {
    pub(crate) fn new(origin: Origin, message: impl Into<String>) -> Refusal {
        Refusal { origin, message: message.into() }
    }
}
