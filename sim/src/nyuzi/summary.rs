//! Statistics as the summary of a run.

use std::fmt;

use super::{Mode, Stats};

impl fmt::Display for Stats {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Stats { cycles, instructions, rates, .. } = self;
        let (busy, threads) = (self.busy_threads(), self.threads.len());
        let work = format!("{instructions} instructions, {busy} of {threads} threads busy");
        if self.mode == Mode::Fast {
            return out.write_str(&work);
        }
        write!(out, "{cycles} cycles, {work}\n  IPC {:.2}", rates.ipc.unwrap_or(0.0))?;
        for (name, share) in [
            ("lanes used", rates.lane_use),
            ("L1I hits", rates.l1i_hit_rate),
            ("L1D hits", rates.l1d_hit_rate),
            ("L2 hits", rates.l2_hit_rate),
            ("bus busy", rates.bus_use),
        ] {
            share.map_or(Ok(()), |share| write!(out, ", {name} {:.1}%", 100.0 * share))?;
        }
        if self.cores.len() > 1 {
            out.write_str("\n  the average core:")?;
        }
        let width = cycles.to_string().len() + 2;
        for (cause, own) in self.stalls.iter().filter(|&(_, own)| own > 0) {
            let share = 100.0 * own as f64 / *cycles as f64;
            write!(out, "\n  {own:width$} {share:5.1}%  {:12} {}", cause.name(), cause.meaning())?;
        }
        match self.beyond_the_rtl.join(" ") {
            settings if settings.is_empty() => Ok(()),
            settings => {
                write!(out, "\n  outside the validated range, as the RTL cannot have {settings}")
            }
        }
    }
}
