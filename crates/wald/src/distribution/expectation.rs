//! Expected values under a distribution.

use super::{Distribution, Part};
use crate::Result;
use crate::expression::{ACTION, Expr, THETA};
use crate::numeric::chart::{Point, Points};
use crate::numeric::quadrature::{Failure, Integrand, integrate};
use crate::numeric::special::log_add;
use crate::words::short;

impl Distribution {
    /// E f(θ), which is infinite where it diverges, and NaN where it diverges both ways.
    /// `kinks` are values of θ at which f is not smooth.
    pub(crate) fn integrate(&self, f: Integrand, kinks: &[f64]) -> Result<f64> {
        let mut sum = 0.0;
        for (weight, part) in &self.parts {
            let value = match self.integrate_part(part, f, kinks) {
                Ok((factor, log)) if log.abs() < 600.0 => factor * log.exp(),
                Ok((factor, log)) => (factor.abs().ln() + log).exp().copysign(factor),
                Err(Failure::Diverges(infinity)) => infinity,
                Err(Failure::Undefined(theta)) => {
                    refuse!(
                        "is not a number at theta = {}; change it, or give a --range that avoids this",
                        short(theta)
                    )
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
        self.parts
            .iter()
            .fold(f64::NEG_INFINITY, |sum, (weight, part)| log_add(sum, weight.max(1e-320).ln() + log(part)))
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
                (chart, hints, self.range)
            }
            Part::Density(density) => (density.chart, density.breaks(), density.range),
        };
        hints.extend(kinks.iter().map(|&kink| chart.coordinate(kink)));
        let weighted = |points: &Points, weight: &mut [f64]| {
            match part {
                Part::Law(law) => law.add_log_density(points, weight),
                Part::Density(density) => density.add_log_density(points, weight),
            }
            f(points, weight)
        };
        let integral = integrate(&weighted, &chart, chart.domain(range), &hints)?;
        Ok((integral.curve.integral(), integral.log_scale))
    }

    /// E h(θ, d) for an expression h and one action d.
    pub(crate) fn expect(&self, h: &Expr, action: f64, kinks: &[f64]) -> Result<f64> {
        self.integrate(&|points, weight| h.evaluate_scaled(points, &[action], weight), kinks)
    }

    /// The mean and sd of g(θ), by quadrature about a central value so that neither loses digits.
    pub(crate) fn moments_of(&self, g: &Expr, kinks: &[f64]) -> Result<(f64, f64)> {
        let main =
            self.parts.iter().max_by(|a, b| a.0.total_cmp(&b.0)).and_then(|part| part.1.bumps().first().copied());
        let (at, width) = main.unwrap_or((0.0, f64::INFINITY));
        let centre = g.at(at, 0.0);
        let narrow = self.parts.len() == 1 && (g.at(at + width, 0.0) - centre).abs() < 1e-2 * centre.abs();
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
            _ => self.only(part).moments_of(&Expr::variable(THETA), &[]).unwrap_or((f64::NAN, f64::NAN)),
        };
        if let [(_, part)] = &self.parts[..] {
            return of_part(part);
        }
        let parts: Vec<(f64, (f64, f64))> = self.parts.iter().map(|(weight, part)| (*weight, of_part(part))).collect();
        let scaled = |weight: f64, value: f64| if value.is_finite() { weight * value } else { value };
        let mean: f64 = parts.iter().map(|(weight, (mean, _))| scaled(*weight, *mean)).sum();
        // Var θ = E Var(θ | part) + Var E(θ | part).
        let variance: f64 = parts.iter().map(|(weight, (m, sd))| scaled(*weight, sd * sd + (m - mean).powi(2))).sum();
        (mean, if mean.is_finite() { variance.sqrt() } else { f64::INFINITY })
    }
}
