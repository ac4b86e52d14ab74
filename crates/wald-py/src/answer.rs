//! The result of a command that reads no table, and the rule in it.

use crate::session::{Session, refusal};
use crate::view::View;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;
use wald::Estimator;

#[pyclass(frozen, module = "wald._native")]
pub struct Answer {
    pub answer: Arc<wald::Answer>,
    pub session: Session,
}

#[pyclass(frozen, module = "wald._native")]
pub struct Rule {
    pub estimator: Estimator,
    pub session: Session,
}

#[pymethods]
impl Answer {
    #[getter]
    fn converged(&self) -> bool {
        self.answer.converged()
    }

    fn json(&self, py: Python) -> PyResult<String> {
        self.session.run(py, || Ok(self.answer.to_json().to_string()))
    }

    fn saved(&self, py: Python) -> PyResult<String> {
        self.session.run(py, || Ok(self.answer.to_save()?.to_string()))
    }

    fn rule(&self) -> PyResult<Rule> {
        let estimator = self.answer.estimator().ok_or_else(|| refusal("this result holds no rule"))?;
        Ok(Rule { estimator: estimator.clone(), session: self.session.clone() })
    }

    /// Writes what `-o` writes.
    fn write(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let table = self.session.run(py, || Ok(wald_cli::table_of(wald_view::records(&self.answer))))?;
        crate::files::write(py, &table, path, &[], Vec::new())
    }

    fn view(&self) -> View {
        View::new(self.answer.clone(), &self.session)
    }
}

#[pymethods]
impl Rule {
    #[getter]
    fn problem(&self) -> String {
        self.estimator.problem().to_string()
    }

    fn apply<'py>(&self, observed: PyReadonlyArray1<'py, f64>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (py, observed) = (observed.py(), observed.as_slice()?);
        Ok(PyArray1::from_vec(py, self.session.run(py, || self.estimator.apply(observed))?))
    }
}
