//! Any likelihood, with some of its observations hidden or left out.

use super::{Arguments, Data, Likelihood, Outcomes, SharedFamily, Space, derived};
use crate::Result;
use crate::distribution::Tails;
use crate::numeric::MAGNITUDES;
use crate::numeric::chart::{Point, Points};
use crate::numeric::interval::Interval;
use crate::numeric::special::log_add;
use std::sync::Arc;

/// A sum of this many probabilities costs about what the two tails at its ends do.
const SHORT_SUM: f64 = 32.0;
/// A difference of tails below this has lost digits to underflow, so it is summed in logs.
const LEAST_TAIL: f64 = 1e-280;

impl dyn Likelihood + '_ {
    /// Adds ln P(X within an interval | θ) at each θ, for an observation of this size.
    pub(crate) fn add_log_probability(&self, within: Interval, size: f64, points: &Points, out: &mut [f64]) {
        let outcomes = self.outcomes(size);
        let counts = Interval::new(within.low.max(outcomes.interval().low).ceil(), within.high.floor());
        if outcomes.are_counts() && counts.width() < SHORT_SUM && counts.high <= outcomes.interval().high {
            let mut total = vec![f64::NEG_INFINITY; points.len()];
            for x in Space::Whole(counts).values_in(counts).unwrap_or_default() {
                let mut logs = vec![self.log_peak(x, size); points.len()];
                self.add_log_likelihood(Data { x: self.statistic(x), size }, points, &mut logs);
                total = each!(&total, &logs, |total, log| log_add(total, log));
            }
            return out.iter_mut().zip(total).for_each(|(out, log)| *out += log);
        }
        for (i, out) in out.iter_mut().enumerate() {
            *out += self.log_probability(within, size, points.at(i));
        }
    }

    /// The same at one θ.
    pub fn log_probability(&self, within: Interval, size: f64, theta: Point) -> f64 {
        let before = if self.outcomes(size).are_counts() { within.low.ceil() - 1.0 } else { within.low };
        let tails = |y: f64| self.outcome_tails(y, size, theta.value);
        match tails(before).zip(tails(within.high)).map(|(low, high)| low.up_to(high)) {
            Some(probability) if probability > LEAST_TAIL => probability.ln(),
            known => match derived::log_expectation(self, (theta, self.argument_for(size)), within, |_| vec![0.0]) {
                // A sum may fail where the probability has underflowed, or θ is past the limits, but nowhere else.
                log if log.is_nan() && (known.is_some() || theta.value.abs() > *MAGNITUDES.end()) => f64::NEG_INFINITY,
                log if log > 0.0 => 0.0,
                log => log,
            },
        }
    }

    /// P(X ≤ y | θ) and P(X > y | θ), if the model gives its distribution function.
    fn outcome_tails(&self, y: f64, size: f64, theta: f64) -> Option<Tails> {
        let (rising, outcomes) = (self.quadratic_variance()?.powers.0 > 0.0, self.outcomes(size));
        let (space, y) = (outcomes.interval(), if outcomes.are_counts() { y.floor() } else { y });
        if y < space.low || y >= space.high || y == space.low && !outcomes.are_counts() {
            return Some(Tails::below(f64::from(y >= space.high)));
        }
        let passed = self.threshold(y, size)?.tails(theta);
        Some(if rising { passed.flipped() } else { passed })
    }
}

/// What is lost of the observations in an interval, or outside it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Gap {
    /// One inside is known only to lie there. Any value inside stands for that.
    Censored(Interval),
    /// One outside is never seen.
    Truncated(Interval),
}

/// A likelihood whose observations are censored or truncated.
///
/// ```
/// use wald::model::{Gap, Incomplete};
/// use wald::{Interval, Model, Poisson, Posterior};
/// let hidden = Incomplete::of(std::sync::Arc::new(Poisson), Gap::Censored(Interval::new(0.0, 9.0)))?;
/// let posterior = Posterior::new(&Model::new(hidden, 6.0)?, &wald::parse("gamma(3, 2)")?, 0.0)?;
/// assert!((posterior.mean().unwrap() - 1.023461922).abs() < 1e-9);
/// # Ok::<(), wald::Error>(())
/// ```
pub struct Incomplete {
    complete: SharedFamily,
    gap: Gap,
}

