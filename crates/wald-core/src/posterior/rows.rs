//! The same question for every row of a table, at far less than the cost of each row by itself.
//!
//! Repeated rows are answered once. The answers are smooth in the data, so many distinct rows are read off checked
//! Chebyshev tiles.

use super::plane::Plane;
use crate::distribution::{Distribution, Tails};
use crate::loss::{BayesAction, Cost};
use crate::model::{Data, Likelihood};
use crate::numeric::memory::zeros;
use crate::numeric::threads::Share;
use crate::numeric::tiles::{self, Outputs, Site};
use crate::prior::Belief;
use crate::{Monitor, Result};
use rayon::prelude::*;

/// Past this many values of a discrete θ, one row's posterior is work enough for a vector.
const MOST_MASSES: usize = 2000;

/// The data of many rows, as columns. A missing row has a NaN in `x`.
#[derive(Debug, Clone, Default)]
pub struct Sample {
    pub x: Vec<f64>,
    pub size: Vec<f64>,
}

impl Sample {
    pub fn len(&self) -> usize {
        self.x.len()
    }

    pub fn is_empty(&self) -> bool {
        self.x.is_empty()
    }

    pub fn data(&self, row: usize) -> Data {
        Data { x: self.x[row], size: self.size[row] }
    }
}

/// One number about a row's posterior.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Answer {
    /// The Bayes action.
    Estimate,
    ExpectedLoss,
    /// The target's sd.
    Sd,
    /// A quantile of the target.
    Quantile(Tails),
    /// P(target > value).
    Above(f64),
    /// P(target < value).
    Below(f64),
    /// ln ∫ e^−deviance dΛ.
    LogEvidence,
}

impl Answer {
    fn decides(self) -> bool {
        matches!(self, Self::Estimate | Self::ExpectedLoss)
    }
}

/// What is asked of every row.
pub struct Question<'a> {
    pub cost: &'a Cost,
    pub answers: &'a [Answer],
    pub monitor: &'a Monitor,
}

