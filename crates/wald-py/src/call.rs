//! A command's options, and the caller's additions to the language.

use crate::answer::{Answer, Rule};
use crate::family::Definition;
use crate::plan::Plan;
use crate::session::{Session, refusal};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use std::collections::HashMap;
use std::sync::Arc;
use wald::{Callback, Interval, Options, Scope};

#[pyclass(frozen, module = "wald._native")]
pub struct Call {
    options: Options,
    /// The options that only `combine` has.
    estimates: wald::Estimates,
    session: Session,
}

/// A Python function of arrays, as the library calls it.
fn callback(function: Py<PyAny>, session: Session) -> Callback {
    Arc::new(move |columns: &[&[f64]]| {
        let values = session.call_back(|py| {
            let arguments = PyTuple::new(py, columns.iter().map(|column| PyArray1::from_slice(py, column)))?;
            Ok(function.bind(py).call1(arguments)?.extract::<PyReadonlyArray1<f64>>()?.as_array().to_vec())
        });
        values.unwrap_or_else(|| vec![f64::NAN; columns.first().map_or(1, |column| column.len())])
    })
}

fn set(Call { options, estimates, .. }: &mut Call, name: &str, value: &Bound<PyAny>) -> PyResult<()> {
    match name {
        "prior" => options.prior = value.extract()?,
        "rules" => options.rules = value.extract()?,
        "loss" => options.loss = value.extract()?,
        "target" => options.target = value.extract()?,
        "range" => options.range = Some(wald::parse::<Interval>(value.extract()?).map_err(refusal)?),
        "n" => options.n = value.extract()?,
        "pool" => options.pool = value.is_truthy()?,
        "pool_by" => options.pool_by = value.extract()?,
        "freq" => options.freq = value.extract()?,
        "covariates" => options.covariates = value.extract()?,
        "predict" => options.predict = value.extract()?,
        "level" => options.level = value.extract()?,
        "above" => options.above = value.extract()?,
        "below" => options.below = value.extract()?,
        "cap" => options.cap = value.extract()?,
        "at" => options.at = value.extract()?,
        "sequence" => options.sequence = value.extract()?,
        "tol" => options.tol = value.extract()?,
        "cov" => estimates.cov = value.extract()?,
        "corr" => estimates.corr = value.extract()?,
        "max_bias" => estimates.max_bias = value.extract()?,
        _ => return Err(PyTypeError::new_err("there is no such option")),
    }
    Ok(())
}

#[pymethods]
impl Call {
    #[new]
    fn new(
        given: &Bound<PyDict>,
        functions: HashMap<String, Py<PyAny>>,
        families: Vec<Definition>,
        saved: HashMap<String, String>,
    ) -> PyResult<Self> {
        let session = Session::default();
        let files = wald_cli::scope().open;
        let open = move |name: &str| match (saved.get(name), &files) {
            (None, Some(open)) => open(name),
            (text, _) => Ok(text.cloned().unwrap_or_default()),
        };
        let scope = Scope {
            functions: functions.into_iter().map(|(name, f)| (name, callback(f, session.clone()))).collect(),
            families: families.into_iter().map(|definition| definition.family(session.clone())).collect(),
            open: Some(Arc::new(open)),
        };
        let options = Options { scope, monitor: session.monitor.clone(), ..Options::default() };
        let mut call = Self { options, estimates: wald::Estimates::default(), session };
        for (name, value) in given {
            let name: &str = name.extract()?;
            set(&mut call, name, &value).map_err(|error| match error.is_instance_of::<PyTypeError>(given.py()) {
                true => PyTypeError::new_err(format!("`{name}`: {}", error.value(given.py()))),
                false => error,
            })?;
        }
        Ok(call)
    }

    fn plan(&self, py: Python, formula: &str) -> PyResult<Plan> {
        Plan::new(py, formula, &self.options, &self.session)
    }

    fn risk(&self, py: Python, model: &str) -> PyResult<Answer> {
        Answer::solve(py, &self.session, || wald::risk(model, &self.options))
    }

    fn minimax(&self, py: Python, model: &str) -> PyResult<Answer> {
        Answer::solve(py, &self.session, || wald::minimax(model, &self.options))
    }

    fn combine(&self, py: Python, unbiased: [f64; 2], precise: [f64; 2]) -> PyResult<Answer> {
        let estimates = wald::Estimates { unbiased, precise, ..self.estimates };
        Answer::solve(py, &self.session, || wald::combine(&estimates, &self.options))
    }

    /// A prior's JSON.
    fn prior(&self, text: &str) -> PyResult<String> {
        self.session.quickly(|| Ok(wald::ToJson::to_json(&self.options.scope.prior(text)?).to_string()))
    }

    /// A prior in a few words.
    fn brief(&self, text: &str) -> PyResult<String> {
        self.session.quickly(|| Ok(self.options.scope.prior(text)?.brief()))
    }

    /// The rule that was saved under this name.
    fn rule(&self, py: Python, name: &str) -> PyResult<Rule> {
        let estimator = self.session.run(py, || self.options.scope.saved_estimator(name))?;
        Ok(Rule { estimator, session: self.session.clone() })
    }
}
