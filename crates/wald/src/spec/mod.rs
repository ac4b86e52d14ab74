//! The text language, parsed into the library's types. One parser serves Rust, the command line and Python.

mod formula;
mod function;
mod loss;
mod prior;
mod rule;
mod saved;
mod syntax;
mod vector_prior;

pub(crate) use crate::rule::FORMAT;
pub(crate) use formula::{ColumnExpr, Formula, Likelihood};
pub(crate) use prior::PriorSpec;
pub(crate) use rule::RuleSpec;
pub(crate) use saved::{Saved, SavedRule};
pub(crate) use syntax::{Kind, Syntax};
pub(crate) use vector_prior::DirichletSpec;

use crate::expression::Callback;
use crate::model::{Model, SharedFamily};
use crate::{Error, Interval, Loss, Prior, Result};
use std::str::FromStr;
use std::sync::Arc;

/// Gives the text of the saved prior or rule that `@name` stands for.
pub type Opener = Arc<dyn Fn(&str) -> Result<String> + Send + Sync>;

/// What the caller adds to the language.
///
/// ```
/// let mut options = wald::Options { prior: Some("flat".into()), target: Some("twice(theta)".into()), ..Default::default() };
/// let twice: wald::Callback = std::sync::Arc::new(|columns| columns[0].iter().map(|theta| 2.0 * theta).collect());
/// options.scope.functions.push(("twice".into(), twice));
/// let (_, rows) = wald::estimate("3 ~ normal(1)", &[], &options)?;
/// assert!((rows.column("estimate").unwrap()[0] - 6.0).abs() < 1e-9);
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Scope {
    /// Functions that expressions may call, by name.
    pub functions: Vec<(String, Callback)>,
    /// Families that formulas may name.
    pub families: Vec<SharedFamily>,
    /// How `@name` is read. The library opens no files itself.
    pub open: Option<Opener>,
}

/// A number, or arithmetic on numbers such as `1/3`.
pub fn number(text: &str) -> Result<f64> {
    Scope::default().constant(&Syntax::parse(text)?)
}

macro_rules! from_text {
    ($type:ty, $parse:expr) => {
        impl FromStr for $type {
            type Err = Error;
            fn from_str(text: &str) -> Result<Self> {
                ($parse)(&Scope::default(), text)
            }
        }
    };
}
from_text!(Model, Scope::model);
from_text!(Prior, Scope::prior);
from_text!(Loss, Scope::loss);
from_text!(crate::Function, Scope::target);

impl FromStr for Interval {
    type Err = Error;

    /// `A..B`, where either end may be left out.
    fn from_str(text: &str) -> Result<Self> {
        let Some((low, high)) = text.split_once("..").filter(|(_, high)| !high.starts_with('.')) else {
            refuse!(
                "`{text}` is not a range; write A..B, as in -3..3 or 0.1..0.4, and leave out an end that is infinite"
            )
        };
        let end = |text: &str, infinity: f64| if text.trim().is_empty() { Ok(infinity) } else { number(text) };
        Self::new(end(low, f64::NEG_INFINITY)?, end(high, f64::INFINITY)?).checked()
    }
}

impl Interval {
    /// The interval, if it will do as a range.
    pub(crate) fn checked(self) -> Result<Self> {
        let ordered = self.low <= self.high && self.low < f64::INFINITY && self.high > f64::NEG_INFINITY;
        require!(ordered, "the range {}..{} is empty; put the lower end first", self.low, self.high);
        let in_reach = |end: f64| end == 0.0 || end.is_infinite() || crate::model::MAGNITUDES.contains(&end.abs());
        require!(
            in_reach(self.low) && in_reach(self.high),
            "the range {self} is outside the limits of 1e-100 to 1e100; change its units"
        );
        Ok(self)
    }
}
