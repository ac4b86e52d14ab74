//! A checked call to `estimate`, and the ways to settle its prior.

use crate::columns::{Column, frame};
use crate::estimate::Estimates;
use crate::session::{Session, refusal};
use pyo3::prelude::*;
use wald::{Detail, Digest, Estimate, Fit, Options, Request, Rows};

#[pyclass(frozen, module = "wald._native")]
pub struct Plan {
    pub plan: Estimate,
    session: Session,
    /// Whether there is one posterior to find, which takes less time than waking a worker.
    quick: bool,
}

impl Plan {
    pub fn new(py: Python, mut request: Request, session: &Session) -> PyResult<Self> {
        let Options { scope, loss, target, predict, rules, actions, cap, .. } = &*request.options_mut();
        let typed = [loss, target, predict].iter().any(|text| text.is_some()) || !actions.is_empty();
        let plain =
            scope.functions.is_empty() && scope.families.is_empty() && !typed && rules.is_empty() && cap.is_none();
        let plan = if plain { session.quickly(|| request.plan()) } else { session.run(py, || request.plan()) }?;
        Ok(Self { quick: plain && plan.needs().is_empty(), plan, session: session.clone() })
    }

    fn estimates(&self, (fit, rows): (Fit, Rows)) -> Estimates {
        Estimates { fit, rows, session: self.session.clone() }
    }
}

#[pymethods]
impl Plan {
    /// Each column's name and role.
    #[getter]
    fn needs(&self) -> Vec<(&str, String)> {
        self.plan.needs().iter().map(|need| (&*need.name, need.role.name())).collect()
    }

    #[getter]
    fn learns(&self) -> bool {
        self.plan.learns()
    }

    /// Whether a row's results depend on no other row, once the prior is settled.
    #[getter]
    fn streams(&self) -> bool {
        self.plan.streams()
    }

    fn estimate(&self, py: Python, columns: Vec<Column>) -> PyResult<Estimates> {
        let frame = frame(&columns)?;
        let work = || Ok(self.estimates(self.plan.fit_and_apply(&frame, Detail::Table)?));
        if self.quick { self.session.quickly(work) } else { self.session.run(py, work) }
    }

    /// Whether the prior can be learnt from digests of a table's parts.
    #[getter]
    fn has_digest(&self, py: Python) -> PyResult<bool> {
        self.session.run(py, || Ok(self.plan.digest(&self.plan.no_rows()).is_ok()))
    }

    fn digest(&self, py: Python, columns: Vec<Column>) -> PyResult<String> {
        let frame = frame(&columns)?;
        serde_json::to_string(&self.session.run(py, || self.plan.digest(&frame))?).map_err(refusal)
    }

    /// The prior that is learnt from a digest, applied to no rows.
    fn fit_digest(&self, py: Python, digest: &str) -> PyResult<Estimates> {
        let digest = serde_json::from_str(digest).map_err(refusal)?;
        let fit = self.session.run(py, || self.plan.fit_digest(&digest))?;
        let rows = self.session.run(py, || fit.apply(&self.plan.no_rows(), Detail::Table))?;
        Ok(self.estimates((fit, rows)))
    }
}

#[pyfunction]
pub fn merge_digests(py: Python, first: &str, others: Vec<String>) -> PyResult<String> {
    let read = |text: &str| serde_json::from_str::<Digest>(text).map_err(refusal);
    let merge = |merged: Digest, text: &String| merged.merge(read(text)?).map_err(refusal);
    py.detach(|| serde_json::to_string(&others.iter().try_fold(read(first)?, merge)?).map_err(refusal))
}
