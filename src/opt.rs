//! `trilane opt`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use trilane_codegen::Options;
use trilane_codegen::opt::{self, PASSES, Pass};
use trilane_ir::Module;
use trilane_lab::Destination;
use trilane_runtime::{Error, Input, Target};

use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// LLVM IR
    file: PathBuf,
    /// The passes to run, in order
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', default_value = "default", value_parser = pass())]
    passes: Vec<Pass>,
    /// The machine whose registers and costs guide the passes
    #[arg(long, default_value = "nyuzi", value_parser = crate::options::target())]
    target: Target,
    /// Reckon with only N registers of each class
    #[arg(long, value_name = "N")]
    regs: Option<u32>,
    /// Say on standard error what each pass did, and why
    #[arg(long)]
    remarks: bool,
    /// The output file; the IR goes to standard output without it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    machine: crate::machine::Description,
}

fn pass() -> impl TypedValueParser<Value = Pass> {
    let names = PASSES.iter().map(|pass| PossibleValue::new(pass.name).help(pass.summary));
    PossibleValuesParser::new(names).try_map(|name| Pass::named(&name).ok_or("no such pass"))
}

pub fn opt(arguments: Arguments) -> Result<ExitCode, Error> {
    let Arguments { file, passes, target, regs, remarks, output: path, machine } = arguments;
    let architecture = target.architecture().ok_or_else(|| {
        Error::Request(format!("`--target {target}` has no registers to optimise for"))
    })?;

    let destination = Destination::optional(path.as_deref())?;
    let (name, input) = (file.display().to_string(), Input::read(&file)?);
    let mut module = trilane_ir::parse(&name, input.ir()?, target.data_layout())?;
    let mut options = Options::new(architecture);
    (options.registers, options.machine) = (regs, machine.config()?);
    let said = opt::run(&mut module, &passes, &options);
    if remarks && !said.is_empty() {
        output::note(&said.iter().map(|it| describe(&module, it)).collect::<Vec<_>>().join("\n"));
    }
    output::deliver(destination, module.to_string().as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn describe(module: &Module, remark: &trilane_codegen::Remark) -> String {
    let place = module.place(remark.origin).map(|place| format!("{place}: ")).unwrap_or_default();
    let function = &module.globals[remark.function].name;
    format!("{place}{}: in @{function}: {}", remark.pass, remark.message)
}
