//! True values that shift with the rows' precision, in their mean or in their spread.
//!
//! The moving prior has centres and spreads that are linear in the log of the size, and level beyond the bulk of the
//! sizes. One table cannot tell whether to believe it. Small units may really differ, or a unit's size may have
//! followed its luck, and then the one prior for all is right. So each posterior is half the one and half the other.

use super::ascent::{Local, Summit, ascend};
use super::blend;
use super::checks::IMMATERIAL;
use super::coarse::Coarse;
use super::conjugate::centre_reach;
use super::form::{Component, ConjugateForm, Mixture};
use super::likelihood::Block;
use super::marginal::{BLOCK, Terms};
use super::training::Training;
use super::units::Units;
use crate::numeric::special::log_add;
use crate::numeric::vector::{dot, ln};
use crate::numeric::{largest, smallest};
use crate::{Interval, Law, Result};
use std::ops::Range;

/// The log-likelihood that the two slopes must gain, which chance gives to one table in a thousand.
const CLEAR: f64 = 7.0;
/// The share of the units at each end of the sizes, among which the prior is level.
const LEVEL: f64 = 0.05;
/// The prior levels off over this share of the bulk. With no corner, posteriors stay smooth in the size.
const ROUNDING: f64 = 1.0 / 16.0;
/// The prior sd of a change on a log or logit scale. It only keeps the slopes finite.
const VAGUE: f64 = 8.0;
/// The most times that the mixture and the slopes are fitted in turn.
const MOST_ROUNDS: usize = 3;
/// A gain in log-likelihood of this changes no verdict, and the last step is taken all the same.
const LAST_GAIN: f64 = 1e-2;
/// Sizes within this share of each other are one.
const SAME_SIZE: f64 = 1e-6;

/// A prior that moves with a row's size.
#[derive(Debug, Clone, PartialEq)]
pub struct Trend {
    /// The prior midway between the two sizes, on the log scale. Its point masses do not move.
    pub laws: Vec<(f64, Law)>,
    /// The sizes between which it moves.
    pub sizes: Interval,
    /// The change in every centre from the lower size to the upper, on the link scale.
    pub shift: f64,
    /// The same for the log of every dispersion.
    pub stretch: f64,
}

/// The test of whether the true values shift with the rows' precision.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Precision {
    /// The log-likelihood that is gained when the prior's centre and spread may move with the size.
    pub gain: f64,
    /// The gain that counts as clear.
    pub needed: f64,
    /// The z-score of the centre's rise with precision.
    pub mean_z: f64,
    /// The z-score of the spread's rise with precision.
    pub spread_z: f64,
    sizes: Interval,
    slopes: [f64; 2],
}

/// Where a size lies between two others, from −½ to ½.
#[inline(always)]
fn place(sizes: Interval, size: f64) -> f64 {
    let share = ((ln(size) - ln(sizes.low)) / (ln(sizes.high) - ln(sizes.low))).clamp(-3.0, 4.0);
    ROUNDING * (log_add(0.0, share / ROUNDING) - log_add(0.0, (share - 1.0) / ROUNDING)) - 0.5
}

/// Rows, each with its [`place`].
struct Slopes<'a> {
    units: &'a Units<'a>,
    places: Vec<f64>,
}

impl<'a> Slopes<'a> {
    /// Blurring changes a row's size, so its place is that of the sharp row.
    fn of(coarse: &'a Coarse, sizes: Interval) -> Self {
        Self { units: &coarse.blurred, places: each!(&coarse.sharp.size, |size| place(sizes, size)) }
    }

