//! Priors learnt from a table of similar units.

pub mod ascent;
pub mod blend;
mod checks;
mod coarse;
pub mod conjugate;
mod digest;
mod dirichlet;
mod form;
mod hedged;
mod kinds;
mod learnt;
pub mod likelihood;
pub mod marginal;
mod npmle;
mod outliers;
mod population;
mod range;
mod regression;
mod screen;
mod shrinkage;
mod table;
mod ties;
mod training;
mod trend;
mod units;

pub use checks::{GoodnessOfFit, Heterogeneity};
pub use coarse::Coarse;
pub use digest::{Digest, Focus};
pub use dirichlet::FEWEST_ROWS;
pub use form::{Component, ConjugateForm, Mixture};
pub use hedged::Hedged;
pub use kinds::{Columns, Kinds, RowKernel};
pub use learnt::{Assumed, Findings, Learnt, Status, laws_of, prior_of};
pub use marginal::{BLOCK, Terms};
pub use outliers::{Broad, SharePosteriors, Shares};
pub use population::{Estimated, Population};
pub use regression::{
    Covariate, Design, Effect, Predictors, Regression, UnitPosteriors, UnitPriors, learn_with_covariates,
};
pub use shrinkage::Shrinkage;
pub use table::learn;
pub use ties::allow_for_ties;
pub use training::{Atoms, Method, Training};
pub use trend::{Precision, Trend};
pub use units::Units;
