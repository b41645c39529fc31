//! Allocation problems as files.

use std::path::{Path, PathBuf};

use trilane_codegen::case::Case;
use trilane_runtime::{BuildOptions, Error, Program, RunOptions, Target};

use super::Collector;
use crate::Destination;

/// No file name has more of a function's name than this.
const LONGEST_STEM: usize = 100;

/// A name that is safe in any file system. One that had to change ends in `index`, to stay distinct.
fn file_name(name: &str, index: usize) -> String {
    let is_plain = |it: &char| it.is_ascii_alphanumeric() || matches!(it, '_' | '-');
    let stem: String = name.chars().filter(is_plain).take(LONGEST_STEM).collect();
    if stem == name && !name.is_empty() {
        format!("{stem}.json")
    } else {
        format!("{stem}_.{index}.json")
    }
}

/// Reads a saved problem.
pub fn read(path: &Path) -> Result<Case, Error> {
    let text = trilane_runtime::files::read_to_string(path).map_err(Error::at(path))?;
    Case::from_json(&text).map_err(Error::at(path))
}

/// Saves a problem under `name` in `folder`, which it makes if need be.
pub fn save(case: &Case, folder: &Path, name: &str) -> Result<PathBuf, Error> {
    std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
    let path = folder.join(name);
    Destination::new(&path)?.write(case.to_json().as_bytes()).map(|()| path)
}

/// Saves the problem of each function of `program`, or of the one called `only`, and counts them.
/// One that compiles its kernels as it runs is run, as `run` says.
pub fn dump(
    program: Program,
    options: &BuildOptions<'_>,
    only: Option<&str>,
    folder: &Path,
    run: &RunOptions,
) -> Result<usize, Error> {
    let (collector, mut options, form) = (Collector::default(), *options, program.natural_form());
    options.inspector = Some(&collector);
    // The problem on which an allocator fails is the one most wanted, so failure comes last.
    let outcome = match program.loads_code() && program.target() == Target::Nyuzi {
        true => {
            program.executable(&options).and_then(|it| crate::loading::watch(&it, &options, run))
        }
        false => program.compile(form, &options).map(drop),
    };
    let mut cases = collector.take().cases;
    cases.retain(|name, _| only.is_none_or(|wanted| trilane_isa::is_made_of(name, wanted)));
    for (index, (name, case)) in cases.iter().enumerate() {
        save(case, folder, &file_name(name, index))?;
    }
    outcome?;
    let which = only.map(|name| format!(" `{name}`")).unwrap_or_default();
    if cases.is_empty() {
        Err(Error::Request(format!("no function{which} was compiled")))
    } else {
        Ok(cases.len())
    }
}
