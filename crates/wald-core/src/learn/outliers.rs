//! A Dirichlet prior with broad components beside it, for the few rows whose shares are unlike the rest.

use super::Method;
use super::dirichlet::learn_dirichlet;
use crate::distribution::Part;
use crate::model::{Dirichlet, others};
use crate::numeric::special::log_sum_exp;
use crate::{Distribution, Interval, Law, Monitor, Posteriors, Result};
use rayon::prelude::*;

/// The broad components with the usual mean are this many times weaker than the main one.
const WEAKER: [f64; 2] = [8.0, 64.0];
/// The log-likelihood that they and the flat one must gain to be kept.
const WORTH: f64 = 4.0;
/// A component is dropped if it is expected to hold fewer units than this.
const FEWEST_UNITS: f64 = 0.2;
/// The most rows that the weights are learnt from.
const MOST_ROWS: usize = 20_000;
/// The most times that the main component is fitted again without the outliers.
const MOST_ROUNDS: usize = 8;
/// The steps of EM on the weights in each round.
const STEPS: usize = 40;

/// A component for outliers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Broad {
    /// Its probability.
    pub weight: f64,
    /// The trials that it is worth, about the main component's mean. With none, it is flat on the simplex.
    pub strength: Option<f64>,
}

/// A prior for the shares of several categories.
#[derive(Debug, Clone)]
pub struct Shares {
    /// The component that suits most rows. It has the probability that the others leave.
    pub main: Dirichlet,
    /// The others, if there are any.
    pub outliers: Vec<Broad>,
}

impl From<Dirichlet> for Shares {
    fn from(main: Dirichlet) -> Self {
        Self { main, outliers: Vec::new() }
    }
}

impl Shares {
    /// Learns the prior from each row's counts and the units that it stands for, and says whether it collapsed to a
    /// point. Only the default method allows for outliers.
    pub fn learn(method: Method, rows: &[(&[f64], f64)], monitor: &Monitor) -> Result<(Self, bool)> {
        let (plain, collapsed) = learn_dirichlet(method, rows, monitor)?;
        if method != Method::Default {
            return Ok((plain.into(), collapsed));
        }
        let some: Vec<_> = rows.iter().copied().step_by(rows.len().div_ceil(MOST_ROWS)).collect();
        let (mut shares, base) = (Self::from(plain.clone()), Self::from(plain.clone()).log_likelihood(&some));
        let mut gain = 0.0;
        for _ in 0..MOST_ROUNDS {
            shares.outliers = broad_components(&shares.main, &some);
            let before = std::mem::replace(&mut gain, shares.log_likelihood(&some) - base);
            if gain < before + 0.1 {
                break;
            }
            let Ok(main) = shares.refitted(&some, monitor) else { break };
            shares.main = main;
        }
        monitor.check()?;
        if gain < WORTH {
            return Ok((plain.into(), false));
        }
        if some.len() < rows.len() {
            shares.main = shares.refitted(rows, monitor)?;
        }
        Ok((shares, false))
    }

    /// The main component, learnt from each row's chance of belonging to it.
    fn refitted(&self, rows: &[(&[f64], f64)], monitor: &Monitor) -> Result<Dirichlet> {
        let components = self.components();
        let own: Vec<_> =
            rows.par_iter().map(|&(counts, times)| (counts, times * chances(&components, counts).0[0])).collect();
        Ok(learn_dirichlet(Method::Default, &own, monitor)?.0)
    }

    /// Each component with its probability, the main one first.
    pub fn components(&self) -> Vec<(f64, Dirichlet)> {
        let rest = 1.0 - self.outliers.iter().map(|broad| broad.weight).sum::<f64>();
        let law = |broad: &Broad| match broad.strength {
            Some(strength) => Dirichlet::new(self.main.mean(), strength),
            None => Dirichlet::from_alpha(vec![1.0; self.main.total.len()]),
        };
        [(rest, self.main.clone())]
            .into_iter()
            .chain(self.outliers.iter().map(|broad| (broad.weight, law(broad))))
            .collect()
    }

