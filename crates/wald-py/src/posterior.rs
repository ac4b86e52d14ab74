//! One unit's posterior.

use crate::session::Session;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use rayon::prelude::*;
use wald::{Scope, Tails};

type Array<'py> = Bound<'py, PyArray1<f64>>;

#[pyclass(frozen, module = "wald._native")]
pub struct Posterior {
    pub posterior: wald::Posterior,
    pub scope: Scope,
    pub session: Session,
}

impl Posterior {
    /// A function at each point. NaN stays NaN.
    fn each<'py>(&self, points: PyReadonlyArray1<'py, f64>, f: impl Fn(f64) -> f64 + Sync) -> PyResult<Array<'py>> {
        let (py, points) = (points.py(), points.as_slice()?);
        let value =
            |&point: &f64| if point.is_nan() || self.session.monitor.is_stopped() { f64::NAN } else { f(point) };
        let values = self.session.run(py, || Ok(points.par_iter().with_min_len(64).map(value).collect()))?;
        Ok(PyArray1::from_vec(py, values))
    }
}

#[pymethods]
impl Posterior {
    /// The mean and the sd.
    fn moments(&self, py: Python) -> PyResult<(f64, f64)> {
        self.session.run(py, || Ok(self.posterior.moments()))
    }

    /// The named law, if it is one.
    #[getter]
    fn law(&self) -> Option<String> {
        self.posterior.law().map(|law| wald::Prior::from(law).brief())
    }

    fn pdf<'py>(&self, thetas: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        self.each(thetas, |theta| if theta.is_finite() { self.posterior.density(theta) } else { 0.0 })
    }

    fn cdf<'py>(&self, thetas: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        self.each(thetas, |theta| self.posterior.tails(theta).below)
    }

    fn sf<'py>(&self, thetas: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        self.each(thetas, |theta| self.posterior.tails(theta).above)
    }

    fn ppf<'py>(&self, shares: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        let quantile = |share| self.posterior.quantile(Tails::below(share));
        self.each(shares, |share| if (0.0..=1.0).contains(&share) { quantile(share) } else { f64::NAN })
    }

    fn interval(&self, py: Python, level: f64) -> PyResult<(f64, f64)> {
        let interval = self.session.run(py, || Ok(self.posterior.interval(level)))?;
        Ok((interval.low, interval.high))
    }

    /// The posterior after these observations too.
    fn update(&self, py: Python, model: &str, observed: Vec<f64>) -> PyResult<Self> {
        let work = || {
            let model = self.scope.model(model)?;
            let Some((&last, others)) = observed.split_last() else { return Ok(self.posterior.clone()) };
            let pool = |data: wald::Data, &x| Ok(data.pool(model.observe(x)?, model.family().pooling()));
            let after_one = self.posterior.update(&model, last)?;
            wald::Posterior::from_belief(after_one.belief().clone(), others.iter().try_fold(after_one.data(), pool)?)
        };
        Ok(Self { posterior: self.session.run(py, work)?, scope: self.scope.clone(), session: self.session.clone() })
    }
}
