//! Expected values under a distribution.

use super::density::NARROW;
use super::{Distribution, Part};
use crate::Result;
use crate::expression::{ACTION, Expr, THETA};
use crate::numeric::chart::{Point, Points};
use crate::numeric::quadrature::{Failure, Integrand, SIMPLE_POLE, integrate, pole_order};
use crate::numeric::special::log_sum_exp;
use crate::words::short;

impl Distribution {
    /// E f(θ), which is infinite where it diverges, and NaN where it diverges both ways.
    /// `kinks` are values of θ at which f is not smooth.
    pub fn integrate(&self, f: Integrand, kinks: &[f64]) -> Result<f64> {
        self.sum_over_parts(|part| self.integrate_part(part, f, kinks))
    }

    /// The weighted sum of each part's expectation, which comes as a factor and the log of its scale.
    fn sum_over_parts(&self, of_part: impl Fn(&Part) -> std::result::Result<(f64, f64), Failure>) -> Result<f64> {
        let mut sum = 0.0;
        for (weight, part) in &self.parts {
            let value = match of_part(part) {
                Ok((factor, log)) if log.abs() < 600.0 => factor * log.exp(),
                Ok((factor, log)) => (factor.abs().ln() + log).exp().copysign(factor),
                Err(Failure::Diverges(infinity)) => infinity,
                Err(Failure::Ragged { near: theta, .. }) => {
                    refuse!("is too ragged to integrate near theta = {}", short(theta))
                }
                Err(Failure::Undefined(theta)) => {
                    refuse!("is not a number at theta = {}; change it, or give a range that avoids this", short(theta))
                }
            };
            sum += if value.is_finite() { weight * value } else { value };
        }
        Ok(sum)
    }

    /// ln E h(θ, d) for a positive h, whose mean may be past the range of an f64.
    pub(crate) fn log_expect(&self, h: &Expr, action: f64) -> f64 {
        let f: Integrand = &|points, weight| h.evaluate_scaled(points, &[action], weight);
        let log = |part| self.integrate_part(part, f, &[]).map_or(f64::INFINITY, |(factor, log)| factor.ln() + log);
        log_sum_exp(&self.parts.iter().map(|(weight, part)| weight.max(1e-320).ln() + log(part)).collect::<Vec<_>>())
    }

    /// One part's expectation, as a factor and the log of its scale.
    fn integrate_part(&self, part: &Part, f: Integrand, kinks: &[f64]) -> std::result::Result<(f64, f64), Failure> {
        let (chart, mut hints, range) = match part {
            Part::Law(super::Law::Point(atom)) => {
                let mut weight = [0.0];
                let factor = f(&Point::new(*atom).into(), &mut weight).first().copied().unwrap_or(1.0);
                return if factor.is_nan() { Err(Failure::Undefined(*atom)) } else { Ok((factor, weight[0])) };
            }
            Part::Law(law) => {
                let (chart, hints) = law.chart();
                (chart, hints, self.range.intersect(law.support()))
            }
            Part::Density(density) => (density.chart, density.breaks(), density.range),
        };
        hints.extend(kinks.iter().map(|&kink| chart.coordinate(kink)));
        let weighted = |points: &Points, weight: &mut [f64]| {
            part.add_log_density(points, weight);
            f(points, weight)
        };
        let integral = integrate(&weighted, &chart, chart.domain(range), &hints)?;
        Ok((integral.curve.integral(), integral.log_scale))
    }

    /// E h(θ, d) for an expression h and one action d.
    pub fn expect(&self, h: &Expr, action: f64, kinks: &[f64]) -> Result<f64> {
        let f: Integrand = &|points, weight| h.evaluate_scaled(points, &[action], weight);
        self.sum_over_parts(|part| {
            let quick = match part {
                Part::Law(super::Law::Point(_)) => return self.integrate_part(part, f, kinks),
                Part::Density(density) if kinks.is_empty() => density.quick_mean(f),
                _ => None,
            };
            self.check_poles(part, f, kinks)?;
            quick.map_or_else(|| self.integrate_part(part, f, kinks), |mean| Ok((mean, 0.0)))
        })
    }

