//! The test that earns most over a population, when the arms' θ are drawn from a prior.
//!
//! The tested units earn the prior mean on average, as all would with no test. So with K arms of n units among M, the
//! gain is (M − Kn)(E max m − E m), where m is an arm's posterior mean.

use super::counts::{chances_given, cumulative, summable};
use crate::error::FirstError;
use crate::numeric::chart::Chart;
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::search::minimum_between;
use crate::numeric::threads::Share;
use crate::numeric::vector::{exp, sum};
use crate::numeric::{largest, sorted, spaced};
use crate::rule::Sampled;
use crate::words::exact;
use crate::{Belief, Distribution, Interval, Model, Monitor, Result, Tails};
use std::convert::Infallible;

/// The prior probability that is left out on each side.
const TAIL: f64 = 1e-15;
/// Up to this many counts each get their own posterior. More are interpolated, to the second figure.
const FEW_COUNTS: f64 = 300.0;
const ACCURACY: f64 = 1e-11;
/// The relative rounding error of a posterior's mean and of its evidence.
const ROUNDING: f64 = 1e-13;
/// In a long run, this many counts at each end are summed one by one. Between them a count's sd is at least the root of
/// this, so the terms change slowly enough to be integrated.
const LISTED: f64 = 4096.0;
/// Gains that differ by less than this share cannot be told apart.
const FLAT: f64 = 1e-13;
/// The most counts that an arm's total may spread over.
const MOST_COUNTS: f64 = 2e7;

/// Two things about each of some observations, and a function that gives them.
type Columns = (Vec<f64>, Vec<f64>);
type Updates<'a> = &'a dyn Fn(&[f64]) -> Columns;

/// A population to test on and then ship to.
#[derive(Clone)]
pub struct Rollout {
    /// The law of one unit.
    pub unit: Model,
    /// The number of arms.
    pub arms: f64,
    /// The number of units in all, tested ones included.
    pub population: f64,
    /// Where a stop comes from.
    pub monitor: Monitor,
    scenarios: Vec<Scenario>,
}

/// A prior from which all of a test's arms are drawn, with its probability.
#[derive(Clone)]
struct Scenario {
    weight: f64,
    belief: Belief,
    mean: f64,
    sd: f64,
    /// Values of θ across the prior, from one far tail to the other.
    places: Vec<f64>,
}

/// A test's size, and what it earns.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Plan {
    /// The units in each arm.
    pub n: f64,
    /// The expected total of θ over the population, less that with no test.
    pub gain: f64,
}

impl Rollout {
    /// A test draws one of these priors by its weight, and then each arm's θ from that.
    pub fn new(unit: Model, arms: f64, population: f64, priors: &[(f64, Belief)]) -> Result<Self> {
        let arms = super::checked_arms(arms)?;
        require!(
            population > arms && population <= 1e18,
            "a population of {} leaves no units to ship to after a test of {arms} arms, or is past the limit of 1e18",
            exact(population)
        );
        unit.repeated(2.0)?;
        let scenarios = priors.iter().map(|(weight, belief)| Scenario::new(*weight, belief)).collect::<Result<_>>()?;
        Ok(Self { unit, arms, population, monitor: Monitor::default(), scenarios })
    }

    /// The expected total of θ over the population with no test.
    pub fn baseline(&self) -> f64 {
        self.population * self.scenarios.iter().map(|scenario| scenario.weight * scenario.mean).sum::<f64>()
    }

    /// The most units in an arm that leave any to ship to.
    pub fn largest_size(&self) -> f64 {
        (self.population / self.arms).ceil() - 1.0
    }