impl Question<'_> {
    /// The answers for one row.
    pub fn answer(&self, belief: &Belief, data: Data, out: &mut [f64]) -> Result<()> {
        if data.x.is_nan() {
            out.fill(f64::NAN);
            return Ok(());
        }
        let (posterior, log_evidence) = belief.update(data, self.answers.contains(&Answer::LogEvidence))?;
        self.describe(&posterior, log_evidence, out)
    }

    /// The answers for one posterior.
    pub fn describe(&self, posterior: &Distribution, log_evidence: f64, out: &mut [f64]) -> Result<()> {
        self.monitor.check()?;
        if let Some(cost) = &self.cost.near(posterior)? {
            return Question { cost, ..*self }.describe(posterior, log_evidence, out);
        }
        let target = &self.cost.target;
        let closed = target.is_identity()
            && matches!(
                self.cost.bayes_action,
                BayesAction::Mean | BayesAction::Quantile { .. } | BayesAction::Window(_)
            );
        posterior.check_resolved(!closed)?;
        let wants = |answer: Answer| self.answers.contains(&answer);
        let (action, expected_loss) =
            if wants(Answer::ExpectedLoss) || wants(Answer::Estimate) && self.cost.bayes_action == BayesAction::Mean {
                self.cost.decide(posterior).map(|decision| (decision.action, decision.expected_loss))?
            } else {
                (if wants(Answer::Estimate) { self.cost.action(posterior)? } else { f64::NAN }, f64::NAN)
            };
        for (out, answer) in out.iter_mut().zip(self.answers) {
            *out = match *answer {
                Answer::Estimate => action,
                Answer::ExpectedLoss => expected_loss,
                Answer::Sd => {
                    let known = self.cost.bayes_action == BayesAction::Mean && expected_loss.is_normal();
                    let sd = if known { expected_loss.sqrt() } else { target.moments(posterior)?.1 };
                    if sd.is_finite() { sd } else { f64::NAN }
                }
                Answer::Quantile(at) => target.quantile(posterior, at),
                Answer::Above(value) => target.tails(posterior, value).above,
                Answer::Below(value) => target.tails(posterior, value.next_down()).below,
                Answer::LogEvidence => log_evidence,
            };
        }
        Ok(())
    }

    /// Whether an answer needs an action that has no closed form.
    pub(super) fn searches(&self) -> bool {
        !self.cost.has_closed_form() && self.answers.iter().any(|answer| answer.decides())
    }

    /// A column for each answer.
    pub fn columns(&self, belief: &Belief, sample: &Sample) -> Result<Vec<Vec<f64>>> {
        if belief.family().has_discrete_parameter() {
            // Such a likelihood has no meaning between the counts, where tiles would ask for it.
            let atoms = (belief.components() <= MOST_MASSES).then(|| belief.point_masses()).flatten();
            let one = |row: usize, out: &mut [f64]| self.answer(belief, sample.data(row), out);
            let together = atoms.and_then(|atoms| self.under_masses(belief, atoms, sample));
            return together.unwrap_or_else(|| over_units(sample.len(), self.answers.len(), one));
        }
        let laws = (sample.len() > 1 && belief.is_closed_form()).then(|| belief.distribution().ok()?.laws()).flatten();
        if let Some(mixture) = laws.and_then(|laws| super::NormalMixture::new(&laws, self, None)) {
            return mixture.columns(self, sample, &|row, out| self.answer(belief, sample.data(row), out));
        }
        if let Some(columns) = self.by_scaling(belief, sample) {
            return columns;
        }
        if let Some(columns) = belief.point_masses().and_then(|atoms| self.under_masses(belief, atoms, sample)) {
            return columns;
        }
        let (decided, described): (Vec<Answer>, Vec<Answer>) = self.answers.iter().partition(|answer| answer.decides());
        // An action that is searched for is costly, and need not share the small tiles that a rough quantile takes.
        if !self.searches() || !belief.is_closed_form() || described.is_empty() {
            return self.tiled(belief, sample);
        }
        let mut decided =
            Question { answers: &[decided, vec![Answer::Sd]].concat(), ..*self }.tiled(belief, sample)?.into_iter();
        let mut described = Question { answers: &described, ..*self }.columns(belief, sample)?.into_iter();
        Ok(self
            .answers
            .iter()
            .filter_map(|answer| if answer.decides() { decided.next() } else { described.next() })
            .collect())
    }

    fn tiled(&self, belief: &Belief, sample: &Sample) -> Result<Vec<Vec<f64>>> {
        self.tiled_by(&**belief.family(), sample, &|data, out| self.answer(belief, data, out))
    }

    /// A column for each answer, from a function that gives one row's answers and is smooth in the data.
    pub(crate) fn tiled_by(&self, family: &dyn Likelihood, sample: &Sample, f: RowFunction) -> Result<Vec<Vec<f64>>> {
        let signed = self.cost.target.hull().low < 0.0;
        let floors = |values: &[f64]| {
            // An answer that may cross 0 is held to a share of the posterior's spread, not of itself.
            let sd = self.answers.iter().position(|answer| *answer == Answer::Sd).map_or(0.0, |i| values[i]);
            let spread = if signed && sd > 0.0 { sd } else { 0.0 };
            let floor = |answer: &Answer| match answer {
                Answer::Estimate | Answer::Quantile(_) => spread,
                Answer::LogEvidence => 1.0,
                _ => 0.0,
            };
            self.answers.iter().map(floor).collect()
        };
        over_rows(family, sample, self.answers.len(), f, &floors)
    }
}

