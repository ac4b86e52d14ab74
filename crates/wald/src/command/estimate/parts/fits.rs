//! The fits of a table's parts, in words and as JSON.

use crate::command::estimate::call::Call;
use crate::command::estimate::method::Fitted;
use crate::command::estimate::{Check, Tally};
use crate::{Error, Result};
use serde_json::{Map, Value, json};
use std::sync::Arc;

/// The most parts that a summary describes.
const MOST_DESCRIBED: usize = 6;

/// A fit, with its value of `--by`.
type Labelled = (Option<String>, Arc<dyn Fitted>);

/// One fit, or one for each value of `--by`.
#[derive(Clone)]
pub(in crate::command::estimate) struct Fits(Arc<[Labelled]>);

impl Fits {
    pub(super) fn new(fits: Vec<Labelled>) -> Self {
        Self(fits.into())
    }

    pub(super) fn first(&self) -> &dyn Fitted {
        &*self.0[0].1
    }

    /// The fit for all rows, unless each part has its own.
    pub fn single(&self) -> Option<&dyn Fitted> {
        self.0[0].0.is_none().then(|| self.first())
    }

    /// The fit for a value of `--by`.
    pub(super) fn of(&self, label: Option<&str>) -> Result<&dyn Fitted> {
        let Some(label) = label else { return Ok(self.first()) };
        let found = self.labelled().find(|(own, _)| *own == label).map(|(_, fitted)| fitted);
        let remedy = "correct it, or learn the priors again from a table that has it";
        found.ok_or_else(|| Error::new(format!("there is no prior for `{label}` under --by; {remedy}")).at_row(0))
    }

    fn labelled(&self) -> impl Iterator<Item = (&str, &dyn Fitted)> {
        self.0.iter().filter_map(|(label, fitted)| Some((label.as_deref()?, &**fitted)))
    }

    pub fn converged(&self) -> bool {
        self.0.iter().all(|(_, fitted)| fitted.converged())
    }

    pub fn checks(&self) -> Vec<Check> {
        let of_part = |(label, fitted): &Labelled| {
            let place = label.as_ref().map_or(String::new(), |label| format!("For `{label}`: "));
            fitted.checks().into_iter().map(move |check| Check { message: place.clone() + &check.message, ..check })
        };
        self.0.iter().flat_map(of_part).collect()
    }

    pub fn saved(&self, call: &Call) -> Result<Value> {
        if let Some(fitted) = self.single() {
            return fitted.saved(call);
        }
        let saved = |(label, fitted): (&str, &dyn Fitted)| Ok((label.to_string(), fitted.saved(call)?));
        let priors: Map<String, Value> = self.labelled().map(saved).collect::<Result<_>>()?;
        let model = self.first().saved(call)?["model"].take();
        Ok(
            json!({"format": crate::json::NEWEST_FORMAT, "model": model, "by": {"column": call.options.by, "priors": priors}}),
        )
    }

    pub fn fields(&self, tally: &Tally, head: &mut Value) {
        let fill = |fitted: &dyn Fitted, head: &mut Value| {
            head["prior"] = fitted.prior_json().into();
            fitted.fields(tally, head);
        };
        let of_part = |(label, fitted): (&str, &dyn Fitted)| {
            let mut head = json!({"value": label});
            fill(fitted, &mut head);
            head
        };
        match self.single() {
            Some(fitted) => fill(fitted, head),
            None => head["by"] = self.labelled().map(of_part).collect(),
        }
    }

    pub fn summary(&self, call: &Call, tally: &Tally) -> Vec<String> {
        let Some(column) = call.options.by.as_ref().filter(|_| self.single().is_none()) else {
            return self.first().summary(call, tally);
        };
        let mut lines =
            vec![format!("Each of the {} values of `{}` has its own prior.", self.0.len(), column.trim_matches('`'))];
        let of_part = |(label, fitted): (&str, &dyn Fitted)| {
            format!("For `{label}`: {}", fitted.summary(call, &Tally::default()).join(" "))
        };
        lines.extend(self.labelled().take(MOST_DESCRIBED).map(of_part));
        lines.extend((self.0.len() > MOST_DESCRIBED).then(|| "The others are in --json.".into()));
        lines
    }

    pub fn legend(&self, call: &Call, tally: &Tally) -> Option<Vec<String>> {
        self.first().legend(call, tally)
    }
}
