//! The few units of a table that are shown, gathered a batch at a time in constant memory.

use super::arms::Test;
use super::funnel::Yardstick;
use crate::grid::{ENDS, WHOLE};
use wald::numeric::order::SortOn;
use wald::{Column, Distribution, Fit, Frame, Observed, Result, Rows, Tally, Values};

/// The most units in a scatter plot or a histogram.
const SAMPLE: usize = 3000;
/// Those of them whose own priors are kept.
const PRIORS: usize = 1000;
/// The units that are named at the top of a ranking.
const LEADERS: usize = 20;
/// The units that are examined as outliers.
const SUSPECTS: usize = 40;

/// One row's or one sample's results.
#[derive(Clone)]
pub(super) struct Unit {
    /// Its place in the table.
    pub place: usize,
    /// A sample's label and number of observations.
    pub sample: Option<(Option<String>, f64)>,
    /// The usual estimate of θ, and the size that it rests on.
    pub raw: f64,
    pub size: f64,
    /// How many units the row stands for.
    pub frequency: f64,
    /// The estimate of the target, if the results have one.
    pub estimate: f64,
    pub values: Vec<f64>,
    /// Its own prior, if it has one and that was kept.
    pub prior: Option<Distribution>,
}

/// The units with the least keys so far, from the least up.
#[derive(Clone, Default)]
pub(super) struct Shortlist(Vec<(f64, Unit)>);

impl Shortlist {
    /// Considers a batch's units, but for those whose key is NaN.
    fn admit(&mut self, most: usize, count: usize, key: impl Fn(usize) -> f64, unit: impl Fn(usize) -> Unit) {
        self.0.extend(least((0..count).map(|i| (key(i), i)), most).into_iter().map(|(key, i)| (key, unit(i))));
        self.0.sort_on(|listed| listed.0);
        self.0.truncate(most);
    }

    pub fn units(&self) -> Vec<&Unit> {
        self.0.iter().map(|kept| &kept.1).collect()
    }
}

/// What is kept of a table's results for its tables and pictures.
#[derive(Clone, Default)]
pub struct Excerpt {
    /// The totals of all batches.
    pub tally: Tally,
    /// Sentences about how the table was read, which join the summary.
    pub notes: Vec<String>,
    /// What the names of the results start with in tables.
    pub prefix: String,
    pub(super) names: Vec<String>,
    pub(super) meanings: Vec<Values>,
    pub(super) components: Vec<String>,
    pub(super) units: usize,
    /// Those that have results.
    pub(super) present: usize,
    pub(super) first: Vec<Unit>,
    pub(super) last: Vec<Unit>,
    pub(super) highest: Shortlist,
    pub(super) lowest: Shortlist,
    /// The best ranks.
    pub(super) leaders: Shortlist,
    /// The raw values that are furthest out for their size.
    pub(super) suspects: Shortlist,
    /// A fair sample.
    pub(super) sample: Shortlist,
    pub(super) yardstick: Option<Yardstick>,
    /// The posterior, if there is one unit.
    pub(super) posterior: Option<Distribution>,
    /// The first tests' arms, or the first units as one test.
    pub(super) tests: Vec<Test>,
    pictured: bool,
}

/// The column of a frame that an option names.
pub(super) fn named<'a>(fit: &Fit, frame: &Frame<'a>, option: &Option<String>) -> Option<Column<'a>> {
    let name = wald::words::column_name(option.as_ref()?);
    frame.columns.get(fit.plan().needs().iter().position(|need| need.name == name)?).copied()
}

impl Excerpt {
    /// An excerpt that is enough for a terminal, or for pictures and reports too.
    pub fn new(pictured: bool) -> Self {
        Self { pictured, ..Self::default() }
    }

