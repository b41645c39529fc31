//! Spreads independent jobs over the host's cores.

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};

use crossbeam::deque::{Injector, Steal};

/// The same as [`map`], or the first item's error. No job starts once one has failed.
pub(crate) fn try_map<I: Sync, R: Send, E: Send>(
    items: &[I],
    job: impl Fn(&I) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let has_failed = AtomicBool::new(false);
    let fail = |_: &E| has_failed.store(true, Ordering::Relaxed);
    let run = |item: &I| (!has_failed.load(Ordering::Relaxed)).then(|| job(item).inspect_err(fail));
    map(items, run).into_iter().flatten().collect()
}

/// Applies `job` to every item, in any order, and returns the results in the items' order.
pub(crate) fn map<I: Sync, R: Send>(items: &[I], job: impl Fn(&I) -> R + Sync) -> Vec<R> {
    if items.len() <= 1 {
        return items.iter().map(job).collect();
    }
    let queue = Injector::new();
    (0..items.len()).for_each(|index| queue.push(index));
    let work = || {
        let mut done = Vec::new();
        loop {
            match queue.steal() {
                Steal::Success(index) => done.push((index, job(&items[index]))),
                Steal::Retry => {}
                Steal::Empty => return done,
            }
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let mut results = std::thread::scope(|scope| {
        let others: Vec<_> = (1..cores.min(items.len())).map(|_| scope.spawn(work)).collect();
        let mut results = work();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}
