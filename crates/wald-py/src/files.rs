//! Files, read and written as the command line does.

use crate::columns::Column;
use crate::plan::Plan;
use crate::session::{Session, refusal};
use numpy::PyArray1;
use pyo3::prelude::*;
use std::path::PathBuf;
use wald_table::{Added, Destination, ReadOptions, Table};

fn run<T: Send>(py: Python, work: impl FnOnce() -> Result<T, wald_table::Error> + Send) -> PyResult<T> {
    Session::default().run(py, || Ok(work()))?.map_err(refusal)
}

/// Each column's name and values: numbers where the plan needs them, and otherwise text.
#[pyfunction]
pub fn read_table<'py>(
    py: Python<'py>,
    path: PathBuf,
    plan: &Plan,
    sheet: Option<String>,
    decimal: Option<char>,
) -> PyResult<Vec<(String, Bound<'py, PyAny>)>> {
    let (table, batch, cells) = run(py, || {
        let table = Table::open(
            &path,
            &wald_cli::wants(&plan.plan),
            &ReadOptions { sheet, decimal, ..ReadOptions::default() },
        )?;
        let batch = table.read()?;
        let cells = table.cells(&(0..batch.rows).collect::<Vec<_>>())?;
        Ok((table, batch, cells))
    })?;
    let positions = table.positions();
    let column = |(i, name): (usize, &String)| {
        let values = match positions.iter().position(|&at| at == i).map(|want| &batch.columns[want]) {
            Some(wald_table::Column::Numbers(values)) => PyArray1::from_slice(py, values).into_any(),
            Some(wald_table::Column::Labels { codes, levels }) => {
                codes.iter().map(|&code| levels.get(code as usize)).collect::<Vec<_>>().into_pyobject(py)?
            }
            None => cells.iter().map(|row| &row[i]).collect::<Vec<_>>().into_pyobject(py)?,
        };
        Ok((name.clone(), values))
    };
    table.header().iter().enumerate().map(column).collect()
}

pub fn write(py: Python, table: &Table, path: PathBuf) -> PyResult<()> {
    run(py, || table.write(&Destination::File(path), &[], None, |_| Ok(Added::default())))
}

#[pyfunction]
pub fn write_table(py: Python, path: PathBuf, columns: Vec<(String, Column)>) -> PyResult<()> {
    let (names, columns) = columns.into_iter().map(|(name, column)| (name, column.owned())).unzip();
    write(py, &py.detach(|| Table::from_columns(names, columns)), path)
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
