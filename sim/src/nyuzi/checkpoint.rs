//! Saving all that a program can see, to go on with it later or on another machine.
//!
//! Caches, pipelines and what the host supplies (input, the SD card's contents) are no part of it.
//! A file is [`MAGIC`], the SHA-256 of the rest, and in postcard's encoding a [`Saved`], then
//! perhaps an [`Appendix`], and then perhaps a [`Retargeting`].

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::devices::Registers;
use super::state::{Core, Thread};
use super::{Config, Machine};

/// The number is the version of the format.
const MAGIC: &[u8] = b"trilane checkpoint 1\n";
const PAGE_BYTES: u32 = 4096;

/// Why a checkpoint could not be restored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct CheckpointError(String);

#[derive(Serialize, Deserialize)]
struct Saved {
    program: String,
    clock: u64,
    memory: u32,
    threads_per_core: u32,
    /// Each with whether it runs, and the line that it has reserved.
    threads: Vec<(Thread, bool, Option<u32>)>,
    cores: Vec<Core>,
    devices: Registers,
    /// The pages that are not all zeros, by address.
    pages: Vec<(u32, Vec<u8>)>,
}

#[derive(Serialize, Deserialize)]
struct Appendix {
    arguments: Vec<u8>,
    /// The words that are guarded, by address.
    guards: Vec<u32>,
    guard_starts: Vec<u32>,
    /// The size of RAM before it grew.
    first_memory: u32,
    service: Vec<u8>,
}

/// What a machine that is not the default one adds.
#[derive(Default, Serialize, Deserialize)]
struct Retargeting {
    /// The machine that the program was compiled for, as JSON, since that can gain keys.
    built_for: String,
    /// For each thread, the lanes past 16 of each vector register.
    high_lanes: Vec<[[u32; 16]; 32]>,
}

/// The machine for which the program in a checkpoint was compiled.
pub fn built_for(checkpoint: &[u8]) -> Result<Config, CheckpointError> {
    match decode(checkpoint)?.2 {
        None => Ok(Config::default()),
        Some(Retargeting { built_for, .. }) => {
            let machine = serde_json::from_str::<Config>(&built_for).ok();
            machine.filter(|it| it.validate().is_ok()).ok_or_else(damaged)
        }
    }
}

fn damaged() -> CheckpointError {
    CheckpointError("the checkpoint is damaged".into())
}

impl Machine {
    /// The machine's state, after the timing model has finished what it has in flight.
    pub fn checkpoint(&mut self) -> Vec<u8> {
        let built_for = serde_json::to_string(&self.built_for).unwrap_or_default();
        let (program, state) = (self.input_hash(), self.state_mut());
        let used = state.memory.lines().as_flattened().chunks(PAGE_BYTES as usize / 4).enumerate();
        let used = used.filter(|(_, words)| words.iter().any(|&word| word != 0));
        let page = |(index, words): (usize, &[u32])| {
            (index as u32 * PAGE_BYTES, words.iter().flat_map(|it| it.to_le_bytes()).collect())
        };
        let thread = |(id, thread): (usize, &Thread)| {
            (thread.clone(), state.enabled.contains(id), state.reservations.line(id))
        };
        let saved = Saved {
            program,
            clock: state.clock,
            memory: state.memory.size(),
            threads_per_core: state.threads_per_core as u32,
            threads: state.threads.iter().enumerate().map(thread).collect(),
            cores: state.cores.clone(),
            devices: state.devices.registers.clone(),
            pages: used.map(page).collect(),
        };
        let guards =
            (0..state.memory.size()).step_by(4).filter(|&it| state.memory.is_guarded(it)).collect();
        let appendix = Appendix {
            arguments: state.devices.arguments.clone(),
            guards,
            guard_starts: state.guard_starts.clone(),
            first_memory: state.devices.first_memory,
            service: state.devices.service.as_mut().map(|it| it.save()).unwrap_or_default(),
        };
        let wide = state.threads.iter().filter(|it| it.lanes > 16);
        let high_lanes = wide.map(|it| it.vectors.map(|it| it.as_chunks().0[1])).collect();
        let retargeting = Retargeting { built_for, high_lanes };
        let body = postcard::to_allocvec(&(saved, appendix, retargeting)).unwrap_or_default();
        [MAGIC, &Sha256::digest(&body), &body].concat()
    }

