//! The marked items in a draw without replacement, from a population of which θ are marked.

use super::{Argument, Arguments, Binomial, Likelihood, Measure, Outcomes, SharedFamily, Space, whole};
use crate::Result;
use crate::numeric::chart::Point;
use crate::numeric::interval::Interval;
use crate::words::exact;
use std::sync::Arc;

/// A posterior has a point mass for each possible θ, which limits the population.
const LARGEST_POPULATION: f64 = 1e6;

/// The marked items among those drawn without replacement, from a population of which θ are marked.
#[derive(Debug, Clone, Copy)]
pub struct Hypergeometric {
    population: f64,
}

impl Hypergeometric {
    /// The model for a population of this size.
    pub fn new(population: f64) -> Result<Self> {
        let Some(population) = whole(population).filter(|size| *size >= 1.0) else {
            refuse!("`population` is {}, but it must be a whole number, 1 or more", exact(population))
        };
        require!(
            population <= LARGEST_POPULATION,
            Limit: "`population` is {}, past the limit of 1000000; use `binomial` for the marked share",
            exact(population)
        );
        Ok(Self { population })
    }
}

impl Default for Hypergeometric {
    fn default() -> Self {
        Self { population: LARGEST_POPULATION }
    }
}

impl Likelihood for Hypergeometric {
    fn name(&self) -> &str {
        "hypergeometric"
    }

    fn parameter_space(&self) -> Space {
        Space::Whole(Interval::new(0.0, self.population))
    }

    fn sample_space(&self, draws: f64) -> Outcomes {
        Outcomes::Counts(Interval::new(0.0, draws))
    }

    /// C(θ, x) C(N − θ, n − x)/C(N, n) is the same ratio of binomial probabilities at any p. At p = n/N they are
    /// near their peaks, and keep their digits.
    fn log_density(&self, x: f64, theta: Point, draws: f64) -> f64 {
        let (marked, all) = (theta.value, self.population);
        let share = Point::new(draws / all);
        let term = |x: f64, trials: f64| if trials == 0.0 { 0.0 } else { Binomial.log_density(x, share, trials) };
        match self.support(marked, draws).contains(x) {
            true => term(x, marked) + term(draws - x, all - marked) - term(draws, all),
            false => f64::NEG_INFINITY,
        }
    }

    fn arguments(&self) -> Arguments {
        [Argument::new("draws", Measure::Count), Argument::new("population", Measure::Count)].into()
    }

    fn given(&self, further: &[f64]) -> Result<SharedFamily> {
        Ok(Arc::new(Self::new(further[0])?))
    }

    fn further(&self) -> Vec<f64> {
        vec![self.population]
    }

    fn fault_in(&self, draws: f64) -> Option<&'static str> {
        (draws > self.population).then_some("must not be more than the `population`")
    }

    fn support(&self, marked: f64, draws: f64) -> Interval {
        Interval::new((draws + marked - self.population).max(0.0), draws.min(marked))
    }

    fn mean_and_sd(&self, marked: f64, draws: f64) -> Option<(f64, f64)> {
        let (share, left) = (marked / self.population, self.population - draws);
        Some((draws * share, (draws * share * (1.0 - share) * left / (self.population - 1.0).max(1.0)).sqrt()))
    }

    fn given_share(&self) -> Option<SharedFamily> {
        Some(Arc::new(Binomial))
    }

    fn usual_estimate(&self, x: f64, draws: f64) -> f64 {
        self.population * x / draws
    }

    /// That of a draw with replacement, with θ moved half an item in from each end.
    fn standard_error(&self, marked: f64, draws: f64) -> f64 {
        ((marked + 0.5) * (self.population - marked + 0.5) / draws).sqrt()
    }
}
