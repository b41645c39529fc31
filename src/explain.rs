//! `trilane explain`.

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use trilane_codegen::dump::{FunctionDump, Graph, StageName};
use trilane_codegen::regalloc::Allocator;
use trilane_lab::Destination;
use trilane_lab::explain::{Compilation, Page, Run};
use trilane_runtime::{BuildOptions, Error, Input, RunOptions, Target};

use crate::machine::{Launches, Reach, needs_whole_program};
use crate::{Registry, options, output};

/// Browsers refuse a string of about twice this.
const MAX_PAGE_MIB: usize = 256;

#[derive(clap::Args)]
pub struct Arguments {
    /// The page to write; with --print-after or --dot, a file in place of standard output
    #[arg(short, long, value_name = "FILE", required_unless_present_any = ["print_after", "dot"])]
    output: Option<PathBuf>,
    /// Explain only this function; may be repeated
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Print each function after these passes or stages, in place of a page
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = stage_name())]
    print_after: Vec<StageName>,
    /// Mark the lines that each printed pass removed and added
    #[arg(long, requires = "print_after", conflicts_with = "dot")]
    diff: bool,
    /// Print a graph for Graphviz, of the input or of the IR that --print-after names
    #[arg(long, value_name = "GRAPH")]
    dot: Option<GraphName>,
    /// Also show this file: a header, or the source that the IR's debug information names
    #[arg(long, value_name = "FILE")]
    source: Vec<PathBuf>,
    /// Leave the other two targets out of the page
    #[arg(long)]
    one_target: bool,
    /// Set what this allocator makes beside the result of --allocator
    #[arg(long, value_name = "ALLOCATOR", conflicts_with_all = ["print_after", "dot"])]
    versus: Option<String>,
    /// Do not run the program
    #[arg(long, conflicts_with_all = ["window", "max_cycles", "fast_forward"])]
    no_run: bool,
    /// The cycles of the pipeline diagram [default: windows around the costliest instructions]
    #[arg(long, value_name = "FROM..TO", value_parser = window)]
    window: Option<Range<u64>>,
    /// Run without counting cycles up to a symbol or address
    #[arg(long, value_name = "SYMBOL")]
    fast_forward: Option<String>,
    /// Cut the run short after this many [default: 10000000, or the end of a later window]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_cycles: Option<u64>,
    #[command(flatten)]
    build: options::Build,
    /// Arguments for the program
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    #[command(flatten)]
    launches: Launches,
    #[command(flatten)]
    reach: Reach,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum GraphName {
    /// Blocks, branches and loops
    Cfg,
    /// The dominator tree
    Dominators,
}

fn stage_name() -> impl TypedValueParser<Value = StageName> {
    let names = StageName::all().map(|(name, summary)| PossibleValue::new(name).help(summary));
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

fn window(text: &str) -> Result<Range<u64>, &'static str> {
    let ends =
        text.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    ends.filter(|window| !window.is_empty()).ok_or("expected two rising cycles, like 1000..1200")
}

pub fn explain(mut arguments: Arguments, allocators: &Registry) -> Result<ExitCode, Error> {
    let run = arguments.run_options(allocators)?;
    if needs_whole_program(&run) {
        arguments.build.prefer_whole_program();
    }
    let build = &arguments.build;

    let (destination, stats) =
        (Destination::optional(arguments.output.as_deref())?, build.stats()?);
    if stats.is_some() {
        return Err(Error::Request("--stats is for `compile` and `run`".to_owned()));
    }
    let inputs = build.inputs()?;
    let rival = arguments.versus.as_deref().map(|name| options::allocator(allocators, name));
    let rival = rival.transpose()?;
    let compile = |target, allocator: Option<&dyn Allocator>| {
        let mut build = build.clone();
        build.target = target;
        let (program, mut options) =
            (build.program_of(inputs.clone())?, build.options(allocators)?);
        if target == arguments.build.target && allocator.is_none() {
            program.warnings().lines().for_each(output::note);
        }
        options.allocator = allocator.or(options.allocator);
        let mut compilation = Compilation::new(program, &options, &arguments.function)?;
        compilation.add_loaded(&options, &arguments.function, &run).map(|()| compilation)
    };
    let mut compilation = compile(build.target, None)?;
    if compilation.records().is_empty() {
        let target = build.target;
        return Err(Error::Request(format!(
            "nothing to explain: no such function is compiled for {target}"
        )));
    }
    let mut rejection = compilation.take_rejection();
    let text = if arguments.dot.is_some() || !arguments.print_after.is_empty() {
        arguments.text(&compilation)?
    } else {
        let mut options = build.options(allocators)?;
        let mut page =
            arguments.page(&inputs, compilation, &|it| compile(it, None), &options, &run)?;
        if let Some((name, allocator)) = arguments.versus.as_deref().zip(rival.as_deref()) {
            let mut rival = compile(build.target, Some(allocator))?;
            rejection = rejection.or(rival.take_rejection());
            options.allocator = Some(allocator);
            let is_timed = build.target == Target::Nyuzi && rival.executable().is_ok();
            let outcome = is_timed.then(|| arguments.run(name, &rival, &options, &run));
            let outcome = outcome.transpose()?.and_then(Result::ok);
            page.set_rival([build.allocator_name(), name], rival, outcome);
        }
        within_limit(page.to_html())?
    };
    output::deliver(destination, text.as_bytes())?;
    if let (Some(_), Some(path)) = (&rejection, &arguments.output) {
        output::summary(&format!("note: {} shows where the allocation goes wrong", path.display()));
    }
    rejection.map_or(Ok(ExitCode::SUCCESS), Err)
}

