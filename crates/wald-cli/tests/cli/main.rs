//! The `wald` command, run as users run it. The tests need bash.
#![cfg(unix)]

mod manual;
mod outputs;
mod saved;
mod support;
mod views;
