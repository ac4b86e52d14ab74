//! Closed forms for mixtures of named laws. Each is `None` where it does not apply, and quadrature takes over.

use super::Decision;
use crate::distribution::{Distribution, Law, Part, Parts, mixed_moments};
use crate::expression::Expr;
use crate::numeric::special::{log_add, log1pmx};
use crate::numeric::vector::exp_remainder;

/// A sum that cancels to below this share of its terms has under twelve digits, and is left to quadrature.
const CANCELLATION: f64 = 1e-4;
/// Two terms under this share of a series end it.
const LAST_TERMS: f64 = 1e-15;

/// ln Γ(a + p)/Γ(a), for a small whole p.
fn log_rising(a: f64, p: f64) -> Option<f64> {
    let factors = (0..p.abs() as usize).map(|i| (a + p.min(0.0) + i as f64).ln());
    (p.fract() == 0.0 && p.abs() <= 8.0 && a + p > 0.0).then(|| p.signum() * factors.sum::<f64>())
}

/// ln E θᵖ(1 − θ)^q, and the law whose density is proportional to that weight times this one's.
fn tilted(law: Law, p: f64, q: f64) -> Option<(f64, Law)> {
    match law {
        Law::Beta { alpha, beta } => {
            let log = log_rising(alpha, p)? + log_rising(beta, q)? - log_rising(alpha + beta, p + q)?;
            Some((log, Law::Beta { alpha: alpha + p, beta: beta + q }))
        }
        Law::Gamma { shape, rate } if q == 0.0 => {
            Some((log_rising(shape, p)? - p * rate.ln(), Law::Gamma { shape: shape + p, rate }))
        }
        Law::InvGamma { shape, scale } if q == 0.0 => {
            Some((log_rising(shape, -p)? + p * scale.ln(), Law::InvGamma { shape: shape - p, scale }))
        }
        Law::Pareto { shape, scale } if q == 0.0 && shape > p => {
            Some((p * scale.ln() - (-p / shape).ln_1p(), Law::Pareto { shape: shape - p, scale }))
        }
        _ => None,
    }
}

/// The mean and sd of θᵖ(1 − θ)^q. The reciprocal and the odds against have forms that keep a small sd's digits.
pub(crate) fn power_moments(theta: &Distribution, p: f64, q: f64) -> Option<(f64, f64)> {
    let of_law = |(share, law): (f64, Law)| {
        let moments = match (law, p, q) {
            (Law::Gamma { shape, rate }, -1.0, 0.0) => Law::InvGamma { shape, scale: rate }.moments(),
            (Law::InvGamma { shape, scale }, -1.0, 0.0) => Law::Gamma { shape, rate: scale }.moments(),
            (Law::Beta { alpha, beta }, -1.0, 1.0) => {
                let mean = beta / (alpha - 1.0).max(0.0);
                (mean, (mean * (mean + 1.0) / (alpha - 2.0).max(0.0)).sqrt())
            }
            (Law::Point(atom), ..) => (atom.powf(p) * (1.0 - atom).powf(q), 0.0),
            _ => return None,
        };
        Some((share, moments))
    };
    Some(mixed_moments(&theta.laws()?.into_iter().map(of_law).collect::<Option<Vec<_>>>()?))
}

/// Under a polynomial weight w(θ), E w(θ)(θ − m)ᵏ is a sum of central moments, and so are the action and its loss.
pub(crate) fn polynomial_mean(theta: &Distribution, weight: &Expr) -> Option<Decision> {
    let (coefficients, centre) = (weight.polynomial()?, theta.moments().0);
    let (mut sums, mut size) = ([0.0; 3], 0.0);
    for (share, law) in theta.laws()? {
        let moments: Vec<f64> = central_moments(law).take(coefficients.len() + 2).collect();
        let (mean, mut shifted) = (law.moments().0, coefficients.clone());
        // Horner's scheme turns w into a polynomial in θ − mean.
        for i in 0..shifted.len() {
            (i + 1..shifted.len()).rev().for_each(|j| shifted[j - 1] += mean * shifted[j]);
        }
        let [m0, m1, m2] = [0, 1, 2].map(|k| shifted.iter().zip(&moments[k..]).map(|(c, m)| c * m).sum::<f64>());
        let gap = mean - centre;
        let terms = [m0, m1 + gap * m0, m2 + gap * (2.0 * m1 + gap * m0)];
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += share * term);
        size += share * coefficients.iter().rev().fold(0.0, |sum, c| sum * mean.abs() + c.abs());
    }
    let expected_loss = sums[2] - sums[1] * (sums[1] / sums[0]);
    let sound = expected_loss.is_finite() && sums[0] > CANCELLATION * size && expected_loss >= CANCELLATION * sums[2];
    sound.then(|| Decision { action: centre + sums[1] / sums[0], expected_loss })
}