    /// Makes a machine that has not run go on from a [`checkpoint`](Self::checkpoint) of the same
    /// program. Its configuration may differ, but for less memory, for what the program needs, and for the number of threads
    /// once the program has read it. Statistics count from here.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<(), CheckpointError> {
        let (mut saved, appendix, retargeting) = decode(bytes)?;
        for ((thread, ..), high) in
            saved.threads.iter_mut().zip(retargeting.unwrap_or_default().high_lanes)
        {
            thread
                .vectors
                .iter_mut()
                .zip(high)
                .for_each(|(it, high)| it[16..].copy_from_slice(&high));
        }
        let refuse = |cause: String| Err(CheckpointError(cause));
        let (size, count) = (self.memory().size(), self.threads().len());
        let unused = |(thread, running, _): &(Thread, bool, _)| !running && thread.retired == 0;
        if self.clock() != 0 {
            return refuse("the machine has run already".into());
        } else if saved.program != self.input_hash() {
            return refuse("it is of another program, or of this one compiled differently".into());
        } else if saved.memory > size
            && !(self.config().memory_grows && self.memory_mut().grow(saved.memory).is_some())
        {
            return refuse(format!("it needs memory={} or more", saved.memory));
        } else if saved.threads.len() != count
            && (saved.devices.counted_threads || !saved.threads.iter().skip(1).all(unused))
        {
            let had = saved.threads.len();
            return refuse(format!(
                "the program has set itself up for {had} threads in all, and this machine has {count}"
            ));
        }
        self.devices_mut().first_memory =
            appendix.as_ref().map_or(saved.memory, |it| it.first_memory);
        if let Some(appendix) = appendix {
            self.restore_appendix(appendix, saved.devices.argument_bytes_read > 0)?;
        }
        self.set_measuring(false);
        let mut stale: Vec<_> =
            self.image().segments.iter().map(|it| (it.address, vec![0; it.bytes.len()])).collect();
        stale.extend(saved.pages);
        let state = self.state_mut();
        stale.iter().for_each(|(address, bytes)| _ = state.memory.write(*address, bytes));
        for (id, (thread, running, reserved)) in saved.threads.into_iter().enumerate().take(count) {
            state.retired += thread.retired;
            state.threads[id].restore(thread);
            state.enabled.set(id, running);
            reserved.into_iter().for_each(|line| state.reservations.take(id, line));
        }
        for (index, core) in state.cores.iter_mut().enumerate() {
            let first_thread = index * state.threads_per_core;
            saved
                .cores
                .get(first_thread / saved.threads_per_core as usize)
                .into_iter()
                .for_each(|old| core.restore(old));
        }
        (state.clock, state.devices.registers) = (saved.clock, saved.devices);
        (0..count).for_each(|id| state.review_interrupts(id));
        self.set_measuring(true);
        Ok(())
    }

    fn restore_appendix(
        &mut self,
        appendix: Appendix,
        has_read_arguments: bool,
    ) -> Result<(), CheckpointError> {
        let state = self.state_mut();
        let [had, given] = [&appendix.arguments, &state.devices.arguments].map(|bytes| {
            Vec::from_iter(
                String::from_utf8_lossy(bytes).split_terminator('\0').skip(1).map(str::to_owned),
            )
        });
        if has_read_arguments && !given.is_empty() && given != had {
            return Err(CheckpointError(format!(
                "the program has read its arguments already, and they were {had:?}"
            )));
        }
        if has_read_arguments || given.is_empty() {
            state.devices.arguments = appendix.arguments;
        }
        if let Some(service) = &mut state.devices.service {
            service.restore(&appendix.service).map_err(CheckpointError)?;
        }
        appendix.guards.into_iter().for_each(|address| state.memory.guard(address, 4, true));
        state
            .guard_starts
            .iter_mut()
            .zip(appendix.guard_starts)
            .for_each(|(own, saved)| *own = saved);
        Ok(())
    }
}

fn decode(bytes: &[u8]) -> Result<(Saved, Option<Appendix>, Option<Retargeting>), CheckpointError> {
    let foreign =
        || CheckpointError("this is not a checkpoint, or not of this version of the format".into());
    let parts = bytes.strip_prefix(MAGIC).ok_or_else(foreign)?.split_first_chunk::<32>();
    let body =
        parts.filter(|(hash, body)| Sha256::digest(body)[..] == hash[..]).map(|(_, body)| body);
    let saved = body.and_then(|body| postcard::take_from_bytes::<Saved>(body).ok());
    let (saved, rest) = saved
        .filter(|(it, _)| it.threads_per_core > 0 && it.clock < 1 << 60)
        .ok_or_else(damaged)?;
    let (appendix, rest) = postcard::take_from_bytes(rest).ok().unzip();
    Ok((saved, appendix, rest.and_then(|it| postcard::from_bytes(it).ok())))
}
