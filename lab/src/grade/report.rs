//! The marks of one submission, as text and as Gradescope's `results.json`.

use std::fmt;

use serde::Serialize;

use super::assignment::Visibility;

/// The marks of one submission. It serialises as Gradescope's `results.json`, and displays as its total.
#[derive(Debug, Serialize)]
pub struct Report {
    score: f64,
    /// In seconds.
    execution_time: u64,
    output: String,
    output_format: &'static str,
    test_output_format: &'static str,
    test_name_format: &'static str,
    tests: Vec<Mark>,
}

/// The marks for one test. It displays as a line, and what explains it.
#[derive(Debug, Serialize)]
pub struct Mark {
    name: String,
    score: f64,
    max_score: f64,
    status: Status,
    output: String,
    visibility: Visibility,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Passed,
    Failed,
}

fn hundredths(points: f64) -> f64 {
    (points * 100.0).round() / 100.0
}

impl Mark {
    pub(super) fn new(
        test: &super::Test,
        score: f64,
        has_passed: bool,
        mut output: String,
    ) -> Mark {
        if let Some(hint) = test.hint.as_ref().filter(|_| !has_passed) {
            output += &format!("\nHint: {hint}");
        }
        Mark {
            name: test.name(),
            score: hundredths(score),
            max_score: hundredths(test.most_points()),
            status: if has_passed { Status::Passed } else { Status::Failed },
            output,
            visibility: test.visibility,
        }
    }
}

impl Report {
    pub(super) fn new(output: String, tests: Vec<Mark>, execution_time: u64) -> Report {
        // What a submission prints must not be taken for HTML.
        let (output_format, test_output_format, test_name_format) = ("text", "text", "text");
        let score = hundredths(tests.iter().map(|it| it.score).sum());
        Report {
            score,
            execution_time,
            output,
            output_format,
            test_output_format,
            test_name_format,
            tests,
        }
    }

    /// Whether every test was right and met its goals.
    pub fn is_perfect(&self) -> bool {
        self.tests.iter().all(|it| it.status == Status::Passed)
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = if self.status == Status::Passed { "ok  " } else { "FAIL" };
        writeln!(out, "{word} {}: {} of {}", self.name, self.score, self.max_score)?;
        self.output.lines().try_for_each(|line| writeln!(out, "     {line}"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let most = hundredths(self.tests.iter().map(|it| it.max_score).sum());
        writeln!(out, "{}\nScore: {} of {most}", self.output, self.score)
    }
}
