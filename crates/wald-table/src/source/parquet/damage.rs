//! Damaged files, on which the library's decoders may panic.

use crate::error::{Error, Result};
use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    static DECODING: Cell<bool> = const { Cell::new(false) };
}

/// Runs a decoder, whose panic is an error.
pub fn decode<T>(name: &str, step: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T> {
    let outer = DECODING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(step));
    DECODING.set(outer);
    let remedy = "Write it again, compressed with snappy, zstd, lz4 or gzip.";
    let failed = |cause: &dyn Display| Error::reading(name, format!("{cause}. {remedy}"));
    outcome.map_err(|_| failed(&"it is damaged"))?.map_err(|cause| failed(&cause))
}

/// Keeps a decoder's panic from being printed before its error. This sets the panic hook, so it is for a `main` to call.
pub fn hush_decoders() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |about| {
        if !DECODING.get() {
            usual(about);
        }
    }));
}
