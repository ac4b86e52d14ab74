//! A prior that is hedged for precision: its saved form, and each unit's results under it.

use super::{PriorFit, log_likelihood};
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::method::{Layout, Observed, Units};
use crate::command::estimate::observations::Observations;
use crate::command::estimate::{Detail, Rows};
use crate::json::{from_number, range_from_json, range_json};
use crate::learn::{Hedged, Trend, laws_of, prior_of};
use crate::posterior::Answer;
use crate::{Distribution, Posterior, Posteriors, Result, Scope, ToJson};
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

/// Units under a hedge.
pub(super) struct HedgedUnits<'a> {
    fit: &'a PriorFit,
    call: &'a Call,
    units: &'a Observations<'a>,
    future: Option<Vec<f64>>,
    repeats: Option<&'a [u32]>,
    distinct: Hedged<'a>,
}

impl<'a> HedgedUnits<'a> {
    pub fn new(fit: &'a PriorFit, trend: &'a Trend, input: &'a Input) -> Result<Self> {
        let (call, units, belief) = (input.call, input.observations()?, &fit.belief);
        let future = call.future_sizes(&**belief.family(), input.frame, units.layout())?;
        let (sample, repeats) = units.distinct_under(future.as_deref());
        Ok(Self { fit, call, units, future, repeats, distinct: Hedged { belief, trend, sample } })
    }
}

impl Units for HedgedUnits<'_> {
    fn layout(&self) -> Layout<'_> {
        Layout { repeats: self.repeats, ..self.units.layout() }
    }

    fn posteriors(&self) -> Option<&dyn Posteriors> {
        Some(&self.distinct)
    }

    fn rows(&self, detail: Detail) -> Result<Rows> {
        let (Self { fit, call, units, .. }, layout) = (self, self.layout());
        let more = if detail == Detail::Full { &[Answer::LogEvidence][..] } else { &[] };
        let (mut rows, evidence) = call.describe_with(&self.distinct, &fit.plan.cost, detail, more)?;
        if let Some(evidence) = evidence.first() {
            rows.tally.log_likelihood = log_likelihood(&fit.belief, units, |unit| evidence[layout.place(unit)]);
        }
        call.add_predictions(&**fit.belief.family(), &self.distinct, self.future.as_deref(), &mut rows)?;
        Ok(rows)
    }

    fn observed(&self) -> Observed {
        self.units.observed(&**self.fit.belief.family())
    }

    fn own_prior(&self, unit: usize) -> Option<Distribution> {
        self.distinct.prior_at(self.units.data_at(unit).ok()?.size).ok()
    }

    fn updatable(&self, unit: usize) -> Result<Posterior> {
        let data = self.units.data_at(unit)?;
        Posterior::from_belief(self.distinct.belief_for(&self.fit.prior, data)?, data)
    }
}
