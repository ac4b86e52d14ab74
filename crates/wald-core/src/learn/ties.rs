//! Units that may lie exactly on a threshold, under a prior that has no point mass for them.
//!
//! Such a prior spreads them to both sides, which can make half of the discoveries false. So the rows are also fitted
//! alone, with a point mass on the threshold, to count the units that are strictly beyond it. The posteriors are then
//! judged against a threshold that is moved out until they expect that many. Where groups say nothing of which
//! units those are, the fit alone is the better judge of each row.

use super::blend;
use super::coarse::Coarse;
use super::form::{Component, ConjugateForm, Mixture};
use super::learnt::prior_of;
use super::likelihood::by_row;
use super::training::{Method, Training};
use crate::numeric::search::rising_root;
use crate::numeric::special::normal_below_inverse;
use crate::posterior::{Answer, CommonPrior, Dependence, Question, Sample};
use crate::{Belief, Cost, Interval, Posteriors, Prior, Result};

/// A change in the expected number beyond, of less than this share of it, is not made.
const NEGLIGIBLE: f64 = 1e-3;
/// The mean of 1/(1 + z²) for a standard normal z, which is what a precise unit on the threshold gets.
const CANTELLI_OF_A_TIE: f64 = 0.656;
/// The share of a posterior's width to which the threshold is placed.
const TOLERANCE: f64 = 1e-4;
/// The z-scores up to which groups are taken to say nothing, and from which they are trusted in full.
const GROUPS_MATTER: [f64; 2] = [2.0, 4.0];

/// What the rows say alone: the share of units on the threshold, and the share of the others that are beyond it.
struct Alone {
    tied: f64,
    beyond: f64,
    prior: Prior,
}

impl Alone {
    /// Nothing, if the rows are too few to learn from or show no tie.
    fn of(training: &Training, cost: &Cost, answer: Answer) -> Result<Option<Self>> {
        let form = ConjugateForm::of(&**training.family)?;
        let Ok((units, _)) = training.units(form, Method::Default) else { return Ok(None) };
        let coarse = Coarse::fine(&units.without_repeats().unwrap_or(units));
        let guide = coarse.guide();
        let Ok(fit) = blend::fit_guided(&coarse.blurred, guide.as_ref().map(|guide| &guide.blurred), training) else {
            return training.monitor.check().map(|()| None);
        };
        let (atoms, rest): (Mixture, Mixture) = fit.mixture.iter().partition(|part| part.1.is_atom());
        if atoms.is_empty() {
            return Ok(None);
        }
        let (rows, of_all) = (&coarse.sharp, by_row(&coarse.sharp, &fit.mixture));
        let at_atom = |&(weight, atom): &(f64, Component)| -> f64 {
            let logs = by_row(rows, &[(1.0, atom)]).into_iter().zip(&of_all).enumerate();
            logs.map(|(row, (own, all))| rows.weight(row) * weight * (own.0 - all.0).exp().max(0.0)).sum()
        };
        let tied: f64 = atoms.iter().map(at_atom).sum();
        let (question, mut beyond) = (Question { cost, answers: &[answer], monitor: training.monitor }, 0.0);
        for &(weight, part) in &rest {
            let mut tail = [0.0];
            question.describe(&form.law(part).into(), f64::NAN, &mut tail)?;
            beyond += weight * tail[0];
        }
        let others: f64 = rest.iter().map(|part| part.0).sum();
        let prior = prior_of(&training.laws(form, &fit.mixture));
        Ok(Some(Self { tied: tied / rows.count, beyond: beyond / others, prior }))
    }