impl Incomplete {
    /// The likelihood of what is still observed. It serves for posteriors, and a truncated one for risks too.
    pub fn of(complete: SharedFamily, gap: Gap) -> Result<SharedFamily> {
        let (Gap::Censored(interval) | Gap::Truncated(interval)) = gap;
        let wide = interval.width() > 0.0 || interval.width() == 0.0 && complete.outcomes(1.0).are_counts();
        require!(wide, "no observation of `{}` can lie in {interval}; widen it", complete.name());
        Ok(Arc::new(Self { complete, gap }))
    }
}

impl Likelihood for Incomplete {
    fn name(&self) -> &str {
        self.complete.name()
    }

    fn parameter_space(&self) -> Space {
        self.complete.parameter_space()
    }

    fn sample_space(&self, argument: f64) -> Outcomes {
        match (self.gap, self.complete.sample_space(argument)) {
            (Gap::Censored(_), all) => all,
            (Gap::Truncated(seen), Outcomes::Counts(all)) => {
                Outcomes::Counts(all.intersect(Interval::new(seen.low.ceil(), seen.high.floor())))
            }
            (Gap::Truncated(seen), Outcomes::Continuous(all)) => Outcomes::Continuous(all.intersect(seen)),
        }
    }

    fn log_density(&self, x: f64, theta: Point, argument: f64) -> f64 {
        let mut log = [0.0];
        self.add_log_densities(x, &theta.into(), argument, &mut log);
        log[0]
    }

    fn add_log_densities(&self, x: f64, theta: &Points, argument: f64, out: &mut [f64]) {
        let size = self.complete.size(argument).unwrap_or(argument);
        match self.gap {
            Gap::Censored(hidden) if hidden.contains(x) => self.complete.add_log_probability(hidden, size, theta, out),
            Gap::Censored(_) => self.complete.add_log_densities(x, theta, argument, out),
            Gap::Truncated(seen) if !seen.contains(x) => out.fill(f64::NEG_INFINITY),
            Gap::Truncated(seen) => {
                let mut chance = vec![0.0; theta.len()];
                self.complete.add_log_probability(seen, size, theta, &mut chance);
                self.complete.add_log_densities(x, theta, argument, out);
                out.iter_mut()
                    .zip(chance)
                    .for_each(|(out, log)| *out = if log > f64::NEG_INFINITY { *out - log } else { log });
            }
        }
    }

    fn arguments(&self) -> Arguments {
        self.complete.arguments()
    }

    fn given(&self, further: &[f64]) -> Result<SharedFamily> {
        Self::of(self.complete.given(further)?, self.gap)
    }

    fn further(&self) -> Vec<f64> {
        self.complete.further()
    }

    fn fault_in(&self, argument: f64) -> Option<&'static str> {
        self.complete.size(argument).err()
    }

    fn support(&self, theta: f64, argument: f64) -> Interval {
        self.complete.support(theta, argument).intersect(self.sample_space(argument).interval())
    }

    fn kinks_in_x(&self, theta: f64, argument: f64) -> Vec<f64> {
        self.complete.kinks_in_x(theta, argument)
    }

    fn kinks_in_theta(&self, x: f64, argument: f64) -> Vec<f64> {
        let (Gap::Censored(interval) | Gap::Truncated(interval)) = self.gap;
        let edges = [x, interval.low, interval.high].into_iter().filter(|edge| edge.is_finite());
        edges.flat_map(|edge| self.complete.kinks_in_theta(edge, argument)).collect()
    }

    /// That of the complete model, which lies where the likelihood falls away.
    fn usual_estimate(&self, x: f64, argument: f64) -> f64 {
        let x = match self.gap {
            Gap::Censored(hidden) if hidden.contains(x) => {
                if hidden.high.is_finite() {
                    hidden.high
                } else {
                    hidden.low
                }
            }
            _ => x,
        };
        self.complete.usual_estimate(x, argument)
    }

    fn standard_error(&self, theta: f64, argument: f64) -> f64 {
        self.complete.standard_error(theta, argument)
    }
}
