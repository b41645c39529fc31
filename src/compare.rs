//! `trilane compare`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use trilane_lab::{Comparison, Destination};
use trilane_runtime::{Error, Target};

use crate::output;
use crate::{options, run};

#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// How long each target may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: u32,
    #[command(flatten)]
    run: RunArguments,
}

/// The arguments of `run`, whatever they are, to hand on to each run. Only `--target` and `--stats`
/// mean something else here.
struct RunArguments {
    targets: Vec<Target>,
    /// Whether the user has named them.
    are_chosen: bool,
    stats: Option<PathBuf>,
    /// Every path that is handed on, each of which a run reads or writes.
    files: Vec<PathBuf>,
    handed_on: Vec<OsString>,
}

impl Args for RunArguments {
    fn augment_args(command: Command) -> Command {
        run::Arguments::augment_args(command).mut_arg("target", |target| {
            let target = target
                .overrides_with(clap::builder::Resettable::Reset)
                .action(ArgAction::Append)
                .value_delimiter(',');
            target
                .default_value("interp,nyuzi,x86,ptx")
                .help("The machines; the first is the reference")
        })
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for RunArguments {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let command = run::Arguments::augment_args(Command::default());
        let is_given = |argument: &&Arg| {
            let id = argument.get_id().as_str();
            matches.value_source(id) == Some(ValueSource::CommandLine)
                && !matches!(id, "target" | "stats")
        };
        let mut given: Vec<_> = command.get_arguments().filter(is_given).collect();
        given.sort_by_key(|argument| argument.is_last_set());
        let mut targets = Vec::new();
        for &target in matches.get_many("target").into_iter().flatten() {
            targets.extend(Some(target).filter(|target| !targets.contains(target)));
        }
        Ok(RunArguments {
            targets,
            are_chosen: matches.value_source("target") == Some(ValueSource::CommandLine),
            stats: matches.get_one("stats").cloned(),
            files: given
                .iter()
                .flat_map(|it| {
                    matches.try_get_many(it.get_id().as_str()).into_iter().flatten().flatten()
                })
                .cloned()
                .collect(),
            handed_on: given.into_iter().flat_map(|argument| words(argument, matches)).collect(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|fresh| *self = fresh)
    }
}

/// Spells an argument again as it was given.
fn words(argument: &Arg, matches: &ArgMatches) -> Vec<OsString> {
    let flag = match (argument.get_long(), argument.get_short()) {
        (Some(long), _) => format!("--{long}"),
        (None, Some(short)) => format!("-{short}"),
        (None, None) => String::new(),
    };
    let values = Vec::from_iter(matches.get_raw(argument.get_id().as_str()).into_iter().flatten());
    if !argument.get_action().takes_values() || values.is_empty() && !argument.is_positional() {
        return vec![flag.into()];
    }
    let prefix = if argument.is_positional() { flag } else { flag + "=" };
    let separator = argument.is_last_set().then(|| "--".into());
    separator
        .into_iter()
        .chain(values.into_iter().map(|value| OsString::from_iter([prefix.as_ref(), value])))
        .collect()
}

pub fn compare(arguments: Arguments) -> Result<ExitCode, Error> {
    let RunArguments { targets, are_chosen, stats, files, handed_on } = arguments.run;
    files.iter().try_for_each(|it| trilane_runtime::files::note(it).map_err(Error::at(it)))?;
    let stats = Destination::optional(stats.as_deref())?;
    let mut runner = options::runner()?;
    runner.time_limit = Duration::from_secs(arguments.time_limit.into());
    let mut comparison = Comparison::run(&runner, &targets, &handed_on)?;
    if let Some(cause) = (!are_chosen).then(|| comparison.excuse_interpreter()).flatten() {
        output::note(&format!(
            "note: the interpreter is left out, as it has no native host: {cause}"
        ));
    }

    if let Some(message) = comparison.common_failure() {
        return Err(Error::Request(message.to_owned()));
    }
    output::save_json(stats, &comparison.to_json())?;
    output::print(comparison.to_string().as_bytes())?;
    match comparison.problems().join("\nerror: ") {
        problems if problems.is_empty() => Ok(ExitCode::SUCCESS),
        problems => Err(Error::Request(problems)),
    }
}
