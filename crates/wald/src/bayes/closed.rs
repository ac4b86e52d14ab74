//! Closed forms for mixtures of named laws. Each is `None` where it does not apply, and quadrature takes over.

use super::Decision;
use crate::distribution::{Distribution, Law, Part, Parts};
use crate::expression::Expr;
use crate::numeric::special::{log_add, log1pmx};
use crate::numeric::vector::exp_remainder;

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
        _ => None,
    }
}

/// The mean and sd of θᵖ(1 − θ)^q, unless the sd is so small beside the mean that it would lose its digits.
pub fn power_moments(theta: &Distribution, p: f64, q: f64) -> Option<(f64, f64)> {
    let laws = theta.laws()?;
    let moment = |times: f64| -> Option<f64> {
        laws.iter().map(|&(share, law)| Some(share * tilted(law, times * p, times * q)?.0.exp())).sum()
    };
    let (first, second) = (moment(1.0)?, moment(2.0)?);
    let variance = second - first * first;
    (variance > 1e-3 * second && second.is_normal()).then(|| (first, variance.sqrt()))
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
        let kernel = match law {
            Law::Point(_) => 0.0,
            Law::Normal { sd, .. } => sd * sd,
            Law::Beta { alpha, beta } => d * (1.0 - d) / (alpha + beta),
            Law::Gamma { rate, .. } => d / rate,
            Law::InvGamma { shape, .. } => d * d / (shape - 1.0),
            Law::Student { centre, scale, df } => (df * scale * scale + (d - centre).powi(2)) / (df - 1.0),
        };
        let mean = law.moments().0;
        let bump = if kernel == 0.0 { 0.0 } else { kernel * law.density(d) };
        if mean.is_finite() { (mean - d) * (q - law.tails(d).below) + bump } else { f64::INFINITY }
    };
    let terms = theta.laws()?.into_iter().map(|(share, law)| share.max(f64::MIN_POSITIVE) * of_law(law));
    Some(terms.sum()).filter(|_| d != 0.0 || theta.space.low < 0.0)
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
            _ => return None,
        };
        // The first-order terms of Σ share × e^z cancel, so they are left out of the small-z form.
        let z = own + t * (law.moments().0 - mean);
        excess += share * (exp_remainder(z) + own);
        log_total = log_add(log_total, share.ln() + z);
    }
    Some(if excess < 1.0 { excess.ln_1p() } else { log_total })
}
