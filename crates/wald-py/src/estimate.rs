//! The result of `estimate`.

use crate::columns::{Column, frame};
use crate::posterior::Posterior;
use crate::session::{Session, refusal};
use crate::view::View;
use numpy::{PyArray1, PyArrayMethods, ndarray::aview1};
use pyo3::prelude::*;
use rayon::prelude::*;
use std::sync::Arc;
use wald::{Detail, Fit, Rows, Scope};
use wald_view::{Excerpt, Inputs};

/// Below this many rows, one thread copies a column sooner than two.
const FEW_ROWS: usize = 1 << 15;

/// A fit with its results.
#[pyclass(frozen, module = "wald._native")]
pub struct Estimates {
    pub fit: Fit,
    pub rows: Rows,
    pub scope: Scope,
    pub session: Session,
}

#[pymethods]
impl Estimates {
    #[getter]
    fn names(&self) -> Vec<String> {
        self.rows.names.clone()
    }

    #[getter]
    fn components(&self) -> Vec<String> {
        self.rows.components.clone()
    }

    /// The samples' labels and sizes, if rows were pooled.
    #[getter]
    fn samples(&self) -> Option<(Vec<String>, Vec<f64>)> {
        self.rows.samples.clone()
    }

    #[getter]
    fn converged(&self) -> bool {
        self.fit.converged(&self.rows.tally)
    }

    /// A read-only result for each unit, or for each row of the input even where rows were pooled.
    fn column<'py>(this: &Bound<'py, Self>, name: &str, each_row: bool) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (py, Self { rows, session, .. }) = (this.py(), this.get());
        let values = rows.distinct(name).ok_or_else(|| refusal(format!("there is no result `{name}`")))?;
        let value = |&place: &u32| values[place as usize];
        let array = match rows.index.as_ref().filter(|_| each_row || rows.samples.is_none()) {
            Some(index) if index.len() <= FEW_ROWS => PyArray1::from_iter(py, index.iter().map(value)),
            Some(index) => {
                let gather = || Ok(index.par_iter().with_min_len(FEW_ROWS).map(value).collect());
                PyArray1::from_vec(py, session.run(py, gather)?)
            }
            // SAFETY: the array keeps this object alive, and since that is frozen its columns never move or change.
            None => unsafe { PyArray1::borrow_from_array(&aview1(&values[..rows.units()]), this.clone().into_any()) },
        };
        array.readwrite().make_nonwriteable();
        Ok(array)
    }

    /// The same with everything that `--json` prints.
    fn in_full(&self, py: Python, columns: Vec<Column>) -> PyResult<Self> {
        let frame = frame(&columns)?;
        let rows = self.session.run(py, || self.fit.apply(&frame, Detail::Full))?;
        Ok(Self { fit: self.fit.clone(), rows, scope: self.scope.clone(), session: self.session.clone() })
    }

    fn head(&self, py: Python) -> PyResult<String> {
        self.session.run(py, || Ok(self.fit.head(&self.rows.tally).to_string()))
    }

    fn json(&self, py: Python) -> PyResult<String> {
        self.session.run(py, || Ok(serde_json::to_string(&self.fit.to_json(&self.rows))))?.map_err(refusal)
    }

    fn saved(&self, py: Python) -> PyResult<String> {
        self.session.run(py, || Ok(self.fit.saved()?.to_string()))
    }

    fn posterior(&self, py: Python, columns: Vec<Column>, unit: usize) -> PyResult<Posterior> {
        let frame = frame(&columns)?;
        let posterior = self.session.run(py, || self.fit.posterior(&frame, unit))?;
        Ok(Posterior { posterior, scope: self.scope.clone(), session: self.session.clone() })
    }

    /// `cells` gives the text of the input's rows at some places.
    fn view(
        &self,
        columns: Vec<Column>,
        header: Vec<String>,
        used: Vec<usize>,
        cells: &Bound<PyAny>,
    ) -> PyResult<View> {
        let (frame, mut excerpt) = (frame(&columns)?, Excerpt::new(true));
        self.session.run(cells.py(), || excerpt.add(&self.fit, &frame, &self.rows, &self.rows.names))?;
        let texts: Vec<Vec<String>> = cells.call1((excerpt.rows(),))?.extract()?;
        let inputs =
            Inputs { name: String::new(), header, used, cells: excerpt.rows().into_iter().zip(texts).collect() };
        let result = Arc::new(wald_view::Estimates { fit: self.fit.clone(), excerpt, inputs });
        Ok(View { result, session: self.session.clone() })
    }
}
