//! What a run on Nyuzi tells the user.

use std::fmt::Write;

use trilane_sim::nyuzi::{Mode, Stats};

pub fn summary(stats: &Stats) -> String {
    let (instructions, rates) = (stats.instructions, stats.rates);
    let work = format!(
        "{instructions} instructions, {} of {} threads busy",
        stats.busy_threads(),
        stats.threads.len()
    );
    if stats.mode == Mode::Fast {
        return format!("nyuzi: {work}");
    }
    let shares = [
        ("lanes used", rates.lane_use),
        ("L1I hits", rates.l1i_hit_rate),
        ("L1D hits", rates.l1d_hit_rate),
        ("L2 hits", rates.l2_hit_rate),
        ("bus busy", rates.bus_use),
    ];
    let shares: String = shares
        .iter()
        .filter_map(|(name, share)| Some(format!(", {name} {:.1}%", 100.0 * (*share)?)))
        .collect();
    let mut text = format!(
        "nyuzi: {} cycles, {work}\n  IPC {:.2}{shares}",
        stats.cycles,
        rates.ipc.unwrap_or(0.0)
    );
    if stats.cores.len() > 1 {
        text += "\n  the average core:";
    }
    let width = stats.cycles.to_string().len() + 2;
    for (cause, cycles) in stats.stalls.iter().filter(|&(_, cycles)| cycles > 0) {
        let share = 100.0 * cycles as f64 / stats.cycles as f64;
        _ = write!(
            text,
            "\n  {cycles:width$} {share:5.1}%  {:12} {}",
            cause.name(),
            cause.meaning()
        );
    }
    if !stats.beyond_the_rtl.is_empty() {
        _ = write!(
            text,
            "\n  outside the validated range, as the RTL cannot have {}",
            stats.beyond_the_rtl.join(" ")
        );
    }
    text
}
