//! Work for a host that must go on listening for an interrupt, such as Python or R.

use crate::Result;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// How often the host gets to listen.
const TICK: Duration = Duration::from_millis(20);
/// A host's own functions may run on a worker, and expect the stack of a main thread.
const STACK: usize = 8 << 20;

/// This process's workers. A fork leaves its parent's threads behind, so a child starts its own.
fn workers() -> Result<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let (mut known, process) = (POOL.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    if let Some((_, pool)) = known.filter(|known| known.0 == process) {
        return Ok(pool);
    }
    match ThreadPoolBuilder::new().stack_size(STACK).build() {
        Ok(pool) => Ok(known.insert((process, Box::leak(Box::new(pool)))).1),
        Err(cause) => refuse!(Limit: "no threads could be started: {cause}"),
    }
}

/// Does work on threads of the library's own, while this one calls `listen` every 20 ms. To stop the work, `listen`
/// stops its [`Monitor`](crate::Monitor). A panic becomes an error.
pub fn supervise<T: Send>(work: impl FnOnce() -> Result<T> + Send, mut listen: impl FnMut()) -> Result<T> {
    let outcome = workers()?.in_place_scope(|scope| {
        let (finish, finished) = mpsc::channel();
        scope.spawn(move |_| drop(catch_unwind(AssertUnwindSafe(work)).map(|outcome| finish.send(outcome))));
        loop {
            match finished.recv_timeout(TICK) {
                Err(RecvTimeoutError::Timeout) => listen(),
                outcome => return outcome,
            }
        }
    });
    outcome
        .unwrap_or_else(|_| refuse!(Inconsistent: "the work ended early, which is a fault in wald; please report it"))
}
