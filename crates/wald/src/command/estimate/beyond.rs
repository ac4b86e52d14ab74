//! How many units lie beyond a threshold. Shrunk estimates understate that, and the posterior probabilities do not.

use super::applied::Applied;
use super::{Fit, Tally};
use crate::words::{percent, short};
use serde_json::{Value, json};
use wald_core::numeric::order::SortOn;

/// The expected share of the named units that are not in truth beyond the threshold.
const FALSE_DISCOVERY_RATE: f64 = 0.05;
/// A very long table's probabilities are kept as the mean of each of this many bins. That leaves the expected number as
/// it is, and moves the number named by far less than the four digits that are printed.
const BINS: usize = 1 << 16;
const SIDES: [&str; 2] = ["above", "below"];

/// Each distinct result's probability of lying beyond a threshold, and the number of units that have it.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Beyond(Vec<(f64, f64)>);

impl Beyond {
    pub fn add(&mut self, next: Self) {
        self.0.extend(next.0);
        if self.0.len() > 4 * BINS {
            let mut bins = vec![(0.0, 0.0); BINS + 1];
            for (p, units) in self.0.drain(..) {
                let bin = &mut bins[(p * BINS as f64) as usize];
                *bin = (bin.0 + p * units, bin.1 + units);
            }
            self.0
                .extend(bins.into_iter().filter(|bin| bin.1 > 0.0).map(|(expected, units)| (expected / units, units)));
        }
    }

    fn units(&self) -> f64 {
        self.0.iter().map(|(_, units)| units).sum()
    }

    fn expected(&self) -> f64 {
        self.0.iter().map(|(p, units)| p * units).sum()
    }

    /// The most units that can be named, from the likeliest down, with a mean probability of error within the rate.
    fn discoveries(&self) -> f64 {
        let excess = |p: f64| (1.0 - p) - FALSE_DISCOVERY_RATE;
        let (safe, mut doubtful): (Vec<_>, Vec<_>) = self.0.iter().copied().partition(|(p, _)| excess(*p) <= 0.0);
        let mut named: f64 = safe.iter().map(|(_, units)| units).sum();
        let mut slack: f64 = safe.iter().map(|(p, units)| -excess(*p) * units).sum();
        doubtful.sort_on(|item| -item.0);
        for (p, units) in doubtful {
            if units * excess(p) > slack {
                return (named + slack / excess(p)).floor().abs();
            }
            (named, slack) = (named + units, slack - units * excess(p));
        }
        named
    }
}

impl Applied<'_> {
    /// The number of units that each result stands for.
    pub fn times(&self) -> Vec<f64> {
        let mut times = vec![0.0; self.rows.columns.first().map_or(0, Vec::len)];
        (0..self.count()).for_each(|unit| times[self.rows.place(unit)] += self.layout.times(unit).max(0.0));
        times
    }

    /// Puts the rows' `p_above` and `p_below` in their tally.
    pub fn count_beyond(&mut self) {
        self.rows.tally.beyond = SIDES.map(|side| {
            let Some(chances) = self.rows.distinct(&format!("p_{side}")) else { return Beyond::default() };
            Beyond(chances.iter().copied().zip(self.times()).filter(|(p, units)| !p.is_nan() && *units > 0.0).collect())
        });
    }
}

impl Fit {
    fn thresholds<'a>(&self, tally: &'a Tally) -> impl Iterator<Item = (&'static str, String, &'a Beyond)> {
        let sides = SIDES.into_iter().zip(self.plan.call.thresholds()).zip(&tally.beyond);
        sides.filter_map(|((side, value), beyond)| Some((side, value?, beyond))).filter(|side| side.2.units() > 1.0)
    }

    pub(super) fn beyond_summary(&self, tally: &Tally) -> Vec<String> {
        let sentence = |(side, value, beyond): (&str, String, &Beyond)| {
            let (units, expected) = (short(beyond.units()), short(beyond.expected()));
            let count = format!("Of {units} units, {expected} are expected to be truly {side} {value}.");
            let named = match beyond.discoveries() {
                _ if self.plan.call.options.fdr.is_some() => return count,
                0.0 => "None".into(),
                1.0 => format!("The one with the highest `p_{side}`"),
                count => format!("The {} with the highest `p_{side}`", short(count)),
            };
            format!("{count} {named} can be named at a false discovery rate of {}.", percent(FALSE_DISCOVERY_RATE))
        };
        self.thresholds(tally).map(sentence).collect()
    }

    /// Adds `above`, `below` and `expected_count` to what `--json` prints.
    pub(super) fn beyond_fields(&self, tally: &Tally, head: &mut Value) {
        let mut total = None;
        for (side, value, beyond) in self.thresholds(tally) {
            let threshold = value.parse::<f64>().map_or(value.into(), Value::from);
            head[side] =
                json!({"threshold": threshold, "expected": beyond.expected(), "discoveries": beyond.discoveries()});
            *total.get_or_insert(0.0) += beyond.expected();
        }
        head["expected_count"] = total.into();
    }
}
