//! Problems and rules as JSON.

use super::{ToJson, number, numbers, range_json};
use crate::rule::Form;
use crate::{Bracket, Estimator, Problem, Result};
use serde_json::{Value, json};

/// The version of a saved file that the first release can read.
pub(crate) const FORMAT: u64 = 1;
/// The version of one that it would misread. Every released version must stay readable.
pub(crate) const NEWEST_FORMAT: u64 = 2;

/// An object as a saved file, which opens with its version.
pub(crate) fn with_format(format: u64, mut object: Value) -> Value {
    object.as_object_mut().map(|fields| fields.shift_insert(0, "format".into(), format.into()));
    object
}

impl ToJson for Bracket {
    fn to_json(&self) -> Value {
        json!({"lower": number(self.lower), "upper": number(self.upper)})
    }
}

impl ToJson for Problem {
    fn to_json(&self) -> Value {
        json!({
            "model": self.model.to_string(),
            "n": self.model.n,
            "loss": self.cost.loss.to_string(),
            "target": self.cost.target().to_string(),
            "range": range_json(self.range()),
        })
    }
}

impl ToJson for Form {
    fn to_json(&self) -> Value {
        match self {
            Self::Raw => json!({"form": "raw"}),
            Self::Mle => json!({"form": "mle"}),
            Self::Typed(rule) => json!({"form": "expression", "expression": rule.text}),
            Self::Bayes(prior, _) => json!({"form": "bayes", "prior": prior.to_json()}),
            Self::Atoms(atoms) => json!({"form": "bayes", "prior": atoms.prior().to_json()}),
            Self::Polyline(line) => json!({"form": "values", "x": numbers(&line.x), "estimate": numbers(&line.action)}),
            Self::Steps(steps) => json!({"form": "steps", "cuts": numbers(&steps.cuts), "lotteries": steps.lotteries}),
            Self::Blend(blend) => json!({
                "form": "blend",
                "inner": blend.inner.to_json(),
                "outer": blend.outer.to_json(),
                "share": blend.share,
                "within": range_json(blend.within),
                "reach": range_json(blend.reach),
            }),
        }
    }
}

/// A rule with its model, loss and range, as `--save` writes it and `@file` reads it.
pub fn saved_rule(rule: &Estimator) -> Result<Value> {
    let own = rule.typed().1 || rule.problem.cost.calls_out();
    require!(!own, "a rule that rests on a function of the caller's cannot be saved; type it as an expression");
    let mut saved = with_format(FORMAT, rule.problem.to_json());
    saved["rule"] = rule.form.to_json();
    Ok(saved)
}
