//! The worst regret of a test: the expected shortfall of the shipped arm from the best, at its largest.
//!
//! The search is over one best arm with the others equal. A test holds it to a search over unequal arms.

use super::counts::{chances_of_winning, likely_counts, probabilities};
use super::size::{Fall, least_size};
use crate::error::FirstError;
use crate::numeric::chart::Point;
use crate::numeric::quadrature::{ACCURACY, Integrand};
use crate::numeric::search::minimum_between;
use crate::numeric::spaced;
use crate::numeric::vector::dot;
use crate::rule::Sampled;
use crate::words::{exact, short};
use crate::{Interval, Model, Monitor, Problem, Result};

/// The largest standard deviation of an arm's total count, whose values are summed one by one.
const WIDEST_COUNT: f64 = 20_000.0;
/// Below this sd, the regret may peak at more than one level of θ.
const COARSE_COUNT: f64 = 30.0;
/// The place of a maximum is found to this share of its scale, which leaves the square as the error in its height.
const PLACE: f64 = 2e-6;

/// A test whose size is still to be chosen.
///
/// ```
/// let trial = wald::design::Trial::new(wald::parse("bernoulli")?, 2.0, wald::Interval::LINE)?;
/// assert_eq!(trial.size_for(0.01)?.n, 145.0);
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Clone)]
pub struct Trial {
    /// The law of one unit.
    pub unit: Model,
    /// The number of arms.
    pub arms: f64,
    /// Where each arm's θ lies.
    pub range: Interval,
    /// Where a stop comes from.
    pub monitor: Monitor,
}

/// The worst case of a test of one size.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Regret {
    /// The units in each arm.
    pub n: f64,
    /// The largest expected shortfall from the best arm.
    pub regret: f64,
    /// The best arm's θ in that case.
    pub best: f64,
    /// How far below it the other arms are.
    pub lead: f64,
}

/// The chance of not shipping the best arm, from an arm's model, the best θ and the others'.
pub(super) type Miss<'a> = &'a dyn Fn(&Model, f64, f64) -> Result<f64>;

impl Trial {
    /// A test of so many arms, each with its θ in a range.
    pub fn new(unit: Model, arms: f64, range: Interval) -> Result<Self> {
        let range = Problem::squared(unit.clone(), range)?.range();
        require!(
            unit.family.exponential().is_some() && unit.repeated(2.0).is_ok(),
            "a test is designed for units whose mean says all about theta, such as normal, bernoulli or poisson, not {unit}"
        );
        let trial = Self { unit, arms: super::checked_arms(arms)?, range, monitor: Monitor::default() };
        require!(range.width() > 0.0, "the arms cannot differ on the range {range}; widen it");
        require!(
            range.is_bounded() || trial.is_location(),
            "the noise of {} grows with theta, so no size bounds the regret; give a range with an upper end",
            trial.unit
        );
        Ok(trial)
    }

    /// Whether only the differences between the arms matter.
    pub fn is_location(&self) -> bool {
        self.unit.family.quadratic_variance().is_some_and(|form| form.coefficients[1..] == [0.0; 2])
    }

    /// The largest sd of the total of n counts, or 0 for a continuous model.
    pub(super) fn spread(&self, n: f64) -> f64 {
        let levels =
            spaced(self.range.low, self.range.high, 9).into_iter().filter(|_| self.unit.outcomes().are_counts());
        n.sqrt() * levels.filter_map(|theta| self.unit.moments(theta)).fold(0.0, |most, (_, sd)| sd.max(most))
    }

    /// The most units in an arm.
    fn largest_size(&self) -> f64 {
        (WIDEST_COUNT / self.spread(1.0)).powi(2).floor().min(1e15)
    }

    /// The worst regret with n units in each arm.
    pub fn regret(&self, n: f64) -> Result<Regret> {
        require!(
            self.spread(n) <= WIDEST_COUNT,
            Limit: "with {} units of {} on {}, an arm's count has an sd past the limit of {WIDEST_COUNT}; narrow the \
             range, or use a normal model",
            exact(n),
            self.unit,
            self.range
        );
        self.worst(n, &|model, best, rest| self.miss(model, best, rest))
    }

    /// The least size whose worst regret is at most `goal`.
    pub fn size_for(&self, goal: f64) -> Result<Regret> {
        require!(
            goal > 0.0,
            "no size reaches a regret of {}, since a test can always err; give one above 0",
            exact(goal)
        );
        let (most, mut tried) = (self.largest_size().max(1.0), Vec::new());
        let regret = |n: f64| self.regret(n).inspect(|found| tried.push(*found)).map(|found| found.regret);
        let n = least_size(regret, goal, Fall::REGRET, (COARSE_COUNT / self.spread(1.0)).powi(2).min(1e4), most)?;
        let least = tried.last().map_or(f64::NAN, |last| last.regret);
        let Some(found) = tried.into_iter().find(|found| Some(found.n) == n) else {
            refuse!(
                Limit: "no size up to the limit of {} in each arm reaches a regret of {}; that many give {}",
                exact(most),
                exact(goal),
                short(least)
            )
        };
        Ok(found)
    }

