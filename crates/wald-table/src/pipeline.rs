//! Work on many threads whose results are used in order.

use crate::error::{Error, Result};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` on the items in parallel, and `commit` on its results one at a time in the items' order.
///
/// Each thread takes an item, works on it and commits it, so reading and writing overlap with work, and only one
/// item a thread is in memory. `S` is a thread's own space, reused from item to item. The error returned is the
/// earliest in the items' order. `work` must not use rayon, since a thread waiting for its turn runs nothing else.
pub fn in_order<T: Send, S: Default, R>(
    items: impl Iterator<Item = Result<T>> + Send,
    work: impl Fn(&T, &mut S) -> R + Sync,
    commit: impl FnMut(T, &mut S, R) -> Result<()> + Send,
) -> Result<()> {
    let mut items = items.fuse();
    let head: Vec<_> = items.by_ref().take(2).collect();
    let alone = head.len() < 2;

    // `commit` is a baton: each item receives it from the one before, and a failure drops it.
    let (start, baton) = channel();
    let _ = start.send(commit);
    let queue: Mutex<(_, Receiver<_>)> = Mutex::new((head.into_iter().chain(items), baton));
    let failure = Mutex::new(None::<Error>);
    let run = || {
        let mut space = S::default();
        loop {
            let (pass_on, next_turn) = channel();
            let (item, turn) = {
                let mut queue = lock(&queue);
                let Some(item) = queue.0.next() else { return };
                (item, std::mem::replace(&mut queue.1, next_turn))
            };
            let worked = item.map(|item| (work(&item, &mut space), item));
            let Ok(mut commit) = turn.recv() else { return };
            match worked.and_then(|(result, item)| commit(item, &mut space, result)) {
                Ok(()) => drop(pass_on.send(commit)),
                Err(error) => return *lock(&failure) = Some(error),
            }
        }
    };
    if alone {
        run();
    } else {
        rayon::in_place_scope(|scope| {
            (1..rayon::current_num_threads().min(16)).for_each(|_| scope.spawn(|_| run()));
            run();
        });
    }
    lock(&failure).take().map_or(Ok(()), Err)
}
