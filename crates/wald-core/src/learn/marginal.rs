//! Vector kernels for a row's marginal log-likelihood under one conjugate component, with its derivatives.
//!
//! The values are ln ∫ e^−deviance dΛ in saddle-point form: the large terms cancel on paper, so counts and shapes of
//! any size keep their digits.

use super::form::{Component, ConjugateForm};
use super::kinds::Columns;
use crate::Data;
use crate::numeric::vector::{atanh_remainder, exp, horner, ln};

/// The rows in one call of a kernel.
pub const BLOCK: usize = 256;

/// On a log or logit scale, centres and spreads are held within these, so that no product overflows.
const FARTHEST_CENTRE: f64 = 480.0;
const FARTHEST_SPREAD: f64 = 200.0;
const FARTHEST_STRETCH: f64 = 60.0;
/// A count below this is as good as 0, and its reciprocal is as large as one may be.
const TINY: f64 = 1e-200;

/// For each row of a block: the log-likelihood, and its derivatives in the component's centre and spread.
#[derive(Clone)]
pub struct Terms {
    pub value: [f64; BLOCK],
    pub centre: [f64; BLOCK],
    pub spread: [f64; BLOCK],
    pub centre_centre: [f64; BLOCK],
    pub centre_spread: [f64; BLOCK],
    pub spread_spread: [f64; BLOCK],
}

impl Terms {
    pub const ZERO: Self = {
        let zero = [0.0; BLOCK];
        Self { value: zero, centre: zero, spread: zero, centre_centre: zero, centre_spread: zero, spread_spread: zero }
    };

    /// The six columns, in the order of the fields.
    pub fn columns_mut(&mut self) -> [&mut [f64; BLOCK]; 6] {
        let Self { value, centre, spread, centre_centre, centre_spread, spread_spread } = self;
        [value, centre, spread, centre_centre, centre_spread, spread_spread]
    }

    /// Sets one row's terms, in the order of the fields.
    #[inline(always)]
    pub fn set(&mut self, i: usize, terms: [f64; 6]) {
        [self.value[i], self.centre[i], self.spread[i]] = [terms[0], terms[1], terms[2]];
        [self.centre_centre[i], self.centre_spread[i], self.spread_spread[i]] = [terms[3], terms[4], terms[5]];
    }

    /// Computes the terms of at most [`BLOCK`] plain rows.
    pub fn fill(&mut self, form: ConjugateForm, component: Component, columns: Columns) {
        let Columns { x, size, shift, stretch, .. } = columns;
        let rows = x.len().min(BLOCK);
        let (mut first, mut second) = ([0.0; BLOCK], [0.0; BLOCK]);
        let pairs = first.iter_mut().zip(&mut second).zip(x.iter().zip(size));
        vectorised!({
            let form = { form };
            for ((first, second), (&x, &size)) in pairs {
                (*first, *second) = form.pair(Data { x, size });
            }
        });
        // Each row's centre, or its exponential.
        let mut centres = [component.centre; BLOCK];
        centres.iter_mut().zip(shift).for_each(|(centre, shift)| *centre += shift);
        let sign = if form == ConjugateForm::Variance { -1.0 } else { 1.0 };
        if form != ConjugateForm::Normal {
            let farthest = if form.is_probability() { 0.5 * FARTHEST_CENTRE } else { FARTHEST_CENTRE };
            vectorised!(for centre in &mut centres[..if shift.is_empty() { 1 } else { rows }] {
                *centre = exp(sign * centre.max(-farthest).min(farthest));
            });
            if shift.is_empty() {
                centres = [centres[0]; BLOCK];
            }
        }
        // A normal's variance, and any other's strength.
        let scale = |spread: f64| match form {
            ConjugateForm::Normal => spread.exp(),
            _ => (-spread.clamp(-FARTHEST_SPREAD, FARTHEST_SPREAD)).exp(),
        };
        let common = scale(component.spread);
        let mut scales = [common; BLOCK];
        let direction = if form == ConjugateForm::Normal { 1.0 } else { -1.0 };
        vectorised!(for (scale, stretch) in scales.iter_mut().zip(stretch) {
            *scale = common * exp(direction * stretch.clamp(-FARTHEST_STRETCH, FARTHEST_STRETCH));
        });
        // Where rows share what costs most, it is copied into the loop, so that the compiler takes that work out of it.
        macro_rules! each_row {
            (|$scale:ident| $kernel:ident, $constants:expr, shared if $shared:expr, $same_centre:literal) => {
                vectorised!({
                    let (out, common, centre) = (&mut *self, common, centres[0]);
                    if $shared {
                        let $scale = common;
                        let constants = $constants;
                        for i in 0..rows.min(BLOCK) {
                            out.set(
                                i,
                                $kernel(
                                    (first[i], second[i]),
                                    if $same_centre { centre } else { centres[i] },
                                    constants,
                                ),
                            );
                        }
                    } else {
                        for i in 0..rows.min(BLOCK) {
                            let $scale = scales[i];
                            out.set(i, $kernel((first[i], second[i]), centres[i], $constants));
                        }
                    }
                })
            };
        }
        let (one_scale, one_centre) = (stretch.is_empty(), shift.is_empty());
        match form {
            ConjugateForm::Normal => each_row!(|variance| normal, variance, shared if one_scale, false),
            _ if form.is_probability() => each_row!(|strength| beta, strength, shared if one_scale && one_centre, true),
            _ => each_row!(|strength| gamma, (strength, sign), shared if one_scale, false),
        }
    }
}

