//! `wald estimate` and `wald choose`: plan from the formula, fit on the rows, and apply to the rows.
//!
//! A [`Method`] turns the rows into a table's posteriors, and each [`Addition`] turns those into more columns.

mod actions;
mod applied;
mod beyond;
mod call;
mod cap;
mod checks;
mod compare;
mod covariates;
mod filter;
mod fit;
mod general;
mod grouped;
mod holdout;
mod incomplete;
mod joint;
mod learnt;
mod mean_variance;
mod method;
mod multinomial;
mod observations;
mod parts;
mod per_row;
mod predict;
mod rows;
mod rules;
mod select;
mod summary;
mod tally;
mod ties;

pub use checks::Check;
pub use fit::Fit;
pub use method::Observed;
pub use rows::{Detail, Rows, Values};
pub use tally::Tally;

use super::{Column, Frame, Need};
use crate::{Command, Options, Result};
use call::{Call, Input};
use method::{Addition, Method};
use parts::Parts;
use std::sync::Arc;

/// Gives a module's part in a call, unless the call is not of its kind.
type Planner<T> = fn(&mut Call) -> Result<Option<Arc<T>>>;

/// The kinds of fit. The first that takes a call has it.
const METHODS: [Planner<dyn Method>; 9] = [
    actions::method,
    joint::plan,
    grouped::plan,
    incomplete::plan,
    general::plan,
    multinomial::plan,
    mean_variance::plan,
    rules::plan,
    learnt::plan,
];

/// What follows from the posteriors, in the order in which it is added.
const ADDITIONS: [Planner<dyn Addition>; 7] = [
    observations::plan_exact,
    observations::plan_agreement,
    actions::plan,
    select::plan_null,
    compare::plan,
    select::plan,
    holdout::plan,
];

/// A checked call, which knows the columns that it needs before any row is read.
#[derive(Clone)]
pub struct Estimate {
    call: Arc<Call>,
    parts: Parts,
    additions: Vec<Arc<dyn Addition>>,
}

/// Estimates for a table given as named columns of numbers, or for a formula that names no column.
///
/// ```
/// let options = wald::Options { prior: Some("beta(2, 3)".into()), ..Default::default() };
/// let table = [("hits", &[7.0, 1.0][..]), ("at_bats", &[20.0, 5.0][..])];
/// let (_, rows) = wald::estimate("hits ~ binomial(at_bats)", &table, &options)?;
/// assert_eq!(rows.column("estimate"), Some(vec![0.36, 0.3]));
/// # Ok::<(), wald::Error>(())
/// ```
pub fn estimate(formula: &str, table: &[(&str, &[f64])], options: &Options) -> Result<(Fit, Rows)> {
    Estimate::new(formula, options)?.on_columns(table)
}

/// The same for the arms of a test, with each one's chance of being the best and the cost of shipping it.
pub fn choose(formula: &str, table: &[(&str, &[f64])], options: &Options) -> Result<(Fit, Rows)> {
    Estimate::of(Command::Choose, formula, options)?.on_columns(table)
}

/// The method that takes a call.
fn method_for(call: &mut Call) -> Result<Arc<dyn Method>> {
    let taken = METHODS.iter().find_map(|plan| plan(call).transpose());
    taken.unwrap_or_else(|| refuse!("`{}` cannot be estimated with these options", call.text))
}

impl Estimate {
    /// Parses the formula and the options, and checks that they fit together.
    pub fn new(formula: &str, options: &Options) -> Result<Self> {
        Self::of(Command::Estimate, formula, options)
    }

    /// The same for either command that reads a table.
    pub fn of(command: Command, formula: &str, options: &Options) -> Result<Self> {
        let mut call = Call::new(command, formula, options)?;
        let mut additions: Vec<_> = per_row::plan(&mut call)?.into_iter().collect();
        let parts = Parts::plan(&mut call)?;
        for plan in ADDITIONS {
            additions.extend(plan(&mut call)?);
        }
        Ok(Self { call: Arc::new(call), parts, additions })
    }

    fn on_columns(&self, table: &[(&str, &[f64])]) -> Result<(Fit, Rows)> {
        let find = |need: &Need| match table.iter().find(|(name, _)| *name == need.name) {
            Some((_, values)) => Ok(Column::Numbers(values)),
            None => {
                let known: Vec<&str> = table.iter().map(|column| column.0).collect();
                refuse!("there is no column `{}`. {}", need.name, crate::words::suggestion(&need.name, &known))
            }
        };
        let rows = table.first().filter(|_| !self.needs().is_empty()).map_or(1, |column| column.1.len());
        let frame = Frame { rows, columns: self.needs().iter().map(find).collect::<Result<_>>()? };
        self.fit_and_apply(&frame, Detail::Full)
    }

    /// The command.
    pub fn command(&self) -> Command {
        self.call.command
    }

    /// The formula, as it was typed.
    pub fn formula(&self) -> &str {
        &self.call.text
    }

    /// The options.
    pub fn options(&self) -> &Options {
        &self.call.options
    }

    /// The columns that a [`Frame`] must hold, in order. There are none if the formula is all numbers.
    pub fn needs(&self) -> &[Need] {
        &self.call.needs
    }

    /// The model, if it has one parameter.
    pub fn family(&self) -> Option<&crate::SharedFamily> {
        match &self.call.formula.likelihood {
            crate::spec::ModelSpec::One { family, .. } => Some(family),
            _ => None,
        }
    }

    /// Whether a row may stand for several units.
    pub fn has_frequencies(&self) -> bool {
        self.call.frequency.is_some()
    }

    /// Whether rows are pooled into samples.
    pub fn pools(&self) -> bool {
        self.call.pools()
    }

    /// Whether [`Self::fit`] must see every row. If not, it ignores its frame.
    pub fn learns(&self) -> bool {
        self.parts.method().learns()
    }

    /// Whether a row's results depend on no other row once the prior is settled, so that rows may come in batches.
    pub fn streams(&self) -> bool {
        !self.pools() && self.parts.method().streams() && self.additions.iter().all(|addition| addition.streams())
    }

    fn input<'a>(&'a self, frame: &'a Frame<'a>) -> Result<Input<'a>> {
        Input::new(&self.call, frame)
    }
}
