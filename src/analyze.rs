//! `trilane analyze`.

use std::path::PathBuf;
use std::process::ExitCode;

use trilane_codegen::Activity;
use trilane_ir::{Function, Module};
use trilane_runtime::{Error, Input, Target};

use crate::output;

#[derive(clap::Subcommand)]
pub enum Analysis {
    /// Which values and instructions can carry a derivative from the active arguments to a result
    Activity {
        /// LLVM IR
        file: PathBuf,
        /// The function to analyse [default: the only one that the file defines]
        #[arg(long, value_name = "NAME")]
        function: Option<String>,
        /// Its active arguments, by name [default: none]
        #[arg(long, value_name = "ARG,...", value_delimiter = ',')]
        active: Vec<String>,
    },
}

pub fn analyze(analysis: Analysis) -> Result<ExitCode, Error> {
    let Analysis::Activity { file, function: name, active } = analysis;
    let (path, input) = (file.display().to_string(), Input::read(&file)?);
    let mut module = trilane_ir::parse(&path, input.ir()?, Target::X86.data_layout())?;
    let name = name.map_or_else(|| only_function(&module, &path), Ok)?;
    trilane_codegen::lower(&mut module, None)?;
    let name = name.strip_prefix('@').unwrap_or(&name);
    let by_source = || {
        module
            .bodies()
            .map(|it| it.0)
            .find(|&it| trilane_isa::is_named(&module.globals[it].name, name))
    };
    let found = module
        .find(name)
        .or_else(by_source)
        .and_then(|symbol| Some((symbol, module.globals[symbol].body()?)));
    let (symbol, function) =
        found.ok_or_else(|| Error::Request(format!("{path} defines no function @{name}")))?;
    let active = active.iter().filter(|argument| !argument.is_empty());
    let active = active.map(|it| parameter(function, name, it)).collect::<Result<Vec<_>, _>>()?;
    let activity = Activity::new(&module, symbol, &active)?;
    output::print(activity.listing(input.ir()?).as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn only_function(module: &Module, path: &str) -> Result<String, Error> {
    match Vec::from_iter(module.globals.values().filter(|it| it.body().is_some()))[..] {
        [only] => Ok(only.name.clone()),
        ref all => Err(Error::Request(format!(
            "{path} defines {} functions, so name one with --function",
            all.len()
        ))),
    }
}

fn parameter(function: &Function, owner: &str, argument: &str) -> Result<usize, Error> {
    let names =
        function.params.iter().map(|&it| function.value_names[it].as_deref().unwrap_or_default());
    let wanted = argument.strip_prefix('%').unwrap_or(argument);
    names.clone().position(|name| name == wanted).ok_or_else(|| {
        let names = names.collect::<Vec<_>>().join(", ");
        Error::Request(format!("@{owner} has no argument `{wanted}`; its arguments are ({names})"))
    })
}
