//! Detaches native code from this process's standard input and output.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

/// While this lives, standard input is empty and standard output goes to a file.
pub struct Capture([OwnedFd; 2]);

fn attach(streams: [BorrowedFd<'_>; 2]) {
    super::flush();
    for (number, stream) in (0..).zip(streams) {
        // SAFETY: both descriptors are open, and the standard ones stay so.
        unsafe { libc::dup2(stream.as_raw_fd(), number) };
    }
}

impl Capture {
    pub fn start(output: &File) -> io::Result<Capture> {
        io::stdout().flush()?;
        let own =
            [io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?];
        attach([File::open("/dev/null")?.as_fd(), output.as_fd()]);
        Ok(Capture(own))
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        attach(self.0.each_ref().map(AsFd::as_fd));
    }
}
