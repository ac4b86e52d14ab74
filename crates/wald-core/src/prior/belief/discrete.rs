//! A prior for a θ that is whole, or one of a list, as a probability for each value.

use super::Belief;
use crate::distribution::Law;
use crate::model::Space;
use crate::numeric::chart::Points;
use crate::numeric::interval::Interval;
use crate::numeric::special::{gamma_peak, log_rising, normalise_logs};
use crate::words::exact;
use crate::{Prior, Result};

impl Belief {
    /// Refuses a point mass at a value that a discrete θ cannot take.
    pub(super) fn check_atom(&self, atom: f64) -> Result<()> {
        let possible = self.family.parameter_space().values_in(Interval::new(atom, atom));
        let name = self.family.name();
        require!(
            possible.is_none_or(|values| !values.is_empty()),
            "the prior puts mass on {}, which is not a value that theta can take in `{name}`; move it to one",
            exact(atom)
        );
        Ok(())
    }

    /// A continuous prior as point masses, in proportion to its density at θ's values.
    ///
    /// On the whole numbers up to N, a beta law is that of the chance that each of N items counts, which makes θ
    /// beta-binomial. Jeffreys's prior is then beta(½, ½).
    pub(super) fn discretised(&self, prior: &Prior, space: &Space) -> Result<Prior> {
        let hull = space.hull();
        let support = match prior {
            Prior::Uniform(support) => *support,
            _ => self.named(prior)?.filter(|law| !matches!(law, Law::Beta { .. })).map_or(hull, |law| law.support()),
        };
        let values = space.values_in(support).unwrap_or_default();
        let beta_binomial = |alpha: f64, beta: f64| {
            // ln Γ(shape + k)/(Γ(shape) k!), by a ratio that keeps its digits whichever of the two is huge.
            let term = |shape: f64, k: f64| match shape > k {
                true => log_rising(shape, k) - log_rising(1.0, k),
                false => log_rising(k + 1.0, shape - 1.0) + gamma_peak(shape) - shape * (shape.ln() - 1.0),
            };
            values.iter().map(|value| term(alpha, value - hull.low) + term(beta, hull.high - value)).collect()
        };
        let mut logs: Vec<f64> = match (prior, space) {
            (&Prior::Law(Law::Beta { alpha, beta }), Space::Whole(_)) => beta_binomial(alpha, beta),
            (Prior::Jeffreys, Space::Whole(_)) => beta_binomial(0.5, 0.5),
            (Prior::Jeffreys, _) => vec![0.0; values.len()],
            _ => {
                let mut logs = vec![0.0; values.len()];
                let named = self.named(prior)?;
                match named.filter(Law::is_proper) {
                    // A law's own density is right at the ends of its support too.
                    Some(law) => logs = values.iter().map(|&value| law.log_density(value)).collect(),
                    None => self.kernel_of(prior, named, hull)?.0(&Points::new(values.clone()), &mut logs),
                }
                logs
            }
        };
        if let Some(i) = logs.iter().position(|log| log.is_nan() || *log == f64::INFINITY) {
            refuse!("the prior {prior} has no finite weight at theta = {}; use one that has", exact(values[i]));
        }
        require!(
            logs.iter().any(|log| log.is_finite()),
            "the prior {prior} has no mass on theta's values, in {hull}; change it"
        );
        normalise_logs(&mut logs);
        Ok(Prior::Discrete { support: values, weights: logs })
    }
}
