//! Statistics as the summary of a run.

use std::fmt;

use trilane_isa::nyuzi::config::Predictor;

use super::{Cause, Cost, Estimate, Figures, Host, Mode, Sampled, Stats};

impl fmt::Display for Stats {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Stats { cycles, instructions, rates, .. } = self;
        let (busy, threads) = (self.busy_threads(), self.threads.len());
        let work = format!("{instructions} instructions, {busy} of {threads} threads busy");
        if self.mode == Mode::Fast {
            return out.write_str(&work).and_then(|()| self.write_ending(out));
        }
        write!(
            out,
            "{}{cycles} cycles, {work}",
            if self.sampled.is_some() { "about " } else { "" }
        )?;
        if let Some(Sampled { cycles_low, cycles_high, samples, timed_share }) = self.sampled {
            write!(
                out,
                "\n  sampled: {cycles_low} to {cycles_high} cycles with 95% confidence. Every figure but the instructions \
                 is estimated from {samples} samples, {:.1}% of the run",
                100.0 * timed_share
            )?;
        }
        write!(out, "\n  IPC {:.2}", rates.ipc.unwrap_or(0.0))?;
        for (name, share) in [
            ("lanes used", rates.lane_use),
            ("L1I hits", rates.l1i_hit_rate),
            ("L1D hits", rates.l1d_hit_rate),
            ("L2 hits", rates.l2_hit_rate),
            ("bus busy", rates.bus_use),
        ] {
            share.map_or(Ok(()), |share| write!(out, ", {name} {:.1}%", 100.0 * share))?;
        }
        self.write_policies(out)?;
        if self.cores.len() > 1 {
            out.write_str("\n  the average core:")?;
        }
        let width = cycles.to_string().len() + 2;
        for (cause, own) in self.stalls.iter().filter(|&(_, own)| own > 0) {
            let share = 100.0 * own as f64 / *cycles as f64;
            write!(out, "\n  {own:width$} {share:5.1}%  {:12} {}", cause.name(), cause.meaning())?;
        }
        let arithmetic: u64 = self.threads.iter().map(|it| it.arithmetic_cycles).sum();
        if arithmetic > 0 {
            let stalls = self.threads.iter().flat_map(|it| it.stalls.iter());
            let running: u64 = stalls.filter(|it| it.0 != Cause::Suspended).map(|it| it.1).sum();
            let share = 100.0 * arithmetic as f64 / running as f64;
            write!(
                out,
                "\n  software arithmetic took {share:.1}% of the cycles in which threads ran"
            )?;
        }
        let own = self.config.instructions.iter().filter(|it| it.enabled).map(|it| &it.name);
        for name in own {
            let count = self.operations.get(name).unwrap_or(&0);
            write!(out, "\n  {name} ran {count} times, counting each lane")?;
        }
        if let Some(Estimate { total, .. }) = &self.estimate {
            let Cost { energy_joules, area_mm2 } = total;
            write!(
                out,
                "\n  about {energy_joules:.2e} J and {area_mm2:.2} mm², as estimates for comparing machines"
            )?;
        }
        self.write_ending(out)
    }
}

impl Stats {
    fn write_ending(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let regions = self.regions.iter().map(|it| (&*it.name, it.entries, &it.figures));
        self.write_parts(["region", "entries"], regions.collect(), out)?;
        self.write_host(out)?;
        self.config.caveat().map_or(Ok(()), |caveat| write!(out, "\n  {caveat}"))
    }

    /// How well the parts did that the RTL lacks.
    fn write_policies(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Some(counters), machine) = (&self.counters, &self.config) else { return Ok(()) };
        let (prefetches, overlaps) =
            (counters.activity.prefetches > 0, !machine.has_serial_memory());
        let shares = [
            ("mispredicted", counters.misprediction_rate, machine.predictor != Predictor::None),
            ("prefetch accuracy", counters.prefetch_accuracy, prefetches),
            ("coverage", counters.prefetch_coverage, prefetches),
            ("row hits", counters.row_hit_rate, overlaps),
        ];
        let shares = shares
            .into_iter()
            .filter(|it| it.2)
            .filter_map(|it| Some(format!("{} {:.1}%", it.0, 100.0 * it.1?)));
        let latency = counters
            .memory_latency
            .filter(|_| overlaps)
            .map(|it| format!("a read of memory takes {it:.0} cycles"));
        match Vec::from_iter(shares.chain(latency)).join(", ") {
            line if line.is_empty() => Ok(()),
            line => write!(out, "\n  {line}"),
        }
    }

    /// A table of kernels or regions, each with how often it ran.
    fn write_parts(
        &self,
        [kind, count]: [&str; 2],
        parts: Vec<(&str, u64, &Figures)>,
        out: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let width = parts.iter().map(|it| it.0.chars().count()).fold(6, usize::max);
        if !parts.is_empty() {
            write!(out, "\n  {kind:width$}{count:>10}  instructions")?;
            if self.mode == Mode::Timed {
                out.write_str("        cycles  lanes used  L1D hits  L2 hits  main stall")?;
            }
        }
        for (name, count, figures) in parts {
            write!(out, "\n  {name:width$}{count:10}{:14}", figures.instructions)?;
            if self.mode == Mode::Timed {
                write_timing(figures, out)?;
            }
        }
        Ok(())
    }

    fn write_host(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host {
            None => return Ok(()),
            Some(Host::Nyuzi) => {
                return out.write_str("\n  host code ran on Nyuzi too, and is counted");
            }
            Some(Host::Native) => {
                out.write_str("\n  host code ran natively, and is not counted")?
            }
        }
        if let Some(count @ 1..) = self.skipped_launches {
            write!(out, "; nor are {count} of the launches")?;
        }
        let kernels = self.kernels.iter().map(|it| (&*it.name, it.launches, &it.figures));
        self.write_parts(["kernel", "launches"], kernels.collect(), out)?;
        let copies = self.copies.unwrap_or_default();
        let all = [
            ("to the device", copies.to_device),
            ("to the host", copies.to_host),
            ("on the device", copies.on_device),
        ];
        let all = all.iter().filter(|(_, it)| it.count > 0);
        match Vec::from_iter(
            all.map(|(way, it)| format!("{} {way} ({} bytes)", it.count, it.bytes)),
        ) {
            parts if parts.is_empty() => Ok(()),
            parts => write!(out, "\n  copies, in no time: {}", parts.join(", ")),
        }
    }
}

fn write_timing(figures: &Figures, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let Figures { cycles, rates, stalls, .. } = figures;
    let [lanes, l1d, l2] = [rates.lane_use, rates.l1d_hit_rate, rates.l2_hit_rate]
        .map(|share| share.map_or("-".to_owned(), |share| format!("{:.1}%", 100.0 * share)));
    write!(out, "{cycles:14}{lanes:>12}{l1d:>10}{l2:>9}")?;
    let waits = stalls.iter().filter(|&(cause, own)| cause != Cause::Useful && own > 0);
    let worst = waits.max_by_key(|&(_, own)| own);
    worst.map_or(Ok(()), |(cause, own)| {
        write!(out, "  {} {}%", cause.name(), 100 * own / cycles.max(&1))
    })
}
