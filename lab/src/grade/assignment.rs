//! An assignment's description in TOML.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use trilane_runtime::{Error, files};

/// What students are to write, and how it is marked. `docs/assignments.md` describes the file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Assignment {
    format: Option<u32>,
    pub(super) title: String,
    pub(super) kind: Kind,
    #[serde(default)]
    pub(super) options: Vec<String>,
    seconds: Option<NonZeroU32>,
    megabytes: Option<NonZeroU32>,
    #[serde(rename = "test")]
    pub(super) tests: Vec<Test>,
}

/// What a submission is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Pass,
    Allocator,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Test {
    pub file: PathBuf,
    name: Option<String>,
    #[serde(default)]
    pub options: Vec<String>,
    /// For doing what the program does without the submission.
    pub points: f64,
    pub cycles: Option<Goal>,
    pub size: Option<Goal>,
    pub hint: Option<String>,
    #[serde(default)]
    pub visibility: Visibility,
}

/// Points for bringing a measure down to a fraction of the baseline's.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Goal {
    pub goal: f64,
    pub points: f64,
}

/// When students see a test's result on Gradescope.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Visibility {
    #[default]
    Visible,
    Hidden,
    AfterDueDate,
    AfterPublished,
}

impl Test {
    pub fn name(&self) -> String {
        let stem = || self.file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.name.clone().unwrap_or_else(stem)
    }

    pub fn most_points(&self) -> f64 {
        self.points + self.cycles.iter().chain(&self.size).map(|it| it.points).sum::<f64>()
    }

    fn check(&self, kind: Kind) -> Result<(), &'static str> {
        let goals = || self.cycles.iter().chain(&self.size);
        if !goals().map(|it| it.points).chain([self.points]).all(|it| (0.0..=1e6).contains(&it)) {
            return Err("`points` must be from 0 to a million");
        }
        if !goals().all(|it| it.goal > 0.0 && it.goal < 1.0) {
            return Err("a `goal` is a fraction of the baseline, above 0 and below 1");
        }
        if self.size.is_some()
            && (kind != Kind::Pass || self.file.extension() != Some("ll".as_ref()))
        {
            return Err("`size` is only for a pass, on a .ll file");
        }
        Ok(())
    }
}

impl Assignment {
    /// Reads the file at `path`, or `assignment.toml` in that folder.
    pub fn read(path: &Path) -> Result<Assignment, Error> {
        let path = &if path.is_dir() { path.join("assignment.toml") } else { path.to_owned() };
        let text = files::read_to_string(path).map_err(Error::at(path))?;
        let mut assignment: Assignment =
            toml::from_str(text.trim_start_matches('\u{feff}')).map_err(Error::at(path))?;
        if let Some(format) = assignment.format.filter(|&it| it != 1) {
            return Err(Error::at(path)(format!("this trilane reads format 1, not {format}")));
        }
        if assignment.tests.is_empty() {
            return Err(Error::at(path)("it has no [[test]]"));
        }
        for test in &mut assignment.tests {
            let refuse = |cause| Error::at(path)(format!("the test `{}`: {cause}", test.name()));
            test.check(assignment.kind).map_err(refuse)?;
            test.file = path.with_file_name(&test.file);
            files::note(&test.file).map_err(Error::at(&test.file))?;
        }
        Ok(assignment)
    }

    /// How long a submission may take over one function.
    pub(super) fn seconds(&self) -> u32 {
        self.seconds.map_or(10, NonZeroU32::get)
    }

    pub(super) fn megabytes(&self) -> u32 {
        self.megabytes.map_or(512, NonZeroU32::get)
    }
}
