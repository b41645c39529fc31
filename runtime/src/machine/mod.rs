//! What the runtime adds to a machine's description: the meaning of the user's instructions, the
//! record of what a program needs, and estimates of energy and area.

mod costs;
mod estimate;
mod file;
mod instructions;
mod needs;

pub use self::costs::CostTable;
pub use self::instructions::read_instructions;
pub(crate) use self::instructions::{Evaluators, clang_flags};
pub(crate) use self::needs::record_needs;
pub use file::apply_machine_file;
