//! Rows whose likelihood is not one conjugate term, such as a t or a censored count.

use super::form::{Component, ConjugateForm};
use super::marginal::Terms;
use std::borrow::Cow;
use std::sync::Arc;

/// A truncated table is given this many more units that were listed for certain. Without them, a free mixture could
/// hide any mass where no unit is ever listed.
const RESTRAINT: f64 = 2.0;

/// The marginal likelihood of rows of several kinds.
pub trait RowKernel: Send + Sync {
    /// Computes each row's log-likelihood under one component, with its derivatives, as [`Terms::fill`] does for plain
    /// rows. The value may omit a term that is the row's own.
    fn fill(&self, form: ConjugateForm, component: Component, rows: Columns, out: &mut Terms);
}

/// What kind each row is, of a few that a kernel knows. A row's x and size must still say roughly what the row does,
/// since the search starts from them, and long tables are digested by them, kind by kind.
#[derive(Clone)]
pub struct Kinds<'a> {
    /// The likelihood of every kind.
    pub kernel: Arc<dyn RowKernel>,
    /// Each row's kind.
    pub of_row: Cow<'a, [u32]>,
    /// In a truncated table, the kind whose likelihood is the chance of being listed. It divides each row's.
    pub listed: Option<u32>,
}

impl Kinds<'_> {
    /// The same kernel, for other rows.
    pub(crate) fn for_rows<'a>(&self, of_row: impl Into<Cow<'a, [u32]>>) -> Kinds<'a> {
        Kinds { kernel: self.kernel.clone(), of_row: of_row.into(), listed: self.listed }
    }

    /// The kind that divides the likelihood of so many units, and its power.
    pub(super) fn divisor(&self, units: f64) -> Option<(u32, f64)> {
        self.listed.map(|kind| (kind, 1.0 - RESTRAINT / units.max(2.0 * RESTRAINT)))
    }
}

/// A block of rows. The columns after `size` may be empty.
#[derive(Clone, Copy, Default)]
pub struct Columns<'a> {
    /// Each row's statistic.
    pub x: &'a [f64],
    /// Each row's size.
    pub size: &'a [f64],
    /// What each row adds to a component's centre.
    pub shift: &'a [f64],
    /// What each row adds to a component's spread.
    pub stretch: &'a [f64],
    /// Each row's kind.
    pub kind: &'a [u32],
}