    /// What a test with n units in each arm earns.
    pub fn plan(&self, n: f64) -> Result<Plan> {
        self.monitor.check()?;
        let model = self.unit.repeated(n)?;
        require!(
            n * self.arms <= self.population,
            "{} arms of {} units are more than the population",
            self.arms,
            exact(n)
        );
        let uplift = |scenario: &Scenario| Ok(scenario.weight * scenario.uplift(&model, self.arms)?);
        let uplifts: Vec<f64> = self.scenarios.iter().shared_map(1, uplift).collect::<Result<_>>()?;
        Ok(Plan { n, gain: (self.population - self.arms * n) * uplifts.iter().sum::<f64>() })
    }

    /// The size that earns most. It is 0 if the arms cannot differ.
    pub fn best(&self) -> Result<Plan> {
        let Some(widest) = self.scenarios.iter().filter(|s| s.sd > 0.0).max_by(|a, b| a.weight.total_cmp(&b.weight))
        else {
            return Ok(Plan { n: 0.0, gain: 0.0 });
        };
        let (failure, most) = (FirstError::default(), self.largest_size());
        let mut tried: Vec<Plan> = Vec::new();
        let mut gain = |n: f64| match tried.iter().find(|plan| plan.n == n) {
            _ if n < 1.0 || n > most => 0.0,
            Some(plan) => plan.gain,
            None => failure.or(self.plan(n).inspect(|plan| tried.push(*plan)).map(|plan| plan.gain), || 0.0),
        };
        // For a normal prior and two arms, the best n is √(Mk/4 + (3k/4)²) − 3k/4, with k the prior's worth in units.
        let worth = (self.unit.resolution(widest.mean) / widest.sd).powi(2);
        let guess = (0.5 * self.population / self.arms * worth).sqrt().hypot(0.75 * worth) - 0.75 * worth;
        let mut n = guess.round().max(1.0).min(most);
        for factor in [2.0, 0.5] {
            while gain((factor * n).round()) > gain(n) {
                n = (factor * n).round();
            }
        }
        // Near its peak the gain changes by the tested share times the square of n's relative change.
        let (start, tolerance) = ((n, -gain(n)), (n * (FLAT * self.population / (self.arms * n)).sqrt()).max(0.5));
        let joined = |n: f64| -gain(n.round());
        n = minimum_between(joined, (0.5 * n, (2.0 * n).min(most + 1.0)), start, tolerance).0.round();
        // Ties between counts leave the gain of a small test uneven, so several neighbours are tried.
        let reach = if n < FEW_COUNTS { 6 } else { 2 * usize::from(tolerance < 2.0) };
        let steps = &[-1.0, 1.0, -2.0, 2.0, -3.0, 3.0][..reach];
        while let Some(better) = steps.iter().find(|&step| gain(n + step) > gain(n) * (1.0 + FLAT)) {
            n += better;
        }
        let best = Plan { n, gain: gain(n) };
        failure.raise().map(|()| best)
    }
}

impl Scenario {
    fn new(weight: f64, belief: &Belief) -> Result<Self> {
        require!(belief.is_proper(), "the prior is improper, so a test has no expected gain; give a proper one");
        let prior: Distribution = belief.distribution()?;
        let (mean, sd) = prior.moments();
        require!(
            mean.is_finite(),
            "the prior has no mean, so a test has no expected gain; give one with lighter tails"
        );
        let tails = [TAIL, 1e-10, 1e-6, 1e-3, 0.05, 0.3].map(Tails::below);
        let quantiles = tails.into_iter().flat_map(|tail| [tail, tail.flipped()]).map(|tail| prior.quantile(tail));
        let places = sorted(quantiles.chain(belief.bumps().into_iter().map(|bump| bump.0)).collect());
        let (low, high) = (prior.quantile(tails[0]), prior.quantile(tails[0].flipped()));
        let places = places.into_iter().filter(|theta| (low..=high).contains(theta)).collect();
        let sd =
            if sd.is_finite() { sd } else { prior.quantile(Tails::below(0.84)) - prior.quantile(Tails::below(0.5)) };
        Ok(Self { weight, belief: belief.clone(), mean, sd, places })
    }

