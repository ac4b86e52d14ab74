//! The few units of a table that are shown, gathered a batch at a time in constant memory.

use crate::grid::{ENDS, WHOLE};
use wald::{Fit, Frame, Posterior, Result, Rows, Tally};

/// The most units in a scatter plot or a histogram.
const SAMPLE: usize = 3000;

/// One row's or one sample's results.
#[derive(Clone)]
pub(super) struct Unit {
    /// Its place in the table.
    pub place: usize,
    /// A sample's label and number of observations.
    pub sample: Option<(Option<String>, f64)>,
    pub raw: f64,
    pub values: Vec<f64>,
}

/// What is kept of a table's results for its tables and pictures.
#[derive(Clone, Default)]
pub struct Excerpt {
    /// The totals of all batches.
    pub tally: Tally,
    pub(super) names: Vec<String>,
    pub(super) components: Vec<String>,
    pub(super) units: usize,
    pub(super) first: Vec<Unit>,
    pub(super) last: Vec<Unit>,
    /// The units with the highest estimates, and those with the lowest, each from the extreme inward.
    pub(super) extremes: [Vec<Unit>; 2],
    /// A fair sample of the units, each with the lot that it drew.
    pub(super) sample: Vec<(u64, Unit)>,
    /// The posterior, if there is one unit.
    pub(super) posterior: Option<Posterior>,
    pictured: bool,
}

impl Excerpt {
    /// An excerpt that is enough for a terminal, or for pictures and reports too.
    pub fn new(pictured: bool) -> Self {
        Self { pictured, ..Self::default() }
    }

    /// Takes in the next batch, of whose results those in `names` are shown.
    pub fn add(&mut self, fit: &Fit, frame: &Frame, rows: &Rows, names: &[String]) -> Result<()> {
        let (start, count) = (self.units, rows.units());
        let raw = if self.pictured { fit.raw(frame)? } else { Vec::new() };
        let columns: Vec<&[f64]> = names.iter().filter_map(|name| rows.distinct(name)).collect();
        let unit = |i: usize| Unit {
            place: start + i,
            sample: rows.samples.as_ref().map(|(labels, counts)| (labels.get(i).cloned(), counts[i])),
            raw: raw.get(i).copied().unwrap_or(f64::NAN),
            values: columns.iter().map(|column| column[rows.place(i)]).collect(),
        };
        (self.names, self.components) = (names.to_vec(), rows.components.clone());
        self.tally.add(rows.tally.clone());
        self.units += count;
        self.first.extend((0..count.min(WHOLE - self.first.len())).map(unit));
        self.last.extend((count.saturating_sub(ENDS)..count).map(unit));
        self.last.drain(..self.last.len().saturating_sub(ENDS));
        if !self.pictured {
            return Ok(());
        }
        self.posterior = (self.units == 1).then(|| fit.posterior(frame, 0).ok()).flatten();
        let estimate = |i: usize| columns[0][rows.place(i)];
        let present = || (0..count).filter(|&i| !estimate(i).is_nan());
        for (kept, sign) in self.extremes.iter_mut().zip([-1.0, 1.0]) {
            kept.extend(least(present(), ENDS, |i| sign * estimate(i)).into_iter().map(unit));
            kept.sort_by(|a, b| (sign * a.values[0]).total_cmp(&(sign * b.values[0])));
            kept.truncate(ENDS);
        }
        // Lots from a fixed scramble of the place keep the sample the same however the table is batched.
        let lot = |i: usize| ((start + i) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 11;
        self.sample.extend(least(present(), SAMPLE, |i| lot(i) as f64).into_iter().map(|i| (lot(i), unit(i))));
        self.sample.sort_by_key(|drawn| drawn.0);
        self.sample.truncate(SAMPLE);
        Ok(())
    }
}

/// The `count` places with the least keys, in order, with ties going to the earlier place.
fn least(places: impl Iterator<Item = usize>, count: usize, key: impl Fn(usize) -> f64) -> Vec<usize> {
    let (mut kept, mut bar) = (Vec::new(), None);
    let prune = |kept: &mut Vec<(f64, usize)>| {
        kept.sort_by(|a, b| a.0.total_cmp(&b.0));
        kept.truncate(count);
    };
    for (key, place) in places.map(|place| (key(place), place)) {
        if bar.is_none_or(|bar| key < bar) {
            kept.push((key, place));
        }
        if kept.len() == 2 * count {
            prune(&mut kept);
            bar = Some(kept[count - 1].0);
        }
    }
    prune(&mut kept);
    kept.into_iter().map(|kept| kept.1).collect()
}