    /// The marginal log-likelihood of these rows.
    pub fn log_likelihood(&self, rows: &[(&[f64], f64)]) -> f64 {
        let components = self.components();
        let terms: Vec<f64> = rows.par_iter().map(|(counts, times)| times * chances(&components, counts).1).collect();
        terms.iter().sum()
    }

    /// The posteriors of units whose counts lie end to end. A missing unit's are NaN.
    pub fn given<'a>(&self, counts: &'a [f64]) -> SharePosteriors<'a> {
        let components = self.components();
        let weights =
            counts.par_chunks(self.main.total.len()).flat_map_iter(|row| chances(&components, row).0).collect();
        SharePosteriors { components, counts, weights }
    }
}

/// Each component's posterior probability for one row, and the row's marginal log-likelihood.
fn chances(components: &[(f64, Dirichlet)], counts: &[f64]) -> (Vec<f64>, f64) {
    let logs: Vec<f64> = components.iter().map(|(weight, law)| weight.ln() + law.log_marginal(counts)).collect();
    let total = log_sum_exp(&logs);
    (logs.iter().map(|log| (log - total).exp()).collect(), total)
}

/// The broad components that the rows need beside this main one, with their weights.
fn broad_components(main: &Dirichlet, rows: &[(&[f64], f64)]) -> Vec<Broad> {
    let strengths = WEAKER.map(|weaker| Some(main.strength / weaker));
    let first = |strength| Broad { weight: 0.02, strength };
    let outliers: Vec<Broad> = strengths.into_iter().chain([None]).map(first).collect();
    let components = Shares { main: main.clone(), outliers: outliers.clone() }.components();
    let start: Vec<Vec<f64>> = rows.par_iter().map(|(counts, _)| chances(&components, counts).0).collect();
    let units: f64 = rows.iter().map(|(_, times)| times).sum();
    // Each weight, as a multiple of its first value.
    let mut factors = vec![1.0; components.len()];
    for _ in 0..STEPS {
        let mut held = vec![0.0; components.len()];
        for (chances, (_, times)) in start.iter().zip(rows) {
            let total: f64 = chances.iter().zip(&factors).map(|(chance, factor)| chance * factor).sum();
            held.iter_mut().zip(chances).for_each(|(held, chance)| *held += times * chance / total);
        }
        for ((factor, held), (weight, _)) in factors.iter_mut().zip(held).zip(&components) {
            *factor *= held / (units * weight);
        }
    }
    let learnt = |(broad, factor): (Broad, &f64)| Broad { weight: broad.weight * factor, ..broad };
    let kept: Vec<Broad> = outliers
        .into_iter()
        .zip(&factors[1..])
        .map(learnt)
        .filter(|broad| broad.weight * units > FEWEST_UNITS)
        .collect();
    // Outliers are a minority. If they are not, the main component is itself broad, and needs no help.
    if kept.iter().map(|broad| broad.weight).sum::<f64>() < 0.5 { kept } else { Vec::new() }
}

/// Each unit's posterior under a mixture of Dirichlet priors.
pub struct SharePosteriors<'a> {
    components: Vec<(f64, Dirichlet)>,
    counts: &'a [f64],
    /// Each unit's probability for each component.
    weights: Vec<f64>,
}

impl SharePosteriors<'_> {
    /// The posteriors of one category's share.
    pub fn of_category(&self, category: usize) -> impl Posteriors {
        Category { all: self, category }
    }
}

struct Category<'a> {
    all: &'a SharePosteriors<'a>,
    category: usize,
}

impl Posteriors for Category<'_> {
    fn units(&self) -> usize {
        self.all.weights.len() / self.all.components.len()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        let SharePosteriors { components, counts, weights } = self.all;
        let width = components[0].1.total.len();
        let counts = &counts[unit * width..][..width];
        let part = |((_, prior), weight): (&(f64, Dirichlet), &f64)| {
            let alpha = prior.total[self.category] + counts[self.category];
            let beta = others(&prior.total, self.category) + others(counts, self.category);
            (*weight, Part::Law(Law::Beta { alpha, beta }))
        };
        let parts = components.iter().zip(&weights[unit * components.len()..]).map(part).collect();
        Ok((!counts[0].is_nan()).then_some(Distribution { parts, range: Interval::UNIT, space: Interval::UNIT }))
    }
}