    /// E max m − E m.
    fn uplift(&self, model: &Model, arms: f64) -> Result<f64> {
        match model.outcomes().are_counts() {
            _ if self.sd == 0.0 => Ok(0.0),
            true => self.summed(model, arms),
            false => self.integrated(model, arms),
        }
    }

    /// At each pooled observation, the log of its marginal density and how far it moves the mean.
    fn updates(&self, model: &Model, pooled: &[f64]) -> Columns {
        let update = |&y: &f64| match self.belief.update(model.data(y), true) {
            Ok((posterior, log)) => (log + model.family.log_peak(y, model.size()), posterior.moments().0 - self.mean),
            Err(_) => (f64::NEG_INFINITY, 0.0),
        };
        pooled.iter().map(update).unzip()
    }

    fn summed(&self, model: &Model, arms: f64) -> Result<f64> {
        let thetas = Interval::new(self.places[0], self.places[self.places.len() - 1]);
        let span = model.likely_over(thetas, 34.0);
        require!(
            span.width() <= MOST_COUNTS,
            Limit: "under this prior, {} units of {model} spread over more than the limit of {MOST_COUNTS} counts; use a \
             normal model, or a prior with lighter tails",
            exact(model.n)
        );
        // Counts are taken by their rank, from the worst.
        let (worst, step) = if Sampled::rises(model) { (span.low, 1.0) } else { (span.high, -1.0) };
        let exact = |ranks: &[f64]| self.updates(model, &each!(ranks, |rank| worst + step * rank));
        let typical = self.places.iter().filter_map(|&theta| model.moments(theta)).map(|at| step * (at.0 - worst));
        let (last, mut breaks) = (span.width(), typical.collect::<Vec<f64>>());
        let series = (last > FEW_COUNTS).then(|| self.series(&exact, last, &mut breaks));
        let at = |ranks: &[f64]| {
            let (logs, moves) = series.as_ref().map_or_else(|| exact(ranks), |series| series(ranks));
            (each!(&logs, |log| exp(log)), moves)
        };
        let middle = (last > 4.0 * LISTED).then(|| Interval::new(LISTED - 0.5, last - LISTED + 0.5));
        let listed = |ends: [f64; 2]| (ends[0] as u32..=ends[1] as u32).map(f64::from);
        let runs = if middle.is_some() {
            [[0.0, LISTED - 1.0], [last - LISTED + 1.0, last]]
        } else {
            [[0.0, last], [1.0, 0.0]]
        };
        let [head, tail] = runs.map(|run| at(&listed(run).collect::<Vec<_>>()));
        // The density reaches past the middle, where its terms look at their neighbours.
        let wider = middle.map(|middle| Interval::new(middle.low - 2.0, middle.high + 2.0));
        let density = wider.map(|wider| summable(&|ranks| at(ranks).0, wider, &breaks, ACCURACY));
        let below = |rank: f64| density.as_ref().map_or(0.0, |density| density.split_integral(rank).0);
        let skipped = below(LISTED - 0.5);
        let (first, second) = (vectorised!(sum(&head.0)), below(last - LISTED + 0.5) - skipped);
        let total = first + second + vectorised!(sum(&tail.0));
        // Each count's term, from the probability of those before its run, and that up to it within the run.
        let terms = |before: f64, up_to: Vec<f64>, (p, moves): Columns| {
            let (up_to, p) = (each!(&up_to, |up_to| (before + up_to) / total), each!(&p, |p| p / total));
            let shipped = each!(&p, &chances_given(&up_to, &p, arms), |p, chance| p * (arms * chance - 1.0));
            each!(&shipped, &moves, |shipped, moved| shipped * moved)
        };
        let up_to = |ranks: &[f64]| ranks.iter().map(|rank| (below(rank + 0.5) - skipped).max(-first)).collect();
        let inner =
            middle.map(|middle| summable(&|ranks| terms(first, up_to(ranks), at(ranks)), middle, &breaks, ACCURACY));
        let outer = [terms(0.0, cumulative(&head.0), head), terms(first + second, cumulative(&tail.0), tail)].concat();
        Ok(inner.map_or(0.0, |inner| inner.integral()) + vectorised!(sum(&outer)))
    }

