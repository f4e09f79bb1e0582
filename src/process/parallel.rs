use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Enough to follow source that nests as deeply as it may, in a debug build too.
const STACK: usize = 16 << 20;

/// How many things the machine can do at once.
pub fn cores() -> NonZeroUsize {
    thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// Does `work` for each task on up to `jobs` threads, starting them in order. The results are in
/// the order of the tasks. Each thread has a larger stack than the main one, so `work` may parse.
pub fn in_parallel<T: Sync, R: Send>(
    tasks: &[T],
    jobs: NonZeroUsize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.map_while(|index| Some((index, work(tasks.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        let spawn =
            |_| thread::Builder::new().stack_size(STACK).spawn_scoped(scope, take_turns).ok();
        let workers: Vec<_> = (0..tasks.len().min(jobs.get())).filter_map(spawn).collect();
        // Where a thread cannot be started, the others take its turns, or else this one does.
        let mut results = if workers.is_empty() { take_turns() } else { Vec::new() };
        for worker in workers {
            results.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
