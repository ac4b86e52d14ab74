//! Posteriors, the Bayes action, and both for every row of a table.

mod action;
mod closed;
mod contenders;
mod expected;
mod gamma_rows;
mod lowest;
mod masses;
mod minimise;
mod normal_rows;
mod plane;
mod posterior;
mod predictive;
mod rows;
mod window;

pub use action::Decision;
pub(crate) use masses::Masses;
pub(crate) use normal_rows::NormalMixture;
pub use posterior::Posterior;
pub use predictive::Predictive;
pub(crate) use rows::{Answer, Question, Sample, distinct, over_rows, over_units};
