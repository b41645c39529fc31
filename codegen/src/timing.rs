//! Where the time of a compilation goes.

use std::fmt;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// The time, where there is a clock. WebAssembly has none.
pub(crate) fn now() -> Option<Instant> {
    (!cfg!(target_family = "wasm")).then(Instant::now)
}

/// The time that each pass and stage took, summed over functions and so over host threads. It
/// prints as a table, slowest first.
#[derive(Debug, Default)]
pub struct PassTimes(Mutex<Vec<Row>>);

#[derive(Clone, Copy, Debug)]
struct Row {
    name: &'static str,
    time: Duration,
    runs: u64,
}

/// Charges the time since its last lap to a name. With no [`PassTimes`] it reads no clock.
#[derive(Debug, Default)]
pub struct Stopwatch<'a>(Option<(&'a PassTimes, Instant)>);

impl<'a> Stopwatch<'a> {
    /// Starts the first lap.
    pub fn start(times: Option<&'a PassTimes>) -> Self {
        Stopwatch(times.map(|times| (times, Instant::now())))
    }

    /// Ends a lap, which `name` took, and starts the next.
    pub fn lap(&mut self, name: &'static str) {
        let Some((times, start)) = &mut self.0 else { return };
        let time = start.elapsed();
        let mut rows = times.0.lock().unwrap_or_else(PoisonError::into_inner);
        match rows.iter_mut().find(|row| row.name == name) {
            Some(row) => (row.time, row.runs) = (row.time + time, row.runs + 1),
            None => rows.push(Row { name, time, runs: 1 }),
        }
        *start = Instant::now();
    }
}

impl fmt::Display for PassTimes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        rows.sort_by_key(|row| std::cmp::Reverse(row.time));
        let total: Duration = rows.iter().map(|row| row.time).sum();
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        writeln!(f, "{:<12} {:>10} {:>6} {:>8}", "pass", "ms", "share", "runs")?;
        for Row { name, time, runs } in rows {
            let share = 100.0 * time.div_duration_f64(total);
            writeln!(f, "{name:<12} {:>10.3} {share:>5.1}% {runs:>8}", milliseconds(time))?;
        }
        write!(f, "{:<12} {:>10.3}", "total", milliseconds(total))
    }
}
