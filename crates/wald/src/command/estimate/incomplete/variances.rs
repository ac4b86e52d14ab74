//! How the variances were moderated: in words, as JSON, and in a saved file.

use crate::Result;
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::observations::Reading;
use crate::incomplete::VariancePrior;
use crate::json::{NEWEST_FORMAT, from_number};
use crate::spec::Saved;
use crate::words::{digits, short};
use serde_json::{Value, json};

/// The variances' prior, with what was found on the way to it.
pub(in crate::command::estimate) struct Moderation {
    pub prior: VariancePrior,
    /// Whether they are those of raw rows, and not squared standard errors.
    of_rows: bool,
    /// The skewness of raw rows, if it is clearly not 0.
    skewness: Option<f64>,
}

/// What the variances are of, as JSON says it.
fn subject(of_rows: bool) -> &'static str {
    if of_rows { "rows" } else { "estimates" }
}

impl Moderation {
    /// How an input's variances are moderated, if they are. `learnt` says that its own rows showed that.
    pub fn of(input: &Input, learnt: bool) -> Result<Option<Self>> {
        let Some(&prior) = input.variances.get() else { return Ok(None) };
        let raw = learnt.then(|| input.observations()).transpose()?.and_then(|units| units.inexact.raw());
        let skewness = raw.and_then(|raw| raw.skewness);
        Ok(Some(Self { prior, of_rows: matches!(input.call.reading, Reading::Raw { .. }), skewness }))
    }

    /// The prior in a saved file, if it holds one for variances of this kind.
    pub fn saved(saved: &Saved, of_rows: bool) -> Result<Option<VariancePrior>> {
        let json = &saved.json["variances"];
        if json["of"] != subject(of_rows) {
            return Ok(None);
        }
        let read = || {
            let field = |name: &str| from_number(&json[name], name);
            let prior = VariancePrior { df: field("df")?, scale: field("scale")?, power: field("power")? };
            let sound = prior.df > 0.0
                && prior.df.is_finite()
                && prior.scale.is_normal()
                && prior.scale > 0.0
                && prior.power.is_finite();
            require!(
                sound,
                "its `variances` need a `df`, a `scale` and a `power` that are finite, and the first two positive"
            );
            Ok(prior)
        };
        read().map(Some).map_err(|error| saved.damaged(error))
    }

    fn json(&self) -> Value {
        let VariancePrior { df, scale, power } = self.prior;
        json!({"of": subject(self.of_rows), "df": df, "scale": scale, "power": power})
    }

    pub fn save(&self, saved: &mut Value) {
        saved["format"] = NEWEST_FORMAT.into();
        saved["variances"] = self.json();
    }

    pub fn fields(&self, head: &mut Value) {
        head["variances"] = self.json();
        head["variances"]["sd"] = self.prior.scale.sqrt().into();
        head["variances"]["skewness"] = self.skewness.into();
    }

    pub fn sentences(&self, call: &Call) -> Vec<String> {
        let VariancePrior { df, scale, power } = self.prior;
        let (sd, gained) = (short(scale.sqrt()), digits(df, 3));
        let row = if call.options.weights.is_some() { "a row of weight 1" } else { "a row" };
        let moderated = match power {
            _ if self.of_rows => format!("Each group's variance is moderated towards that of {row} with sd {sd}"),
            0.0 => format!("Each standard error is moderated towards {sd}"),
            _ => format!(
                "Each squared standard error is moderated towards {} x (df + 1)^{}",
                short(scale),
                digits(power, 3)
            ),
        };
        let skewed = self.skewness.map(|skewness| {
            let skewness = digits(skewness, 2);
            format!("The rows are skewed (skewness {skewness}), so a small group's own variance is trusted less.")
        });
        [format!("{moderated}, which adds {gained} degrees of freedom to its own.")].into_iter().chain(skewed).collect()
    }
}
