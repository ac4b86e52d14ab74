//! The posteriors of hidden counts. Truncation changes no posterior, but only the evidence.

use super::HiddenCounts;
use crate::distribution::{Kernel, Parts};
use crate::incomplete::{Priors, Subset};
use crate::model::likelihood_bump;
use crate::posterior::{Answer, Question, Sample, over_units};
use crate::{Belief, Data, Distribution, Interval, Posteriors, Result};
use std::sync::Arc;

/// Up to this many counts, the sum of their conjugate posteriors is quicker than quadrature.
const MOST_SUMMED: f64 = 32.0;

/// The posteriors of a table in which some counts are hidden, or some rows are not listed. A hidden count's evidence is
/// the log of its interval's marginal probability.
pub struct CensoredPosteriors<'a> {
    /// The posteriors that the rows have if `sample` is taken at its word.
    pub plain: &'a dyn Posteriors,
    /// The priors.
    pub priors: Priors<'a>,
    /// Each row's size, and its count or a [stand-in](HiddenCounts::stand_in).
    pub sample: &'a Sample,
    /// What is hidden.
    pub hidden: &'a HiddenCounts,
}

impl HiddenCounts {
    /// The posterior and the evidence, given that a count of this size lies in an interval.
    pub fn update(belief: &Belief, interval: Interval, size: f64) -> Result<(Distribution, f64)> {
        let family = belief.family();
        let possible = family.outcomes(size).interval();
        if interval.covers(possible) {
            return Ok((belief.posterior(Data::NONE)?, 0.0));
        }
        let counts = interval.intersect(possible);
        if belief.is_closed_form() && belief.is_proper() && counts.width() < MOST_SUMMED {
            return by_counts(belief, counts, size);
        }
        // The likelihood is level inside the interval, and falls away at each end as that count's own does.
        let middle = HiddenCounts::stand_in(interval, possible.high);
        let ends = [counts.low, counts.high].into_iter().filter(|end| end.is_finite());
        let bumps: Vec<_> =
            [middle].into_iter().chain(ends).map(|x| likelihood_bump(&**family, Data { x, size })).collect();
        let family = family.clone();
        let likelihood: Kernel = Arc::new(move |points, out| family.add_log_probability(counts, size, points, out));
        belief.update_by(&likelihood, &bumps)
    }
}

/// [`HiddenCounts::update`] as a mixture, with a posterior for each count.
fn by_counts(belief: &Belief, counts: Interval, size: f64) -> Result<(Distribution, f64)> {
    let (family, mut parts) = (belief.family(), Parts::new());
    let mut impossible = None;
    for x in (0..=counts.width() as u32).map(|step| counts.low + f64::from(step)) {
        match belief.update(Data { x, size }, true) {
            Ok((posterior, log_evidence)) => {
                let log = log_evidence + family.log_peak(x, size);
                parts.extend(posterior.parts.into_iter().map(|(weight, part)| (log + weight.ln(), part)));
            }
            Err(error) => impossible = Some(error),
        }
    }
    match impossible.filter(|_| parts.is_empty()) {
        Some(error) => Err(error),
        None => Ok(Distribution::mixture(parts, belief.range(), family.parameters())),
    }
}

impl CensoredPosteriors<'_> {
    /// Puts the hidden counts' answers in the place of their stand-ins'.
    pub fn amend(&self, question: &Question, columns: &mut [Vec<f64>]) -> Result<()> {
        let mut kinds: Vec<Subset> = self.hidden.intervals.iter().map(|_| Subset(Vec::new())).collect();
        for unit in self.units_where(|unit| self.hidden.of_row[unit] != 0).0 {
            kinds[self.hidden.of_row[unit] as usize - 1].0.push(unit);
        }
        for (units, &interval) in kinds.iter().zip(&self.hidden.intervals) {
            units.store(self.given(interval, units, question), columns)?;
        }
        Ok(())
    }

    /// The answers for some units, given that each count lies in one interval.
    fn given(&self, interval: Interval, units: &Subset, question: &Question) -> Result<Vec<Vec<f64>>> {
        let one = |unit: usize, size: f64, out: &mut [f64]| {
            let update = |belief: &Belief| HiddenCounts::update(belief, interval, size);
            let (posterior, log_evidence) = self.priors.update((unit, size), update)?;
            question.describe(&posterior, log_evidence, out)
        };
        let sizes = units.sample(self.sample).size;
        if self.priors.are_own() {
            return over_units(sizes.len(), question.answers.len(), |place, out| {
                one(units.0[place], sizes[place], out)
            });
        }
        // The answers depend on the size alone, so the rows lie on one line of the tiles' plane.
        let line = Sample { x: vec![0.0; sizes.len()], size: sizes };
        question.tiled_by(&**self.priors.common().family(), &line, &|data, out| one(0, data.size, out))
    }

    /// The units that are not missing, among those that pass a test.
    fn units_where(&self, test: impl Fn(usize) -> bool) -> Subset {
        Subset((0..self.units()).filter(|&unit| test(unit) && !self.sample.x[unit].is_nan()).collect())
    }
}

impl Posteriors for CensoredPosteriors<'_> {
    fn units(&self) -> usize {
        self.sample.len()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        let Data { x, size } = self.sample.data(unit);
        let Some(interval) = self.hidden.interval(unit).filter(|_| !x.is_nan()) else { return self.plain.of(unit) };
        Ok(Some(self.priors.update((unit, size), |belief| HiddenCounts::update(belief, interval, size))?.0))
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        let mut columns = self.plain.answer(question)?;
        self.amend(question, &mut columns)?;
        let evidence = question.answers.iter().position(|answer| *answer == Answer::LogEvidence);
        if let (Some(listed), Some(place), true) = (self.hidden.listed, evidence, self.priors.common().is_proper()) {
            let units = self.units_where(|unit| self.sample.size[unit] > 0.0);
            let chances = self.given(listed, &units, &Question { answers: &[Answer::LogEvidence], ..*question })?;
            units.0.iter().zip(&chances[0]).for_each(|(&unit, chance)| columns[place][unit] -= chance);
        }
        Ok(columns)
    }
}
