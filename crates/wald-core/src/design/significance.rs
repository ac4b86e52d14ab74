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
/// Past this sd of an arm's count, the test's counts are taken as normal, which changes its size by about 1% at most.
const WIDEST_EXACT: f64 = 60.0;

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
        Ok(Some(UsualSize { n: self.earliest(near, goal)?, is_exact: true }))
    }

    /// The least size by the exact law, from one that is `near` it.
    ///
    /// The regret falls with n, but rises each time that the critical difference steps up. So sizes are tried upward
    /// from two such teeth below, and the last worst case rules most of them out at little cost.
    fn earliest(&self, near: f64, goal: f64) -> Result<f64> {
        /// The most sizes that are tried in two teeth.
        const TRIED: f64 = 200.0;
        let difference = CRITICAL * std::f64::consts::SQRT_2 * self.spread(near);
        let teeth = (4.0 * near / difference.max(1.0)).max(10.0).ceil();
        let mut worst = self.worst(near, &normal_miss)?;
        let mut meets = |n: f64| -> Result<bool> {
            let (Regret { best, lead, .. }, most) = (worst, goal * (1.0 + ROUNDING));
            if lead * exact_miss(&self.unit.repeated(n)?, best, best - lead)? > most {
                return Ok(false);
            }
            worst = self.worst(n, &exact_miss)?;
            Ok(worst.regret <= most)
        };
        let (stride, mut start) = ((teeth / TRIED).ceil(), (near - teeth).max(1.0));
        loop {
            let mut enough = start;
            while !meets(enough)? {
                enough += stride;
            }
            if enough - start < 0.5 * teeth && start > 1.0 {
                start = (start - teeth).max(1.0);
                continue;
            }
            let mut too_small = (enough - stride).max(0.0);
            while enough - too_small > 1.0 {
                let n = (0.5 * (too_small + enough)).round();
                *(if meets(n)? { &mut enough } else { &mut too_small }) = n;
            }
            return Ok(enough);
        }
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
