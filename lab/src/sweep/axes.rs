//! What a sweep varies, from the command line and from TOML files.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Deserialize;
use toml::{Table, Value};
use trilane_runtime::Error;

/// Something that a sweep varies. It parses from `KEY=VALUE,VALUE,...`.
#[derive(Clone, Debug)]
pub struct Axis {
    /// A key of the machine, or `O`, `regs`, `allocator`, `stack-size` or `D.MACRO`.
    pub key: String,
    /// What it is set to in turn.
    pub values: Vec<String>,
}

impl FromStr for Axis {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, values) = text.split_once('=').ok_or("the form is KEY=VALUE,VALUE,...")?;
        Ok(Self {
            key: key.trim().into(),
            values: values.split(',').map(|it| it.trim().into()).collect(),
        })
    }
}

/// Every combination of one value from each axis. The last axis changes fastest.
pub fn combinations(axes: &[Axis]) -> Vec<Vec<String>> {
    axes.iter().fold(vec![Vec::new()], |heads, axis| {
        let extended = heads.iter().flat_map(|head| {
            axis.values.iter().map(|value| [head, std::slice::from_ref(value)].concat())
        });
        extended.collect()
    })
}

/// A sweep's description in a file. Its paths are relative to that file.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    /// The version of this layout; 1 if none is given.
    format: Option<u32>,
    pub files: Vec<PathBuf>,
    set: Table,
    vary: Table,
}

impl File {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = trilane_runtime::files::read_to_string(path).map_err(Error::at(path))?;
        let parsed = toml::from_str::<Self>(text.trim_start_matches('\u{feff}'));
        let mut file =
            parsed.map_err(|error| Error::Request(format!("{}: {error}", path.display())))?;
        if let Some(format) = file.format.filter(|&format| format != 1) {
            let path = path.display();
            return Err(Error::Request(format!(
                "{path}: this trilane reads format 1, not {format}"
            )));
        }
        file.files.iter_mut().for_each(|file| *file = path.with_file_name(&*file));
        Ok(file)
    }

    /// Those of the file at `path`.
    pub fn settings(&self, path: &Path) -> impl Iterator<Item = String> {
        flatten(&self.set).into_iter().map(|Axis { key, values }| match key.ends_with(".file") {
            true => format!("{key}={}", path.with_file_name(values.join(",")).display()),
            false => format!("{key}={}", values.join(",")),
        })
    }

    pub fn axes(&self) -> Vec<Axis> {
        flatten(&self.vary)
    }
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