    /// The chance that the best arm is not shipped.
    fn miss(&self, model: &Model, best: f64, rest: f64) -> Result<f64> {
        let rises = Sampled::rises(model);
        if model.outcomes().are_counts() {
            let counts = likely_counts(model, [rest, best]);
            let [mut own, mut others] = [best, rest].map(|theta| probabilities(model, theta, &counts));
            if !rises {
                own.reverse();
                others.reverse();
            }
            let chances = chances_of_winning(&others, self.arms);
            return Ok(1.0 - vectorised!(dot(&own, &chances)));
        }
        let other = Sampled::new(model, rest);
        let beaten = |&y: &f64| {
            let tails = other.tails(y);
            -((self.arms - 1.0) * (-if rises { tails.above } else { tails.below }).ln_1p()).exp_m1()
        };
        let f: Integrand = &|points, weight| {
            let logs = model.log_densities(&points.value, Point::new(best));
            weight.iter_mut().zip(logs).for_each(|(weight, log)| *weight += log);
            points.value.iter().map(beaten).collect()
        };
        let (chart, hints) = model.outcome_chart(best);
        let accuracy = ACCURACY.max(4.0 * f64::EPSILON * best.abs() / model.resolution(best));
        match model.over_outcomes(f, &chart, &hints, chart.space, accuracy) {
            Ok((chance, _)) => Ok(chance),
            Err(_) => {
                refuse!(Limit: "the regret of {model} at theta = {} cannot be computed; narrow the range", short(best))
            }
        }
    }

    /// The largest lead × miss.
    pub(super) fn worst(&self, n: f64, miss: Miss) -> Result<Regret> {
        let (model, failure) = (self.unit.repeated(n)?, FirstError::default());
        let Interval { low, high } = self.range;
        let miss =
            |best: f64, rest: f64| failure.or(self.monitor.check().and_then(|()| miss(&model, best, rest)), || 0.0);
        let mut guess = 1.2;
        let worst = if self.is_location() {
            let found = worst_lead(&model, 0.0, high - low, &mut guess, &miss);
            Regret { best: self.range.clip(self.range.clip(0.0) + found.lead), ..found }
        } else {
            // A continuous model has no observation at the edge of its space.
            let floor = if model.outcomes().are_counts() { low } else { low.max(1e-9 * high) };
            let at_level = |best: f64| worst_lead(&model, best, best - floor, &mut guess, &miss);
            let is_coarse = self.spread(n) < COARSE_COUNT && model.outcomes().are_counts();
            highest(at_level, &spaced(floor, high, if is_coarse { 25 } else { 3 }))
        };
        failure.raise().map(|()| worst)
    }
}

/// The highest regret over the best arm's θ, from its values on a grid.
fn highest(mut at_level: impl FnMut(f64) -> Regret, levels: &[f64]) -> Regret {
    let found: Vec<Regret> = levels.iter().map(|&best| at_level(best)).collect();
    let (last, mut worst) = (levels.len() - 1, found[0]);
    for i in 1..=last {
        let [before, after] = [i - 1, (i + 1).min(last)];
        if found[i].regret < found[before].regret.max(found[after].regret) {
            continue;
        }
        let mut lowered = |best: f64| {
            let trial = at_level(best);
            worst = if trial.regret > worst.regret { trial } else { worst };
            -trial.regret
        };
        let tolerance = PLACE * (levels[last] - levels[0]);
        // A regret that still climbs at the end of the range peaks there.
        if i < last || lowered(levels[last] - tolerance) < -found[last].regret {
            minimum_between(lowered, (levels[before], levels[after]), (levels[i], -found[i].regret), tolerance);
        }
        worst = if found[i].regret > worst.regret { found[i] } else { worst };
    }
    worst
}

/// The lead, up to `room`, at which the regret peaks. `guess` is the last such lead in standard errors.
fn worst_lead(model: &Model, best: f64, room: f64, guess: &mut f64, miss: &dyn Fn(f64, f64) -> f64) -> Regret {
    /// The worst lead is under this many standard errors, even for the most arms.
    const FURTHEST: f64 = 12.0;
    let near = model.resolution(best);
    let error = near.max(model.resolution(best - near.min(0.5 * room)));
    let most = room.min(FURTHEST * error);
    let lowered = |lead: f64| if lead > 0.0 { -lead * miss(best, best - lead) } else { 0.0 };
    let start = most.min(*guess * error);
    let (mut lead, mut least) = (start, lowered(start));
    if most > 0.0 {
        (lead, least) = minimum_between(lowered, (0.0, most), (lead, least), PLACE * start);
        *guess = (lead / error).max(0.5);
    }
    // The search only nears the end of its room.
    if lead < most && lead > 0.999 * most && lowered(most) < least {
        (lead, least) = (most, lowered(most));
    }
    Regret { n: model.n, regret: -least, best, lead }
}
