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
mod table;
mod window;

pub use action::Decision;
pub use masses::Masses;
pub use normal_rows::NormalMixture;
pub use posterior::Posterior;
pub use predictive::Predictive;
pub use rows::{Answer, Question, Sample, distinct, over_rows, over_units};
pub use table::{CommonPrior, Posteriors};
