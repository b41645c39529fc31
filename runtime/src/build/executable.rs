//! A Nyuzi program for those who drive the simulator themselves.

use trilane_codegen::Statistics;
use trilane_isa::Image;

use super::BuildOptions;
use crate::{Error, Program, Target};

/// A program that is ready for a [`Machine`](trilane_sim::nyuzi::Machine).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Executable {
    /// The first input's name, which is the program's `argv[0]`.
    pub name: String,
    /// The program, with start-up code and the library.
    pub image: Image,
    /// The counts from compiling its own IR, if it had any.
    pub statistics: Option<Statistics>,
}

impl Program {
    /// Compiles and links it for Nyuzi, which must be its target.
    pub fn executable(self, options: &BuildOptions<'_>) -> Result<Executable, Error> {
        if self.target != Target::Nyuzi {
            return Err(Error::Request(format!(
                "the simulator cannot run code for {}",
                self.target
            )));
        }
        let (name, has_ir) = (self.name.clone(), self.module.is_some());
        let (image, statistics) = self.link_nyuzi(options)?;
        Ok(Executable { name, image, statistics: has_ir.then_some(statistics) })
    }
}