/// x ~ N(centre, variance + 1/size).
#[inline(always)]
pub fn normal((x, size): (f64, f64), centre: f64, variance: f64) -> [f64; 6] {
    let noise = 1.0 / size;
    let precision = 1.0 / (variance + noise);
    let (pull, share) = ((x - centre) * precision, variance * precision);
    let misfit = (pull * (x - centre)).min(1e250);
    let spread = 0.5 * share * (misfit - 1.0);
    let value = 0.5 * (ln((noise * precision).max(f64::MIN_POSITIVE)) - misfit);
    [value, pull, spread, -precision, -pull * share, spread + share * share * (0.5 - misfit)]
}

/// The likelihood φᵏ e^{−φt}, where φ is gamma with shape a and this mean. The centre is `sign` × ln mean.
#[inline(always)]
pub fn gamma((k, t): (f64, f64), mean: f64, (a, sign): (f64, f64)) -> [f64; 6] {
    let expected = (t * mean).clamp(TINY, 1.0 / TINY);
    let over_total = 1.0 / (a + expected);
    // The posterior mean is `ratio` = 1 + `change` times the prior mean.
    let (change, ratio, weight) = ((k - expected) * over_total, (a + k) * over_total, expected * over_total);
    let (pull, prior_misfit) = (a * change, a * logarithm(change, ratio).1);
    let peaks = peak_difference(a, k);
    let by_shape = peaks[1] - prior_misfit;
    [
        peaks[0] - prior_misfit - count_misfit(k, expected * ratio, -pull),
        sign * pull,
        -by_shape,
        -a * ratio * weight,
        -sign * pull * weight,
        by_shape + peaks[2] + pull * change * a / (a + k),
    ]
}

/// The likelihood θˢ(1 − θ)ᶠ, where θ is beta with α + β = κ and α/β = `odds`.
#[inline(always)]
pub fn beta((s, f): (f64, f64), odds: f64, kappa: f64) -> [f64; 6] {
    let (q, n) = (1.0 / (1.0 + odds), s + f);
    let (p, over_total) = (odds * q, 1.0 / (kappa + n));
    let (alpha, beta) = (kappa * p, kappa * q);
    // The posterior means of θ and 1 − θ, and the first one's distance from the prior's.
    let (p_after, q_after, moved) = ((alpha + s) * over_total, (beta + f) * over_total, (s * q - f * p) * over_total);
    let (over_p, over_q) = (1.0 / p, 1.0 + odds);
    let (of_p, of_q) = (logarithm(moved * over_p, p_after * over_p), logarithm(-moved * over_q, q_after * over_q));
    let prior_misfit = alpha * of_p.1 + beta * of_q.1;
    let misfit = count_misfit(s, n * p_after, -kappa * moved) + count_misfit(f, n * q_after, kappa * moved);
    let (a, b, both) = (peak_difference(alpha, s), peak_difference(beta, f), peak_difference(kappa, n));
    let pull = alpha * q * (of_p.0 - of_q.0) + q * a[1] - p * b[1];
    let by_strength = a[1] + b[1] - both[1] - prior_misfit;
    // α² (ψ′(α + s) − ψ′(α)), and the same for β and κ.
    let (curve_a, curve_b) = (a[2] - alpha * s / (alpha + s), b[2] - beta * f / (beta + f));
    let curve_both = both[2] - kappa * n * over_total;
    [
        a[0] + b[0] - both[0] - prior_misfit - misfit,
        pull,
        -by_strength,
        (q - p) * pull + q * q * curve_a + p * p * curve_b,
        -(pull + q * curve_a - p * curve_b),
        by_strength + curve_a + curve_b - curve_both,
    ]
}

/// ln ρ and δ − ln ρ for ρ = 1 + δ, both right in relative terms.
#[inline(always)]
fn logarithm(delta: f64, ratio: f64) -> (f64, f64) {
    let v = delta / (2.0 + delta);
    let (near, far) = (delta * v - 2.0 * v * v * v * atanh_remainder(v), ln(ratio));
    if v.abs() < 0.17 { (delta - near, near) } else { (far, delta - far) }
}

/// k ln(k/m) + m − k, given m − k too.
#[inline(always)]
fn count_misfit(k: f64, m: f64, excess: f64) -> f64 {
    let over = 1.0 / k;
    let misfit = k * logarithm(excess * over, m * over).1;
    if k > TINY { misfit } else { m }
}

