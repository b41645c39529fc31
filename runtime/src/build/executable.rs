//! A Nyuzi program that is compiled and linked.

use trilane_codegen::Statistics;
use trilane_isa::Image;

use crate::BuildOptions;
use crate::{Error, Program, Target};

/// A program that is ready for a [`Simulation`](crate::Simulation).
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Executable {
    /// The first input's name, which without its folder is the program's `argv[0]`.
    pub name: String,
    /// The program, with start-up code and the library. Its lines are the front end's, if the IR has debug
    /// locations, and else the IR's own; the library and objects have none.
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
        let (image, compilation) = self.link_nyuzi(options)?;
        Ok(Executable { name, image, statistics: has_ir.then_some(compilation.statistics) })
    }
}
