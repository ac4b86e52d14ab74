//! `--null` and `--fdr`: how likely each unit's claim is to be false, and the units that can be named.

use super::applied::Applied;
use super::call::Call;
use super::method::{Addition, Finding};
use super::rows::Values;
use crate::Result;
use crate::posterior::{false_rates, null_probabilities};
use crate::words::{exact, percent, short};
use serde_json::{Value, json};
use std::sync::Arc;

/// The value that θ may be exactly.
struct Null(f64);

pub(super) fn plan_null(call: &mut Call) -> Result<Option<Arc<dyn Addition>>> {
    Ok(call.options.null.map(|value| Arc::new(Null(value)) as _))
}

impl Addition for Null {
    fn streams(&self) -> bool {
        true
    }

    fn add(&self, applied: &mut Applied) -> Result<()> {
        let found =
            null_probabilities(applied.distinct("--null")?, applied.cost, self.0, &applied.call.options.monitor);
        let [mut at, mut wrong_sign] = found.map_err(|error| applied.blame(applied.layout.blame_first(error)))?;
        applied.forget_with_interval(&mut [&mut at, &mut wrong_sign]);
        applied.push_distinct("lfdr", at);
        applied.push_distinct("lfsr", wrong_sign);
        Ok(())
    }

    fn legend(&self, _call: &Call) -> Vec<String> {
        let value = exact(self.0);
        vec![format!(
            "`lfdr` is the chance that theta is exactly {value}, and `lfsr` the chance that it is not on its likelier side of {value}."
        )]
    }
}

impl Applied<'_> {
    /// Empties the values of the distinct units that have no interval, as under a prior that collapsed to a point.
    fn forget_with_interval(&self, columns: &mut [&mut Vec<f64>]) {
        let Some(lower) = self.rows.distinct("lower") else { return };
        for unit in (0..self.count()).filter(|&unit| lower[self.rows.place(unit)].is_nan()) {
            columns.iter_mut().for_each(|column| column[self.layout.place(unit)] = f64::NAN);
        }
    }
}

/// What selecting a unit asserts.
#[derive(Debug, Clone)]
struct Claim {
    /// The column with its probability, or with that of its being false.
    column: &'static str,
    is_error: bool,
    words: String,
}

struct Select {
    claim: Claim,
    rate: f64,
}

pub(super) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Addition>>> {
    let Some(rate) = call.options.fdr else { return Ok(None) };
    let claim = |column, is_error, words| Claim { column, is_error, words };
    let [above, below] = call.thresholds();
    let best = |top: f64| if top < 1.0 { percent(top) } else { exact(top) };
    let claims = [
        above.map(|value| claim("p_above", false, format!("above {value}"))),
        below.map(|value| claim("p_below", false, format!("below {value}"))),
        call.options.null.map(|value| claim("lfsr", true, format!("on their likelier side of {}", exact(value)))),
        call.options.top.map(|top| claim("p_top", false, format!("among the {} {}", call.best_word(), best(top)))),
    ];
    let claims: Vec<Claim> = claims.into_iter().flatten().collect();
    let [claim] = &claims[..] else {
        refuse!("--fdr selects on one claim; give just one of --above, --below, --null and --top")
    };
    Ok(Some(Arc::new(Select { claim: claim.clone(), rate })))
}

impl Addition for Select {
    fn streams(&self) -> bool {
        false
    }

    fn add(&self, applied: &mut Applied) -> Result<()> {
        applied.distinct("--fdr")?;
        let chances = applied.rows.distinct(self.claim.column).unwrap_or_default();
        let errors: Vec<f64> = chances.iter().map(|&p| if self.claim.is_error { p } else { 1.0 - p }).collect();
        let times = applied.times();
        let rates = false_rates(&errors, &times);
        let total = |keep: &dyn Fn(f64) -> bool, term: &dyn Fn(usize) -> f64| {
            (0..rates.len()).filter(|&i| keep(rates[i])).map(|i| times[i] * term(i)).fold(0.0, |sum, term| sum + term)
        };
        let selection = Selection {
            claim: self.claim.words.clone(),
            rate: self.rate,
            units: total(&|rate| !rate.is_nan(), &|_| 1.0),
            selected: total(&|rate| rate <= self.rate, &|_| 1.0),
            expected_false: total(&|rate| rate <= self.rate, &|i| errors[i]),
        };
        let selected =
            rates.iter().map(|&rate| if rate.is_nan() { rate } else { f64::from(rate <= self.rate) }).collect();
        applied.rows.push("false_rate", rates);
        applied.rows.push("selected", selected);
        applied.rows.set_values("selected", Values::Truths);
        applied.rows.tally.findings.push(Arc::new(selection));
        Ok(())
    }

    fn legend(&self, _call: &Call) -> Vec<String> {
        vec!["`false_rate` is the mean chance of error among a row and all surer ones, and `selected` marks those named.".into()]
    }
}

/// The units that were named.
#[derive(Debug)]
struct Selection {
    claim: String,
    rate: f64,
    units: f64,
    selected: f64,
    expected_false: f64,
}

impl Finding for Selection {
    fn sentences(&self) -> Vec<String> {
        let Self { claim, units, selected, expected_false, .. } = self;
        let (units, rate) = (short(*units), percent(self.rate));
        vec![match *selected {
            0.0 => format!("None of the {units} units can be named as {claim} at a false discovery rate of {rate}."),
            _ => format!(
                "{} of {units} units can be named as {claim} at a false discovery rate of {rate}. Of those, {} are expected to be so, and {} not.",
                short(*selected),
                short(selected - expected_false),
                crate::words::digits(*expected_false, 2)
            ),
        }]
    }

    fn fields(&self, head: &mut Value) {
        let Self { rate, units, selected, expected_false, .. } = self;
        head["selection"] = json!({
            "fdr": rate,
            "units": units,
            "selected": selected,
            "expected_true": selected - expected_false,
            "expected_false": expected_false,
        });
    }
}
