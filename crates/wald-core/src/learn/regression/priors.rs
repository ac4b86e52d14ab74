//! Each unit's own prior under a regression.

use super::design::Design;
use super::{Covariate, Regression};
use crate::learn::form::{Component, ConjugateForm, Mixture};
use crate::learn::likelihood::Block;
use crate::learn::marginal::{BLOCK, Terms};
use crate::learn::{Columns, Kinds, Units, laws_of, prior_of};
use crate::posterior::{Answer, NormalMixture, Question, Sample, over_units};
use crate::{Belief, Data, Distribution, Interval, Law, Likelihood, Posteriors, Prior, Result};
use rayon::prelude::*;

/// A mixture, and how each unit moves and widens it on the link scale.
pub struct UnitPriors {
    form: ConjugateForm,
    mixture: Mixture,
    /// The same as laws, in which an atom keeps its very value.
    common: Vec<(f64, Law)>,
    /// What each unit adds to every centre. It is NaN where a covariate is missing.
    pub shift: Vec<f64>,
    /// Empty if no prior is widened.
    pub widening: Vec<f64>,
}

/// The share of a row's fitted centre that comes from the row itself.
pub(super) fn leverage(variance: f64, information: f64) -> f64 {
    (variance * information).clamp(0.0, 0.95)
}

/// Each row's score and observed information for its shift.
pub(super) fn shifted_terms(units: &Units, mixture: &Mixture, shift: &[f64]) -> Vec<(f64, f64)> {
    let mut out = vec![(0.0, 0.0); units.len()];
    let fill = |(block, joint): &mut (Block, Terms), (index, out): (usize, &mut [(f64, f64)])| {
        let rows = index * BLOCK..index * BLOCK + out.len();
        block.joint(units, mixture, Columns { shift: &shift[rows.clone()], ..units.block(rows) }, joint);
        out.iter_mut().enumerate().for_each(|(i, out)| *out = (joint.centre[i], -joint.centre_centre[i]));
    };
    let scratch = || (Block::new(mixture.len()), Terms::ZERO);
    out.par_chunks_mut(BLOCK).enumerate().with_min_len(32).for_each_init(scratch, fill);
    out
}

impl Regression {
    /// The priors of these units. A factor's codes must be places in its effect's levels.
    ///
    /// Under the default, a unit's prior is widened by the variance v of its fitted centre. The unit also helped to fit
    /// that centre, and must not count twice, so one Newton step takes it out again: v becomes v/(1 − h) at leverage h,
    /// and the centre moves back by that times the unit's score. For normal rows the posterior is then exactly the one
    /// that integrates over the coefficients. For a new row it is the one that leaves them as they are.
    pub fn priors(
        &self,
        prior: &Prior,
        family: &dyn Likelihood,
        covariates: &[Covariate],
        sample: &Sample,
        kinds: Option<&Kinds>,
    ) -> Result<UnitPriors> {
        let (form, design) = (ConjugateForm::of(family)?, Design::new(&self.terms, covariates, sample.len()));
        let common = laws_of(prior)?;
        let part = |law: Law| match law {
            // A point by itself is a fit that collapsed, and moves.
            Law::Point(value) if common.len() > 1 => Component::atom(form.link(value)),
            _ => form.of_law(law),
        };
        let mixture: Mixture = common.iter().map(|&(weight, law)| (weight, part(law))).collect();
        let mut shift = design.shifts(&self.unknowns(&design.layout));
        let mut widening = if self.covariance.is_empty() { Vec::new() } else { design.variances(&self.covariance) };
        if !widening.is_empty() {
            let rows = Units::new(form, sample.x[..].into(), sample.size[..].into(), None).of_kinds(kinds, None);
            let terms = shifted_terms(&rows, &mixture, &shift);
            let units = shift.iter_mut().zip(&mut widening).zip(terms).enumerate();
            for (_, ((shift, variance), (score, information))) in units.filter(|unit| form.informs(sample.data(unit.0)))
            {
                *variance = variance.max(0.0) / (1.0 - leverage(*variance, information));
                *shift -= (*variance * score).max(-3.0 * variance.sqrt()).min(3.0 * variance.sqrt());
            }
        }
        Ok(UnitPriors { form, mixture, common, shift, widening })
    }
}