    /// Draws the units' chances towards their own rows', as far as ties are common and the groups do not tell which
    /// units are beyond. A two-level prior takes one large effect as a reason to believe the noise in the rest of its group.
    fn temper(&self, chances: &mut [f64], groups: &dyn Dependence, question: &Question, sample: &Sample) -> Result<()> {
        let belief = &Belief::new(&self.prior, &question.cost.family, Interval::LINE)?;
        let own = CommonPrior { belief, sample }.answer(question)?.remove(0);
        let [idle, trusted] = GROUPS_MATTER;
        let weight = ((trusted - between_groups(&own, groups)) / (trusted - idle)).clamp(0.0, 1.0);
        if weight > 0.0 {
            let weight = weight * (2.0 * self.tied).min(1.0);
            chances.iter_mut().zip(own).for_each(|(chance, own)| *chance += weight * (own - *chance));
        }
        Ok(())
    }
}

/// The z-score of a one-way analysis of variance: (F − 1)/√(2/df₁ + 2/df₂). It is NaN if either df is 0.
fn between_groups(values: &[f64], groups: &dyn Dependence) -> f64 {
    let [mut count, mut filled, mut sum, mut squares, mut of_means] = [0.0; 5];
    for members in (0..groups.groups()).map(|group| groups.members(group)).filter(|members| !members.is_empty()) {
        let (own, size) = (|| members.iter().map(|&unit| values[unit as usize]), members.len() as f64);
        let total: f64 = own().sum();
        (count, filled, sum) = (count + size, filled + 1.0, sum + total);
        squares += own().map(|value| value * value).sum::<f64>();
        of_means += total * total / size;
    }
    let (between, within) = (filled - 1.0, count - filled);
    let ratio = (of_means - sum * sum / count) / between / ((squares - of_means) / within);
    (ratio - 1.0) / (2.0 / between + 2.0 / within).sqrt()
}

/// Each unit's probability of being [above](Answer::Above) or [below](Answer::Below) a threshold, given its `untied` one.
/// The training has the units' own rows, with the threshold among its atoms. `width` is that of a typical posterior.
/// `groups` are given if they are all that the posteriors know beyond the rows.
pub fn allow_for_ties(
    (posteriors, groups): (&dyn Posteriors, Option<&dyn Dependence>),
    (cost, answer): (&Cost, Answer),
    training: &Training,
    untied: &[f64],
    width: f64,
) -> Result<Option<Vec<f64>>> {
    let Some(alone @ Alone { tied, beyond, .. }) = &Alone::of(training, cost, answer)? else { return Ok(None) };
    let sum = |chances: &[f64], term: &dyn Fn(f64) -> f64| -> f64 {
        let known = chances.iter().enumerate().filter(|(_, p)| !p.is_nan());
        known.map(|(unit, &p)| term(p) * training.frequency.map_or(1.0, |times| times[unit].max(0.0))).sum()
    };
    let (units, expected) = (sum(untied, &|_| 1.0), sum(untied, &|p| p));
    // The posteriors know more than the rows alone. By Cantelli's inequality, one that is z sds from a point has at
    // most 1/(1 + z²) of its mass there.
    let cantelli = |p: f64| 1.0 / (1.0 + normal_below_inverse(p.min(1.0)).powi(2));
    let tied = (tied * units).min(sum(untied, &cantelli) / CANTELLI_OF_A_TIE);
    let aim = ((units - tied) * beyond).max(expected - tied);
    if !(aim < (1.0 - NEGLIGIBLE) * expected && width > 0.0) {
        return Ok(None);
    }
    let moved = |by: f64| -> Result<Vec<f64>> {
        let answers = &[match answer {
            Answer::Above(value) => Answer::Above(value + by),
            Answer::Below(value) => Answer::Below(value - by),
            other => other,
        }];
        Ok(posteriors.answer(&Question { cost, answers, monitor: training.monitor })?.remove(0))
    };
    // A failure ends the search, and is met again at its last place.
    let shortfall = |by: f64| moved(by).map_or(0.0, |chances| aim - sum(&chances, &|p| p));
    let mut chances = moved(rising_root(shortfall, 0.0, 0.25 * width, TOLERANCE * width))?;
    if let Some(groups) = groups.filter(|_| training.kinds.is_none()) {
        let question = Question { cost, answers: &[answer], monitor: training.monitor };
        alone.temper(&mut chances, groups, &question, training.sample)?;
    }
    Ok(Some(chances))
}
