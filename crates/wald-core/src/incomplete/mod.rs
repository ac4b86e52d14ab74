//! Data as it comes: standard errors that are themselves estimates, raw rows in groups, and counts that are hidden or
//! left out.
//!
//! Each such table keeps a plain [`Sample`](crate::posterior::Sample) that says roughly what its rows do. Beside that it
//! has [`Kinds`](crate::learn::Kinds), with which its prior is learnt as any other is, and its own
//! [`Posteriors`](crate::Posteriors).

mod counts;
mod pooling;
mod raw;
mod student;
mod variances;

pub use counts::{CensoredPosteriors, HiddenCounts, SmallCounts, rate_among_counts};
pub use pooling::{Membership, Pooled};
pub use raw::RawGroups;
pub use student::{StudentPosteriors, StudentRows};
pub use variances::{VariancePrior, residue};

use crate::learn::{Hedged, UnitPosteriors};
use crate::posterior::Sample;
use crate::{Belief, Distribution, Error, Result};

/// The priors of a table's units.
#[derive(Clone, Copy)]
pub enum Priors<'a> {
    /// One for all.
    Common(&'a Belief),
    /// One for all and one that moves with a unit's size, each of which gives half of the posterior.
    Hedged(&'a Hedged<'a>),
    /// Each unit's own.
    Own(&'a UnitPosteriors<'a>),
}

impl<'a> Priors<'a> {
    /// The one that the units share, or that their own are moved from.
    fn common(self) -> &'a Belief {
        match self {
            Self::Common(belief) => belief,
            Self::Hedged(hedged) => hedged.belief,
            Self::Own(own) => own.common,
        }
    }

    /// Whether a unit's prior depends on more than its size.
    fn are_own(self) -> bool {
        matches!(self, Self::Own(_))
    }

    /// The posterior and the evidence of a unit of this size, where `update` gives those under one prior.
    fn update(
        self,
        (unit, size): (usize, f64),
        update: impl Fn(&Belief) -> Result<(Distribution, f64)>,
    ) -> Result<(Distribution, f64)> {
        match self {
            Self::Common(belief) => update(belief),
            Self::Hedged(hedged) => hedged.update_by(size, update),
            Self::Own(own) => update(&own.belief(unit)?),
        }
    }
}

/// Some of a table's units, which are answered apart from the rest.
struct Subset(Vec<usize>);

impl Subset {
    fn sample(&self, whole: &Sample) -> Sample {
        let pick = |column: &[f64]| self.0.iter().map(|&unit| column[unit]).collect();
        Sample { x: pick(&whole.x), size: pick(&whole.size) }
    }

    /// Puts their answers in the whole table's columns, or their error at its row in the whole table.
    fn store(&self, answers: Result<Vec<Vec<f64>>>, columns: &mut [Vec<f64>]) -> Result<()> {
        let answers = answers.map_err(|error| Error { row: error.row.map(|place| self.0[place]), ..error })?;
        for (column, answers) in columns.iter_mut().zip(answers) {
            self.0.iter().zip(answers).for_each(|(&unit, answer)| column[unit] = answer);
        }
        Ok(())
    }
}
