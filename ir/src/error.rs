//! The one error type of parsing, verifying and linking.

use std::fmt;

use crate::Place;

/// What is wrong with some IR, and where. It displays as `file:line:column: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<(String, Option<Place>)>);

impl Error {
    /// An error at `place`.
    pub fn new(message: impl Into<String>, place: Option<Place>) -> Error {
        Error(Box::new((message.into(), place)))
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.0
    }

    /// The text at fault, if any text stands behind the fault.
    pub fn place(&self) -> Option<&Place> {
        self.0.1.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place() {
            Some(place) => write!(f, "{place}: {}", self.message()),
            None => f.write_str(self.message()),
        }
    }
}

impl std::error::Error for Error {}
