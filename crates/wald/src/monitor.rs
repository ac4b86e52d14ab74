//! Progress and interruption of long work.

use crate::Result;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// A handle through which another thread watches or stops a call. Clones share their state.
#[derive(Debug, Clone, Default)]
pub struct Monitor(Arc<State>);

#[derive(Debug, Default)]
struct State {
    stopped: AtomicBool,
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Monitor {
    /// Makes the call return an error soon.
    pub fn stop(&self) {
        self.0.stopped.store(true, Relaxed);
    }

    /// Lets work go on again after a stop.
    pub fn resume(&self) {
        self.0.stopped.store(false, Relaxed);
    }

    /// Whether a stop has been asked for.
    pub fn is_stopped(&self) -> bool {
        self.0.stopped.load(Relaxed)
    }

    /// The steps done and the steps in all, for work that counts them.
    pub fn progress(&self) -> (usize, usize) {
        (self.0.done.load(Relaxed), self.0.total.load(Relaxed))
    }

    pub(crate) fn check(&self) -> Result<()> {
        require!(!self.is_stopped(), "interrupted");
        Ok(())
    }

    pub(crate) fn begin(&self, steps: usize) {
        self.0.done.store(0, Relaxed);
        self.0.total.store(steps, Relaxed);
    }

    pub(crate) fn advance(&self, steps: usize) -> Result<()> {
        self.0.done.fetch_add(steps, Relaxed);
        self.check()
    }
}
