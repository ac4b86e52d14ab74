//! The result of `estimate`.

use crate::columns::{Column, frame};
use crate::distribution::Distribution;
use crate::session::{Session, refusal};
use crate::view::View;
use numpy::{PyArray1, PyArrayMethods, ndarray::aview1};
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;
use wald::numeric::{memory::zeros, threads::Share};
use wald::{Detail, Fit, Rows, Values};
use wald_view::{Excerpt, Inputs};

/// Below this many rows, one thread copies a column sooner than two.
const FEW_ROWS: usize = 1 << 15;

/// A fit with its results.
#[pyclass(frozen, module = "wald._native")]
pub struct Estimates {
    pub fit: Fit,
    pub rows: Rows,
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
                let mut column = zeros(index.len());
                let stretches = column.chunks_mut(FEW_ROWS).zip(index.chunks(FEW_ROWS));
                let gather = |(column, index): (&mut [f64], &[u32])| {
                    column.iter_mut().zip(index).for_each(|(cell, place)| *cell = value(place));
                };
                session.run(py, || {
                    stretches.shared_for_each(1, gather);
                    Ok(())
                })?;
                PyArray1::from_vec(py, column)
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
        Ok(Self { fit: self.fit.clone(), rows, session: self.session.clone() })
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

    /// The words that a column's numbers stand for, if they do: none for truth values.
    fn words(&self, name: &str) -> Option<Vec<String>> {
        match self.rows.values(name) {
            Values::Numbers => None,
            Values::Truths => Some(Vec::new()),
            Values::Words(words) => Some(words.clone()),
        }
    }

    /// The messages of the checks that failed.
    #[getter]
    fn warnings(&self) -> Vec<String> {
        let failed = self.fit.checks(&self.rows.tally).into_iter().filter(|check| !check.passed);
        failed.map(|check| wald::Dialect::Python.spell(&check.message)).collect()
    }

    fn posterior(&self, py: Python, columns: Vec<Column>, unit: usize) -> PyResult<Distribution> {
        let frame = frame(&columns)?;
        let find = || match self.fit.posterior(&frame, unit) {
            Ok(posterior) => Ok(((*posterior).clone(), Ok(posterior))),
            refused => Ok((self.fit.distribution(&frame, unit)?, refused)),
        };
        let (theta, updatable) = self.session.run(py, find)?;
        Ok(Distribution::new(theta, &self.session).with_updates(updatable, &self.fit.plan().options().scope))
    }

    /// Joint draws: all the first unit's, then the second's, and so on.
    fn sample<'py>(
        &self,
        py: Python<'py>,
        columns: Vec<Column>,
        draws: usize,
        seed: u64,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let frame = frame(&columns)?;
        let draw =
            |posteriors: &dyn wald::Posteriors| wald::compare::sample(posteriors, draws, seed, &self.session.monitor);
        Ok(PyArray1::from_vec(py, self.session.run(py, || self.fit.with_posteriors(&frame, draw))?))
    }

    /// Writes these columns of the input with the results after them, under these names.
    fn write(&self, py: Python, path: PathBuf, columns: Vec<(String, Column)>, names: Vec<String>) -> PyResult<()> {
        let (own, columns) = columns.into_iter().map(|(name, column)| (name, column.owned())).unzip();
        let table = py.detach(|| wald_table::Table::from_columns(own, columns));
        let mut headings = wald_cli::headings(&self.rows);
        headings.iter_mut().zip(names).for_each(|(heading, name)| heading.name = name);
        let each_row = |column: &Vec<f64>| match &self.rows.index {
            Some(index) => index.iter().map(|&place| column[place as usize]).collect(),
            None => column.clone(),
        };
        crate::files::write(py, &table, path, &headings, self.rows.columns.iter().map(each_row).collect())
    }

    /// `cells` gives the text of the input's rows at some places.
    fn view(
        &self,
        columns: Vec<Column>,
        header: Vec<String>,
        used: Vec<usize>,
        cells: &Bound<PyAny>,
        notes: Vec<String>,
        prefix: String,
    ) -> PyResult<View> {
        let (frame, mut excerpt) = (frame(&columns)?, Excerpt::new(true));
        self.session.run(cells.py(), || excerpt.add(&self.fit, &frame, &self.rows, &self.rows.names))?;
        (excerpt.notes, excerpt.prefix) = (notes, prefix);
        let texts: Vec<Vec<String>> = cells.call1((excerpt.rows(),))?.extract()?;
        let inputs =
            Inputs { name: String::new(), header, used, cells: excerpt.rows().into_iter().zip(texts).collect() };
        let result = Arc::new(wald_view::Estimates { fit: self.fit.clone(), excerpt, inputs });
        Ok(View::new(result, &self.session))
    }
}
