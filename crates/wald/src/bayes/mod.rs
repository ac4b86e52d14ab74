//! Posteriors, the Bayes action, and both for every row of a table.

mod action;
mod closed;
mod minimise;
mod posterior;
mod predictive;
mod rows;

pub use action::Decision;
pub use posterior::Posterior;
pub use predictive::Predictive;
pub(crate) use rows::{Answer, Question, Sample, distinct, over_rows, over_units};