/// `width` columns from a vector kernel, which is given the first row of a stretch and fills in its part of each.
/// A row for which it leaves a value that is not finite gets those of `general`.
pub fn over_stretches(
    (rows, width): (usize, usize),
    stretch: usize,
    kernel: impl Fn(usize, &mut [&mut [f64]]) -> Result<()> + Sync,
    general: impl Fn(usize, &mut [f64]) -> Result<()> + Sync,
) -> Result<Vec<Vec<f64>>> {
    let mut columns: Vec<Vec<f64>> = (0..width).map(|_| zeros(rows)).collect();
    let mut stretches: Vec<Vec<&mut [f64]>> = (0..rows.div_ceil(stretch)).map(|_| Vec::new()).collect();
    for column in &mut columns {
        stretches.iter_mut().zip(column.chunks_mut(stretch)).for_each(|(stretch, part)| stretch.push(part));
    }
    let fill = |(index, mut out): (usize, Vec<&mut [f64]>)| {
        let (first, mut values) = (index * stretch, vec![0.0; width]);
        kernel(first, &mut out)?;
        let unanswered =
            |column: &&mut [f64]| vectorised!(column.iter().filter(|value| !value.is_finite()).count()) > 0;
        for row in 0..if out.iter().any(unanswered) { out[0].len() } else { 0 } {
            if !out.iter().all(|column| column[row].is_finite()) {
                general(first + row, &mut values).map_err(|error| error.at_row(first + row))?;
                out.iter_mut().zip(&values).for_each(|(column, value)| column[row] = *value);
            }
        }
        Ok(())
    };
    stretches.into_iter().enumerate().shared_map(1, fill).find(Result::is_err).unwrap_or(Ok(()))?;
    Ok(columns)
}

/// `width` columns, from a function that fills in one unit's values. The error is that of the first unit to fail.
pub fn over_units(
    units: usize,
    width: usize,
    fill: impl Fn(usize, &mut [f64]) -> Result<()> + Sync,
) -> Result<Vec<Vec<f64>>> {
    let mut values = vec![f64::NAN; units * width];
    let outcomes = values.par_chunks_mut(width).enumerate().with_min_len(16);
    let one = |(unit, out)| fill(unit, out).map_err(|error| error.at_row(unit));
    outcomes.map(one).find_first(Result::is_err).unwrap_or(Ok(()))?;
    Ok((0..width).map(|k| values.iter().skip(k).step_by(width).copied().collect()).collect())
}

/// Gives the outputs of one row.
pub type RowFunction<'a> = &'a (dyn Fn(Data, &mut [f64]) -> Result<()> + Sync);

/// `width` columns of outputs that are smooth in the data for the most part. `f` must accept fractional counts.
/// `floors` gives, for a row's outputs, the size below which each one's error need not be relative, or 0.
pub fn over_rows(
    family: &dyn Likelihood,
    sample: &Sample,
    width: usize,
    f: RowFunction,
    floors: &(dyn Fn(&[f64]) -> Vec<f64> + Sync),
) -> Result<Vec<Vec<f64>>> {
    let plane = Plane::of(family, sample);
    let site = |(index, (&x, &size)): (usize, (&f64, &f64))| Site {
        place: plane.place(Data { x, size }),
        index: index as u32,
    };
    let mut sites: Vec<Site> = sample.x.par_iter().zip(&sample.size).enumerate().with_min_len(4096).map(site).collect();
    // Rows that are missing, empty or exact lie off the plane, and go last.
    let mut regular = 0;
    for i in 0..sites.len() {
        if (sites[i].place[0] + sites[i].place[1]).is_finite() {
            sites.swap(i, regular);
            regular += 1;
        }
    }
    let mut columns: Vec<Vec<f64>> = (0..width).map(|_| zeros(sample.len())).collect();
    let sink = tiles::Sink::new(&mut columns);
    let smooth = |place: [f64; 2]| -> Option<Outputs> {
        let mut values = vec![0.0; width];
        f(plane.data(place)?, &mut values).ok()?;
        Some(values.iter().copied().zip(floors(&values)).collect())
    };
    let direct = |row: u32, out: &mut [f64]| f(sample.data(row as usize), out).map_err(|e| e.at_row(row as usize));
    let (regular, special) = sites.split_at_mut(regular);
    let outcomes = [
        tiles::evaluate(regular, &sink, 24, &smooth, &direct),
        tiles::evaluate(special, &sink, usize::MAX, &smooth, &direct),
    ];
    outcomes.into_iter().filter_map(Result::err).min_by_key(|error| error.row).map_or(Ok(()), Err)?;
    Ok(columns)
}
