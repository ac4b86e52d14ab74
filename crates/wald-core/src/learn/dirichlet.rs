//! A Dirichlet prior for a table of multinomial counts, by marginal maximum likelihood.
//!
//! With α = A m, the log-likelihood's slope in ln αⱼ is Eⱼ − mⱼ E, where Eⱼ = αⱼ Σᵢ ψ(xᵢⱼ + αⱼ) − ψ(αⱼ), and E is the
//! same sum over the rows' totals at A. So for a given A the best m is proportional to Eⱼ, and the best A has Σ Eⱼ = E.

use super::Method;
use crate::model::Dirichlet;
use crate::numeric::search::root_between;
use crate::numeric::special::digamma;
use crate::numeric::{largest, spaced};
use crate::{Monitor, Result};
use std::collections::BTreeMap;

/// The fewest rows that say anything about a spread.
pub const FEWEST_ROWS: f64 = 3.0;
/// The weakest prior tried, in trials.
const WEAKEST: f64 = 1e-4;
/// A prior this many times as strong as the largest row is as good as a point.
const STRONGEST: f64 = 1e5;
/// The relative error in the means and the strength, and the rounding that each unit of strength adds to it.
const ACCURACY: f64 = 1e-11;
const ROUNDING: f64 = 1e-14;

/// Distinct positive counts, each with the number of rows that have it.
struct Histogram(Vec<(f64, f64)>);

impl Histogram {
    fn new(counts: impl Iterator<Item = (f64, f64)>) -> Self {
        let mut rows = BTreeMap::new();
        counts.filter(|(x, _)| *x > 0.0).for_each(|(x, times)| *rows.entry(x.to_bits()).or_insert(0.0) += times);
        Self(rows.into_iter().map(|(x, times)| (f64::from_bits(x), times)).collect())
    }

    /// α Σᵢ ψ(xᵢ + α) − ψ(α): how many of the counts are news about the prior.
    fn effective(&self, alpha: f64) -> f64 {
        let base = digamma(alpha);
        self.0.iter().map(|(x, times)| times * alpha * (digamma(x + alpha) - base)).sum()
    }
}

/// The prior, and whether it has collapsed to a point. Each row is its counts and the units that it stands for.
///
/// The default method adds half a count to each category, and a penalty ln ρ(1 − ρ) on the correlation ρ = 1/(A + 1)
/// between a row's trials. Then no category is impossible, and the prior never collapses.
pub(super) fn learn_dirichlet(method: Method, rows: &[(&[f64], f64)], monitor: &Monitor) -> Result<(Dirichlet, bool)> {
    let totals = Histogram::new(rows.iter().map(|(counts, times)| (counts.iter().sum(), *times)));
    let informative: f64 = totals.0.iter().map(|(_, times)| times).sum();
    require!(
        informative >= FEWEST_ROWS,
        "there are too few rows with counts to learn a prior from; use the prior jeffreys or dirichlet(...)"
    );
    let category = |j: usize| Histogram::new(rows.iter().map(|(counts, times)| (counts[j], *times)));
    let categories: Vec<Histogram> = (0..rows[0].0.len()).map(category).collect();
    let caution = f64::from(method == Method::Default);
    require!(
        caution > 0.0 || categories.iter().all(|category| !category.0.is_empty()),
        "a category has no counts, so learn(conjugate) would rule it out; use the default, learn"
    );

    let mut mean = vec![1.0 / categories.len() as f64; categories.len()];
    let mut slope = |log_strength: f64| {
        let (strength, mut sum) = (log_strength.exp(), 0.0);
        for _ in (0..2000).take_while(|_| monitor.check().is_ok()) {
            let effective: Vec<f64> = categories.iter().zip(&mean).map(|(c, m)| c.effective(strength * m)).collect();
            sum = effective.iter().sum();
            let next: Vec<f64> =
                effective.iter().map(|e| (e + 0.5 * caution) / (sum + 0.5 * caution * mean.len() as f64)).collect();
            let change = largest(next.iter().zip(&mean).map(|(next, m)| (next / m - 1.0).abs()));
            mean = next;
            if change < ACCURACY + ROUNDING * strength {
                break;
            }
        }
        sum - totals.effective(strength) + caution * (1.0 - strength) / (1.0 + strength)
    };
    // The first fall of the slope through 0, from the weak end.
    let top = (STRONGEST * largest(totals.0.iter().map(|(trials, _)| *trials))).ln();
    let (mut rising, mut peak) = (None, None);
    for log_strength in spaced(WEAKEST.ln(), top, 16) {
        let here = (log_strength, slope(log_strength));
        if here.1 < 0.0 {
            peak = Some(rising.map_or(log_strength, |before| root_between(&mut slope, before, here, ACCURACY)));
            break;
        }
        rising = Some(here);
    }
    let log_strength = peak.unwrap_or(top);
    slope(log_strength);
    monitor.check()?;
    Ok((Dirichlet::new(mean, log_strength.exp()), peak.is_none() && method == Method::Conjugate))
}
