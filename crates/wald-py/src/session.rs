//! Work done without the GIL, which stops on Ctrl-C or when a function of the caller's raises.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use wald::Monitor;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A refusal as Python knows it.
pub fn refusal(error: impl ToString) -> PyErr {
    PyValueError::new_err(wald::Dialect::Python.spell(&error.to_string()))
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
        let listen = || wald::supervise(work, || self.call_back(|py| py.check_signals()).unwrap_or_default());
        self.quickly(|| py.detach(listen))
    }
}
