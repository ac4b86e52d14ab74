//! The ways in which rows become observations, and what each leaves beside them.

use super::Observations;
use super::cells::Censoring;
use crate::command::estimate::call::Call;
use crate::incomplete::{HiddenCounts, RawGroups, StudentRows};
use crate::learn::Kinds;
use crate::spec::{ColumnExpr, ModelSpec, Syntax};
use crate::{Normal, Result};

/// How a call's rows become observations. Only a method that heeds [`Inexact`] may choose any but the first.
#[derive(Clone, Default)]
pub(in crate::command::estimate) enum Reading {
    /// Each value is taken at its word.
    #[default]
    Plain,
    /// A count may be hidden, and the table may be truncated.
    Counts(Censoring),
    /// The normal model's argument is an estimate on these degrees of freedom.
    Student { df: ColumnExpr, moderated: bool },
    /// Pooled rows give their own variance.
    Raw { weights: Option<ColumnExpr> },
}

/// What a sample leaves unsaid.
#[derive(Default)]
pub(in crate::command::estimate) enum Inexact {
    #[default]
    Nothing,
    /// Some counts are stand-ins, or some rows are not listed.
    Hidden(HiddenCounts),
    /// Each unit's error is a t on these degrees of freedom. `raw` holds the groups whose means the units are.
    Student { df: Vec<f64>, raw: Option<RawGroups> },
}

impl Inexact {
    pub fn hidden(&self) -> Option<&HiddenCounts> {
        if let Self::Hidden(hidden) = self { Some(hidden) } else { None }
    }

    /// Each unit's degrees of freedom.
    pub fn df(&self) -> Option<&[f64]> {
        if let Self::Student { df, .. } = self { Some(df) } else { None }
    }

    pub fn raw(&self) -> Option<&RawGroups> {
        if let Self::Student { raw, .. } = self { raw.as_ref() } else { None }
    }

    /// Whether a unit's count is a stand-in.
    pub fn hides(&self, unit: usize) -> bool {
        self.hidden().is_some_and(|hidden| hidden.of_row[unit] != 0)
    }
}

impl Observations<'_> {
    /// What a prior must be learnt with, unless the sample says all.
    pub fn kinds(&self, family: &dyn crate::Likelihood) -> Result<Option<Kinds<'_>>> {
        match &self.inexact {
            Inexact::Nothing => Ok(None),
            Inexact::Hidden(hidden) => hidden.kinds(family).map(Some),
            Inexact::Student { df, .. } => Ok(StudentRows::kinds(df)),
        }
    }

    /// Whether the units are means of skewed rows, whose long tail a mixture would take for units that differ.
    pub fn are_skewed(&self) -> bool {
        self.inexact.raw().is_some_and(RawGroups::are_strongly_skewed)
    }
}

impl Call {
    /// Reads the rows as they come, if the formula is for counts, for `student`, or for `normal` in groups with no sd.
    /// The last two become `normal(se)`, and their variances are `moderated` if that says so or they must be. Gives the
    /// options that this takes.
    pub(in crate::command::estimate) fn read_as_they_come(
        &mut self,
        moderated: bool,
    ) -> Result<Option<&'static [&'static str]>> {
        let normal = |argument| ModelSpec::One { family: Normal::shared(), argument };
        match self.formula.likelihood.clone() {
            ModelSpec::MeanAndVariance if !self.pooled_by.is_empty() => {
                require!(self.options.n.is_none(), "--n does not apply to `normal` with no sd; use --weights");
                self.reading = Reading::Raw { weights: self.weights()? };
                self.formula.likelihood = normal(self.expression(&Syntax::parse("1")?)?);
                Ok(Some(&["weights"]))
            }
            ModelSpec::One { family, argument } if family.has_estimated_scale() => {
                if self.pools() || self.n != 1.0 {
                    return Ok(None);
                }
                self.reading = Reading::Student { df: self.formula.further.remove(0), moderated };
                self.formula.likelihood = normal(argument);
                Ok(Some(&[]))
            }
            ModelSpec::One { family, .. } if family.conjugate_form().is_some() && family.outcomes(1.0).are_counts() => {
                let censoring = Censoring::new(&self.options.censored, crate::spec::number)?;
                self.reading = Reading::Counts(censoring);
                Ok(Some(&["censored", "truncated"]))
            }
            _ => Ok(None),
        }
    }

    /// The column of `--weights`.
    pub(in crate::command::estimate) fn weights(&mut self) -> Result<Option<ColumnExpr>> {
        self.options.weights.clone().map(|name| self.column(&name)).transpose()
    }
}
