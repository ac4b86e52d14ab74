//! A result as text, pictures and pages.

use crate::session::Session;
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;
use wald::Dialect;
use wald_view::{Format, Look, Show, page, terminal};

const DIALECT: Dialect = Dialect::Python;

#[pyclass(frozen, module = "wald._native")]
pub struct View {
    result: Arc<dyn Show + Send + Sync>,
    session: Session,
}

impl View {
    pub fn new(result: Arc<dyn Show + Send + Sync>, session: &Session) -> Self {
        Self { result, session: session.clone() }
    }
}

#[pymethods]
impl View {
    /// What a terminal of this width shows.
    fn text(&self, py: Python, width: usize) -> PyResult<String> {
        self.session.run(py, || terminal::whole(&*self.result, width, DIALECT))
    }

    fn cell(&self, py: Python) -> PyResult<String> {
        self.session.run(py, || page::cell(&*self.result, DIALECT))
    }

    fn report(&self, py: Python, command: &str, view: Option<String>, title: Option<String>) -> PyResult<String> {
        self.session.run(py, || page::styled_report(&*self.result, command, &Look { view, title, dialect: DIALECT }))
    }

    fn picture(&self, py: Python, view: Option<String>, title: Option<String>) -> PyResult<Picture> {
        self.session.run(py, || Look { view, title, dialect: DIALECT }.picture(&*self.result)).map(Picture)
    }
}

#[pyclass(frozen, module = "wald._native")]
pub struct Picture(wald_view::Picture);

#[pymethods]
impl Picture {
    /// The bytes of a file, in the format that its name asks for.
    fn render(&self, py: Python, path: PathBuf) -> PyResult<Vec<u8>> {
        py.detach(|| self.0.render(Format::of(&path)?)).map_err(crate::session::refusal)
    }

    /// What it shows, as JSON.
    fn data(&self) -> String {
        self.0.data().to_string()
    }
}
