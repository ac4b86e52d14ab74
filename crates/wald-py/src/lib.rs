//! `wald._native`: the library's entry points for Python. `python/wald/_native.pyi` describes them.

mod answer;
mod call;
mod columns;
mod estimate;
mod family;
mod files;
mod plan;
mod posterior;
mod session;
mod view;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use super::*;

    #[pymodule_export]
    use crate::{
        answer::{Answer, Rule},
        call::Call,
        estimate::Estimates,
        files::{added_names, read_table, replace_file, write_table},
        plan::{Plan, merge_digests},
        posterior::Posterior,
        view::View,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command line, and returns its exit status.
    #[pyfunction]
    fn main(py: Python, words: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| wald_cli::run(&words))
    }
}
