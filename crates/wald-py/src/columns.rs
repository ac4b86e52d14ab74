//! NumPy arrays as the library's columns, without a copy.

use crate::session::refusal;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use wald::Frame;

/// Numbers, or each row's code with the labels that the codes stand for.
#[derive(FromPyObject)]
pub enum Column<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Labels(PyReadonlyArray1<'py, u32>, Vec<String>),
}

impl Column<'_> {
    fn borrowed(&self) -> PyResult<wald::Column<'_>> {
        Ok(match self {
            Self::Numbers(values) => wald::Column::Numbers(values.as_slice()?),
            Self::Labels(codes, levels) => wald::Column::Labels { codes: codes.as_slice()?, levels },
        })
    }

    pub fn owned(self) -> wald_table::Column {
        match self {
            Self::Numbers(values) => wald_table::Column::Numbers(values.as_array().to_vec()),
            Self::Labels(codes, levels) => wald_table::Column::Labels { codes: codes.as_array().to_vec(), levels },
        }
    }
}

/// The frame of these columns, or of a formula that names none.
pub fn frame<'a>(columns: &'a [Column]) -> PyResult<Frame<'a>> {
    let frame = Frame::of(columns.iter().map(Column::borrowed).collect::<PyResult<_>>()?);
    let rows = frame.rows;
    if let Some(other) = frame.columns.iter().map(wald::Column::rows).find(|&other| other != rows) {
        return Err(refusal(format!("the columns differ in length: one has {rows} rows, and another {other}")));
    }
    Ok(frame)
}
