//! What a run on Nyuzi tells the user.

use trilane_sim::nyuzi::{Mode, Stats};

pub fn summary(stats: &Stats) -> String {
    let threads = format!("{} of {} threads", stats.busy_threads(), stats.config.thread_count());
    let cycles = match stats.mode {
        Mode::Timed => format!("{} cycles, ", stats.cycles),
        Mode::Fast => String::new(),
    };
    format!("nyuzi: {cycles}{} instructions, {threads} busy", stats.instructions)
}
