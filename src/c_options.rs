//! The arguments that concern C. Those that clang has too are spelled as it spells them.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use trilane_runtime::{Abi, SourceOptions};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "C and C++")]
pub struct COptions {
    /// The sizes of C's types [default: as in the IR files, else ilp32 on nyuzi and lp64 elsewhere]
    #[arg(long, value_parser = abi())]
    abi: Option<Abi>,
    /// The clang to run [default: clang or the newest clang-N on PATH]
    #[arg(long, value_name = "PROGRAM")]
    clang: Option<PathBuf>,
    /// Search a folder for headers
    #[arg(short = 'I', value_name = "FOLDER")]
    include: Vec<OsString>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<OsString>,
    /// Pass any flag to clang. Those that start -U, -f, -m, -W or -std=, and -w, need no --cflag
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    cflag: Vec<OsString>,
    #[arg(short = 'U', hide = true)]
    undefine: Vec<OsString>,
    #[arg(short = 'f', hide = true)]
    feature: Vec<OsString>,
    #[arg(short = 'm', hide = true)]
    machine: Vec<OsString>,
    #[arg(short = 'W', hide = true)]
    warning: Vec<OsString>,
    #[arg(short = 'w', hide = true, overrides_with = "no_warnings")]
    no_warnings: bool,
    #[arg(short = 's', hide = true, value_parser = standard)]
    standard: Vec<OsString>,
    /// Name source files with their folders in line tables, for a debugger. Line tables are always on.
    #[arg(short = 'g', overrides_with = "debug")]
    pub debug: bool,
    /// The C and maths libraries are always there.
    #[arg(short = 'l', hide = true, value_parser = ["c", "m"], value_name = "LIBRARY")]
    _library: Vec<String>,
}

fn abi() -> impl TypedValueParser<Value = Abi> {
    PossibleValuesParser::new(Abi::ALL.map(Abi::name))
        .map(|name| Abi::ALL.into_iter().find(|abi| abi.name() == name).unwrap_or(Abi::Ilp32))
}

/// To clap, `-std=c99` is `-s` with the value `td=c99`.
fn standard(rest: &str) -> Result<OsString, &'static str> {
    rest.starts_with("td=").then(|| rest.into()).ok_or("the only such flag is -std=NAME")
}

impl COptions {
    /// `level` is what follows `-O`.
    pub fn options(&self, level: &str) -> SourceOptions {
        let mut options = SourceOptions::default();
        options.abi = self.abi;
        options.clang.clone_from(&self.clang);
        options.clang_flags.push(format!("-O{level}").into());
        for (prefix, values) in [
            ("-I", &self.include),
            ("-D", &self.define),
            ("-U", &self.undefine),
            ("-f", &self.feature),
            ("-m", &self.machine),
            ("-W", &self.warning),
            ("-s", &self.standard),
            ("", &self.cflag),
        ] {
            let flag = |value: &OsString| OsString::from_iter([prefix.as_ref(), &**value]);
            options.clang_flags.extend(values.iter().map(flag));
        }
        options.clang_flags.extend(self.no_warnings.then(|| "-w".into()));
        options
    }
}
