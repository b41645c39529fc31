//! From the functions that a machine names to what its compiler and simulator need of them.

use std::ffi::OsString;

use trilane_codegen::Formula;
use trilane_ir::BinaryOp::{FAdd, FDiv, FMul, FSub};
use trilane_ir::eval::Straight;
use trilane_ir::{Op, UnaryOp};
use trilane_isa::nyuzi::config::{Config, Custom};
use trilane_sim::nyuzi::CustomInstructions;

use crate::input::{Contents, Language};
use crate::{Error, Input, Program, SourceOptions, Target};

/// Points at the function, so that clang keeps it even if it is `static`, and tells its symbol.
const POINTER: &str = "__trilane_instruction";

/// Reads the function of each of `machine`'s own instructions that has not been read. Source files
/// get the macros and folders in `source`.
pub fn read_instructions(machine: &mut Config, source: &SourceOptions) -> Result<(), Error> {
    for custom in machine.instructions.iter_mut().filter(|it| it.sources == 0) {
        let (formula, symbol) = read(custom, source)?;
        (custom.sources, custom.symbol) = (formula.function.params.len(), symbol);
        let flops = formula.operations().map(|it| match it.op {
            Op::Binary(FAdd | FSub | FMul | FDiv) | Op::Unary(UnaryOp::Sqrt) => 1,
            Op::FusedMultiplyAdd => 2,
            _ => 0,
        });
        (custom.ir, custom.flops) = (formula.text(), flops.sum());
    }
    Ok(())
}

fn read(custom: &Custom, source: &SourceOptions) -> Result<(Formula, String), Error> {
    let Custom { name, file, function, ir, .. } = custom;
    let mut input = match (file.is_empty(), ir.is_empty()) {
        (false, _) => Input::read(file)?,
        (true, false) => Input::new(format!("instructions.{name}.ll"), ir.as_str())?,
        (true, true) => {
            return Err(Error::Request(format!(
                "the instruction `{name}` has neither a `file` nor `ir`"
            )));
        }
    };
    let place = input.name.clone();
    let refuse = |cause: &str| {
        Error::input(&place, format!("`{function}` cannot be an instruction: {cause}"))
    };
    let mut options = SourceOptions { clang: source.clang.clone(), ..SourceOptions::default() };
    if let Contents::Source(text) = &mut input.contents {
        if !matches!(text.language, Language::C | Language::Cpp | Language::Bitcode) {
            return Err(refuse("it must be in C, C++ or LLVM IR"));
        } else if !function.chars().all(|it| it.is_alphanumeric() || it == '_') {
            return Err(refuse("that is no function's name"));
        } else if text.language != Language::Bitcode {
            // The level stays the same, so that an instruction does not change with the program's.
            let flags =
                source.clang_flags.iter().filter(|it| !it.as_encoded_bytes().starts_with(b"-O"));
            let folder = text.path.take().map(|it| it.with_file_name("."));
            options.clang_flags = flags
                .cloned()
                .chain(folder.into_iter().flat_map(|it| ["-iquote".into(), it.into()]))
                .collect();
            options.abi = source.abi;
            text.bytes.extend(
                format!("\n__attribute__((used)) void *{POINTER} = (void *)&{function};\n").bytes(),
            );
        }
    }
    let program = Program::with_options(vec![input], Target::Nyuzi, &options).map_err(|error| {
        if error.to_string().contains(&format!("undeclared identifier '{function}'")) {
            refuse("no such function is defined there")
        } else {
            error
        }
    })?;
    let mut module = program.module.ok_or_else(|| refuse("it must be in C, C++ or LLVM IR"))?;
    let pointed =
        module.find(POINTER).and_then(|it| module.globals[it].variable()?.pointers.first());
    let symbol = pointed.map_or(function, |it| &module.globals[it.target].name).clone();
    // Text in a machine file has one function, whatever that is called.
    let only = module.bodies().next().filter(|_| file.is_empty() && module.find(&symbol).is_none());
    let defined = only.map_or(&symbol, |it| &module.globals[it.0].name).clone();
    Ok((Formula::of(&mut module, &defined).map_err(|cause| refuse(&cause))?, symbol))
}

/// They keep clang from inlining the instructions' functions, which would hide their calls.
pub(crate) fn clang_flags(machine: &Config) -> impl Iterator<Item = OsString> {
    let flags = |custom: &Custom| {
        ["-mllvm".into(), format!("-force-attribute={}:noinline", custom.symbol).into()]
    };
    machine.instructions.iter().flat_map(flags)
}

/// A machine's own instructions, in order.
pub(crate) struct Evaluators(Vec<Straight>);

impl Evaluators {
    pub fn new(machine: &Config) -> Result<Evaluators, Error> {
        let evaluator = |custom: &Custom| {
            Formula::parse(&custom.ir).map(|it| it.evaluator()).map_err(Error::Request)
        };
        machine.instructions.iter().map(evaluator).collect::<Result<_, _>>().map(Evaluators)
    }
}

impl CustomInstructions for Evaluators {
    fn evaluate(&self, slot: u8, sources: [&[u32]; 3], results: &mut [u32]) {
        self.0[usize::from(slot)].evaluate(&sources, results);
    }
}
