//! A folder in which to run the command.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub struct Folder(TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub output: String,
    pub errors: String,
}

impl Folder {
    /// Holds `p.s`, whose statements `;` separates. `s10` points to the devices, and `halt` ends it.
    pub fn with_program(source: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        let text = format!(
            ".macro halt; move s27, -1; setcr s27, 20; 99: b 99b; .endm
             .text; .globl _start; _start: li s10, 0xffff0000; {source}\n"
        );
        folder.write("p.s", text.replace(';', "\n"));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.bytes(name)).unwrap()
    }

    /// `trilane` with `words`, which white space separates.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_trilane"));
        command.args(words.split_whitespace()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn start(&self, words: &str) -> Child {
        self.command(words).spawn().unwrap()
    }

    pub fn run_with_input(&self, words: &str, input: &str) -> Run {
        let mut child = self.start(words);
        _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        finish(child)
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn run(&self, words: &str) -> Run {
        let run = self.run_with_input(words, "");
        assert_eq!(run.status, Some(0), "{words}: {}", run.errors);
        run
    }

    /// Runs a command that must fail with `message`.
    #[track_caller]
    pub fn refuse(&self, words: &str, message: &str) {
        let Run { status, errors, .. } = self.run_with_input(words, "");
        let fits =
            errors.lines().any(|line| line.starts_with("error:")) && errors.contains(message);
        assert!(fits && matches!(status, Some(1 | 2)), "{words}: {status:?} {errors}");
    }
}

pub fn finish(child: Child) -> Run {
    let result = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Run { status: result.status.code(), output: text(&result.stdout), errors: text(&result.stderr) }
}
