//! Statistics as the summary of a run.

use std::fmt;

use super::{Cause, Cost, Estimate, Host, KernelStats, Mode, Stats};

impl fmt::Display for Stats {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Stats { cycles, instructions, rates, .. } = self;
        let (busy, threads) = (self.busy_threads(), self.threads.len());
        let work = format!("{instructions} instructions, {busy} of {threads} threads busy");
        if self.mode == Mode::Fast {
            return out.write_str(&work).and_then(|()| self.write_ending(out));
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
        self.write_host(out)?;
        self.config.caveat().map_or(Ok(()), |caveat| write!(out, "\n  {caveat}"))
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
        let width = self.kernels.iter().map(|it| it.name.chars().count()).fold(6, usize::max);
        if !self.kernels.is_empty() {
            write!(out, "\n  {:width$}  launches  instructions", "kernel")?;
            if self.mode == Mode::Timed {
                out.write_str("        cycles  lanes used  L1D hits  L2 hits  main stall")?;
            }
        }
        for kernel in &self.kernels {
            let KernelStats { name, launches, instructions, .. } = kernel;
            write!(out, "\n  {name:width$}{launches:10}{instructions:14}")?;
            if self.mode == Mode::Timed {
                write_timing(kernel, out)?;
            }
        }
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

fn write_timing(kernel: &KernelStats, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let KernelStats { cycles, rates, stalls, .. } = kernel;
    let [lanes, l1d, l2] = [rates.lane_use, rates.l1d_hit_rate, rates.l2_hit_rate]
        .map(|share| share.map_or("-".to_owned(), |share| format!("{:.1}%", 100.0 * share)));
    write!(out, "{cycles:14}{lanes:>12}{l1d:>10}{l2:>9}")?;
    let waits = stalls.iter().filter(|&(cause, own)| cause != Cause::Useful && own > 0);
    let worst = waits.max_by_key(|&(_, own)| own);
    worst.map_or(Ok(()), |(cause, own)| write!(out, "  {} {}%", cause.name(), 100 * own / cycles))
}
