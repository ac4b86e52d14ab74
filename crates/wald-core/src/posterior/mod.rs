//! Posteriors, the Bayes action, and both for every row of a table.

mod action;
mod closed;
mod contenders;
mod distinct;
mod expected;
mod gamma_rows;
mod holdout;
mod lowest;
mod masses;
mod minimise;
mod normal_rows;
mod plane;
mod predictive;
mod rows;
mod selection;
mod table;
mod unit;
mod window;

pub use action::Decision;
pub use distinct::distinct;
pub use holdout::{Holdout, Score};
pub use masses::Masses;
pub use normal_rows::{Block, Lanes, NormalMixture, Part, WIDTH};
pub use predictive::Predictive;
pub use rows::{Answer, Question, Sample, over_rows, over_stretches, over_units};
pub use selection::{false_rates, null_probabilities};
pub use table::{CommonPrior, Dependence, Gathered, Nodes, Posteriors};
pub use unit::Posterior;
