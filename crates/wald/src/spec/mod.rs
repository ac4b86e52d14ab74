//! The text language, parsed into the library's types. One parser serves Rust, the command line and Python.

mod formula;
mod function;
mod loss;
mod prior;
mod rule;
mod saved;
mod syntax;
mod two_level;
mod vector_prior;

pub(crate) use formula::{ColumnExpr, Formula, ModelSpec, place_among};
pub(crate) use prior::PriorSpec;
pub(crate) use rule::RuleSpec;
pub(crate) use saved::{Saved, SavedRule, text as text_field};
pub(crate) use syntax::{Kind, Syntax};
pub(crate) use two_level::two_level_json;
pub(crate) use vector_prior::DirichletSpec;

use crate::expression::Callback;
use crate::model::{Model, SharedFamily};
use crate::{Interval, Loss, Prior, Result};
use std::collections::HashMap;
use std::io::Read;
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
    /// How `@name` is read. By default it cannot be.
    pub open: Option<Opener>,
}

/// The most bytes in a saved prior or rule.
const LARGEST_SAVED: u64 = 1 << 28;

impl Scope {
    /// The language in which `@name` is a file.
    pub fn with_files() -> Self {
        let open = |name: &str| {
            let mut text = String::new();
            let read = std::fs::File::open(name).and_then(|file| file.take(LARGEST_SAVED).read_to_string(&mut text));
            let cause = match read {
                Ok(length) if (length as u64) < LARGEST_SAVED => return Ok(text),
                Ok(_) => format!("it is past the limit of {} MiB", LARGEST_SAVED >> 20),
                Err(cause) => cause.to_string(),
            };
            refuse!("cannot read {name}: {cause}; write one with --save")
        };
        Self { open: Some(Arc::new(open)), ..Self::default() }
    }

    /// The same language, in which `@name` is first looked up among these texts.
    pub fn with_texts(self, texts: HashMap<String, String>) -> Self {
        let before = Self { open: self.open, ..Self::default() };
        let open = move |name: &str| texts.get(name).map_or_else(|| before.text_of(name), |text| Ok(text.clone()));
        Self { open: Some(Arc::new(open)), ..self }
    }

    /// The text that `@name` stands for.
    pub(crate) fn text_of(&self, name: &str) -> Result<String> {
        let Some(open) = &self.open else { refuse!("`@{name}` cannot be read, since the scope has no way to open it") };
        open(name)
    }
}

/// A number, or arithmetic on numbers such as `1/3`.
pub fn number(text: &str) -> Result<f64> {
    Scope::default().constant(&Syntax::parse(text)?)
}

/// A value that the language can state.
pub trait FromText: Sized {
    /// The value, with the caller's additions to the language.
    fn from_text(scope: &Scope, text: &str) -> Result<Self>;
}

/// A model, prior, loss, target or range, from its text.
///
/// ```
/// let model: wald::Model = wald::parse("binomial(20)")?;
/// assert_eq!(model.size(), 20.0);
/// # Ok::<(), wald::Error>(())
/// ```
pub fn parse<T: FromText>(text: &str) -> Result<T> {
    T::from_text(&Scope::default(), text)
}

macro_rules! from_text {
    ($($type:ty: $parse:expr),*) => {$(
        impl FromText for $type {
            fn from_text(scope: &Scope, text: &str) -> Result<Self> {
                ($parse)(scope, text)
            }
        }
    )*};
}

from_text!(
    Model: Scope::model,
    Prior: Scope::prior,
    Loss: Scope::loss,
    crate::Function: Scope::target,
    Interval: |_, text| Interval::read(text, number)
);
