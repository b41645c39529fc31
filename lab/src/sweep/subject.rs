//! One program of a sweep, with what it needs to be built, run and checked.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use trilane_runtime::{RunOptions, SourceOptions};

use super::Check;

/// A `[[programs]]` table. Once it is [complete](Self::complete), its paths are as this process needs them.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Subject {
    pub name: String,
    /// Where it runs, and where its other paths start.
    pub folder: Option<PathBuf>,
    pub files: Vec<PathBuf>,
    /// For clang, but for `-l` and `-L`.
    flags: Vec<String>,
    arguments: Option<Vec<String>>,
    pub expect: Option<PathBuf>,
    pub check: Option<Check>,
    pub check_file: Option<PathBuf>,
    /// How many of its first launches are measured.
    launches: Option<u64>,
    /// The folders that it may reach besides its own.
    dir: Vec<PathBuf>,
    set: toml::Table,
    /// Those of `set`, which hold at every point.
    #[serde(skip)]
    pub settings: Vec<String>,
    /// Whether a file has listed it, so that `NAME.out` is not looked for.
    #[serde(skip)]
    pub is_listed: bool,
}

impl Subject {
    /// A program of these files, named after the first.
    pub fn of(files: Vec<PathBuf>) -> Self {
        Self { name: files[0].display().to_string(), files, ..Self::default() }
    }

    /// Adds what `each` program of the file at `path` has, and resolves variables and paths.
    pub fn complete(&mut self, each: &Subject, path: &Path) -> Result<(), String> {
        let first = self
            .files
            .first()
            .ok_or_else(|| format!("the program `{}` has no `files`", self.name))?;
        if self.name.is_empty() {
            self.name = first.file_stem().unwrap_or_default().display().to_string();
        }
        let expand = |text: &Path| expanded(&text.to_string_lossy()).map(PathBuf::from);
        let mut base = path.with_file_name("");
        for folder in each.folder.iter().chain(&self.folder) {
            base.push(expand(folder)?);
        }
        self.folder = each.folder.as_ref().or(self.folder.as_ref()).map(|_| base.clone());
        let locate = |text: &PathBuf| expand(text).map(|it| base.join(it));
        self.files = self.files.iter().chain(&each.files).map(locate).collect::<Result<_, _>>()?;
        self.dir = self.dir.iter().chain(&each.dir).map(locate).collect::<Result<_, _>>()?;
        self.expect = self.expect.as_ref().or(each.expect.as_ref()).map(locate).transpose()?;
        let mut flags = Vec::<String>::new();
        for flag in each.flags.iter().chain(&self.flags) {
            let flag = expanded(flag)?;
            let follows = flags
                .last()
                .is_some_and(|it| ["-I", "-L", "-include", "-isystem", "-iquote"].contains(&&**it));
            flags.push(match flag.split_at_checked(2) {
                _ if follows => base.join(flag).display().to_string(),
                Some((start @ ("-I" | "-L"), rest)) if !rest.is_empty() => {
                    format!("{start}{}", base.join(rest).display())
                }
                _ => flag,
            });
        }
        self.flags = flags;
        let arguments = self.arguments.as_ref().or(each.arguments.as_ref());
        self.arguments =
            arguments.map(|all| all.iter().map(|it| expanded(it)).collect()).transpose()?;
        self.check_file = self.check_file.take().or(each.check_file.clone());
        (self.check, self.launches) = (self.check.or(each.check), self.launches.or(each.launches));
        self.settings = [&each.set, &self.set].map(|it| super::file::settings(it, path)).concat();
        self.is_listed = true;
        Ok(())
    }

    /// `source` with its flags. Those of the command line come last, and so win.
    pub fn source(&self, source: &SourceOptions) -> SourceOptions {
        let (mut source, mut own, mut flags) = (source.clone(), Vec::new(), self.flags.iter());
        while let Some(flag) = flags.next() {
            let mut value = |rest: &str| {
                if rest.is_empty() {
                    flags.next().cloned().unwrap_or_default()
                } else {
                    rest.to_owned()
                }
            };
            match flag.split_at_checked(2) {
                Some(("-l", rest)) => source.libraries.push(value(rest)),
                Some(("-L", rest)) => source.library_folders.push(value(rest).into()),
                _ => own.push(flag.into()),
            }
        }
        // The first is the level, which is always there.
        let place = source.clang_flags.len().min(1);
        source.clang_flags.splice(place..place, own);
        source
    }

    /// Likewise for `run`.
    pub fn run(&self, run: &RunOptions) -> std::io::Result<RunOptions> {
        let mut run = run.clone();
        if run.arguments.is_empty() {
            run.arguments = self.arguments.clone().unwrap_or_default();
        }
        run.launches = run.launches.or(self.launches.map(|count| 0..count));
        run.folder = self.folder.as_ref().map(std::path::absolute).transpose()?;
        run.folders.extend(self.dir.iter().cloned());
        run.folders = run.folders.iter().map(std::path::absolute).collect::<Result<_, _>>()?;
        Ok(run)
    }
}

/// `text` with each `${NAME}` replaced by that variable of the environment, which names a path.
fn expanded(text: &str) -> Result<String, String> {
    let Some((before, (name, rest))) =
        text.split_once("${").and_then(|it| Some((it.0, it.1.split_once('}')?)))
    else {
        return Ok(text.to_owned());
    };
    let value = std::env::var_os(name).filter(|it| !it.is_empty());
    let value =
        value.ok_or_else(|| format!("it needs a path in the variable {name}, which is not set"))?;
    // A program runs in its own folder.
    let value = std::path::absolute(value).map_err(|it| format!("{name}: {it}"))?;
    Ok(format!("{before}{}{}", value.display(), expanded(rest)?))
}
