//! Whether rows share one θ, and whether a prior suits them.

use super::blend::Blend;
use super::form::ConjugateForm;
use super::units::Units;
use crate::numeric::special::{gamma_above, gamma_below};
use crate::posterior::Sample;
use crate::{Data, Likelihood};
use std::ops::Range;

/// A check fails below this p-value.
const ALARM: f64 = 0.01;
/// Rows are said to agree too well below this p-value. It is lower, since every fit of similar units risks it.
const TOO_GOOD: f64 = 1e-3;
/// A gain in log-likelihood of less than this for each unit moves no estimate by more than about a fiftieth of its
/// sd. A long table can prove a flaw so small, but it is no reason to distrust the answers.
pub(super) const IMMATERIAL: f64 = 2e-4;
/// Below this variance for each degree of freedom, Q is as good as fixed.
const FIXED_Q: f64 = 1e-6;

/// How far rows are from sharing one θ: Cochran's Q for normal rows, and Pearson's χ² for the others.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Heterogeneity {
    /// The sum of the rows' squared distances from the pooled estimate, in standard errors.
    pub q: f64,
    /// Its mean if they share one θ: the number of rows less one.
    pub df: f64,
    /// The chance of so high a Q if they do.
    pub p_value: f64,
    /// The chance of so low a Q if they do.
    pub p_lower: f64,
    /// I² = 1 − df/Q, or 0: the share of the rows' variation that is not noise.
    pub i_squared: f64,
}

/// One row's squared z-score at a θ that all share, the variance of its statistic, and that statistic's excess
/// kurtosis. `skew` is the ratio of its third cumulant to its second, which is the same for every row.
struct Pearson {
    square: f64,
    variance: f64,
    kurtosis: f64,
    skew: f64,
}

impl Pearson {
    /// `pooled` is the pair of all the rows as one.
    #[inline(always)]
    fn of(form: ConjugateForm, data: Data, pooled: (f64, f64)) -> Self {
        let (a, b) = form.pair(data);
        let (p, q) = (pooled.0 / (pooled.0 + pooled.1), pooled.1 / (pooled.0 + pooled.1));
        // The last is the coefficient of the squared mean in the variance, over the row's size.
        let (distance, variance, skew, curve) = match form {
            ConjugateForm::Normal => (b * (a - pooled.0), b, 0.0, 0.0),
            ConjugateForm::Poisson => (a - b * p / q, b * p / q, 1.0, 0.0),
            ConjugateForm::Gamma | ConjugateForm::Variance => (b * p / q - a, a, 2.0, 1.0 / a),
            ConjugateForm::Binomial => (a * q - b * p, (a + b) * p * q, q - p, -1.0 / (a + b)),
            ConjugateForm::NegBinomial => (b - a * q / p, a * q / (p * p), (1.0 + q) / p, 1.0 / a),
        };
        Self {
            square: distance * (distance / variance),
            variance,
            kurtosis: skew * skew / variance + 2.0 * curve,
            skew,
        }
    }
}

impl Heterogeneity {
    /// The heterogeneity of a table's rows, if there are two or more, and their model is a conjugate one.
    pub fn of(family: &dyn Likelihood, sample: &Sample, frequency: Option<&[f64]>) -> Option<Self> {
        Self::of_units(&Units::select(ConjugateForm::of(family).ok()?, sample, frequency).0)
    }

    /// Small counts make Q far from χ², so it is referred to the gamma law with its own variance given the total.
    pub(super) fn of_units(units: &Units) -> Option<Self> {
        if units.count < 2.0 || units.lie_at_one_end() {
            return None;
        }
        let (form, df) = (units.form, units.count - 1.0);
        let pooled = form.pair(units.pooled());
        let add = |rows: Range<usize>, _: &mut (), sums: &mut [f64]| {
            let mut own = [0.0; 3];
            for (row, weight) in rows.clone().zip(units.weights(rows)) {
                let term = Pearson::of(form, units.data(row), pooled);
                own = [own[0] + weight * term.square, own[1] + weight * term.variance, own[2] + weight * term.kurtosis];
            }
            sums.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
        };
        let [q, total_variance, kurtosis] = units.sum(3, || (), add)[..] else { return None };
        let explained = (units.count * Pearson::of(form, units.data(0), pooled).skew).powi(2) / total_variance;
        let variance = (2.0 * units.count + kurtosis - explained) * df / units.count;
        // Single trials fix Q, whatever the units are like.
        let scale = (variance > FIXED_Q * df && q.is_finite()).then_some(variance / df)?;
        let [p_value, p_lower] = [gamma_above, gamma_below].map(|tail| tail(df / scale, q / scale));
        // A gamma law with a small shape piles up near 0, where Q itself cannot.
        let p_lower = p_lower.max(gamma_below(0.5 * df, 0.5 * q));
        Some(Self { q, df, p_value, p_lower, i_squared: (1.0 - df / q).max(0.0) })
    }

    /// Whether the rows may well share one θ.
    pub fn passes(&self) -> bool {
        self.p_value >= ALARM
    }
}

/// Whether a learnt prior suits its rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GoodnessOfFit {
    /// The log-likelihood that one more component would gain. It is 0 where a score test saw no cause to search.
    pub gain: f64,
    /// Whether that is more than chance allows, and enough to matter.
    pub too_simple: bool,
    /// Whether the rows agree more closely than their own noise allows, which no prior can explain.
    pub too_alike: bool,
}

impl GoodnessOfFit {
    /// A component has a centre, a spread and a weight, so twice the gain is about χ² on 3 degrees of freedom.
    fn of_gain(gain: f64, alarm: f64, units: &Units) -> Self {
        let gain = gain.max(0.0);
        let plain = units.kinds.is_none() && units.shift.is_none();
        let heterogeneity = plain.then(|| Heterogeneity::of_units(units)).flatten();
        Self {
            gain,
            too_simple: gamma_above(1.5, gain) < alarm && gain > IMMATERIAL * units.count,
            // Q must also be a tenth short, since rounded standard errors can take off less.
            too_alike: heterogeneity.is_some_and(|rows| rows.p_lower < TOO_GOOD && rows.q < 0.9 * rows.df),
        }
    }

    /// For one conjugate law, given a blend of at most two.
    pub(super) fn of_lone(blend: &Blend, units: &Units) -> Option<Self> {
        Some(Self::of_gain(blend.gain_after(1)?, ALARM, units))
    }

    /// For the default. It has already given some weight to any richer mixture that is not far beyond chance.
    pub(super) fn of_blend(blend: &Blend, units: &Units) -> Option<Self> {
        Some(Self::of_gain(blend.gain_after(blend.most_weighty())?, 0.01 * ALARM, units))
    }

    /// For the prior that no other betters.
    pub(super) fn of_best(units: &Units) -> Self {
        Self::of_gain(0.0, ALARM, units)
    }

    /// Whether nothing is amiss.
    pub fn passes(&self) -> bool {
        !self.too_simple && !self.too_alike
    }
}
