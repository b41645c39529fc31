//! A user's program, in any language, that answers questions in JSON under a time limit.
//!
//! A question is one line. What the program writes to standard error is passed on.

use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam::channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// How long an answer may take, unless the user says.
const SECONDS: u32 = 60;
/// How long a program may take to end once its input has.
const GRACE: Duration = Duration::from_secs(2);

/// How the message about a time limit ends.
pub const ANOTHER_LIMIT: &str = "; `timeout=SECONDS:` before the command sets another";

/// A program with its arguments.
#[derive(Clone, Debug)]
pub struct Process {
    path: PathBuf,
    arguments: Vec<String>,
    limit: Duration,
    is_silenced: bool,
}

impl Process {
    /// Reads `[timeout=SECONDS:]COMMAND`. The command is a file's name, or else words that are quoted
    /// as in a shell, of which the first is a file or a program on the `PATH`.
    pub fn named(text: &str) -> Result<Process, String> {
        let (seconds, text) = match text.strip_prefix("timeout=").and_then(|it| it.split_once(':'))
        {
            Some((seconds, rest)) => (seconds.parse().ok().filter(|&it| it > 0), rest),
            None => (Some(SECONDS), text),
        };
        let limit =
            Duration::from_secs(seconds.ok_or("the timeout is a whole number of seconds")?.into());
        let words = if Path::new(text).is_file() {
            Some(vec![text.to_owned()])
        } else {
            shlex::split(text)
        };
        let mut words = words.ok_or("a quote is not closed")?.into_iter();
        let name = words.next().ok_or("name a program, as in exec:./mine.py")?;
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let on_path = std::env::split_paths(&folders)
            .map(|it| it.join(format!("{name}{}", std::env::consts::EXE_SUFFIX)));
        let path = std::path::absolute(&name).into_iter().chain(on_path).find(|it| it.is_file());
        let path = path.ok_or_else(|| format!("there is no file or program `{name}`"))?;
        Ok(Process { path, arguments: words.collect(), limit, is_silenced: false })
    }

    /// The same, with its standard error thrown away.
    pub fn silenced(self) -> Process {
        Process { is_silenced: true, ..self }
    }

    /// The words after the program's name.
    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }

    /// The program's file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// That, and the arguments that name files.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        [self.path()]
            .into_iter()
            .chain(self.arguments.iter().map(Path::new).filter(|it| it.is_file()))
    }

    /// Starts it. `kind` is what an answer should be, as in "an assignment".
    pub fn start<A: DeserializeOwned + Send + 'static>(
        &self,
        kind: &'static str,
    ) -> Result<Dialogue<A>, String> {
        let mut command = Command::new(&self.path);
        command
            .args(&self.arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|cause| match cause.kind() {
            io::ErrorKind::PermissionDenied => format!(
                "{cause}; use `chmod +x`, or name its interpreter, as in 'exec:python3 mine.py'"
            ),
            _ => cause.to_string(),
        })?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut input, output), mut errors) = pipes.ok_or("it has no pipes")?;
        let (questions, unsent) = unbounded::<Vec<u8>>();
        let ((heard, answers), (is_speaking, silence)) = (bounded(0), bounded::<()>(0));
        // These are never joined: a child of the program could hold a pipe open for ever. One that
        // stops reading is judged by its status and its answer.
        thread::spawn(move || unsent.iter().try_for_each(|line| input.write_all(&line)));
        thread::spawn(move || {
            let stream = serde_json::Deserializer::from_reader(BufReader::new(output));
            stream.into_iter().try_for_each(|answer| heard.send(answer)).is_ok()
        });
        let is_silenced = self.is_silenced;
        thread::spawn(move || {
            let sink: &mut dyn Write =
                if is_silenced { &mut io::sink() } else { &mut io::stderr() };
            _ = io::copy(&mut errors, sink);
            drop(is_speaking);
        });
        Ok(Dialogue {
            child,
            questions: Some(questions),
            answers,
            silence,
            kind,
            limit: self.limit,
        })
    }
}

/// A running program. Dropping it ends its input, and soon after the program.
pub struct Dialogue<A> {
    child: Child,
    questions: Option<Sender<Vec<u8>>>,
    answers: Receiver<serde_json::Result<A>>,
    /// Disconnects when its standard error has ended.
    silence: Receiver<()>,
    kind: &'static str,
    limit: Duration,
}

impl<A> Dialogue<A> {
    /// Sends a line that wants no answer.
    pub fn tell(&mut self, news: &impl Serialize) {
        let mut line = serde_json::to_vec(news).expect("a question has only plain data");
        line.push(b'\n');
        _ = self.questions.as_ref().map(|it| it.send(line));
    }

    /// Asks, and leaves the program running.
    pub fn ask(&mut self, question: &impl Serialize) -> Result<A, String> {
        self.tell(question);
        self.answer(Instant::now() + self.limit)
    }

    /// Asks, ends the program's input, and waits for it to end well.
    pub fn ask_last(mut self, question: &impl Serialize) -> Result<A, String> {
        self.tell(question);
        self.questions = None;
        let deadline = Instant::now() + self.limit;
        let answer = self.answer(deadline)?;
        match self.answers.recv_deadline(deadline) {
            Ok(_) => Err(self.stop("it goes on after its answer".to_owned())),
            Err(_) => self.wait(deadline).map(|()| answer),
        }
    }

    fn answer(&mut self, deadline: Instant) -> Result<A, String> {
        let cause = match self.answers.recv_deadline(deadline) {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(cause)) if !cause.is_eof() => cause.to_string(),
            Err(RecvTimeoutError::Timeout) => return Err(self.stop(self.late())),
            _ => self.wait(deadline).map(|()| "its output ended too soon".to_owned())?,
        };
        Err(self.stop(format!("its answer is not {}: {cause}", self.kind)))
    }

    fn late(&self) -> String {
        let seconds = self.limit.as_secs();
        format!("it ran past its time limit of {seconds} s{ANOTHER_LIMIT}")
    }

    fn stop(&mut self, cause: String) -> String {
        _ = self.child.kill();
        cause
    }

    fn wait(&mut self, deadline: Instant) -> Result<(), String> {
        let mut pause = Duration::from_micros(50);
        loop {
            match self.child.try_wait().map_err(|cause| cause.to_string())? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => return Err(status.to_string()),
                None if Instant::now() >= deadline => return Err(self.stop(self.late())),
                None => thread::sleep(pause),
            }
            pause = (2 * pause).min(Duration::from_millis(20));
        }
    }
}

impl<A> Drop for Dialogue<A> {
    fn drop(&mut self) {
        self.questions = None;
        _ = self.wait(Instant::now() + GRACE);
        _ = self.child.wait();
        _ = self.silence.recv_timeout(GRACE / 4);
    }
}
