//! What must not outlive the command, however it ends: temporary files and child processes.
//!
//! A thread waits for signals. It keeps the list of temporaries locked while it clears up, so that
//! the other threads can make no more.

#![allow(unsafe_code, reason = "the standard library cannot send a signal or ask about one")]
#![cfg_attr(
    not(unix),
    allow(unused_variables, unused_assignments, reason = "only Unix has signals")
)]

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};

struct Pending {
    temporaries: Vec<PathBuf>,
    interruption: Weak<AtomicBool>,
}

fn pending() -> MutexGuard<'static, Pending> {
    static PENDING: Mutex<Pending> =
        Mutex::new(Pending { temporaries: Vec::new(), interruption: Weak::new() });
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

static ARE_LEFT_ALONE: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// A folder that goes, with all that is in it, when this is dropped or a signal comes.
#[derive(Debug)]
pub struct Temporary(PathBuf);

impl Temporary {
    /// One among the system's temporary files.
    pub fn new() -> io::Result<Temporary> {
        Temporary::within(&std::env::temp_dir())
    }

    /// One in `parent`.
    pub fn within(parent: &Path) -> io::Result<Temporary> {
        let mut pending = pending();
        let path = tempfile::Builder::new().prefix(".trilane-").tempdir_in(parent)?.keep();
        pending.temporaries.push(path.clone());
        Ok(Temporary(path))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut pending = pending();
        _ = std::fs::remove_dir_all(&self.0);
        pending.temporaries.retain(|it| *it != self.0);
    }
}

/// A flag that a signal sets in place of ending the process, for as long as anyone holds it. While
/// it is set, Ctrl-C does end the process.
pub fn interruption() -> Arc<AtomicBool> {
    let flag = Arc::default();
    pending().interruption = Arc::downgrade(&flag);
    flag
}

/// Removes every temporary that is left.
pub(crate) fn clear_temporaries() {
    pending().temporaries.drain(..).for_each(|path| _ = std::fs::remove_dir_all(path));
}

/// Has the C library call `handler` when this process ends.
pub(crate) fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the function takes no arguments, as the library expects.
    #[cfg(not(target_family = "wasm"))]
    unsafe {
        libc::atexit(handler)
    };
}

/// Gives signals their usual effect, which a program that runs in this process expects.
pub(crate) fn leave_signals_alone() {
    ARE_LEFT_ALONE.store(true, Ordering::Relaxed);
}

/// From now on a signal to end first ends this process's descendants, and removes its temporaries.
#[cfg(unix)]
pub fn clear_on_signals() -> io::Result<()> {
    use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let is_heeded = |&signal: &i32| {
        // SAFETY: all zeros are a valid action, and with no new one the call only fills that in.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action.sa_sigaction != libc::SIG_IGN
        }
    };
    // `nohup` counts on its signal's staying ignored.
    let heeded = Vec::from_iter(
        [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|it| *it != SIGHUP || is_heeded(it)),
    );
    for &signal in &heeded {
        signal_hook::flag::register_conditional_default(signal, ARE_LEFT_ALONE.clone())?;
    }
    let mut signals = signal_hook::iterator::Signals::new(heeded)?;
    std::thread::Builder::new()
        .spawn(move || {
            for signal in &mut signals {
                let pending = pending();
                let was_set =
                    pending.interruption.upgrade().map(|flag| flag.swap(true, Ordering::Relaxed));
                if was_set.is_none_or(|was_set| was_set && matches!(signal, SIGINT | SIGQUIT)) {
                    end_descendants(std::process::id());
                    pending.temporaries.iter().for_each(|path| _ = std::fs::remove_dir_all(path));
                    _ = signal_hook::low_level::emulate_default_handler(signal);
                }
            }
        })
        .map(drop)
}

/// Only Unix has such signals.
#[cfg(not(unix))]
pub fn clear_on_signals() -> io::Result<()> {
    Ok(())
}

/// Waits for ever if a signal is being dealt with, since that is to end the process.
pub fn yield_to_signals() {
    drop(pending());
}

/// Each living process with its parent, where the system lists them.
fn processes() -> Vec<(u32, u32)> {
    let parent_of = |entry: std::fs::DirEntry| {
        let (id, stat) = (
            entry.file_name().to_str()?.parse().ok()?,
            std::fs::read_to_string(entry.path().join("stat")).ok()?,
        );
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        fields.next().filter(|&state| state != "Z")?;
        Some((id, fields.next()?.parse().ok()?))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(parent_of).collect()
}

/// Ends the process `root`, unless it is this one, and all that it has started. They get a second to
/// clear up after themselves.
pub fn end_descendants(root: u32) {
    let (mut family, mut asked) = (vec![root], 0);
    for round in (0..100).rev() {
        let all = processes();
        let mut next = 0;
        while let Some(&parent) = family.get(next) {
            let children = Vec::from_iter(
                all.iter().filter(|it| it.1 == parent && !family.contains(&it.0)).map(|it| it.0),
            );
            family.extend(children);
            next += 1;
        }
        let is_living = |id: u32| id != std::process::id() && all.iter().any(|it| it.0 == id);
        if !family.iter().any(|&id| is_living(id)) {
            return;
        }
        #[cfg(unix)]
        for &id in family[if round == 0 { 0 } else { asked }..].iter().filter(|&&id| is_living(id))
        {
            // SAFETY: sending a signal touches no memory.
            unsafe {
                libc::kill(id as i32, if round == 0 { libc::SIGKILL } else { libc::SIGTERM })
            };
        }
        asked = family.len();
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}
