//! A distribution of θ: a prior, or one unit's posterior.

use crate::session::{Session, refusal};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use rayon::prelude::*;
use wald::{Scope, Tails};

type Array<'py> = Bound<'py, PyArray1<f64>>;

#[pyclass(frozen, module = "wald._native")]
pub struct Distribution {
    theta: wald::Distribution,
    /// The same in the form that can take more data, with the language for their model, or else why it cannot.
    updatable: wald::Result<(wald::Posterior, Scope)>,
    session: Session,
}

impl Distribution {
    pub fn new(theta: wald::Distribution, session: &Session) -> Self {
        Self {
            theta,
            updatable: Err(wald::Error::new("only a posterior can take more data")),
            session: session.clone(),
        }
    }

    pub fn with_updates(self, posterior: wald::Result<wald::Posterior>, scope: &Scope) -> Self {
        Self { updatable: posterior.map(|posterior| (posterior, scope.clone())), ..self }
    }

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
impl Distribution {
    /// The mean and the sd.
    fn moments(&self, py: Python) -> PyResult<(f64, f64)> {
        self.session.run(py, || Ok(self.theta.moments()))
    }

    /// The named law, if it is one.
    #[getter]
    fn law(&self) -> Option<String> {
        self.theta.law().map(|law| wald::Prior::from(law).brief())
    }

    fn pdf<'py>(&self, thetas: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        self.each(thetas, |theta| if theta.is_finite() { self.theta.density(theta) } else { 0.0 })
    }

    fn cdf<'py>(&self, thetas: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        self.each(thetas, |theta| self.theta.tails(theta).below)
    }

    fn sf<'py>(&self, thetas: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        self.each(thetas, |theta| self.theta.tails(theta).above)
    }

    fn ppf<'py>(&self, shares: PyReadonlyArray1<'py, f64>) -> PyResult<Array<'py>> {
        let quantile = |share| self.theta.quantile(Tails::below(share));
        self.each(shares, |share| if (0.0..=1.0).contains(&share) { quantile(share) } else { f64::NAN })
    }

    /// The equal-tailed interval.
    fn interval(&self, py: Python, level: f64) -> PyResult<(f64, f64)> {
        let tail = Tails::below(0.5 * (1.0 - level));
        self.session.run(py, || Ok((self.theta.quantile(tail), self.theta.quantile(tail.flipped()))))
    }

    /// The posterior after these observations too.
    fn update(&self, py: Python, model: &str, observed: Vec<f64>) -> PyResult<Self> {
        let (posterior, scope) = self.updatable.as_ref().map_err(refusal)?;
        let work = || {
            let model = scope.model(model)?;
            let Some((&last, others)) = observed.split_last() else { return Ok(posterior.clone()) };
            let after_one = posterior.update(&model, last)?;
            let pool = |data: wald::Data, &x| Ok(data.pool(model.observe(x)?, model.family().pooling()));
            match model.family().exponential() {
                Some(_) => wald::Posterior::from_belief(
                    after_one.belief().clone(),
                    others.iter().try_fold(after_one.data(), pool)?,
                ),
                None => others.iter().try_fold(after_one, |posterior, &x| posterior.update(&model, x)),
            }
        };
        let updated = self.session.run(py, work)?;
        Ok(Self::new((*updated).clone(), &self.session).with_updates(Ok(updated), scope))
    }
}
