//! The arguments that concern C. Those that clang has too are spelled as it spells them.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use trilane_runtime::{Abi, Host, SourceOptions};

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
    /// Link a library: OpenCL, an archive, or for native code a shared one. Those of C, C++, threads
    /// and CUDA are always there
    #[arg(short = 'l', value_name = "LIBRARY")]
    library: Vec<String>,
    /// Search a folder for libraries
    #[arg(short = 'L', value_name = "FOLDER")]
    library_folder: Vec<PathBuf>,
    /// To clap, `-pthread` is `-p` with this value.
    #[arg(short = 'p', hide = true, value_parser = ["thread"])]
    _pthread: Vec<String>,
    /// Where host code runs, if the target is nyuzi [default: natively for CUDA and OpenCL programs]
    #[arg(long, value_parser = host(), overrides_with = "host")]
    pub host: Option<Host>,
}

pub fn host() -> impl TypedValueParser<Value = Host> {
    PossibleValuesParser::new(["native", "nyuzi"])
        .map(|name| if name == "native" { Host::Native } else { Host::Nyuzi })
}

pub fn abi() -> impl TypedValueParser<Value = Abi> {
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
        (options.abi, options.host) = (self.abi, self.host);
        (options.libraries, options.library_folders) =
            (self.library.clone(), self.library_folder.clone());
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
