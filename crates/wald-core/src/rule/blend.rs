//! A weighted mean of two rules, with a weight that fades.

use super::{Form, Problem};
use crate::{Interval, Result};

/// `share` of the inner rule for pooled observations `within` an interval, falling smoothly to none at the ends of
/// `reach`. The outer rule makes up the rest.
#[derive(Clone)]
pub struct Blend {
    pub inner: Form,
    pub outer: Form,
    pub share: f64,
    pub within: Interval,
    pub reach: Interval,
}

impl Blend {
    fn weight(&self, y: f64) -> f64 {
        if self.within.contains(y) {
            return self.share;
        }
        let (near, far) = (self.within.clip(y), if y < self.within.low { self.reach.low } else { self.reach.high });
        let t = if self.reach.low < y && y < self.reach.high { (far - y) / (far - near) } else { 0.0 };
        self.share * t.powi(3) * (10.0 + t * (6.0 * t - 15.0))
    }

    pub(super) fn actions(&self, problem: &Problem, pooled: &[f64]) -> Result<Vec<f64>> {
        let weights: Vec<f64> = pooled.iter().map(|&y| self.weight(y)).collect();
        let mut actions = vec![0.0; pooled.len()];
        for (form, weights) in [(&self.outer, each!(&weights, |weight| 1.0 - weight)), (&self.inner, weights)] {
            let used: Vec<usize> = (0..pooled.len()).filter(|&i| weights[i] > 0.0).collect();
            let part = form.actions(problem, &used.iter().map(|&i| pooled[i]).collect::<Vec<_>>())?;
            used.iter().zip(part).for_each(|(&i, action)| actions[i] += weights[i] * action);
        }
        Ok(actions)
    }
}