/// For D(a) = g(a) − g(a + k), with g as in [`peak`]: D, a D′ and a² D″.
#[inline(always)]
fn peak_difference(a: f64, k: f64) -> [f64; 3] {
    let (before, after, share) = (peak(a), peak(a + k), a / (a + k));
    [before[0] - after[0], before[1] - share * after[1], before[2] - share * share * after[2]]
}

/// For g(z) = z ln z − z − ln Γ(z) + ½ ln 2π: g, z g′ and z² g″, by Stirling's series at z or at z + 8.
#[inline(always)]
fn peak(z: f64) -> [f64; 3] {
    let small = z < 8.0;
    let w = if small { z + 8.0 } else { z };
    let over = 1.0 / w;
    let r = over * over;
    let value = -series(over, [1. / 12., -1. / 360., 1. / 1260., -1. / 1680., 1. / 1188., -691. / 360360.]);
    let first = 0.5 + series(over, [1. / 12., -1. / 120., 1. / 252., -1. / 240., 1. / 132., -691. / 32760.]);
    let second = -0.5 - series(over, [1. / 6., -1. / 30., 1. / 42., -1. / 30., 5. / 66., -691. / 2730.]);
    // Γ(z + 8) = Γ(z) z Q, where Q = (z + 1)…(z + 7) is built with its first two derivatives.
    let (mut product, mut slope, mut bend) = (z + 1.0, 1.0, 0.0);
    for j in 2..8 {
        let factor = z + f64::from(j);
        (product, slope, bend) = (product * factor, slope * factor + product, bend * factor + 2.0 * slope);
    }
    let (share, scaled) = (z * over, z / product);
    let (log_share, slope) = (ln(share), slope * scaled);
    let power = r * r * r;
    let root = 0.5 * ln(if small { (product * power).powi(2) * over } else { w });
    let shifted = [
        value + root + (z + 1.0) * log_share + 8.0,
        z * log_share + share * first + 1.0 + slope,
        z * (1.0 - share) + share * share * second - 1.0 - slope * slope + z * bend * scaled,
    ];
    [
        if small { shifted[0] } else { value + root },
        if small { shifted[1] } else { first },
        if small { shifted[2] } else { second },
    ]
}

/// c₀x + c₁x³ + c₂x⁵ + …
#[inline(always)]
fn series(x: f64, c: [f64; 6]) -> f64 {
    x * horner(x * x, &c)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Belief, Binomial, Gamma, Interval, NegBinomial, Normal, Poisson, SharedFamily, Variance};
    use std::sync::Arc;

    fn terms(form: ConjugateForm, centre: f64, spread: f64, data: Data) -> [f64; 6] {
        let mut t = Terms::ZERO;
        t.fill(form, Component { centre, spread }, Columns { x: &[data.x], size: &[data.size], ..Columns::default() });
        [t.value, t.centre, t.spread, t.centre_centre, t.centre_spread, t.spread_spread].map(|column| column[0])
    }

    #[test]
    fn kernels_match_the_general_evidence_and_their_own_differences() {
        let families: [SharedFamily; 6] = [
            Arc::new(Normal),
            Arc::new(Poisson),
            Arc::new(Gamma),
            Arc::new(Variance),
            Arc::new(Binomial),
            Arc::new(NegBinomial),
        ];
        for family in families {
            let name = family.name();
            let form = ConjugateForm::of(&*family).unwrap();
            let rows =
                [(0.0, 3.0), (3.0, 3.0), (2.0, 11.0), (40.0, 90.0), (3e11, 1e12)].map(|(x, size)| Data { x, size });
            for data in rows.into_iter().filter(|data| form.informs(*data)) {
                for (m, s) in [(-1.0, 2.5), (0.3, 0.0), (-0.8, -2.2), (2.0, -5.0), (-0.85, -20.0)] {
                    let prior = form.law(Component { centre: m, spread: s }).into();
                    let general = Belief::new(&prior, &family, Interval::LINE).unwrap().update(data, true).unwrap().1;
                    let (ours, h) = (terms(form, m, s, data), 1e-4);
                    let slope = |dm: f64, ds: f64, i: usize| {
                        (terms(form, m + dm, s + ds, data)[i] - terms(form, m - dm, s - ds, data)[i]) / (2.0 * h)
                    };
                    let slopes = [slope(h, 0., 0), slope(0., h, 0), slope(h, 0., 1), slope(0., h, 1), slope(0., h, 2)];
                    assert!((ours[0] - general).abs() < 1e-9 * (1.0 + general.abs()), "{name} {data:?} {m} {s}");
                    for (got, want) in ours[1..].iter().zip(slopes) {
                        let tolerance = 1e-6 * (1.0 + want.abs()) + 1e-10 * general.abs() + 1e-15 * data.size;
                        assert!((got - want).abs() < tolerance, "{name} {data:?} {m} {s}: {got}, not {want}");
                    }
                }
            }
        }
    }
}
