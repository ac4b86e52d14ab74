//! `--holdout`: the estimates scored against later data in the same rows.

use super::applied::Applied;
use super::call::{Call, Input};
use super::method::{Addition, Finding};
use crate::posterior::{Holdout, Sample, Score};
use crate::spec::{Formula, ModelSpec};
use crate::words::{percent, short};
use crate::{Data, Result, SharedFamily};
use serde_json::{Value, json};
use std::sync::Arc;

/// The formula of the later data.
struct Later(Formula, SharedFamily);

pub(super) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Addition>>> {
    let Some(text) = call.options.holdout.clone() else { return Ok(None) };
    let formula = call.with_columns(|scope, names| scope.formula(&text, names)).map_err(|e| e.within("--holdout"))?;
    let ModelSpec::One { family, .. } = &formula.likelihood else {
        refuse!("--holdout needs a model with one parameter and a known argument, such as normal(se)")
    };
    if let ModelSpec::One { family: own, .. } = &call.formula.likelihood {
        let (both_locations, own, later) = (own.is_location() && family.is_location(), own.name(), family.name());
        require!(
            own == later || both_locations,
            "--holdout is for `{later}`, and the estimates are for `{own}`; use the same model"
        );
    }
    call.mark_counts(&formula);
    Ok(Some(Arc::new(Later(formula.clone(), family.clone()))))
}

impl Later {
    /// Each unit's later data. A sample's is that of its rows, pooled.
    fn sample(&self, applied: &Applied) -> Result<Sample> {
        let mut call = applied.call.clone();
        (call.formula, call.options.pool) = (self.0.clone(), false);
        call.pooled_by.clear();
        call.reading = Default::default();
        let rows = Input::new(&call, applied.frame)?.read_observations()?.sample;
        let Some((groups, _)) = applied.layout.samples else { return Ok(rows) };
        let mut pooled: Vec<Option<Data>> = vec![None; groups.count];
        for (row, group) in
            (0..rows.len()).filter(|&row| !rows.x[row].is_nan()).filter_map(|row| Some((row, groups.of(row)?)))
        {
            pooled[group] = Some(pooled[group].unwrap_or(Data::NONE).pool(rows.data(row), self.1.pooling()));
        }
        let (x, size) = pooled.iter().map(|data| data.map_or((f64::NAN, 0.0), |data| (data.x, data.size))).unzip();
        Ok(Sample { x, size })
    }
}

impl Addition for Later {
    fn streams(&self) -> bool {
        false
    }

    fn add(&self, applied: &mut Applied) -> Result<()> {
        let (posteriors, later) =
            (applied.each("--holdout")?, self.sample(applied).map_err(|e| e.within("--holdout"))?);
        if applied.count() == 0 {
            return Ok(());
        }
        let (observed, level) = (applied.units.observed(), applied.call.level());
        // Any other estimate is not of θ, so the posterior mean stands for it.
        let estimates = applied
            .rows
            .column("estimate")
            .filter(|_| applied.cost.target.is_identity() && applied.call.target_of_row.is_none());
        let holdout = Holdout {
            family: &self.1,
            posteriors: &posteriors,
            estimates: estimates.as_deref(),
            raw: &observed.raw,
            size: &observed.size,
            frequency: applied.layout.frequency,
            later: &later,
            level,
        };
        let (overall, thirds) = holdout.scores(&applied.call.options.monitor).map_err(|error| applied.blame(error))?;
        applied.rows.tally.findings.push(Arc::new(Scores { level, overall, thirds }));
        Ok(())
    }
}

#[derive(Debug)]
struct Scores {
    level: f64,
    overall: Score,
    /// From the least precise units to the most. There are none if all are as precise, or are too few.
    thirds: Vec<Score>,
}

impl Finding for Scores {
    fn sentences(&self) -> Vec<String> {
        let [estimate, raw, mean] = self.overall.rmse.map(short);
        let [covered, raw_covered, mean_covered] = self.overall.coverage.map(percent);
        let mut lines = vec![
            format!(
                "On the later data of {} units, the root mean squared error is {estimate}, against {raw} for the raw values and {mean} for the grand mean.",
                short(self.overall.units)
            ),
            format!(
                "The {} intervals for the later values cover {covered} of them, against {raw_covered} and {mean_covered}.",
                percent(self.level)
            ),
        ];
        lines.extend(["least precise", "middle", "most precise"].iter().zip(&self.thirds).map(|(name, score)| {
            let [estimate, raw, mean] = score.rmse.map(short);
            format!(
                "In the {name} third: error {estimate}, against {raw} and {mean}; coverage {}.",
                percent(score.coverage[0])
            )
        }));
        lines
    }

    fn fields(&self, head: &mut Value) {
        let of = |score: &Score| {
            let part = |i: usize| json!({"rmse": score.rmse[i], "coverage": score.coverage[i]});
            json!({"units": score.units, "estimate": part(0), "raw": part(1), "grand_mean": part(2)})
        };
        let mut holdout = of(&self.overall);
        holdout["thirds"] = self.thirds.iter().map(&of).collect();
        head["holdout"] = holdout;
    }
}
