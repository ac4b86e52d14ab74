//! The saved form of a prior that moves with precision.

use crate::json::{from_number, range_from_json, range_json};
use crate::learn::{Trend, laws_of, prior_of};
use crate::{Result, Scope, ToJson};
use serde_json::{Value, json};

impl ToJson for Trend {
    fn to_json(&self) -> Value {
        let prior = prior_of(&self.laws).to_json();
        json!({"prior": prior, "sizes": range_json(self.sizes), "shift": self.shift, "stretch": self.stretch})
    }
}

/// The trend that [`Trend::to_json`] wrote.
pub(in crate::command::estimate) fn trend_from_json(scope: &Scope, json: &Value) -> Result<Trend> {
    let trend = Trend {
        laws: laws_of(&scope.prior_from_json(&json["prior"])?)?,
        sizes: range_from_json(&json["sizes"])?,
        shift: from_number(&json["shift"], "shift")?,
        stretch: from_number(&json["stretch"], "stretch")?,
    };
    let ordered = 0.0 < trend.sizes.low && trend.sizes.low < trend.sizes.high;
    let finite = (trend.sizes.high + trend.shift + trend.stretch).is_finite();
    require!(ordered && finite, "its `trend` needs two rising, positive `sizes`, and a finite `shift` and `stretch`");
    Ok(trend)
}