    /// What `exact` gives for ranks up to `last`, from series. Their panels' edges replace the `breaks`.
    fn series<'a>(&self, exact: Updates<'a>, last: f64, breaks: &mut Vec<f64>) -> impl Fn(&[f64]) -> Columns + use<'a> {
        /// The counts at each end that get their own posteriors, since both functions may bend sharply there.
        const EDGE: f64 = 16.0;
        let inner = Interval::new(EDGE, last - EDGE);
        let edges = sorted(breaks.iter().chain(&[0.0, last]).map(|&rank| inner.clip(rank)).collect());
        let fit = |f: &dyn Fn(&[f64]) -> Vec<f64>, error: f64| {
            let Ok(curve) = Curve::fit(|ranks| Ok::<_, Infallible>(f(ranks)), &edges, Goal::Values(error), ROUNDING);
            curve
        };
        let logs = fit(&|ranks| each!(&exact(ranks).0, |log| log.max(-1e300)), 10.0 * ACCURACY);
        let moves = fit(&|ranks| exact(ranks).1, ACCURACY * self.sd);
        *breaks = logs.breaks();
        move |ranks| {
            let mut columns = Columns::default();
            for run in ranks.chunk_by(|a, b| inner.contains(*a) == inner.contains(*b)) {
                if inner.contains(run[0]) {
                    logs.extend_at(run, &mut columns.0);
                    moves.extend_at(run, &mut columns.1);
                } else {
                    let (logs, moves) = exact(run);
                    columns.extend(logs.into_iter().zip(moves));
                }
            }
            columns
        }
    }

    /// ∫ (m − E m) K Qᴷ⁻¹ q, where q is the marginal density and Q its integral from the worst side.
    fn integrated(&self, model: &Model, arms: f64) -> Result<f64> {
        let own: Vec<(Chart, Vec<f64>)> = self.places.iter().map(|&theta| model.outcome_chart(theta)).collect();
        let middle = model.outcome_chart(self.mean).0;
        let chart = Chart { scale: middle.scale.max(self.sd), ..middle };
        let around = own.iter().flat_map(|(own, around)| around.iter().map(|&u| chart.coordinate(own.value(u))));
        let outermost = [self.places[0], self.places[self.places.len() - 1]].map(|theta| model.likely(theta, 34.0));
        let domain = chart.domain(outermost[0].hull(outermost[1]));
        let mut breaks = sorted(around.map(|u| domain.clip(u)).chain(spaced(domain.low, domain.high, 2)).collect());
        let finest =
            0.5 * largest(own.iter().map(|(_, around)| around[3] - around[2])).min(middle.scale / chart.scale) / 8.0;
        breaks.dedup_by(|next, kept| *next - *kept < finest);
        let fit = |f: &dyn Fn(f64, f64) -> f64| {
            let values = |u: &[f64]| {
                let (points, jacobian) = chart.points(u);
                let (logs, moves) = self.updates(model, &points.value);
                Ok::<_, crate::Error>((0..u.len()).map(|i| (logs[i] + jacobian[i]).exp() * f(u[i], moves[i])).collect())
            };
            Curve::fit(values, &breaks, Goal::Area(ACCURACY), ROUNDING)
        };
        let (density, rises) = (fit(&|_, _| 1.0)?, Sampled::rises(model));
        let shipped = |u: f64, moved: f64| {
            let (below, above) = density.split_integral(u);
            let worse = (if rises { below } else { above } / (below + above)).max(0.0);
            moved * (arms * worse.powf(arms - 1.0) - 1.0)
        };
        Ok(fit(&shipped)?.integral() / density.integral())
    }
}
