//! Files, read and written as the command line does.

use crate::plan::Plan;
use crate::session::{Session, refusal};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::path::PathBuf;
use wald::Dialect;
use wald_table::{Added, Destination, Heading, ReadOptions, Table};

fn run<T: Send>(py: Python, work: impl FnOnce() -> Result<T, wald_table::Error> + Send) -> PyResult<T> {
    Session::default().run(py, || Ok(work()))?.map_err(refusal)
}

/// Numbers, or each row's code with the labels that the codes stand for.
fn column_of(py: Python<'_>, column: wald_table::Column) -> PyResult<Bound<'_, PyAny>> {
    Ok(match column {
        wald_table::Column::Numbers(values) => PyArray1::from_vec(py, values).into_any(),
        wald_table::Column::Labels { codes, levels } => {
            (PyArray1::from_vec(py, codes), levels).into_pyobject(py)?.into_any()
        }
    })
}

/// A file's `header`, the text of its `cells` by column, its `notes`, and the `columns` that the plan needs with their
/// `positions`. `empty` is the refusal that names a needed column with no values, if there is one.
#[pyfunction]
pub fn read_table<'py>(
    py: Python<'py>,
    path: PathBuf,
    plan: &Plan,
    sheet: Option<String>,
    decimal: Option<char>,
    missing: Vec<String>,
    encoding: Option<String>,
) -> PyResult<Bound<'py, PyDict>> {
    let (table, batch, cells) = run(py, || {
        let table =
            Table::open(&path, &wald_cli::wants(&plan.plan), &ReadOptions { sheet, decimal, missing, encoding })?;
        let batch = table.read()?;
        let cells = table.cells(&(0..batch.rows).collect::<Vec<_>>())?;
        Ok((table, batch, cells))
    })?;
    let (read, by_column) = (PyDict::new(py), |i: usize| cells.iter().map(|row| &row[i]).collect::<Vec<_>>());
    read.set_item("header", table.header())?;
    read.set_item("cells", (0..table.header().len()).map(by_column).collect::<Vec<_>>())?;
    read.set_item("notes", table.notes())?;
    read.set_item("empty", table.empty_column(&batch).map(|error| Dialect::Python.spell(&error.to_string())))?;
    read.set_item("positions", table.positions())?;
    read.set_item(
        "columns",
        batch.columns.into_iter().map(|column| column_of(py, column)).collect::<PyResult<Vec<_>>>()?,
    )?;
    Ok(read)
}

/// Writes a table, and after its own columns some that have a value for each row.
pub fn write(py: Python, table: &Table, path: PathBuf, headings: &[Heading], added: Vec<Vec<f64>>) -> PyResult<()> {
    let share = |batch: &wald_table::Batch| {
        let columns = added.iter().map(|column| column[batch.first_row..][..batch.rows].to_vec()).collect();
        Ok(Added { columns, index: None })
    };
    run(py, || table.write(&Destination::File(path), headings, None, share))
}

/// Replaces a file with these bytes, or leaves it as it was.
#[pyfunction]
pub fn replace_file(py: Python, path: PathBuf, content: &[u8]) -> PyResult<()> {
    py.detach(|| wald_table::replace_file(&path, content)).map_err(refusal)
}

/// The names that new columns get beside these.
#[pyfunction]
pub fn added_names(header: Vec<String>, added: Vec<String>) -> Vec<String> {
    wald_table::added_names(&header, &added)
}
