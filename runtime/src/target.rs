//! Where a program can run.

use std::fmt;

use trilane_codegen::Architecture;

/// A machine to run on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// The Nyuzi simulator.
    #[default]
    Nyuzi,
    /// This processor, if it is an x86-64 with AVX2.
    X86,
    /// An NVIDIA GPU, or the SIMT executor.
    Ptx,
    /// The reference interpreter of the IR.
    Interp,
}

impl Target {
    /// Every target.
    pub const ALL: [Target; 4] = [Target::Nyuzi, Target::X86, Target::Ptx, Target::Interp];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Target::Nyuzi => "nyuzi",
            Target::X86 => "x86",
            Target::Ptx => "ptx",
            Target::Interp => "interp",
        }
    }

    /// Checks that this host can run its code.
    pub fn check_host(self) -> Result<(), crate::Error> {
        if self == Target::X86 { Ok(crate::native::check_host()?) } else { Ok(()) }
    }

    /// The machine to compile for; the interpreter needs none.
    pub fn architecture(self) -> Option<Architecture> {
        match self {
            Target::Nyuzi => Some(Architecture::Nyuzi),
            Target::X86 => Some(Architecture::X86),
            Target::Ptx => Some(Architecture::Ptx),
            Target::Interp => None,
        }
    }

    /// The data layout of a link in which no module has one.
    pub fn data_layout(self) -> &'static str {
        match self {
            Target::Nyuzi => "e-m:e-p:32:32",
            Target::X86 | Target::Interp => "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128",
            Target::Ptx => "e-i64:64-i128:128-v16:16-v32:32-n16:32:64",
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
