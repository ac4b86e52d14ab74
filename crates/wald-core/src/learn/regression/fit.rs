//! The coefficients: by maximum likelihood for a conjugate prior, and in turns with the mixture for the default.

use super::Fitted;
use super::design::{Dense, Design};
use super::priors::{leverage, shifted_terms};
use crate::learn::ascent::{Local, Summit, ascend};
use crate::learn::coarse::MOST_THINNED;
use crate::learn::conjugate::{WIDEST, beats_point, centre_reach, scan, tolerance};
use crate::learn::form::{Component, ConjugateForm, Mixture};
use crate::learn::kinds::Columns;
use crate::learn::likelihood::{Block, of_component};
use crate::learn::marginal::Terms;
use crate::learn::units::Units;
use crate::learn::{Atoms, Coarse, Training, blend};
use crate::numeric::threads::Share;
use crate::{Interval, Result};
use std::ops::Range;

/// On a log or logit scale, the prior sd of a standardised coefficient under the default. It keeps one finite where
/// a covariate separates the zeros from the rest.
const COEFFICIENT_SD: f64 = 2.5;
/// How many of the raw estimates' sds from their centre an outlier lies.
const OUTLYING: f64 = 8.0;
const MOST_ROUNDS: usize = 24;
const ROUNDS_WITH_AN_ATOM: usize = 3;
/// The most rows that the first guess at a conjugate prior is taken from.
const ROWS_FOR_A_START: usize = 50_000;
/// The gain for each unit that ends a first, rough climb, and each round's climb under the default.
const ROUGH_GAIN: f64 = 1e-3;
const ROUND_GAIN: f64 = 1e-7;

pub(super) struct Fitter<'a> {
    pub units: &'a Units<'a>,
    pub design: &'a Design<'a>,
    pub training: &'a Training<'a>,
}

