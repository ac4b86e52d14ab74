//! Progress and interruption of long work, and the limit on it.

use crate::Result;
use crate::numeric::work;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize, Ordering::Relaxed};

/// A handle through which another thread watches or stops a call. Clones share their state.
#[derive(Debug, Clone, Default)]
pub struct Monitor {
    state: Arc<State>,
    /// The work that may still be done, if that has a limit.
    allowance: Option<Arc<AtomicIsize>>,
}

#[derive(Debug, Default)]
struct State {
    stopped: AtomicBool,
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Monitor {
    /// Makes the call return an error soon.
    pub fn stop(&self) {
        self.state.stopped.store(true, Relaxed);
    }

    /// Lets work go on again after a stop.
    pub fn resume(&self) {
        self.state.stopped.store(false, Relaxed);
    }

    /// Whether a stop has been asked for.
    pub fn is_stopped(&self) -> bool {
        self.state.stopped.load(Relaxed)
    }

    /// The steps done and the steps in all, for work that counts them.
    pub fn progress(&self) -> (usize, usize) {
        (self.state.done.load(Relaxed), self.state.total.load(Relaxed))
    }

    pub fn check(&self) -> Result<()> {
        require!(!self.is_stopped(), Interrupted: "interrupted");
        Ok(())
    }

    pub fn begin(&self, steps: usize) {
        self.state.done.store(0, Relaxed);
        self.state.total.store(steps, Relaxed);
    }

    pub fn advance(&self, steps: usize) -> Result<()> {
        self.state.done.fetch_add(steps, Relaxed);
        self.check()
    }

    /// A monitor that allows this much [`work`], unless this one has a limit already.
    pub(crate) fn allowing(&self, work: usize) -> Self {
        let allowance = self.allowance.clone().unwrap_or_else(|| Arc::new(AtomicIsize::new(work as isize)));
        Self { state: self.state.clone(), allowance: Some(allowance) }
    }

    /// A monitor that starts with what this one has left, and charges nothing to it.
    pub(crate) fn on_trial(&self) -> Self {
        Self { state: self.state.clone(), allowance: self.allowance.as_ref().map(|_| Arc::new(self.left().into())) }
    }

    pub fn left(&self) -> isize {
        self.allowance.as_ref().map_or(0, |left| left.load(Relaxed))
    }

    /// Charges work, and says whether more may be done. It is for a search that has a true answer at every step.
    pub(crate) fn afford(&self, work: usize) -> bool {
        self.allowance.as_ref().is_none_or(|left| left.fetch_sub(work as isize, Relaxed) >= work as isize)
    }

    /// Charges work, and refuses to go past the limit.
    pub fn spend(&self, work: usize) -> Result<()> {
        require!(
            self.afford(work),
            Limit: "this problem is past the limit of work on one risk; narrow the range, or use a smooth named loss, a \
             conjugate prior or less extreme numbers"
        );
        self.check()
    }

    /// Runs `f` on this thread, and spends the work that it did, with that of forming so many posteriors.
    pub(crate) fn metered<T>(&self, posteriors: usize, f: impl FnOnce() -> Result<T>) -> Result<T> {
        let (value, work) = work::measured(f);
        self.spend(work + 200 * posteriors).and(value)
    }
}
