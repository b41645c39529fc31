//! Decides whether a candidate shows the same fault as the input did.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use trilane_runtime::leftovers::Temporary;
use trilane_runtime::{Error, Target};

use crate::trial::{Ending, Runner, Trial};

/// A program that has no fault at all, to learn what a script says of one.
const HARMLESS: &str = "define i32 @main() {\n  ret i32 0\n}\n";

/// The kind of fault to keep.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Compiling fails, with the same message.
    Crash,
    /// The interpreter runs the program to its end, and the target does something else.
    Mismatch,
    /// This program, given the file's path, exits with the same status.
    Script(PathBuf),
}

/// A fault, as one input showed it.
pub struct Test {
    fault: Fault,
    runner: Runner,
    options: Vec<String>,
    file: PathBuf,
    symptom: Option<Ending>,
    /// The most instructions for the interpreter: an edit may make a loop endless.
    instructions: Option<u64>,
    /// Options under which the input ran right. A candidate that fails under them too is likely to
    /// have gained undefined behaviour.
    witness: Option<Vec<String>>,
    _folder: Temporary,
}

impl Test {
    /// Learns how `text`, the contents of `path`, fails under these compile options.
    pub fn new(
        fault: Fault,
        runner: Runner,
        options: Vec<String>,
        path: &Path,
        text: &str,
    ) -> Result<Test, Error> {
        let folder = Temporary::new()?;
        let file = folder.path().join(path.file_name().unwrap_or("input.ll".as_ref()));
        let mut test = Test {
            fault,
            runner,
            options,
            file,
            symptom: None,
            instructions: None,
            witness: None,
            _folder: folder,
        };
        let start = std::time::Instant::now();
        test.symptom = test.symptom_of(text)?;
        let took = start.elapsed();
        let lack = match test.fault {
            Fault::Script(_) if test.symptom_of(HARMLESS)? == test.symptom => {
                Some("the script ends the same way for it as for an empty `main`")
            }
            Fault::Crash if test.symptom.is_none() => Some("it compiles without an error"),
            Fault::Mismatch => test.calibrate()?,
            _ => None,
        };
        if let Some(lack) = lack {
            return Err(Error::Request(format!("{}: nothing to reduce: {lack}", path.display())));
        }
        if test.symptom != Some(Ending::TimedOut) {
            test.runner.time_limit = test.runner.time_limit.min(took * 5 + Duration::from_secs(2));
        }
        Ok(test)
    }

    /// Whether `text` fails in the same way.
    pub fn passes(&self, text: &str) -> io::Result<bool> {
        Ok(self.symptom_of(text)? == self.symptom)
    }

    /// Sets the limit and the witness; or says why there is no mismatch.
    fn calibrate(&mut self) -> io::Result<Option<&'static str>> {
        let expected = self.interpret()?;
        if !matches!(expected.ending, Ending::Exited(_)) {
            return Ok(Some("the interpreter does not run it to its end"));
        }
        if self.symptom.is_none() {
            return Ok(Some("the target does what the interpreter does"));
        }
        self.instructions = expected
            .statistics
            .as_ref()
            .and_then(|it| it.measures.instructions())
            .map(|it| 2 * it + 100_000);
        // Printing fixes the layout as the target's, so only a witness that takes any will last.
        for level in ["-O0", "-O2"] {
            let witness = ["--target", Target::Nyuzi.name(), level].map(str::to_owned).to_vec();
            if self.run(&witness)?.agrees_with(&expected) {
                self.witness = Some(witness);
                break;
            }
        }
        Ok(None)
    }

    fn symptom_of(&self, text: &str) -> io::Result<Option<Ending>> {
        std::fs::write(&self.file, text)?;
        Ok(match &self.fault {
            Fault::Script(script) => {
                // A bare name means a file here, if there is one.
                let mut command = Command::new(script.canonicalize().as_ref().unwrap_or(script));
                command.arg(&self.file);
                Some(self.kind_of(self.runner.watch(command)?.0.ending))
            }
            Fault::Crash => {
                let ending = self.runner.compile(&self.arguments(&self.options))?.ending;
                (ending != Ending::Exited(0)).then(|| self.kind_of(ending))
            }
            Fault::Mismatch => self.mismatch()?,
        })
    }

    fn mismatch(&self) -> io::Result<Option<Ending>> {
        let expected = self.interpret()?;
        if !matches!(expected.ending, Ending::Exited(_)) {
            return Ok(None);
        }
        let found = self.run(&self.options)?;
        if found.agrees_with(&expected) {
            return Ok(None);
        }
        if let Some(witness) = &self.witness
            && !self.run(witness)?.agrees_with(&expected)
        {
            return Ok(None);
        }
        Ok(Some(match found.ending {
            Ending::Exited(_) => Ending::Exited(0),
            other => self.kind_of(other),
        }))
    }

    fn interpret(&self) -> io::Result<Trial> {
        let mut options = vec!["--target".to_owned(), Target::Interp.to_string()];
        options.extend(self.instructions.map(|limit| format!("--max-instructions={limit}")));
        self.run(&options)
    }

    fn run(&self, options: &[String]) -> io::Result<Trial> {
        self.runner.run(&[self.arguments(options), vec!["--fast".into()]].concat())
    }

    fn arguments(&self, options: &[String]) -> Vec<std::ffi::OsString> {
        [self.file.clone().into()].into_iter().chain(options.iter().map(Into::into)).collect()
    }

    /// An ending without the numbers, names and places that change as the program shrinks.
    fn kind_of(&self, ending: Ending) -> Ending {
        let Ending::Failed(message) = ending else { return ending };
        let is_plain =
            |word: &&str| !word.contains(|it: char| it.is_ascii_digit() || "@%`".contains(it));
        let message = message.replace(&*self.file.to_string_lossy(), "");
        let words =
            message.split_whitespace().filter(|word| word.contains(".rs:") || is_plain(word));
        Ending::Failed(words.take(8).collect::<Vec<_>>().join(" "))
    }
}
