//! Shares numbered jobs among threads, in a process that lives for a millisecond or two.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::{iter, panic, thread};

const MAX_THREADS: usize = 8;
/// A job that wants at most this many threads is short, so it gets two: asking the system for its
/// number of cores would take longer than more threads save.
const FEW_THREADS: usize = 4;

/// The result of each job below `count`, in order, and that of `meanwhile`, which runs here.
pub fn share<R: Send, T>(
    count: usize,
    wanted_threads: usize,
    job: impl Fn(usize) -> R + Sync,
    meanwhile: impl FnOnce() -> T,
) -> (Vec<R>, T) {
    let threads = match wanted_threads {
        ..=FEW_THREADS => 2,
        _ => thread::available_parallelism()
            .map_or(1, usize::from)
            .min(MAX_THREADS),
    };
    let next = AtomicUsize::new(0);
    let work = &|| {
        let numbers = iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&number| number < count);
        Vec::from_iter(numbers.map(|number| (number, job(number))))
    };
    thread::scope(|scope| {
        let (started, start) = mpsc::sync_channel(0);
        // If no thread can be started, this one does all the work.
        let helpers = Vec::from_iter(
            iter::repeat_n(started, threads.min(wanted_threads) - 1).filter_map(|started| {
                let help = move || {
                    drop(started);
                    work()
                };
                thread::Builder::new().spawn_scoped(scope, help).ok()
            }),
        );
        // Linux may queue a new thread behind its parent, but wakes a sleeper on an idle core.
        let _: Result<(), _> = start.recv();
        let other = meanwhile();
        let mut results = work();
        for helper in helpers {
            results.extend(
                helper
                    .join()
                    .unwrap_or_else(|cause| panic::resume_unwind(cause)),
            );
        }
        results.sort_by_key(|(number, _)| *number);
        (
            results.into_iter().map(|(_, result)| result).collect(),
            other,
        )
    })
}
