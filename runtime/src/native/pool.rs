//! A persistent work-stealing pool for parallel loops.
//!
//! A loop is cut into pieces that go to a shared queue. Workers take batches into their own
//! queues, and steal from each other when they run dry. The caller works too, and sleeps only
//! when every queue is empty, so loops may nest and a pool without workers still finishes.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Thread};

use crossbeam::deque::{Injector, Steal, Stealer, Worker};
use crossbeam::utils::Backoff;

/// Enough pieces to even out unequal ones, few enough to cost nothing.
const PIECES_PER_THREAD: usize = 8;
const WORKER_STACK_BYTES: usize = 64 << 20;

pub struct Pool {
    queues: Arc<Queues>,
    workers: Vec<Thread>,
}

struct Queues {
    shared: Injector<Piece>,
    stealers: Vec<Stealer<Piece>>,
}

struct Loop {
    body: Box<dyn Fn(Range<i32>) + Send + Sync>,
    unfinished: AtomicUsize,
    caller: Thread,
}

struct Piece {
    of: Arc<Loop>,
    range: Range<i32>,
}

impl Pool {
    /// Starts up to `workers` threads, which last as long as the process.
    pub fn new(workers: usize) -> Pool {
        let own: Vec<_> = (0..workers).map(|_| Worker::new_fifo()).collect();
        let stealers = own.iter().map(Worker::stealer).collect();
        let queues = Arc::new(Queues { shared: Injector::new(), stealers });
        let workers = own.into_iter().filter_map(|own| {
            let queues = queues.clone();
            let builder = thread::Builder::new().name("parallel_for".to_owned());
            let handle = builder.stack_size(WORKER_STACK_BYTES).spawn(move || work(&own, &queues));
            Some(handle.ok()?.thread().clone())
        });
        Pool { workers: workers.collect(), queues }
    }

    /// Calls `body` on disjoint ranges that cover `range`, on at most `threads` threads at once;
    /// 0 means all.
    pub fn run(
        &self,
        threads: usize,
        range: Range<i32>,
        body: impl Fn(Range<i32>) + Send + Sync + 'static,
    ) {
        let length = range.len();
        let wanted = match threads {
            0 if self.workers.is_empty() => 1,
            0 => (self.workers.len() + 1) * PIECES_PER_THREAD,
            _ => threads.min((self.workers.len() + 1) * PIECES_PER_THREAD),
        };
        let pieces = wanted.min(length);
        match pieces {
            0 => return,
            1 => return body(range),
            _ => {}
        }
        let (unfinished, caller) = (AtomicUsize::new(pieces), thread::current());
        let this = Arc::new(Loop { body: Box::new(body), unfinished, caller });
        let bound =
            |piece: usize| (i64::from(range.start) + (length * piece / pieces) as i64) as i32;
        for piece in 0..pieces {
            let range = bound(piece)..bound(piece + 1);
            self.queues.shared.push(Piece { of: this.clone(), range });
        }
        self.workers.iter().take(pieces - 1).for_each(Thread::unpark);

        let backoff = Backoff::new();
        while this.unfinished.load(Ordering::Acquire) != 0 {
            run_or_rest(self.queues.steal(|| self.queues.shared.steal()), &backoff);
        }
    }
}

impl Queues {
    /// A piece from `first`, or else from a worker.
    fn steal(&self, first: impl Fn() -> Steal<Piece>) -> Option<Piece> {
        let attempt = || first().or_else(|| self.stealers.iter().map(Stealer::steal).collect());
        std::iter::repeat_with(attempt).find(|outcome| !outcome.is_retry())?.success()
    }
}

fn work(own: &Worker<Piece>, queues: &Queues) {
    let backoff = Backoff::new();
    loop {
        let piece = own.pop().or_else(|| queues.steal(|| queues.shared.steal_batch_and_pop(own)));
        run_or_rest(piece, &backoff);
    }
}

/// Loops often follow each other closely, so an idle thread spins a little before it sleeps.
fn run_or_rest(piece: Option<Piece>, backoff: &Backoff) {
    match piece {
        Some(Piece { of, range }) => {
            (of.body)(range);
            if of.unfinished.fetch_sub(1, Ordering::AcqRel) == 1 {
                of.caller.unpark();
            }
            backoff.reset();
        }
        None if backoff.is_completed() => thread::park(),
        None => backoff.snooze(),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn pieces_cover_the_range_once() {
        for pool in [0, 3].map(Pool::new) {
            for (threads, range) in [(0, -5..1000), (3, 0..7), (9, 0..2), (0, i32::MIN..i32::MAX)] {
                let seen = Arc::new(Mutex::new(Vec::new()));
                let record = seen.clone();
                pool.run(threads, range.clone(), move |piece| record.lock().unwrap().push(piece));
                let mut seen = seen.lock().unwrap();
                seen.sort_by_key(|piece| piece.start);
                assert!(threads == 0 || seen.len() <= threads);
                assert!(seen.windows(2).all(|pair| pair[0].end == pair[1].start));
                assert_eq!(seen[0].start..seen[seen.len() - 1].end, range);
            }
            pool.run(0, Range { start: 5, end: -5 }, |_| panic!("an empty loop has no pieces"));
        }
    }

    #[test]
    fn loops_nest() {
        let (pool, total) = (Arc::new(Pool::new(3)), Arc::new(AtomicUsize::new(0)));
        let (inner_pool, inner_total) = (pool.clone(), total.clone());
        pool.run(0, 0..50, move |rows| {
            for total in rows.map(|_| inner_total.clone()) {
                inner_pool.run(0, 0..40, move |columns| {
                    total.fetch_add(columns.len(), Ordering::Relaxed);
                });
            }
        });
        assert_eq!(total.load(Ordering::Relaxed), 2000);
    }
}