    /// The rows, with what these two slopes add to their priors.
    fn moved(&self, slopes: [f64; 2]) -> Units<'_> {
        let [shift, stretch] = slopes.map(|slope| Some(each!(&self.places, |place| slope * place).into()));
        Units { shift, stretch, ..self.units.borrowed() }
    }

    /// The log-likelihood in four unknowns: the two slopes, and a common change in the centres and in the spreads.
    fn likelihood(&self, mixture: &Mixture, at: &[f64]) -> Local {
        let units = self.units;
        let add = |rows: Range<usize>, (block, terms): &mut (Block, Terms), sums: &mut [f64]| {
            let (places, weights, own) = (&self.places[rows.clone()], units.weights(rows.clone()), units.block(rows));
            let mut shift = each!(places, |place| at[0] * place + at[2]);
            shift.iter_mut().zip(own.shift).for_each(|(shift, own)| *shift += own);
            let stretch = each!(places, |place| at[1] * place + at[3]);
            block.joint(units, mixture, super::Columns { shift: &shift, stretch: &stretch, ..own }, terms);
            // The weights times the places to the power 0, 1 and 2.
            let once = each!(weights, places, |weight, place| weight * place);
            let powers = [weights, &once, &each!(&once, places, |once, place| once * place)];
            let seconds = [&terms.centre_centre, &terms.centre_spread, &terms.spread_spread];
            vectorised!({
                sums[0] += dot(weights, &terms.value[..weights.len().min(BLOCK)]);
                for i in 0..4 {
                    sums[1 + i] += dot(powers[1 - i / 2], [&terms.centre, &terms.spread][i % 2]);
                    for j in 0..=i {
                        sums[5 + 4 * i + j] += dot(powers[2 - i / 2 - j / 2], seconds[i % 2 + j % 2]);
                    }
                }
            })
        };
        Local::from_sums(units.sum(Local::width(4), || (Block::new(mixture.len()), Terms::ZERO), add), 4)
    }

    /// The best unknowns but the `pinned`.
    fn climb(&self, mixture: &Mixture, start: Vec<f64>, pinned: &[usize]) -> Summit {
        let form = self.units.form;
        let objective = |at: &[f64]| {
            let mut local = self.likelihood(mixture, at);
            for i in (0..4).filter(|i| i % 2 == 1 || form != ConjugateForm::Normal) {
                let precision = VAGUE.powi(-2);
                local.add(i, [-0.5 * precision * at[i] * at[i], -precision * at[i], -precision]);
            }
            pinned.iter().for_each(|&i| local.pin(i));
            local
        };
        ascend(objective, start, &[centre_reach(form), 2.0, centre_reach(form), 2.0], LAST_GAIN)
    }
}

impl Precision {
    /// The test for rows that were fitted with this mixture, if their sizes differ.
    pub(super) fn of(units: &Units, mixture: &Mixture) -> Option<Self> {
        let differ = |sizes: &Interval| sizes.high > sizes.low * (1.0 + SAME_SIZE);
        let bulk = Interval::new(units.quantile(&units.size, LEVEL), units.quantile(&units.size, 1.0 - LEVEL));
        let all = Interval::new(smallest(units.size.iter().copied()), largest(units.size.iter().copied()));
        let sizes = [bulk, all].into_iter().find(differ)?;
        let rows = Slopes { units, places: each!(&units.size, |size| place(sizes, size)) };
        let level = rows.climb(mixture, vec![0.0; 4], &[0, 1]);
        let moving = rows.climb(mixture, level.at.clone(), &[]);
        let factors = moving.local.factors(|_| 0.0);
        let z = |i: usize| moving.at[i] / factors.solve((0..4).map(|j| f64::from(i == j)).collect())[i].sqrt();
        let gain = moving.local.value - level.local.value;
        let needed = CLEAR + IMMATERIAL * units.count;
        let slopes = [moving.at[0], moving.at[1]];
        gain.is_finite().then(|| Self { gain, needed, mean_z: z(0), spread_z: z(1), sizes, slopes })
    }

    /// Whether no clear shift was found.
    pub fn passes(&self) -> bool {
        self.gain <= self.needed
    }
}

impl Trend {
    /// Fits the mixture and the slopes in turn, from those that the test found.
    pub(super) fn fit(coarse: &Coarse, guide: Option<&Coarse>, test: &Precision, training: &Training) -> Result<Self> {
        let (rows, guide) = (Slopes::of(coarse, test.sizes), guide.map(|guide| Slopes::of(guide, test.sizes)));
        let ([mut shift, mut stretch], mut mixture) = (test.slopes, Mixture::new());
        for _ in 0..MOST_ROUNDS {
            let guide = guide.as_ref().map(|guide| guide.moved([shift, stretch]));
            mixture = blend::fit_guided(&rows.moved([shift, stretch]), guide.as_ref(), training)?.mixture;
            let start = vec![shift, stretch, 0.0, 0.0];
            let before = rows.climb(&mixture, start.clone(), &[0, 1]).local.value;
            let summit = rows.climb(&mixture, start, &[]);
            if summit.local.value < before + 0.5 + IMMATERIAL * rows.units.count {
                break;
            }
            (shift, stretch) = (summit.at[0], summit.at[1]);
        }
        Ok(Self { laws: training.laws(rows.units.form, &mixture), sizes: test.sizes, shift, stretch })
    }

    /// What a row of this size adds to every centre, and to every spread.
    pub(super) fn moves(&self, size: f64) -> [f64; 2] {
        let place = place(self.sizes, size);
        [self.shift * place, self.stretch * place]
    }

    /// The prior of a row of this size.
    pub(crate) fn laws_at(&self, form: ConjugateForm, size: f64) -> Vec<(f64, Law)> {
        let [shift, stretch] = self.moves(size);
        let moved = |law: Law| {
            let Component { centre, spread } = form.of_law(law).moved(shift, stretch);
            form.law(blend::tamed(form, size, Component { centre: form.within_reach(centre), spread }))
        };
        self.laws
            .iter()
            .map(|&(weight, law)| (weight, if let Law::Point(_) = law { law } else { moved(law) }))
            .collect()
    }
}