fn within_limit(page: String) -> Result<String, Error> {
    match page.len().div_ceil(1 << 20) {
        ..=MAX_PAGE_MIB => Ok(page),
        size => Err(Error::Request(format!(
            "the page would have {size} MiB, and the limit is {MAX_PAGE_MIB}; use --function or --one-target"
        ))),
    }
}

impl Arguments {
    fn text(&self, compilation: &Compilation) -> Result<String, Error> {
        let input = ["input".parse().map_err(Error::Request)?];
        let stage_names = if self.print_after.is_empty() { &input } else { &self.print_after[..] };
        let graph = self.dot.map(|name| match name {
            GraphName::Cfg => Graph::ControlFlow,
            GraphName::Dominators => Graph::Dominators,
        });
        compilation.print(stage_names, self.diff, graph)
    }

    fn page(
        &self,
        inputs: &[Input],
        first: Compilation,
        compile: &dyn Fn(Target) -> Result<Compilation, Error>,
        build: &BuildOptions<'_>,
        options: &RunOptions,
    ) -> Result<Page, Error> {
        let short = self.build.files.iter().map(|it| it.file_name().unwrap_or_default().display());
        let title: Vec<_> = short.map(|it| it.to_string()).chain(self.build.choices()).collect();
        let mut page = Page::new(&title.join(" "));
        for (path, input) in self.build.files.iter().zip(inputs) {
            input.text().iter().for_each(|text| page.add_source(&path.display().to_string(), text));
        }
        for path in &self.source {
            let bytes = trilane_runtime::files::read(path).map_err(Error::at(path))?;
            page.add_source(&path.display().to_string(), &String::from_utf8_lossy(&bytes));
        }
        let others = [Target::Nyuzi, Target::X86, Target::Ptx].into_iter();
        let others = others.filter(|&target| target != self.build.target && !self.one_target);
        let others = others.map(|target| (target, compile(target).map_err(|it| it.to_string())));
        page.set_run(Err("only Nyuzi counts cycles, and the page has no code for it".to_owned()));
        for (target, compilation) in [(self.build.target, Ok(first))].into_iter().chain(others) {
            match &compilation {
                Ok(compilation) if target == Target::Nyuzi => {
                    page.set_run(self.run("nyuzi", compilation, build, options)?)
                }
                Ok(_) => {}
                Err(cause) => {
                    output::summary(&format!("note: the page has no code for {target}: {cause}"))
                }
            }
            page.add_target(target, compilation);
        }
        Ok(page)
    }

    fn run_options(&self, registry: &Registry) -> Result<RunOptions, Error> {
        let mut options = self.build.run_options(registry)?;
        (options.max_cycles, options.arguments) = (self.max_cycles, self.arguments.clone());
        options.fast_forward.clone_from(&self.fast_forward);
        self.launches.apply(&mut options);
        self.reach.apply(&mut options);
        Ok(options)
    }

    /// The run, or why there is none.
    fn run(
        &self,
        label: &str,
        compilation: &Compilation,
        build: &BuildOptions<'_>,
        options: &RunOptions,
    ) -> Result<Result<Run, String>, Error> {
        let executable = match compilation.executable() {
            _ if self.no_run => return Ok(Err("the page was made with --no-run".to_owned())),
            Ok(executable) => executable,
            Err(reason) => {
                output::summary(&format!("note: the page has no cycles: {reason}"));
                return Ok(Err(reason.to_owned()));
            }
        };

        let names: Vec<_> = compilation.records().iter().map(FunctionDump::name).collect();
        let run = Run::new(executable, build, &names, options, self.window.clone())?;
        output::summary(&format!("{label}: {run}"));
        Ok(Ok(run))
    }
}
