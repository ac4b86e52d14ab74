//! Work done without the GIL, which stops on Ctrl-C or when a function of the caller's raises.

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use wald::Monitor;

/// How often Python gets to handle signals.
const TICK: Duration = Duration::from_millis(20);

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A refusal as Python knows it.
pub fn refusal(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// This process's workers. A fork leaves its parent's threads behind, so a child starts its own.
fn workers() -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let (mut known, process) = (lock(&POOL), std::process::id());
    if let Some((_, pool)) = known.filter(|known| known.0 == process) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().stack_size(8 << 20).build();
    let pool = pool.map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
    Ok(known.insert((process, Box::leak(Box::new(pool)))).1)
}

/// What one call shares with its results and with the caller's functions.
#[derive(Clone, Default)]
pub struct Session {
    pub monitor: Monitor,
    raised: Arc<Mutex<Option<PyErr>>>,
}

impl Session {
    /// Keeps the first exception for the caller, and stops the work.
    fn fail(&self, exception: PyErr) {
        lock(&self.raised).get_or_insert(exception);
        self.monitor.stop();
    }

    /// Calls into Python from the library. After an exception there are no more calls, and no more values.
    pub fn call_back<T>(&self, call: impl FnOnce(Python) -> PyResult<T>) -> Option<T> {
        if lock(&self.raised).is_some() {
            return None;
        }
        Python::attach(|py| call(py).map_err(|exception| self.fail(exception)).ok())
    }

    /// Does work that is over in microseconds, on this thread.
    pub fn quickly<T>(&self, work: impl FnOnce() -> wald::Result<T>) -> PyResult<T> {
        let outcome = work();
        let Some(exception) = lock(&self.raised).take() else { return outcome.map_err(refusal) };
        self.monitor.resume();
        Err(exception)
    }

    /// Does work of any length on the workers, while this thread listens for signals.
    pub fn run<T: Send>(&self, py: Python, work: impl FnOnce() -> wald::Result<T> + Send) -> PyResult<T> {
        // A caller's function that itself uses wald is on a worker already.
        if rayon::current_thread_index().is_some() {
            return py.detach(|| self.quickly(work));
        }
        let workers = workers()?;
        let listen = || {
            workers.in_place_scope(|scope| {
                let (finish, finished) = mpsc::channel();
                scope.spawn(move |_| drop(finish.send(work())));
                loop {
                    match finished.recv_timeout(TICK) {
                        Err(RecvTimeoutError::Timeout) => drop(self.call_back(|py| py.check_signals())),
                        outcome => return outcome.map_err(|_| wald::Error::new("the work ended early"))?,
                    }
                }
            })
        };
        self.quickly(|| py.detach(listen))
    }
}
