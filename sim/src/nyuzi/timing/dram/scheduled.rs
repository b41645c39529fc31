//! A channel's controller that keeps rows open and schedules first-ready, first-come-first-served.
//!
//! Each bank, group and rank holds the cycle from which it allows each command. So the next command
//! and its cycle are worked out once, and nothing happens in between. Writes gather in a buffer and
//! go in batches, since turning the bus round is slow. All times are of the SDRAM's clock.

use std::collections::VecDeque;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use trilane_isa::nyuzi::config::{Mapping, Sdram};

use super::field;
use crate::nyuzi::Config;
use crate::nyuzi::counters::Activity;
use crate::nyuzi::memory::LINE_BYTES;

/// The most writes in the buffer. With a quarter of that, they go whenever nothing else waits.
const BATCH: usize = 32;
/// After so many hits, an older request for another row may close the open one.
const FAIR_HITS: u32 = 4;

#[derive(Clone, Copy)]
struct Access {
    line: u32,
    bank: usize,
    row: u32,
    is_write: bool,
    since: u64,
}

/// The cycles from which commands are allowed.
#[derive(Clone, Copy, Default)]
struct Gates {
    activate: u64,
    /// For a read, and for a write.
    column: [u64; 2],
}

#[derive(Clone, Default)]
struct Bank {
    /// Oldest first.
    queue: Vec<Access>,
    open: Option<u32>,
    /// The accesses of the open row.
    hits: u32,
    gates: Gates,
    precharge: u64,
}

#[derive(Clone)]
struct Rank {
    gates: Gates,
    /// For each of its latest four activations, oldest first, the end of its window.
    windows: [u64; 4],
    refresh_due: u64,
}

/// Among those that are ready in one cycle, the first kind goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Command {
    Refresh,
    Column,
    Activate,
    Precharge,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Plan {
    time: u64,
    command: Command,
    since: u64,
    /// A rank for a refresh, and else a bank.
    target: usize,
    position: usize,
}

pub struct Controller {
    keys: Sdram,
    burst: u64,
    banks: Vec<Bank>,
    groups: Vec<Gates>,
    ranks: Vec<Rank>,
    /// The accesses in the banks' queues, as reads and writes.
    queued: [usize; 2],
    buffer: Vec<Access>,
    /// The reads whose data is on its way, with its last cycle.
    returning: VecDeque<(u64, Access)>,
    /// The first cycle in which the command bus is free.
    free: u64,
    next: Option<Plan>,
}

fn raise(gate: &mut u64, time: u64) {
    *gate = time.max(*gate);
}

impl Controller {
    pub fn new(config: &Config, now: u64) -> Self {
        let keys = config.sdram.clone();
        let (interval, ranks) = (u64::from(keys.refresh_interval), u64::from(keys.ranks));
        // A program starts at any point between two refreshes. The ranks take turns.
        let phase = Xoshiro256PlusPlus::seed_from_u64(now ^ u64::from(config.seed))
            .random_range(0..interval);
        let rank = |index| Rank {
            gates: Gates::default(),
            windows: [0; _],
            refresh_due: now + (phase + index * interval / ranks) % interval,
        };
        Self {
            burst: (8 * LINE_BYTES / config.bus.width).into(),
            banks: vec![Bank::default(); (keys.ranks * keys.banks) as usize],
            groups: vec![Gates::default(); (keys.ranks * keys.groups) as usize],
            ranks: (0..ranks).map(rank).collect(),
            queued: [0; _],
            buffer: Vec::new(),
            returning: VecDeque::new(),
            free: now,
            next: None,
            keys,
        }
    }

    fn batch(&self) -> usize {
        BATCH.min(self.keys.requests as usize)
    }

    pub fn has_room(&self, is_write: bool) -> bool {
        let [reads, writes] = self.queued;
        let held = if is_write { writes + self.buffer.len() } else { reads + self.returning.len() };
        held < self.keys.requests as usize
    }

    /// `local` is the number of `line` among the channel's.
    pub fn add(&mut self, now: u64, line: u32, local: u32, is_write: bool) {
        let (groups, mapping, columns) =
            (self.keys.groups, self.keys.mapping, self.keys.row / LINE_BYTES);
        let group = field(
            if mapping == Mapping::Row { local / columns } else { local },
            groups,
            self.keys.hashed,
        )
        .0;
        let (bank, row) =
            field(local / columns / groups, self.banks.len() as u32 / groups, self.keys.hashed);
        let access =
            Access { line, bank: (bank * groups + group) as usize, row, is_write, since: now };
        raise(&mut self.free, now + 1);
        match (self.buffer.iter().any(|it| it.line == line), is_write) {
            (true, true) => {}
            (true, false) => self.returning.push_front((now + 1, access)),
            (false, true) => self.buffer.push(access),
            (false, false) => self.enqueue(access),
        }
        self.plan();
    }

    fn enqueue(&mut self, access: Access) {
        self.queued[usize::from(access.is_write)] += 1;
        self.banks[access.bank].queue.push(access);
    }

    pub fn next_event(&self) -> u64 {
        let command = self.next.map_or(u64::MAX, |it| it.time);
        command.min(self.returning.front().map_or(u64::MAX, |it| it.0))
    }

    /// Issues the commands up to `now`. Gives how many of them moved data.
    pub fn advance(&mut self, now: u64, arrived: &mut Vec<u32>, activity: &mut Activity) -> u64 {
        let mut bursts = 0;
        while let Some(Plan { time, command, target, position, .. }) =
            self.next.filter(|it| it.time <= now)
        {
            match command {
                Command::Refresh => self.refresh(target),
                Command::Column => self.transfer(time, target, position, activity),
                Command::Activate => self.activate(time, target),
                Command::Precharge => {
                    self.banks[target].open = None;
                    raise(
                        &mut self.banks[target].gates.activate,
                        time + u64::from(self.keys.precharge),
                    );
                }
            }
            raise(&mut self.free, time + u64::from(command != Command::Refresh));
            bursts += u64::from(command == Command::Column);
            self.plan();
        }
        while let Some((end, access)) = self.returning.pop_front_if(|it| it.0 <= now) {
            activity.memory_read_cycles += end - access.since;
            arrived.push(access.line);
        }
        bursts
    }

