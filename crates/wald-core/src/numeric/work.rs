//! A count of the arithmetic done on this thread, by which a search knows when to give up.
//!
//! Work is counted and never timed, so that a call has the same answer on any machine.

use std::cell::Cell;

/// About what one core does in a second.
pub(crate) const SECOND: usize = 1_000_000_000;

thread_local!(static DONE: Cell<usize> = const { Cell::new(0) });

/// Adds to the count.
#[inline]
pub fn count(work: usize) {
    DONE.set(DONE.get().wrapping_add(work));
}

/// The value of `f` and its work. It must not share that work with other threads.
pub fn measured<T>(f: impl FnOnce() -> T) -> (T, usize) {
    let before = DONE.get();
    (f(), DONE.get().wrapping_sub(before))
}
