//! The distribution of the number of units that are better than each of a cell's nodes.

use super::Cumulants;
use crate::Law;
use crate::compare::cells::Values;
use crate::numeric::chebyshev::ORDER;
use crate::numeric::normal_tail::NormalTail;
use crate::numeric::special::LN_ROOT_TWO_PI;

/// An exact distribution.
#[derive(Clone, Default)]
pub(super) struct Count {
    pub least: usize,
    /// The probability of each count from the least up.
    pub chances: Vec<Values>,
}

impl Count {
    pub(crate) fn surely(count: usize) -> Self {
        Self { least: count, chances: vec![[1.0; ORDER]] }
    }

    /// Drops the counts at each end that are negligible at every node.
    fn trim(&mut self) {
        let matters = |chances: &Values| chances.iter().any(|chance| *chance > 1e-19);
        let end = self.chances.iter().rposition(matters).map_or(0, |last| last + 1);
        self.chances.truncate(end);
        let first = self.chances.iter().position(matters).unwrap_or(0);
        self.chances.drain(..first);
        self.least += first;
    }

    /// Adds a unit that counts with this probability.
    pub(crate) fn include(&mut self, p: &Values) {
        self.chances.push([0.0; ORDER]);
        vectorised!({
            let mut fewer = [0.0; ORDER];
            for chances in &mut self.chances {
                let same = *chances;
                *chances = block!(ORDER, |k| p[k].mul_add(fewer[k] - same[k], same[k]));
                fewer = same;
            }
        });
        self.trim();
    }

    /// The count without a unit that was included. The recurrence is stable upwards for p ≤ ½, and otherwise downwards.
    pub fn without(&self, p: &Values) -> Self {
        // Place c is the count least + c − 1.
        let mut chances = vec![[0.0; ORDER]; self.chances.len() + 1];
        vectorised!({
            let up = block!(ORDER, |k| if p[k] <= 0.5 { 1.0 / (1.0 - p[k]) } else { 0.0 });
            let mut last = [0.0; ORDER];
            for (out, with) in chances[1..].iter_mut().zip(&self.chances) {
                last = block!(ORDER, |k| (with[k] - p[k] * last[k]) * up[k]);
                *out = last;
            }
            let down = block!(ORDER, |k| if p[k] <= 0.5 { 0.0 } else { 1.0 / p[k] });
            last = [0.0; ORDER];
            for (out, with) in chances.iter_mut().zip(&self.chances).rev() {
                last = block!(ORDER, |k| (with[k] - (1.0 - p[k]) * last[k]) * down[k]);
                *out = block!(ORDER, |k| out[k] + last[k]);
            }
        });
        if self.least == 0 {
            chances.remove(0);
        }
        Self { least: self.least.saturating_sub(1), chances }
    }

    /// Adds another's probabilities, times a weight for each node.
    pub fn add(&mut self, weights: &Values, other: &Self) {
        if self.chances.is_empty() {
            self.least = other.least;
        }
        let least = self.least.min(other.least);
        self.chances.splice(0..0, std::iter::repeat_n([0.0; ORDER], self.least - least));
        self.chances.resize(self.chances.len().max(other.least - least + other.chances.len()), [0.0; ORDER]);
        self.least = least;
        accumulate(&mut self.chances[other.least - least..], weights, &other.chances);
    }

    /// The sum of two independent counts.
    pub fn plus(&self, other: &Self) -> Self {
        let mut chances = vec![[0.0; ORDER]; (self.chances.len() + other.chances.len()).saturating_sub(1)];
        for (shift, weights) in other.chances.iter().enumerate() {
            accumulate(&mut chances[shift..], weights, &self.chances);
        }
        let mut sum = Self { least: self.least + other.least, chances };
        sum.trim();
        sum
    }
}

fn accumulate(sums: &mut [Values], weights: &Values, more: &[Values]) {
    vectorised!(for (sum, more) in sums.iter_mut().zip(more) {
        *sum = block!(ORDER, |k| weights[k].mul_add(more[k], sum[k]));
    });
}

/// A count with less variance than this is taken as a shifted binomial, and otherwise as a skewed normal.
const FEW: f64 = 10.0;

/// The probability that a count with these cumulants is at most `count`, which need not be whole. Nodes whose `mass` is
/// negligible are spared the costly part.
pub(super) fn at_most(count: f64, [mean, variance, third]: &Cumulants, mass: &Values) -> Values {
    let (normal, height) = (NormalTail::default(), (-LN_ROOT_TWO_PI).exp());
    let mut chances = vectorised!({
        // Sheppard's correction: the count is a continuous variable, rounded.
        let over_sd = block!(ORDER, |k| 1.0 / (variance[k] - 1.0 / 12.0).max(0.01).sqrt());
        let z = block!(ORDER, |k| ((count + 0.5 - mean[k]) * over_sd[k]).clamp(-30.0, 30.0));
        let skew = block!(ORDER, |k| (third[k] * over_sd[k].powi(3)).clamp(-1.0, 1.0));
        let (below, bell) = normal.over(&z);
        block!(ORDER, |k| (below[k] - height * bell[k] * skew[k] * (z[k] * z[k] - 1.0) / 6.0).clamp(0.0, 1.0))
    });
    for k in (0..ORDER).filter(|k| variance[*k] < FEW && mass[*k].abs() > 1e-9) {
        // A count of dependent units may be more skewed than any binomial.
        if third[k].abs() < 1.01 * variance[k] && (count - mean[k]).abs() < 4.0 + 6.0 * variance[k].sqrt() {
            chances[k] = shifted_binomial(count, [mean[k], variance[k], third[k]]);
        }
    }
    chances
}

/// The variance is npq and the third cumulant npq (q − p). This is exact for a binomial and for a Poisson count.
fn shifted_binomial(count: f64, [mean, variance, third]: [f64; 3]) -> f64 {
    let p = (0.5 * (1.0 - third / variance)).clamp(1e-6, 1.0 - 1e-6);
    let trials = variance / (p * (1.0 - p));
    match count - (mean - trials * p) {
        successes if successes <= -1.0 => 0.0,
        successes if successes >= trials => 1.0,
        successes => Law::Beta { alpha: successes + 1.0, beta: trials - successes }.tails(p).above,
    }
}