    /// A pole makes an expectation infinite, however little mass lies near it.
    fn check_poles(&self, part: &Part, f: Integrand, kinks: &[f64]) -> std::result::Result<(), Failure> {
        let range = if let Part::Density(density) = part { density.range } else { self.range };
        let density: Integrand = &|points, weight| {
            part.add_log_density(points, weight);
            Vec::new()
        };
        for &kink in
            kinks.iter().filter(|&&kink| range.contains(kink) && self.space.low < kink && kink < self.space.high)
        {
            let order = pole_order(f, kink, range);
            // A typed density may vanish there as a power. Any steeper change is the tail of a bump.
            let vanishing = || Some(pole_order(density, kink, range)).filter(|own| *own > -20.0 || own.is_infinite());
            if (SIMPLE_POLE..f64::MAX).contains(&order) && order + vanishing().unwrap_or(0.0) >= SIMPLE_POLE {
                let beside = Points::new(
                    [-1.0, 1.0].map(|side| range.clip(kink + side * (1e-12 * kink.abs()).max(1e-200))).to_vec(),
                );
                let signs = f(&beside, &mut [0.0; 2]).into_iter().filter(|value| value.abs() > 0.0);
                return Err(Failure::Diverges(signs.map(|value| f64::INFINITY.copysign(value)).sum()));
            }
        }
        Ok(())
    }

    /// Whether a pole at one of the kinks makes E h(θ, d) infinite.
    pub(crate) fn meets_pole(&self, h: &Expr, action: f64, kinks: &[f64]) -> bool {
        let f: Integrand = &|points, weight| h.evaluate_scaled(points, &[action], weight);
        self.parts.iter().any(|(_, part)| part.atom().is_none() && self.check_poles(part, f, kinks).is_err())
    }

    /// The mean and sd of g(θ), by quadrature about a central value so that neither loses digits.
    pub(crate) fn moments_of(&self, g: &Expr, kinks: &[f64]) -> Result<(f64, f64)> {
        let main =
            self.parts.iter().max_by(|a, b| a.0.total_cmp(&b.0)).and_then(|part| part.1.bumps().first().copied());
        let (at, width) = main.unwrap_or((0.0, f64::INFINITY));
        let centre = g.at(at, 0.0);
        let narrow = self.parts.len() == 1 && (g.at(at + width, 0.0) - centre).abs() < NARROW * centre.abs();
        let centre = if narrow { centre } else { 0.0 };
        let deviation = g.clone() - Expr::variable(ACTION);
        let mean = centre + self.expect(&deviation, centre, kinks)?;
        if !mean.is_finite() {
            return Ok((mean, f64::INFINITY));
        }
        Ok((mean, self.expect(&deviation.power(2.0), mean, kinks)?.sqrt()))
    }

    /// The mean and the sd. One that does not exist is infinite or NaN.
    pub fn moments(&self) -> (f64, f64) {
        let of_part = |part: &Part| match part {
            Part::Law(law) if law.moments().1.is_finite() || self.range.covers(law.support()) => law.moments(),
            Part::Density(density) if let Some(moments) = density.quick_moments() => moments,
            _ => self.only(part).moments_of(&Expr::variable(THETA), &[]).unwrap_or((f64::NAN, f64::NAN)),
        };
        if let [(_, part)] = &self.parts[..] {
            return of_part(part);
        }
        let parts: smallvec::SmallVec<[_; 8]> =
            self.parts.iter().map(|(weight, part)| (*weight, of_part(part))).collect();
        mixed_moments(&parts)
    }
}

/// A mixture's mean and sd, from each part's probability, mean and sd.
pub fn mixed_moments(parts: &[(f64, (f64, f64))]) -> (f64, f64) {
    if let [(_, moments)] = parts {
        return *moments;
    }
    let scaled = |weight: f64, value: f64| if value.is_finite() { weight * value } else { value };
    let mean: f64 = parts.iter().map(|(weight, (mean, _))| scaled(*weight, *mean)).sum();
    // Var θ = E Var(θ | part) + Var E(θ | part).
    let variance: f64 = parts.iter().map(|(weight, (m, sd))| scaled(*weight, sd * sd + (m - mean).powi(2))).sum();
    (mean, if mean.is_finite() { variance.sqrt() } else { f64::INFINITY })
}