    /// Takes in the next batch, of whose results those in `names` are shown.
    pub fn add(&mut self, fit: &Fit, frame: &Frame, rows: &Rows, names: &[String]) -> Result<()> {
        let (start, count) = (self.units, rows.units());
        let observed = if self.pictured { fit.observed(frame)? } else { Observed::default() };
        let frequencies = match named(fit, frame, &fit.plan().options().freq) {
            Some(Column::Numbers(frequencies)) if rows.samples.is_none() => frequencies,
            _ => &[],
        };
        let columns: Vec<&[f64]> = names.iter().filter_map(|name| rows.distinct(name)).collect();
        let value = |column: Option<&[f64]>, i: usize| column.map_or(f64::NAN, |column| column[rows.place(i)]);
        let estimates = rows.distinct("estimate");
        let unit = |i: usize| Unit {
            place: start + i,
            sample: rows.samples.as_ref().map(|(labels, counts)| (labels.get(i).cloned(), counts[i])),
            raw: observed.raw.get(i).copied().unwrap_or(f64::NAN),
            size: observed.size.get(i).copied().unwrap_or(f64::NAN),
            frequency: frequencies.get(i).copied().unwrap_or(1.0),
            estimate: value(estimates, i),
            values: columns.iter().map(|column| column[rows.place(i)]).collect(),
            prior: None,
        };
        (self.names, self.components) = (names.to_vec(), rows.components.clone());
        self.meanings = names.iter().map(|name| rows.values(name).clone()).collect();
        self.tally.add(rows.tally.clone());
        self.units += count;
        self.first.extend((0..count.min(WHOLE - self.first.len())).map(unit));
        self.last.extend((count.saturating_sub(ENDS)..count).map(unit));
        self.last.drain(..self.last.len().saturating_sub(ENDS));
        if !self.pictured {
            return Ok(());
        }

        let is_present = |i: usize| !value(columns.first().copied(), i).is_nan();
        self.present += (0..count).filter(|&i| is_present(i)).count();
        self.highest.admit(ENDS, count, |i| -value(estimates, i), unit);
        self.lowest.admit(ENDS, count, |i| value(estimates, i), unit);
        let (ranks, chances) = (rows.distinct("rank"), rows.distinct("p_top"));
        self.leaders.admit(LEADERS, count, |i| ranks.map_or(-value(chances, i), |_| value(ranks, i)), unit);
        // Lots from a fixed scramble of the place keep the sample the same however the table is batched.
        let lot = |i: usize| (((start + i) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 11) as f64;
        self.sample.admit(SAMPLE, count, |i| if is_present(i) { lot(i) } else { f64::NAN }, unit);
        self.keep_priors(fit, frame, start)?;
        if start == 0 {
            self.yardstick = Yardstick::of(fit, &observed);
            self.tests = Test::first(fit, frame, rows, &unit);
        }
        if let Some(yardstick) = &self.yardstick {
            let distance = |i: usize| -yardstick.distance(observed.raw[i], observed.size[i]);
            self.suspects.admit(SUSPECTS, observed.raw.len(), distance, unit);
        }
        self.posterior = (self.units == 1).then(|| fit.distribution(frame, 0).ok()).flatten();
        Ok(())
    }

    /// Gives the first of the sample their own priors, if they are from the batch that begins at `start`.
    fn keep_priors(&mut self, fit: &Fit, frame: &Frame, start: usize) -> Result<()> {
        let drawn = self.sample.0.iter_mut().take(PRIORS).map(|drawn| &mut drawn.1);
        let fresh: Vec<&mut Unit> = drawn.filter(|unit| unit.place >= start).collect();
        let priors = fit.own_priors(frame, &fresh.iter().map(|unit| unit.place - start).collect::<Vec<_>>())?;
        fresh.into_iter().zip(priors).for_each(|(unit, prior)| unit.prior = prior);
        Ok(())
    }

    /// The input rows whose cells are shown. There are none if rows were pooled.
    pub fn rows(&self) -> Vec<usize> {
        // A small table's pictures name every unit.
        let all = if self.present <= super::intervals::NAMED { self.sample.units() } else { Vec::new() };
        let listed =
            [&self.highest, &self.lowest, &self.leaders, &self.suspects].into_iter().flat_map(Shortlist::units);
        let arms = self.tests.iter().flat_map(|test| &test.arms).map(|arm| &arm.0);
        let shown = self.first.iter().chain(&self.last).chain(all).chain(listed).chain(arms);
        let mut rows: Vec<usize> = shown.filter(|unit| unit.sample.is_none()).map(|unit| unit.place).collect();
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    /// Where a column is among the results.
    pub(super) fn column(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }

    /// A unit's value in a column, which is NaN if there is no such column.
    pub(super) fn value(&self, unit: &Unit, name: &str) -> f64 {
        self.column(name).map_or(f64::NAN, |column| unit.values[column])
    }
}

/// The `count` least keys with their places, in order, with ties going to the earlier place. NaN is no key.
pub(super) fn least(keyed: impl Iterator<Item = (f64, usize)>, count: usize) -> Vec<(f64, usize)> {
    let (mut kept, mut bar) = (Vec::new(), None);
    let prune = |kept: &mut Vec<(f64, usize)>| {
        kept.sort_on(|kept| kept.0);
        kept.truncate(count);
    };
    for (key, place) in keyed.filter(|keyed| !keyed.0.is_nan()) {
        if bar.is_none_or(|bar| key < bar) {
            kept.push((key, place));
        }
        if kept.len() == 2 * count {
            prune(&mut kept);
            bar = Some(kept[count - 1].0);
        }
    }
    prune(&mut kept);
    kept
}
