//! Bayes rules: at each observation, the action with the least posterior expected loss.

use super::rows::OwnLoss;
use super::{Choice, Steps, TIED};
use crate::numeric::chart::Points;
use crate::numeric::order::SortOn;
use crate::numeric::search::minimum_between;
use crate::numeric::special::log_add;
use crate::numeric::vector::{dot, exp, ln};
use crate::numeric::{largest, smallest, sorted, spaced};
use crate::{Belief, Result, Tails};

/// The log of an expected loss that is too small to be compared with another as small.
const UNDERFLOW: f64 = -680.0;

/// The log of each action's posterior expected loss at a pooled observation, up to a constant. An observation that
/// the prior rules out has none.
type LogCosts<'a> = &'a dyn Fn(f64) -> Result<Option<Vec<f64>>>;

/// The place of the least cost, given their logs.
fn cheapest(logs: &[f64]) -> usize {
    let least = smallest(logs.iter().copied());
    logs.iter().position(|log| *log <= least + TIED).unwrap_or(0)
}

impl Choice {
    /// The Bayes rule for a prior, which may be improper.
    pub fn bayes_rule(&self, belief: &Belief) -> Result<Steps> {
        self.check_prior(belief)?;
        if let Some(mut atoms) = belief.point_masses() {
            atoms.sort_on(|item| item.0);
            let (thetas, weights): (Vec<f64>, Vec<f64>) = atoms.into_iter().map(|(at, log)| (at, log.exp())).unzip();
            return self.bayes_for_atoms(&thetas, &weights);
        }
        let losses = self.actions.iter().map(|action| OwnLoss::new(action, &[], Some(self.range)));
        let losses: Vec<OwnLoss> = losses.collect::<Result<_>>()?;
        let costs = |y: f64| {
            self.monitor.check()?;
            let Ok(posterior) = belief.posterior(self.model.data(y)) else { return Ok(None) };
            // An observation that is far beyond belief may have a posterior that cannot be resolved.
            let logs: Result<Vec<f64>> = losses.iter().map(|loss| loss.expected(&posterior).map(f64::ln)).collect();
            Ok(logs.ok().filter(|logs| logs.iter().filter(|log| **log < UNDERFLOW).count() < 2))
        };
        let bulk = belief.distribution().map_or(Vec::new(), |prior| {
            spaced(0.01, 0.99, 9).into_iter().map(|p| prior.quantile(Tails::below(p))).collect()
        });
        // A strong prior puts a cut far from the θ at which the best action changes.
        let thetas = sorted([bulk, self.breaks(&[], 10)].concat());
        self.least_costly(&self.observations(&thetas), &costs)
    }

    /// The Bayes rule for point masses at sorted θ.
    pub(super) fn bayes_for_atoms(&self, thetas: &[f64], weights: &[f64]) -> Result<Steps> {
        /// An infinite loss is taken as this, and a sum below the second is redone in logs.
        const VAST: f64 = 1e250;
        const FAINT: f64 = 1e-280;
        let (points, priors) = (Points::new(thetas.to_vec()), each!(weights, |weight| ln(weight)));
        let losses: Vec<Vec<f64>> = self.losses(thetas).iter().map(|loss| each!(loss, |loss| loss.min(VAST))).collect();
        let costs = |y: f64| {
            let mut logs = priors.clone();
            self.model.family.add_log_likelihood(self.model.data(y), &points, &mut logs);
            let top = largest(logs.iter().copied());
            let masses = each!(&logs, |log| exp(log - top));
            let log_cost = |loss: &Vec<f64>| match vectorised!(dot(&masses, loss)) {
                cost if cost > FAINT => cost.ln(),
                _ => logs
                    .iter()
                    .zip(loss)
                    .fold(f64::NEG_INFINITY, |sum, (log, loss)| log_add(sum, log - top + loss.ln())),
            };
            Ok(top.is_finite().then(|| losses.iter().map(log_cost).collect()))
        };
        self.least_costly(&self.observations(thetas), &costs)
    }

    /// The rule that takes the cheapest action, from a grid on which the costs change slowly.
    fn least_costly(&self, grid: &[f64], costs: LogCosts) -> Result<Steps> {
        let mut rows: Vec<(f64, Vec<f64>)> = Vec::new();
        for &y in grid {
            rows.extend(costs(y)?.map(|logs| (y, logs)));
        }
        require!(!rows.is_empty(), "the prior gives no posterior for any likely observation; give a proper one");
        let mut known: Vec<(f64, usize)> = rows.iter().map(|(y, logs)| (*y, cheapest(logs))).collect();
        for three in rows.array_windows() {
            known.extend(self.islands(three, costs)?);
        }
        known.sort_on(|item| item.0);
        self.partition(&known, &|y| Ok(costs(y)?.map(|logs| cheapest(&logs))))
    }

    /// Observations at which another action is cheapest for so short a stretch that three grid points do not show it.
    /// Its excess cost then dips between them, by less than its second difference.
    fn islands(&self, three: &[(f64, Vec<f64>); 3], costs: LogCosts) -> Result<Vec<(f64, usize)>> {
        let [(low, _), (middle, logs), (high, _)] = three;
        let (best, counts) = (cheapest(logs), self.model.outcomes().are_counts());
        let unevenness = (high - low) / (middle - low).min(high - middle);
        let mut found = Vec::new();
        for rival in 0..logs.len() {
            let [before, here, after] = three.each_ref().map(|(_, logs)| logs[rival] - logs[best]);
            let dips = here < before && here <= after && here < unevenness * (before + after - 2.0 * here);
            if !dips || here <= TIED || counts && high - low <= 2.0 {
                continue;
            }
            let excess = |y: f64| costs(y).ok().flatten().map_or(here, |logs| logs[rival] - logs[best]);
            let (y, _) = minimum_between(excess, (*low, *high), (*middle, here), 1e-6 * (high - low));
            for y in if counts { vec![y.floor(), y.ceil()] } else { vec![y] } {
                found.extend(costs(y)?.map(|logs| (y, cheapest(&logs))));
            }
        }
        Ok(found)
    }
}
