//! Posteriors, the Bayes action, and both for every row of a table.

mod action;
mod closed;
mod masses;
mod minimise;
mod normal_rows;
mod window;
mod posterior;
mod predictive;
mod rows;

pub use action::Decision;
pub(crate) use normal_rows::NormalMixture;
pub(crate) use masses::Masses;
pub use posterior::Posterior;
pub use predictive::Predictive;
pub(crate) use rows::{Answer, Question, Sample, distinct, over_rows, over_units};
