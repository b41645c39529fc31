//! `trilane regalloc fuzz` and `shrink`.

use std::path::PathBuf;

use indicatif::ProgressBar;
use trilane_codegen::case::Case;
use trilane_codegen::regalloc::Allocator;
use trilane_lab::Destination;
use trilane_lab::allocation::{self, Fault};
use trilane_runtime::Error;

use crate::output;
use crate::{Registry, options};

#[derive(clap::Args)]
pub struct Fuzz {
    /// The register allocators [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allocator: Vec<String>,
    /// The seed of the first problem
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many problems to try
    #[arg(long, value_name = "N", default_value_t = 1000)]
    count: u64,
    /// Where to keep the first problem that fails, shrunk
    #[arg(long, short, value_name = "FOLDER", default_value = "fuzz-failures")]
    output: PathBuf,
}

#[derive(clap::Args)]
pub struct Shrink {
    /// A file from `dump`
    file: PathBuf,
    /// The register allocator
    #[arg(long, value_name = "NAME", default_value = Registry::DEFAULT)]
    allocator: String,
    /// Where to save the smaller problem
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
}

/// Shrinks `case` and prints it, and gives it with its own fault.
fn smallest(case: &Case, allocator: &dyn Allocator, fault: Fault) -> Result<(Case, Fault), Error> {
    let (small, fault) = fault.shrink(case, allocator);
    output::print(small.listing(None).as_bytes()).map(|()| (small, fault))
}

pub fn fuzz(arguments: Fuzz, allocators: &Registry) -> Result<(), Error> {
    let mut names = arguments.allocator;
    if names.is_empty() {
        names.extend(allocators.names().map(String::from));
    }
    let chosen = names.iter().map(|name| options::allocator(allocators, name));
    let chosen = chosen.collect::<Result<Vec<_>, _>>()?;
    let seeds = arguments.seed..arguments.seed.saturating_add(arguments.count);
    let count = seeds.end - seeds.start;
    let progress = output::progress(ProgressBar::new(count));
    for case in progress.wrap_iter(seeds).map(allocation::generated) {
        for (name, allocator) in names.iter().zip(&chosen) {
            let Some(fault) = Fault::find(&case, &**allocator) else { continue };
            progress.finish_and_clear();
            let (small, fault) = smallest(&case, &**allocator, fault)?;
            let path = allocation::save(&small, &arguments.output, &format!("{}.json", case.name))?;
            return Err(Error::at(&path)(format!("{name}: {fault}")));
        }
    }
    progress.finish_and_clear();
    output::summary(&format!("{count} problems pass the checker with {}", names.join(", ")));
    Ok(())
}

pub fn shrink(arguments: Shrink, allocators: &Registry) -> Result<(), Error> {
    let allocator = options::allocator(allocators, &arguments.allocator)?;
    let destination = Destination::new(&arguments.output)?;
    let case = allocation::read(&arguments.file)?;
    let sound =
        || Error::at(&arguments.file)(format!("{} does not fail on it", arguments.allocator));
    let (small, fault) =
        smallest(&case, &*allocator, Fault::find(&case, &*allocator).ok_or_else(sound)?)?;
    destination.write(small.to_json().as_bytes())?;
    let [before, after] = [case, small].map(|it| it.body.instructions.len());
    output::summary(&format!("from {before} instructions to {after}: {fault}"));
    Ok(())
}
