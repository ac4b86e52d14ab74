//! A distribution of two parameters, from a Python log-density.

use crate::distribution::Distribution;
use crate::scope::callback;
use crate::session::Session;
use pyo3::prelude::*;
use std::sync::Arc;
use wald::Interval;

#[pyclass(frozen, module = "wald._native")]
pub struct Surface {
    surface: wald::joint::Surface,
    session: Session,
}

#[pymethods]
impl Surface {
    #[new]
    fn new(py: Python, log_density: Py<PyAny>, ranges: [(f64, f64); 2]) -> PyResult<Self> {
        let session = Session::default();
        let function = callback(log_density, session.clone());
        let log_density = Arc::new(move |first: &[f64], second: &[f64]| function(&[first, second]));
        let ranges = ranges.map(|(low, high)| Interval::new(low, high));
        Ok(Self { surface: session.run(py, || wald::joint::Surface::new(log_density, ranges))?, session })
    }

    /// The log-density at a point, with its constant.
    fn log_density(&self, py: Python, point: [f64; 2]) -> PyResult<f64> {
        self.session.run(py, || Ok(self.surface.log_density(point)))
    }

    fn marginal(&self, parameter: usize) -> Distribution {
        Distribution::new(self.surface.marginal(parameter.min(1)).clone(), &self.session)
    }
}
