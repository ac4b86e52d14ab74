//! A result as text, pictures and pages.

use crate::session::Session;
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;
use wald_view::{Format, Show, page, terminal};

#[pyclass(frozen, module = "wald._native")]
pub struct View {
    pub result: Arc<dyn Show + Send + Sync>,
    pub session: Session,
}

#[pymethods]
impl View {
    /// What a terminal of this width shows.
    fn text(&self, py: Python, width: usize) -> PyResult<String> {
        let show = || Ok(self.result.screen(width)? + "\n" + &terminal::folded(&self.result.sentences(), width));
        self.session.run(py, show)
    }

    fn cell(&self, py: Python) -> PyResult<String> {
        self.session.run(py, || page::cell(&*self.result))
    }

    fn report(&self, py: Python, command: &str) -> PyResult<String> {
        self.session.run(py, || page::report(&*self.result, command))
    }

    /// The picture, in the format that this file's name asks for.
    fn plot(&self, py: Python, path: PathBuf) -> PyResult<Vec<u8>> {
        self.session.run(py, || self.result.plot(Format::of(&path)?))
    }
}
