//! The caller's additions to the language, and the requests that are made with them.

use crate::answer::{Answer, Rule};
use crate::distribution::Distribution;
use crate::family::Definition;
use crate::plan::Plan;
use crate::session::{Session, refusal};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use serde_json::{Map, Value};
use std::collections::HashMap;
use std::sync::Arc;
use wald::{Belief, Callback, Dialect, Interval, Prior, Request, ToJson};

#[pyclass(frozen, module = "wald._native")]
pub struct Scope {
    scope: wald::Scope,
    session: Session,
}

/// A Python function of arrays, as the library calls it.
pub fn callback(function: Py<PyAny>, session: Session) -> Callback {
    Arc::new(move |columns: &[&[f64]]| {
        let values = session.call_back(|py| {
            let arguments = PyTuple::new(py, columns.iter().map(|column| PyArray1::from_slice(py, column)))?;
            Ok(function.bind(py).call1(arguments)?.extract::<PyReadonlyArray1<f64>>()?.as_array().to_vec())
        });
        values.unwrap_or_else(|| vec![f64::NAN; columns.iter().map(|column| column.len()).max().unwrap_or(1)])
    })
}

impl Scope {
    /// A request from its JSON. An option of the wrong type is a `TypeError`, as Python's own would be.
    fn request(&self, json: &str) -> PyResult<Request> {
        let mut fields: Map<String, Value> = serde_json::from_str(json).map_err(refusal)?;
        let given = fields.insert("options".into(), Map::new().into()).unwrap_or_default();
        let mut request: Request =
            serde_json::from_value(fields.into()).map_err(|error| PyTypeError::new_err(error.to_string()))?;
        let options = request.options_mut();
        for (name, value) in given.as_object().into_iter().flatten() {
            options.set(name, value).map_err(|error| match &**name {
                "range" | "truncated" => refusal(error),
                _ => PyTypeError::new_err(Dialect::Python.spell(&error.message)),
            })?;
        }
        (options.scope, options.monitor) = (self.scope.clone(), self.session.monitor.clone());
        Ok(request)
    }
}

#[pymethods]
impl Scope {
    #[new]
    fn new(functions: HashMap<String, Py<PyAny>>, families: Vec<Definition>, saved: HashMap<String, String>) -> Self {
        let session = Session::default();
        let scope = wald::Scope {
            functions: functions.into_iter().map(|(name, f)| (name, callback(f, session.clone()))).collect(),
            families: families.into_iter().map(|definition| definition.family(session.clone())).collect(),
            ..wald::Scope::with_files().with_texts(saved)
        };
        Self { scope, session }
    }

    /// The plan of a request that reads a table.
    fn plan(&self, py: Python, request: &str) -> PyResult<Plan> {
        Plan::new(py, self.request(request)?, &self.session)
    }

    /// The result of any other.
    fn answer(&self, py: Python, request: &str) -> PyResult<Answer> {
        let request = self.request(request)?;
        Ok(Answer { answer: self.session.run(py, || request.answer())?.into(), session: self.session.clone() })
    }

    /// A prior's JSON.
    fn prior(&self, text: &str) -> PyResult<String> {
        self.session.quickly(|| Ok(self.scope.prior(text)?.to_json().to_string()))
    }

    /// A prior in a few words.
    fn brief(&self, text: &str) -> PyResult<String> {
        self.session.quickly(|| Ok(self.scope.prior(text)?.brief()))
    }

    /// A proper prior as a distribution, for this model's θ.
    fn distribution(&self, py: Python, text: &str, model: &str) -> PyResult<Distribution> {
        let bound = || {
            let prior = self.scope.prior(text)?;
            let range = match &prior {
                Prior::Law(law) if law.support().width() > 0.0 => law.support(),
                _ => Interval::LINE,
            };
            Belief::new(&prior, self.scope.model(model)?.family(), range)?.distribution()
        };
        Ok(Distribution::new(self.session.run(py, bound)?, &self.session))
    }

    /// The rule that was saved under this name.
    fn rule(&self, py: Python, name: &str) -> PyResult<Rule> {
        let estimator = self.session.run(py, || self.scope.saved_estimator(name))?;
        Ok(Rule { estimator, session: self.session.clone() })
    }
}
