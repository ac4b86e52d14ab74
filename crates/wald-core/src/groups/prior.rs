//! The prior as it is learnt and saved.

use crate::learn::ConjugateForm;
use crate::numeric::special::normalise_logs;
use crate::{Law, Result};
use serde::{Deserialize, Serialize};

/// One kind of group. Its numbers are on the link scale: θ itself, its log or its logit.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stratum {
    /// The probability that a group is of this kind.
    pub weight: f64,
    /// The mean of such groups' levels.
    pub centre: f64,
    /// The sd of such groups' levels.
    pub between: f64,
    /// About the sd of a group's units around its level.
    pub within: f64,
}

/// A two-level prior.
#[derive(Debug, Clone, PartialEq)]
pub struct GroupPrior {
    /// The family, which sets the link and the units' law.
    pub form: ConjugateForm,
    /// The kinds of group, whose weights sum to 1.
    pub strata: Vec<Stratum>,
}

/// The most strata, which is far more than a fit gives.
const MOST_STRATA: usize = 100;

impl GroupPrior {
    /// The prior, if its numbers make one.
    pub fn new(form: ConjugateForm, strata: Vec<Stratum>) -> Result<Self> {
        require!((1..=MOST_STRATA).contains(&strata.len()), "a two-level prior has from 1 to {MOST_STRATA} strata");
        let (spreads, centres) = match form {
            ConjugateForm::Normal => (1e-140..=1e140, -1e140..=1e140),
            _ => (1e-15..=1e3, -240.0..=240.0),
        };
        let sound = |stratum: &Stratum| {
            let spread = spreads.contains(&stratum.between) && spreads.contains(&stratum.within);
            spread && stratum.weight > 0.0 && centres.contains(&stratum.centre)
        };
        require!(strata.iter().all(sound), "a stratum's weight, centre or spread is out of range; learn it again");
        let total: f64 = strata.iter().map(|stratum| stratum.weight).sum();
        require!((total - 1.0).abs() < 1e-6, "the strata's weights do not sum to 1");
        Ok(Self { form, strata })
    }

    /// The prior as a finite mixture. A group draws one of these laws with its probability, and then each of its units
    /// from that law. The levels lie `step` sds apart, and 1 will do for a mean that is smooth in the level.
    pub fn scenarios(&self, step: f64) -> Vec<(f64, Law)> {
        /// Levels further out, in sds, hold under 1e-4 of the probability.
        const REACH: f64 = 4.0;
        let side = (REACH / step) as i32;
        let scores: Vec<f64> = (-side..=side).map(|i| f64::from(i) * step).collect();
        let mut shares: Vec<f64> = scores.iter().map(|z| -0.5 * z * z).collect();
        normalise_logs(&mut shares);
        let mut scenarios = Vec::new();
        for stratum in &self.strata {
            for (z, share) in scores.iter().zip(&shares) {
                let mean = Mean::at(self.form, stratum.centre + z * stratum.between);
                scenarios.push((stratum.weight * share, mean.law(self.form, stratum.within.powi(2))));
            }
        }
        scenarios
    }
}

/// The centre of a unit's prior: the level itself for the normal, and otherwise its exponential.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mean(pub f64);

/// On a log or logit scale, levels and shifts are each held within this, so that no product overflows.
pub(super) const FARTHEST: f64 = 240.0;

impl Mean {
    pub fn at(form: ConjugateForm, level: f64) -> Self {
        match form {
            ConjugateForm::Normal => Self(level),
            _ if level == 0.0 => Self(1.0),
            _ => Self(level.clamp(-FARTHEST, FARTHEST).exp()),
        }
    }

    /// The centre at the sum of two levels.
    #[inline]
    pub fn moved(self, form: ConjugateForm, by: Self) -> Self {
        Self(if form == ConjugateForm::Normal { self.0 + by.0 } else { self.0 * by.0 })
    }

    /// The conjugate law whose variance on the link scale is about `variance` = 1/k: beta(k/(1 − m), k/m) or
    /// gamma(k, k/m), at the mean m.
    #[inline]
    pub fn law(self, form: ConjugateForm, variance: f64) -> Law {
        let strength = 1.0 / variance;
        match form {
            ConjugateForm::Normal => Law::Normal { mean: self.0, sd: variance.sqrt() },
            ConjugateForm::Poisson | ConjugateForm::Gamma => Law::Gamma { shape: strength, rate: strength / self.0 },
            ConjugateForm::Variance => Law::InvGamma { shape: strength, scale: strength * self.0 },
            _ => Law::Beta { alpha: strength * (1.0 + self.0), beta: strength * (1.0 + 1.0 / self.0) },
        }
    }
}
