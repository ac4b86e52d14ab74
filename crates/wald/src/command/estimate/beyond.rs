//! How many units lie beyond a threshold. Shrunk estimates understate that, and the posterior probabilities do not.

use super::{Fit, Rows, Tally};
use crate::words::{exact, percent, short};
use serde_json::{Value, json};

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
        doubtful.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        for (p, units) in doubtful {
            if units * excess(p) > slack {
                return (named + slack / excess(p)).floor().abs();
            }
            (named, slack) = (named + units, slack - units * excess(p));
        }
        named
    }
}

impl Fit {
    /// Puts the rows' `p_above` and `p_below` in their tally.
    pub(super) fn count_beyond(&self, rows: &mut Rows, frequency: Option<&[f64]>) {
        rows.tally.beyond = SIDES.map(|side| {
            let Some(at) = rows.names.iter().position(|name| *name == format!("p_{side}")) else {
                return Beyond::default();
            };
            let mut results: Vec<(f64, f64)> = rows.columns[at].iter().map(|&p| (p, 0.0)).collect();
            for unit in 0..rows.units() {
                results[rows.place(unit)].1 += frequency.map_or(1.0, |frequency| frequency[unit]);
            }
            results.retain(|(p, units)| !p.is_nan() && *units > 0.0);
            Beyond(results)
        });
    }

    fn thresholds<'a>(&self, tally: &'a Tally) -> impl Iterator<Item = (&'static str, f64, &'a Beyond)> {
        let values = [self.plan.options.above, self.plan.options.below];
        let sides = SIDES.into_iter().zip(values).zip(&tally.beyond);
        sides.filter_map(|((side, value), beyond)| Some((side, value?, beyond))).filter(|side| side.2.units() > 1.0)
    }

    pub(super) fn beyond_summary(&self, tally: &Tally) -> Vec<String> {
        let sentence = |(side, value, beyond): (&str, f64, &Beyond)| {
            let named = match beyond.discoveries() {
                0.0 => "None".into(),
                1.0 => format!("The one with the highest `p_{side}`"),
                count => format!("The {} with the highest `p_{side}`", short(count)),
            };
            format!(
                "Of {} units, {} are expected to be truly {side} {}. {named} can be named at a false discovery rate of {}.",
                short(beyond.units()),
                short(beyond.expected()),
                exact(value),
                percent(FALSE_DISCOVERY_RATE)
            )
        };
        self.thresholds(tally).map(sentence).collect()
    }

    /// Adds `above` and `below` to what `--json` prints.
    pub(super) fn beyond_json(&self, tally: &Tally, head: &mut Value) {
        for (side, value, beyond) in self.thresholds(tally) {
            head[side] =
                json!({"threshold": value, "expected": beyond.expected(), "discoveries": beyond.discoveries()});
        }
    }
}