/// E (θ − mean)ⁿ for n = 0, 1, …, by Stein's identity. Those that do not exist are not finite.
fn central_moments(law: Law) -> impl Iterator<Item = f64> {
    let [constant, linear, square] = law.stein_kernel();
    let first = if law.moments().0.is_finite() { 0.0 } else { f64::NAN };
    (1..).map(f64::from).scan((1.0, first), move |moments, n| {
        let (before, last) = *moments;
        *moments = (last, n * (constant * before + linear * last) / (1.0 - n * square).max(0.0));
        Some(before)
    })
}

/// ln E e^{t(θ − mean)} by its series in the central moments, if that settles quickly and without cancellation.
fn cumulant_series(law: Law, t: f64) -> Option<f64> {
    let (mut sum, mut size, mut power, mut last) = (0.0, 0.0, t, f64::INFINITY);
    for (n, moment) in central_moments(law).enumerate().skip(2).take(60) {
        power *= t / n as f64;
        let term = power * moment;
        (sum, size) = (sum + term, size + term.abs());
        if last + term.abs() < LAST_TERMS * sum && sum.is_finite() {
            return (size < 1e3 * sum).then(|| sum.ln_1p());
        }
        last = term.abs();
    }
    None
}

/// Under w(θ)(d − θ)², the action is the mean of the distribution tilted by w, and the loss is E w times its variance.
pub fn weighted_mean(theta: &Distribution, weight: &Expr) -> Option<Decision> {
    let (factor, p, q) = weight.monomial()?;
    let tilt = |(share, law): (f64, Law)| tilted(law, p, q).map(|(log, law)| (share.ln() + log, Part::Law(law)));
    let parts: Parts = theta.laws()?.into_iter().map(tilt).collect::<Option<_>>()?;
    let (tilted, log_mass) = Distribution::mixture(parts, theta.range, theta.space);
    let (mean, sd) = tilted.moments();
    sd.is_finite().then(|| Decision { action: mean, expected_loss: factor * log_mass.exp() * sd * sd })
}

/// E (θ − d)(q − [θ < d]) = (m − d)(q − F(d)) + v(d) f(d), where v is the law's Stein kernel.
pub fn pinball(theta: &Distribution, q: f64, d: f64) -> Option<f64> {
    let of_law = |law: Law| {
        let (mean, [constant, linear, square]) = (law.moments().0, law.stein_kernel());
        let kernel = match law {
            // Beside an edge the kernel is small, and only its factors keep their digits.
            Law::Beta { alpha, beta } => d * (1.0 - d) / (alpha + beta),
            Law::Gamma { rate, .. } => d / rate,
            Law::InvGamma { .. } => square * d * d,
            _ => constant + (d - mean) * (linear + square * (d - mean)),
        };
        let bump = if kernel == 0.0 || !law.support().contains(d) { 0.0 } else { kernel * law.density(d) };
        if mean.is_finite() { (mean - d) * (q - law.tails(d).below) + bump } else { f64::INFINITY }
    };
    let terms = theta.laws()?.into_iter().map(|(share, law)| share.max(f64::MIN_POSITIVE) * of_law(law));
    Some(terms.sum()).filter(|loss: &f64| !loss.is_nan() && (d != 0.0 || theta.space.low < 0.0))
}

/// ln E e^{t(θ − mean)}.
pub fn cumulant(theta: &Distribution, t: f64, mean: f64) -> Option<f64> {
    let (mut excess, mut log_total) = (0.0, f64::NEG_INFINITY);
    for (share, law) in theta.laws()? {
        let own = match law {
            Law::Point(_) => 0.0,
            Law::Normal { sd, .. } => 0.5 * (t * sd).powi(2),
            Law::Gamma { rate, .. } if t >= rate => return Some(f64::INFINITY),
            Law::Gamma { shape, rate } => -shape * log1pmx(-t / rate),
            Law::InvGamma { .. } | Law::LogNormal { .. } | Law::Pareto { .. } if t > 0.0 => return Some(f64::INFINITY),
            Law::Student { .. } => return Some(f64::INFINITY),
            Law::Beta { .. } | Law::InvGamma { .. } => cumulant_series(law, t)?,
            Law::LogNormal { .. } | Law::Pareto { .. } => return None,
        };
        // The first-order terms of Σ share × e^z cancel, so they are left out of the small-z form.
        let z = own + t * (law.moments().0 - mean);
        excess += share * (exp_remainder(z) + own);
        log_total = log_add(log_total, share.ln() + z);
    }
    Some(if excess < 1.0 { excess.ln_1p() } else { log_total })
}
