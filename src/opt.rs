//! `trilane opt`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use trilane_codegen::Options;
use trilane_codegen::opt::{self, PASSES, Pass};
use trilane_ir::Module;
use trilane_ir::json::Question;
use trilane_lab::Destination;
use trilane_runtime::{Error, Input, Target};

use crate::{Registry, options, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// LLVM IR
    file: PathBuf,
    /// The passes to run, in order [default: default, unless there is a --pass]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = pass())]
    passes: Vec<Option<Pass>>,
    /// A pass to run before those: exec:COMMAND, or one that this program has registered
    #[arg(long, value_name = "NAME")]
    pass: Vec<String>,
    /// Print each function as a line of JSON, as a pass in another language is given it
    #[arg(long)]
    json: bool,
    /// The machine whose registers and costs guide the passes
    #[arg(long, default_value = "nyuzi", value_parser = options::target())]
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

fn pass() -> impl TypedValueParser<Value = Option<Pass>> {
    let names = PASSES.iter().map(|pass| PossibleValue::new(pass.name).help(pass.summary));
    let none = PossibleValue::new("none").help("leaves the IR as it is");
    PossibleValuesParser::new(names.chain([none])).map(|name| Pass::named(&name))
}

pub fn opt(arguments: Arguments, registry: &Registry) -> Result<ExitCode, Error> {
    let Arguments { file, passes, pass, json, target, regs, remarks, output: path, machine } =
        arguments;
    let default = Pass::named("default").filter(|_| passes.is_empty() && pass.is_empty());
    let own = pass.iter().map(|name| options::pass(registry, name));
    let listed = passes.into_iter().chain([default]).flatten();
    let passes = own.chain(listed.map(Ok)).collect::<Result<Vec<_>, _>>()?;
    let architecture = target.architecture().ok_or_else(|| {
        Error::Request(format!("`--target {target}` has no registers to optimise for"))
    })?;

    let destination = Destination::optional(path.as_deref())?;
    let (name, input) = (file.display().to_string(), Input::read(&file)?);
    let mut module = trilane_ir::parse(&name, input.ir()?, target.data_layout())?;
    let mut options = Options::new(architecture);
    (options.registers, options.machine) = (regs, machine.config()?);
    let said = opt::try_run(&mut module, &passes, &options)?;
    if remarks && !said.is_empty() {
        output::note(&said.iter().map(|it| describe(&module, it)).collect::<Vec<_>>().join("\n"));
    }
    let line = |(symbol, body)| {
        format!("{}\n", Question::new(&module, &module.globals[symbol].name, body).text())
    };
    let text = if json { module.bodies().map(line).collect() } else { module.to_string() };
    output::deliver(destination, text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn describe(module: &Module, remark: &trilane_codegen::Remark) -> String {
    let place = module.place(remark.origin).map(|place| format!("{place}: ")).unwrap_or_default();
    let function = &module.globals[remark.function].name;
    format!("{place}{}: in @{function}: {}", remark.pass, remark.message)
}
