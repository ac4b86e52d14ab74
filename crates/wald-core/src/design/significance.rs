//! The size that the usual test needs for the same regret: it ships a new arm only if a one-sided z test, with the
//! variance pooled, finds it better than the old at the 5% level.

use super::counts::{cumulative, likely_counts, probabilities};
use super::size::{Fall, ROUNDING, least_size};
use super::{Regret, Trial};
use crate::numeric::special::normal_below;
use crate::rule::Sampled;
use crate::{Model, Result};

/// The normal value with 5% above it.
const CRITICAL: f64 = 1.644_853_626_951_472_2;
/// Past this sd of an arm's count, the test's counts are taken as normal, which changes its size by under 1%.
const WIDEST_EXACT: f64 = 100.0;

/// What the usual test needs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct UsualSize {
    /// The least size of each arm.
    pub n: f64,
    /// Whether that is from the test's exact law, and not a normal approximation.
    pub is_exact: bool,
}

impl Trial {
    /// The size at which the usual test's worst regret is at most `goal`. It is defined for two arms of counts or of
    /// normal means.
    pub fn usual_size(&self, goal: f64) -> Result<Option<UsualSize>> {
        let counts = self.unit.outcomes().are_counts() && Sampled::rises(&self.unit);
        if self.arms != 2.0 || !counts && !self.is_location() {
            return Ok(None);
        }
        let normal = |n: f64| Ok(self.worst(n, &normal_miss)?.regret);
        let Some(near) = least_size(normal, goal, Fall::REGRET, 1000.0, 1e18)? else { return Ok(None) };
        if !counts || self.spread(near) > WIDEST_EXACT {
            return Ok(Some(UsualSize { n: near, is_exact: !counts }));
        }
        let exact = |n: f64| Ok(self.worst(n, &exact_miss)?.regret);
        let Some(crossing) = least_size(exact, goal, Fall::REGRET, near, 100.0 * (near + 100.0))? else {
            return Ok(None);
        };
        Ok(Some(UsualSize { n: self.earliest(crossing, goal)?, is_exact: true }))
    }

    /// The regret falls with n, but rises each time that the critical difference steps up, so a size in one of the
    /// two teeth before a crossing may do too. The last worst case rules most of them out at little cost.
    fn earliest(&self, crossing: f64, goal: f64) -> Result<f64> {
        let difference = CRITICAL * std::f64::consts::SQRT_2 * self.spread(crossing);
        let teeth = (4.0 * crossing / difference.max(1.0)).clamp(10.0, 2000.0).min(crossing - 1.0);
        let (mut least, mut worst) = (crossing, self.worst(crossing, &exact_miss)?);
        for n in (1..=teeth as u32).map(|back| crossing - f64::from(back)) {
            let Regret { best, lead, .. } = worst;
            let meets = |regret: f64| regret <= goal * (1.0 + ROUNDING);
            if meets(lead * exact_miss(&self.unit.repeated(n)?, best, best - lead)?) {
                worst = self.worst(n, &exact_miss)?;
                least = if meets(worst.regret) { n } else { least };
            }
        }
        Ok(least)
    }
}

/// The chance that a new arm that is better is not shipped, if the difference of the totals is normal.
fn normal_miss(model: &Model, new: f64, old: f64) -> Result<f64> {
    let [new, old, pooled] = [new, old, 0.5 * (new + old)].map(|theta| model.moments(theta).unwrap_or_default());
    Ok(normal_below((CRITICAL * std::f64::consts::SQRT_2 * pooled.1 - (new.0 - old.0)) / new.1.hypot(old.1)))
}

/// The same by summing over both counts.
fn exact_miss(model: &Model, new: f64, old: f64) -> Result<f64> {
    let counts = likely_counts(model, [old, new]);
    let up_to = cumulative(&probabilities(model, new, &counts));
    let [constant, linear, square] = model.family.quadratic_variance().map_or([f64::NAN; 3], |form| form.coefficients);
    let is_significant = |new: f64, old: f64| {
        let mean = 0.5 * (new + old) / model.size();
        let variance = 2.0 * model.size() * (constant + mean * (linear + mean * square));
        new > old && (new - old) * (new - old) > CRITICAL * CRITICAL * variance
    };
    // The highest new count that is not significant rises with the old one.
    let (mut kept, mut miss) = (0, 0.0);
    for (&count, p) in counts.iter().zip(probabilities(model, old, &counts)) {
        while kept + 1 < counts.len() && !is_significant(counts[kept + 1], count) {
            kept += 1;
        }
        miss += p * up_to[kept];
    }
    Ok(miss)
}
