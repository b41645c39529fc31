//! What a pass says of its work.

use trilane_ir::{Module, Origin, Symbol};

/// Something that a pass did, or declined to do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    /// The name of the pass.
    pub pass: &'static str,
    /// The function that it was working on.
    pub function: Symbol,
    /// The instruction or function that it is about.
    pub origin: Origin,
    /// What happened.
    pub message: String,
}

impl Remark {
    /// The message after its place, which is in the front end's source if that is known.
    pub fn describe(&self, module: &Module) -> String {
        match module.place(self.origin).map(|place| (place, &place.debug)) {
            Some((_, Some(at))) if at.line > 0 => {
                format!("{}:{}:{}: {}", at.file, at.line, at.column, self.message)
            }
            Some((place, _)) => format!("{place}: {}", self.message),
            None => self.message.clone(),
        }
    }
}
