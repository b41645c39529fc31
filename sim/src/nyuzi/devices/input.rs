//! The program's standard input.
//!
//! The host's stream is left alone until the program asks for it. From then on a thread reads it,
//! so that a program can poll a terminal, and a wait for it can be cancelled.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

const CHUNK_BYTES: usize = 4096;
/// How long a poll waits for bytes that are probably on their way, as those of a file are. They
/// then arrive in the same cycle on every run.
const PATIENCE: Duration = Duration::from_millis(100);

#[derive(Default)]
enum Source {
    #[default]
    Ended,
    Untouched(Box<dyn Read + Send>),
    Reading(Receiver<io::Result<Vec<u8>>>),
}

#[derive(Default)]
pub struct Input {
    pub queue: VecDeque<u8>,
    source: Source,
    expects_more: bool,
}

impl Input {
    pub fn connect(&mut self, source: Box<dyn Read + Send>) {
        (self.source, self.expects_more) = (Source::Untouched(source), true);
    }

    /// Whether the next byte, or the end, has yet to come from the host.
    pub fn is_starved(&self) -> bool {
        self.queue.is_empty() && !matches!(self.source, Source::Ended)
    }

    /// Refills an empty queue with what the host has by now.
    pub fn poll(&mut self) -> io::Result<()> {
        self.receive(if self.expects_more { PATIENCE } else { Duration::ZERO })
    }

    /// Refills an empty queue, or gives up after a moment.
    pub fn wait(&mut self) -> io::Result<()> {
        self.receive(PATIENCE)
    }

    fn receive(&mut self, timeout: Duration) -> io::Result<()> {
        if !self.is_starved() {
            return Ok(());
        }
        let chunks = match std::mem::take(&mut self.source) {
            Source::Untouched(stream) => read_in_background(stream)?,
            Source::Reading(chunks) => chunks,
            Source::Ended => return Ok(()),
        };
        match chunks.recv_timeout(timeout) {
            Ok(chunk) => self.queue.extend(chunk?),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
        self.expects_more = self.queue.len() == CHUNK_BYTES;
        self.source = Source::Reading(chunks);
        Ok(())
    }
}

fn read_in_background(
    mut stream: Box<dyn Read + Send>,
) -> io::Result<Receiver<io::Result<Vec<u8>>>> {
    let (sender, chunks) = sync_channel(0);
    std::thread::Builder::new().spawn(move || {
        let mut buffer = [0; CHUNK_BYTES];
        loop {
            let chunk = match stream.read(&mut buffer) {
                Ok(0) => return,
                Ok(length) => Ok(buffer[..length].to_vec()),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => Err(io::Error::new(error.kind(), format!("standard input: {error}"))),
            };
            if sender.send(chunk).is_err() {
                return;
            }
        }
    })?;
    Ok(chunks)
}
