//! `wald._native`: the library's entry points for Python. `python/wald/_native.pyi` describes them.

mod answer;
mod columns;
mod density;
mod distribution;
mod estimate;
mod family;
mod files;
mod plan;
mod scope;
mod session;
mod surface;
mod view;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use super::*;

    #[pymodule_export]
    use crate::{
        answer::{Answer, Rule},
        distribution::Distribution,
        estimate::Estimates,
        files::{added_names, read_table, replace_file},
        plan::{Plan, merge_digests},
        scope::Scope,
        surface::Surface,
        view::{Picture, View},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Every spelling of a missing number.
    #[pyfunction]
    fn missing_numbers() -> Vec<&'static str> {
        [&wald::words::NOT_AVAILABLE[..], &wald::words::NULLS].concat()
    }

    /// The library's words, with options spelt as Python's keywords.
    #[pyfunction]
    fn spell(text: &str) -> String {
        wald::Dialect::Python.spell(text)
    }

    /// Runs the command line, and returns its exit status.
    #[pyfunction]
    fn main(py: Python, words: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| wald_cli::run(&words))
    }
}
