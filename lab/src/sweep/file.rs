//! A sweep's description in TOML.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::{Table, Value};
use trilane_runtime::Error;

use super::subject::Subject;
use super::{Axis, Budget};

/// Its paths are relative to its file.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    /// The version of this layout; 1 if none is given.
    format: Option<u32>,
    pub files: Vec<PathBuf>,
    pub programs: Vec<Subject>,
    /// What all of those have.
    each: Subject,
    pub config: Option<PathBuf>,
    set: Table,
    vary: Table,
    baseline: Table,
    pub budget: Vec<Budget>,
    pub seeds: Option<u32>,
    pub sample: bool,
}

impl File {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = trilane_runtime::files::read_to_string(path).map_err(Error::at(path))?;
        let refuse = |cause: String| Error::Request(format!("{}: {cause}", path.display()));
        let parsed = toml::from_str::<Self>(text.trim_start_matches('\u{feff}'));
        let mut file = parsed.map_err(|error| refuse(error.to_string()))?;
        if let Some(format) = file.format.filter(|&format| format != 1) {
            return Err(refuse(format!("this trilane reads format 1, not {format}")));
        }
        file.files.iter_mut().for_each(|file| *file = path.with_file_name(&*file));
        file.config = file.config.map(|it| machine_beside(path, &it));
        for program in &mut file.programs {
            program.complete(&file.each, path).map_err(refuse)?;
        }
        Ok(file)
    }

    /// Those of the file at `path`.
    pub fn settings(&self, path: &Path) -> Vec<String> {
        settings(&self.set, path)
    }

    pub fn axes(&self, path: &Path) -> Vec<Axis> {
        located(&self.vary, path)
    }

    /// Each with one value.
    pub fn baseline(&self, path: &Path) -> Vec<Axis> {
        located(&self.baseline, path)
    }
}

/// A machine file beside `path`, or else the name of one of ours.
fn machine_beside(path: &Path, name: &Path) -> PathBuf {
    let beside = path.with_file_name(name);
    if beside.is_file() || name.extension().is_some() { beside } else { name.to_owned() }
}

/// The keys of `table` as `KEY=VALUE`, for a file at `path`.
pub fn settings(table: &Table, path: &Path) -> Vec<String> {
    located(table, path).iter().map(|it| format!("{}={}", it.key, it.values.join(","))).collect()
}

fn located(table: &Table, path: &Path) -> Vec<Axis> {
    let mut axes = flatten(table);
    for Axis { key, values } in &mut axes {
        for value in values.iter_mut() {
            match &**key {
                "config" => *value = machine_beside(path, value.as_ref()).display().to_string(),
                _ if key.ends_with(".file") => {
                    *value = path.with_file_name(&*value).display().to_string()
                }
                _ => {}
            }
        }
    }
    axes
}

/// `l2.sets` is a table with a key to TOML, and one key to us.
fn flatten(table: &Table) -> Vec<Axis> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let entry = |(key, value): (&String, &Value)| match value {
        Value::Table(inner) => flatten(inner)
            .into_iter()
            .map(|axis| Axis { key: format!("{key}.{}", axis.key), ..axis })
            .collect(),
        Value::Array(values) => {
            vec![Axis { key: key.clone(), values: values.iter().map(text).collect() }]
        }
        single => vec![Axis { key: key.clone(), values: vec![text(single)] }],
    };
    table.iter().flat_map(entry).collect()
}