impl Fitter<'_> {
    /// The place of the last unknown, which is added to every component's spread.
    fn spread(&self) -> usize {
        self.design.layout.unknowns
    }

    fn likelihood(&self, mixture: &Mixture, at: &[f64]) -> Local {
        let (units, design, change) = (self.units, self.design, at[self.spread()]);
        let mixture: Mixture = mixture.iter().map(|&(w, part)| (w, part.moved(0.0, change))).collect();
        let too_wide = units.form != ConjugateForm::Normal && change > 0.0 && mixture[0].1.spread > WIDEST;
        if too_wide || self.training.monitor.check().is_err() {
            return Local { value: f64::NEG_INFINITY, ..Local::zero(at.len()) };
        }
        let scratch = || (design.dense(), Block::new(mixture.len()), Terms::ZERO);
        let add = |rows: Range<usize>, (dense, block, joint): &mut (Dense, Block, Terms), sums: &mut [f64]| {
            let shift = design.load(rows.clone(), at, dense);
            block.joint(units, &mixture, Columns { shift: &shift[..rows.len()], ..units.block(rows.clone()) }, joint);
            design.add(rows.clone(), dense, units.weights(rows), joint, sums);
        };
        Local::from_sums(units.sum(Local::width(at.len()), scratch, add), at.len())
    }

    /// The best unknowns but the `pinned`, where each has a normal prior about 0 with this precision.
    fn climb(
        &self,
        mixture: &Mixture,
        at: Vec<f64>,
        pinned: &[usize],
        precisions: &[f64],
        tolerance: f64,
    ) -> Result<Summit> {
        let objective = |at: &[f64]| {
            let mut local = self.likelihood(mixture, at);
            for (i, precision) in precisions.iter().enumerate() {
                local.add(i, [-0.5 * precision * at[i] * at[i], -precision * at[i], -precision]);
            }
            pinned.iter().for_each(|&i| local.pin(i));
            local
        };
        let mut reach = vec![centre_reach(self.units.form); self.spread()];
        reach.push(2.0);
        let summit = ascend(objective, at, &reach, tolerance);
        self.training.monitor.check().map(|()| summit)
    }

    /// The lower triangle of minus the Hessian's inverse, for the coefficients.
    fn covariance(&self, local: &Local, pinned: &[usize]) -> Vec<Vec<f64>> {
        let factors = local.factors(|_| 0.0);
        let row = |i: usize| {
            let unit = (0..=self.spread()).map(|j| f64::from(i == j && !pinned.contains(&i))).collect();
            factors.solve(unit)[..=i].to_vec()
        };
        (0..self.spread()).shared_map(16, row).collect()
    }

    /// Few rows that stand in for all, with these shifts.
    fn coarse(&self, shift: Vec<f64>) -> Coarse {
        Coarse::of(&self.units.shifted(shift))
    }

    /// Maximum likelihood, with the `references` among the levels held at 0.
    pub fn conjugate(&self, references: &[usize]) -> Result<Fitted> {
        let best_for = |coarse: &Units| vec![(1.0, scan(coarse, &|at| of_component(coarse, at)))];
        let (held, exact) = ([references, &[self.spread()]].concat(), tolerance(self.units));
        // The spread may have several peaks, so it is scanned again once the covariates have explained what they can.
        let some = self.units.subset((0..self.units.len()).step_by(self.units.len().div_ceil(ROWS_FOR_A_START)));
        let (first, zeros) = (best_for(&Coarse::of(&some).sharp), vec![0.0; self.spread() + 1]);
        let rough = self.climb(&first, zeros, &held, &[], ROUGH_GAIN * self.units.count)?.at;
        let residuals = self.coarse(self.design.shifts(&rough));
        let mut mixture = best_for(&residuals.sharp);
        let mut summit = self.climb(&mixture, rough, references, &[], exact)?;
        mixture[0].1.spread += std::mem::take(&mut summit.at[self.spread()]);
        let mut converged = summit.converged || mixture[0].1.spread > WIDEST - 1.0;
        let mut pinned = references;
        // A spread whose log is known to within a tenth is far from 0.
        if summit.local.second(self.spread(), self.spread()) > -100.0 {
            let point = vec![(1.0, Component::point(mixture[0].1.centre))];
            let rival = self.climb(&point, summit.at.clone(), &held, &[], exact)?;
            if !beats_point(&summit, &rival) {
                (mixture, converged, summit, pinned) = (point, rival.converged, rival, &held);
            }
        }
        let covariance = self.covariance(&summit.local, pinned);
        Ok(Fitted { mixture, coefficients: summit.at, covariance, converged, blend: None })
    }

    /// The default. Each factor's levels are normal about 0, with a variance learnt by MacKay's update. The first rounds
    /// fit a lone component, which is cheap, and the last ones the whole blend.
    pub fn blend(&self, factors: &[Range<usize>]) -> Result<Fitted> {
        let (form, intercept, held) = (self.units.form, self.design.layout.intercept, [self.spread()]);
        let coarse = Coarse::of(self.units).sharp;
        let (centre, scale) = blend::bulk(&coarse);
        // An outlier would ruin the fit of a lone component, so those rounds see it drawn in.
        let bulk = Interval::new(centre - OUTLYING * scale, centre + OUTLYING * scale);
        let clipped =
            (!coarse.positions(centre).into_iter().all(|at| bulk.contains(at))).then(|| self.units.clipped(bulk));
        let early = Fitter { units: clipped.as_ref().unwrap_or(self.units), ..*self };
        let mut mixture = blend::rough(&coarse.clipped(bulk));
        let mut precisions = vec![scale.powi(-2); intercept];
        precisions.push(0.0);
        precisions.resize(self.spread(), if form == ConjugateForm::Normal { 0.0 } else { COEFFICIENT_SD.powi(-2) });
        let (mut at, mut blends, mut last) = (vec![0.0; self.spread() + 1], 0, None);
        for round in 0.. {
            let fitter = if blends == 0 { &early } else { self };
            let summit =
                fitter.climb(&mixture, at.clone(), &held, &precisions, (ROUND_GAIN * self.units.count).min(0.1))?;
            let covariance = self.covariance(&summit.local, &held);
            // How far the coefficients moved in standard errors, and how far the factors' variances will.
            let moves = (0..self.spread()).map(|i| (summit.at[i] - at[i]).powi(2) / covariance[i][i]);
            let mut change = (moves.sum::<f64>() / self.spread() as f64).sqrt();
            at = summit.at;
            for levels in factors {
                let (precision, weak) = (precisions[levels.start], 1.0 / levels.len() as f64);
                let determined: f64 = levels.clone().map(|i| 1.0 - precision * covariance[i][i]).sum();
                let squares: f64 = levels.clone().map(|i| at[i] * at[i]).sum();
                let next = (determined.max(0.0) + weak) / (squares + weak * scale * scale);
                change = change.max((next / precision).ln().abs());
                precisions[levels.clone()].fill(next);
            }
            if blends > 0 && change < 0.3 || blends == 6 {
                let fitted = Fitted { mixture, coefficients: at, covariance, converged: summit.converged, blend: last };
                return self.with_atom(fitted, &precisions);
            }
            let shifts = fitter.honest_shifts(&mixture, &at, &covariance);
            if blends > 0 || change < 0.1 || round >= MOST_ROUNDS {
                // The intercept goes into the blend, whose population is then that at the covariates' means.
                let level = std::mem::take(&mut at[intercept]);
                let coarse = Coarse::fine(&self.units.shifted(each!(&shifts, |shift| shift - level)));
                let guide = coarse.guide().map(|guide| guide.blurred);
                let blend = blend::fit_guided(
                    &coarse.blurred,
                    guide.as_ref(),
                    &Training { atoms: &Atoms::None, ..*self.training },
                )?;
                (mixture, blends) = (blend.mixture.clone(), blends + 1);
                last = Some((coarse, blend));
            } else {
                mixture = blend::rough(&early.coarse(shifts).sharp);
            }
        }
        unreachable!("the rounds end after six blends")
    }

    /// The fit with an atom that the covariates do not move, if one is wanted and the rows allow it. A digest would
    /// move it, so the mixture is fitted to some of the rows themselves.
    fn with_atom(&self, mut fitted: Fitted, precisions: &[f64]) -> Result<Fitted> {
        let held = [self.spread()];
        for _ in 0..if self.training.atom_values().is_empty() { 0 } else { ROUNDS_WITH_AN_ATOM } {
            let shifts = self.honest_shifts(&fitted.mixture, &fitted.coefficients, &fitted.covariance);
            let mixture = blend::fit(&self.units.shifted(shifts).thinned(MOST_THINNED), self.training)?.mixture;
            if !mixture.iter().any(|part| part.1.is_atom()) {
                break;
            }
            let summit = self.climb(&mixture, fitted.coefficients, &held, precisions, tolerance(self.units))?;
            let covariance = self.covariance(&summit.local, &held);
            fitted = Fitted { mixture, coefficients: summit.at, covariance, converged: summit.converged, ..fitted };
        }
        Ok(fitted)
    }

    /// Shifts whose residuals are as wide as the true ones. A row with leverage h draws the fit towards itself, and its
    /// residual has 1 − h of the variance; this gives that back, as restricted maximum likelihood does.
    fn honest_shifts(&self, mixture: &Mixture, at: &[f64], covariance: &[Vec<f64>]) -> Vec<f64> {
        let (units, mut shifts) = (self.units, self.design.shifts(at));
        let variances = self.design.variances(covariance);
        let terms = shifted_terms(units, mixture, &shifts);
        for ((shift, variance), (score, information)) in shifts.iter_mut().zip(variances).zip(terms) {
            let root = (1.0 - leverage(variance, information)).sqrt();
            let most = 3.0 * variance.sqrt() / root;
            *shift -= (variance * score / (root * (1.0 + root))).max(-most).min(most);
        }
        shifts
    }
}