    fn rank_and_group(&self, bank: usize) -> (usize, usize) {
        let (rank, groups) = (bank >> self.keys.banks.ilog2(), self.keys.groups as usize);
        (rank, rank * groups + (bank & (groups - 1)))
    }

    fn plan(&mut self) {
        let is_idle = self.queued == [0, 0];
        if self.buffer.len() >= self.batch() || is_idle && self.buffer.len() > self.batch() / 4 {
            std::mem::take(&mut self.buffer).into_iter().for_each(|it| self.enqueue(it));
        }
        let waiting = (0..self.banks.len()).filter(|&it| !self.banks[it].queue.is_empty());
        self.next = waiting.map(|it| self.plan_for(it)).min();
    }

    /// The next command for a bank whose queue is not empty.
    fn plan_for(&self, target: usize) -> Plan {
        let (bank, (rank, group)) = (&self.banks[target], self.rank_and_group(target));
        let (Rank { gates, windows, refresh_due }, oldest) = (&self.ranks[rank], bank.queue[0]);
        let all = [*gates, self.groups[group], bank.gates];
        let plan = |time: u64, command, position: usize| Plan {
            time: time.max(self.free),
            command,
            since: bank.queue[position].since,
            target,
            position,
        };
        let hit = |is_write: bool| {
            let position = bank
                .queue
                .iter()
                .position(|it| Some(it.row) == bank.open && it.is_write == is_write)?;
            let time = all.iter().map(|it| it.column[usize::from(is_write)]).fold(0, u64::max);
            Some(plan(time, Command::Column, position))
        };
        let closing = plan(bank.precharge, Command::Precharge, 0);
        let best = match bank.open.and_then(|_| hit(false).into_iter().chain(hit(true)).min()) {
            Some(hit) if Some(oldest.row) != bank.open && bank.hits >= FAIR_HITS => {
                hit.min(closing)
            }
            Some(hit) => hit,
            None if bank.open.is_some() => closing,
            None => plan(
                all.iter().map(|it| it.activate).fold(windows[0], u64::max),
                Command::Activate,
                0,
            ),
        };
        match *refresh_due <= best.time {
            true => Plan { target: rank, ..plan(*refresh_due, Command::Refresh, 0) },
            false => best,
        }
    }

    fn activate(&mut self, time: u64, target: usize) {
        let ((rank, group), keys) = (self.rank_and_group(target), &self.keys);
        let (after, bank, rank) =
            (|cycles| time + u64::from(cycles), &mut self.banks[target], &mut self.ranks[rank]);
        (bank.open, bank.hits) = (Some(bank.queue[0].row), 0);
        (bank.gates.column, bank.precharge) = ([after(keys.activate); 2], after(keys.ras));
        (rank.gates.activate, self.groups[group].activate) = (after(keys.rrd_s), after(keys.rrd_l));
        rank.windows.rotate_left(1);
        rank.windows[3] = after(keys.faw);
    }

    fn transfer(&mut self, time: u64, target: usize, position: usize, activity: &mut Activity) {
        let ((own_rank, group), keys, burst) =
            (self.rank_and_group(target), &self.keys, self.burst);
        let (bank, group) = (&mut self.banks[target], &mut self.groups[group].column);
        let access = bank.queue.remove(position);
        let (kind, delays) = (usize::from(access.is_write), [keys.cas, keys.cwl].map(u64::from));
        let end = time + delays[kind] + burst;
        self.queued[kind] -= 1;
        activity.count_access(access.is_write, bank.hits > 0);
        bank.hits += 1;
        raise(&mut group[kind], time + u64::from(keys.ccd_l));
        for (index, rank) in self.ranks.iter_mut().enumerate() {
            for (other, gate) in rank.gates.column.iter_mut().enumerate() {
                // The bus rests for a cycle when its driver changes.
                let rest = u64::from(other != kind || index != own_rank && !access.is_write);
                raise(gate, (end + rest).saturating_sub(delays[other]));
            }
        }
        if access.is_write {
            raise(&mut self.ranks[own_rank].gates.column[0], end + u64::from(keys.wtr_s));
            raise(&mut group[0], end + u64::from(keys.wtr_l));
            raise(&mut bank.precharge, end + u64::from(keys.wr));
        } else {
            raise(&mut bank.precharge, time + u64::from(keys.rtp));
            self.returning.push_back((end, access));
        }
    }

    /// Closes the rows of a rank and refreshes it, as of when that was last due.
    fn refresh(&mut self, rank: usize) {
        let (keys, due) = (&self.keys, &mut self.ranks[rank].refresh_due);
        let banks = &mut self.banks[rank * keys.banks as usize..][..keys.banks as usize];
        let interval = u64::from(keys.refresh_interval);
        *due += self.free.saturating_sub(*due) / interval * interval;
        let closed = banks.iter().map(|bank| match bank.open {
            Some(_) => bank.precharge.max(*due) + u64::from(keys.precharge),
            None => bank.gates.activate,
        });
        let end = closed.fold(*due, u64::max) + u64::from(keys.refresh);
        banks.iter_mut().for_each(|bank| (bank.open, bank.gates.activate) = (None, end));
        *due = (*due + interval).max(end.max(self.free) + u64::from(keys.activate) + 2);
    }
}
