//! Runs the command in a folder of its own.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use libtest_mimic::{Completion, Trial};
use tempfile::TempDir;

/// Why a test cannot run here.
pub struct Skipped(pub String);
pub type Verdict = Result<(), Skipped>;

/// A test, which fails by panicking.
pub fn trial(name: String, test: impl FnOnce(&Folder) -> Verdict + Send + 'static) -> Trial {
    Trial::ignorable_test(name, move || {
        Ok(match test(&Folder(TempDir::new()?)) {
            Ok(()) => Completion::Completed,
            Err(Skipped(reason)) if std::env::var_os("TRILANE_NO_SKIPS").is_some() => {
                return Err(format!("it cannot be skipped here: {reason}").into());
            }
            Err(Skipped(reason)) => Completion::ignored_with(format!("skipped: {reason}")),
        })
    })
}

/// The trials for some functions of the calling module.
macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        vec![$({
            let module = module_path!().rsplit("::").next().unwrap_or_default();
            $crate::support::trial(format!("{module}::{}", stringify!($test)), $test)
        }),*]
    };
}
pub(crate) use trials;

/// A path in the repository.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A program that the machine may have, named by an environment variable.
pub fn peer(variable: &str) -> Result<PathBuf, Skipped> {
    std::env::var_os(variable).map(PathBuf::from).ok_or(Skipped(format!("{variable} is not set")))
}

/// The targets that this host can run, the interpreter first.
pub fn targets() -> &'static [&'static str] {
    match trilane_runtime::Target::X86.check_host() {
        Ok(()) => &["interp", "nyuzi", "x86", "ptx"],
        Err(_) => &["interp", "nyuzi", "ptx"],
    }
}

pub fn need_x86() -> Verdict {
    trilane_runtime::Target::X86.check_host().map_err(|cause| Skipped(cause.to_string()))
}

pub fn need_tool(name: &str) -> Verdict {
    Command::new(name)
        .arg("--version")
        .output()
        .map(drop)
        .map_err(|_| Skipped(format!("there is no {name}")))
}

pub fn need_clang() -> Verdict {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let names =
        ["clang".to_owned()].into_iter().chain((14..40).map(|version| format!("clang-{version}")));
    let mut paths = names
        .flat_map(|name| std::env::split_paths(&folders).map(move |folder| folder.join(&name)));
    paths.find(|path| path.is_file()).map(drop).ok_or(Skipped("there is no clang".to_owned()))
}

pub struct Folder(TempDir);

impl Folder {
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// Copies a file in, under its own name, which it returns.
    pub fn copy(&self, path: &Path) -> String {
        let name = path.file_name().unwrap().to_str().unwrap();
        self.write(name, std::fs::read(path).unwrap());
        name.to_owned()
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let name = |entry: std::io::Result<std::fs::DirEntry>| entry.unwrap().file_name();
        let mut names: Vec<_> = self.0.path().read_dir().unwrap().map(name).collect();
        names.sort();
        names.into_iter().map(|name| name.into_string().unwrap()).collect()
    }

    /// Runs `trilane` with the words of `line`.
    pub fn trilane(&self, line: &str) -> Finished {
        self.trilane_with_input(line, "")
    }

    pub fn trilane_with_input(&self, line: &str, input: &str) -> Finished {
        self.run(Command::new(env!("CARGO_BIN_EXE_trilane")).args(line.split_whitespace()), input)
    }

    pub fn run(&self, command: &mut Command, input: &str) -> Finished {
        command.current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // The command need not read its input.
        _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Finished { command: format!("{command:?}"), status: output.status.code(), stdout, stderr }
    }
}

#[derive(Debug)]
pub struct Finished {
    command: String,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn exits(self, status: i32) -> Finished {
        assert_eq!(self.status, Some(status), "{}\n{}", self.command, self.stderr);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Finished {
        self.exits(0)
    }

    /// It succeeded, and printed exactly this.
    #[track_caller]
    pub fn prints(self, expected: &str) -> Finished {
        let finished = self.succeeds();
        let lines = finished.stdout.lines().zip(expected.lines());
        for (index, (found, wanted)) in lines.enumerate() {
            assert_eq!(found, wanted, "line {} of {}", index + 1, finished.command);
        }
        assert_eq!(finished.stdout, expected, "{}", finished.command);
        finished
    }

    /// It failed with an error that has all these parts, and did not panic.
    #[track_caller]
    pub fn fails(self, parts: &[&str]) -> Finished {
        let Finished { command, status, stderr, .. } = &self;
        assert!(!matches!(status, None | Some(0 | 101)), "{command}: {status:?}\n{stderr}");
        assert!(stderr.starts_with("error: "), "{command}\n{stderr}");
        for part in parts {
            assert!(stderr.contains(part), "{command}\n`{part}` is not in:\n{stderr}");
        }
        self
    }
}