impl UnitPriors {
    /// The laws before any unit moves them.
    pub fn common(&self) -> Vec<(f64, Law)> {
        self.common.clone()
    }

    /// One component's law for one unit.
    pub fn law(&self, component: usize, unit: usize) -> Law {
        let part = self.mixture[component].1;
        if part.is_atom() {
            return self.common[component].1;
        }
        let moved = Component { centre: self.form.within_reach(part.centre + self.shift[unit]), ..part };
        self.form.law(self.widening.get(unit).map_or(moved, |variance| self.form.widened(moved, *variance)))
    }

    /// One unit's laws.
    pub fn laws(&self, unit: usize) -> Vec<(f64, Law)> {
        self.mixture.iter().enumerate().map(|(k, part)| (part.0, self.law(k, unit))).collect()
    }

    /// One unit's prior.
    pub fn prior(&self, unit: usize) -> Prior {
        prior_of(&self.laws(unit))
    }

    /// If each prior is one conjugate law: an improper prior common to all units, and data that give each the same
    /// posterior from it. The units' own priors have become pseudo-observations.
    pub fn as_data(&self, family: &dyn Likelihood, sample: &Sample) -> Option<(Law, Sample)> {
        if !matches!(self.mixture[..], [(_, only)] if !only.is_point()) {
            return None;
        }
        let of_unit = |unit: usize| {
            let (data, prior) = (sample.data(unit), self.law(0, unit));
            let data = match data.size {
                _ if data.x.is_nan() || data.size.is_infinite() => data,
                0.0 => self.form.as_data(prior),
                _ => family.update(prior, data).map_or(data, |posterior| self.form.as_data(posterior)),
            };
            (data.x, data.size)
        };
        let mut data = Sample { x: vec![0.0; sample.len()], size: vec![0.0; sample.len()] };
        let units = data.x.par_iter_mut().zip(&mut data.size).enumerate().with_min_len(4096);
        units.for_each(|(unit, (x, size))| (*x, *size) = of_unit(unit));
        Some((self.form.ignorance(), data))
    }
}

/// The posteriors of units that each have a prior of their own.
pub struct UnitPosteriors<'a> {
    /// The units' priors.
    pub priors: &'a UnitPriors,
    /// The prior before any unit moves it, which gives the family and the range.
    pub common: &'a Belief,
    /// Each unit's data.
    pub sample: &'a Sample,
}

impl UnitPosteriors<'_> {
    /// One unit's prior, bound to the family and the range. An exact or a missing unit has no use for its own.
    pub fn belief(&self, unit: usize) -> Result<Belief> {
        let (Data { x, size }, range) = (self.sample.data(unit), self.common.range());
        let prior = match self.priors.prior(unit) {
            _ if size.is_infinite() || x.is_nan() => return Ok(self.common.clone()),
            Prior::Law(Law::Point(value)) => Law::Point(range.clip(value)).into(),
            prior => prior,
        };
        Belief::new(&prior, self.common.family(), range)
    }

    /// If each prior is one conjugate law: one belief for all, and data that give each unit its posterior from it.
    pub fn as_common(&self) -> Result<Option<(Belief, Sample)>> {
        let family = self.common.family();
        let bound = |(law, data): (Law, Sample)| Ok((Belief::new(&law.into(), family, self.common.range())?, data));
        self.priors.as_data(&**family, self.sample).map(bound).transpose()
    }
}

impl Posteriors for UnitPosteriors<'_> {
    fn units(&self) -> usize {
        self.sample.len()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        let data = self.sample.data(unit);
        (!data.x.is_nan()).then(|| self.belief(unit)?.posterior(data)).transpose()
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        let Self { priors, common, sample } = self;
        let general = |unit: usize, out: &mut [f64]| question.answer(&self.belief(unit)?, sample.data(unit), out);
        // Pseudo-observations give the posterior, but not the evidence.
        if !question.answers.contains(&Answer::LogEvidence)
            && let Some((belief, data)) = self.as_common()?
        {
            return question.columns(&belief, &data);
        }
        let moves = Some([&priors.shift[..], &[], &priors.widening]);
        match NormalMixture::new(&priors.common, question, moves).filter(|_| common.range() == Interval::LINE) {
            Some(normals) => normals.columns(question, sample, &general),
            None => over_units(sample.len(), question.answers.len(), general),
        }
    }
}
