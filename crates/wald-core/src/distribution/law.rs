//! The distributions with closed forms: the conjugate families, Student's t, the lognormal and the point mass.

use crate::numeric::chart::{Chart, Point, Points};
use crate::numeric::interval::Interval;
use crate::numeric::special::*;
use crate::numeric::vector::{ln, ln_1p};
use crate::words::exact;
use std::fmt;

/// A named distribution of θ. Parameters at or past their limits, such as a rate of 0, make it improper.
///
/// ```
/// use wald::{Law, Tails};
/// let law = Law::Gamma { shape: 1.0, rate: 2.0 };
/// assert_eq!(law.moments(), (0.5, 0.5));
/// // A tail keeps its digits however small it is.
/// assert!((law.tails(50.0).above / (-100f64).exp() - 1.0).abs() < 1e-13);
/// assert!((law.quantile(Tails::below(0.5)) - 0.5 * 2f64.ln()).abs() < 1e-14);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "the fields are the textbook parameters")]
pub enum Law {
    Point(f64),
    Normal { mean: f64, sd: f64 },
    Beta { alpha: f64, beta: f64 },
    Gamma { shape: f64, rate: f64 },
    InvGamma { shape: f64, scale: f64 },
    Student { centre: f64, scale: f64, df: f64 },
    LogNormal { mu: f64, sigma: f64 },
    Pareto { shape: f64, scale: f64 },
}

/// A place in a distribution, by the probabilities on both sides, so that either may be tiny.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tails {
    /// P(θ ≤ v).
    pub below: f64,
    /// P(θ > v).
    pub above: f64,
}

impl Tails {
    /// The place with this probability below it.
    pub fn below(p: f64) -> Self {
        Self { below: p, above: 1.0 - p }
    }

    /// The same place in the distribution of −θ.
    pub fn flipped(self) -> Self {
        Self { below: self.above, above: self.below }
    }

    /// The standard normal value with these tails.
    pub fn score(self) -> f64 {
        normal_below_inverse(self.below.min(self.above).max(0.0)).copysign(self.below - self.above)
    }

    /// The probability from this place up to a later one, taken from the smaller tails.
    pub fn up_to(self, later: Self) -> f64 {
        (if self.below < later.above { later.below - self.below } else { self.above - later.above }).max(0.0)
    }

    /// How far this place is past `goal`, as a log-ratio in the goal's smaller tail.
    pub fn past(self, goal: Self) -> f64 {
        if goal.below <= goal.above { (self.below / goal.below).ln() } else { (goal.above / self.above).ln() }
    }

    /// Both tails from a function for each, calling the second only if it is the smaller.
    fn from_sides(below: impl Fn() -> f64, above: impl Fn() -> f64, likely_low: bool) -> Self {
        let (near, far): (&dyn Fn() -> f64, &dyn Fn() -> f64) =
            if likely_low { (&below, &above) } else { (&above, &below) };
        let first = near();
        let tails = Self { below: first, above: if first < 0.99 { 1.0 - first } else { far() } };
        if likely_low { tails } else { tails.flipped() }
    }
}

impl Law {
    /// The family's name in the language, and its parameters by name.
    pub fn parts(&self) -> (&'static str, Vec<(&'static str, f64)>) {
        match *self {
            Self::Point(value) => ("point", vec![("value", value)]),
            Self::Normal { mean, sd } => ("normal", vec![("mean", mean), ("sd", sd)]),
            Self::Beta { alpha, beta } => ("beta", vec![("alpha", alpha), ("beta", beta)]),
            Self::Gamma { shape, rate } => ("gamma", vec![("shape", shape), ("rate", rate)]),
            Self::InvGamma { shape, scale } => ("invgamma", vec![("shape", shape), ("scale", scale)]),
            Self::Student { centre, scale, df } => ("student", vec![("centre", centre), ("scale", scale), ("df", df)]),
            Self::LogNormal { mu, sigma } => ("lognormal", vec![("mu", mu), ("sigma", sigma)]),
            Self::Pareto { shape, scale } => ("pareto", vec![("shape", shape), ("scale", scale)]),
        }
    }

    /// Whether it integrates to 1.
    pub fn is_proper(&self) -> bool {
        match *self {
            Self::Point(value) => value.is_finite(),
            Self::Normal { sd, .. } | Self::LogNormal { sigma: sd, .. } => sd.is_finite(),
            Self::Beta { alpha: a, beta: b }
            | Self::Gamma { shape: a, rate: b }
            | Self::Student { df: a, scale: b, .. }
            | Self::Pareto { shape: a, scale: b }
            | Self::InvGamma { shape: a, scale: b } => a > 0.0 && b > 0.0,
        }
    }

    /// Where θ may lie.
    pub fn support(&self) -> Interval {
        match *self {
            Self::Point(value) => Interval::new(value, value),
            Self::Normal { .. } | Self::Student { .. } => Interval::LINE,
            Self::Beta { .. } => Interval::UNIT,
            Self::Gamma { .. } | Self::InvGamma { .. } | Self::LogNormal { .. } => Interval::POSITIVE,
            Self::Pareto { scale, .. } => Interval::new(scale, f64::INFINITY),
        }
    }

    /// The mean and the sd. One that does not exist is infinite or NaN.
    #[inline]
    pub fn moments(&self) -> (f64, f64) {
        match *self {
            Self::Point(value) => (value, 0.0),
            Self::Normal { mean, sd } => (mean, sd),
            Self::Beta { alpha, beta } => {
                let (total, p) = (alpha + beta, alpha / (alpha + beta));
                (p, p.sqrt() * (beta / total / (total + 1.0)).sqrt())
            }
            Self::Gamma { shape, rate } => (shape / rate, shape.sqrt() / rate),
            Self::InvGamma { shape, scale } => {
                let mean = scale / (shape - 1.0).max(0.0);
                (mean, mean / (shape - 2.0).max(0.0).sqrt())
            }
            Self::Student { centre, scale, df } => {
                (if df > 1.0 { centre } else { f64::NAN }, scale * (df / (df - 2.0).max(0.0)).sqrt())
            }
            Self::LogNormal { mu, sigma } => {
                let mean = (mu + 0.5 * sigma * sigma).exp();
                (mean, mean * (sigma * sigma).exp_m1().sqrt())
            }
            Self::Pareto { shape, scale } => {
                let excess = scale / (shape - 1.0).max(0.0);
                (scale + excess, excess * (shape / (shape - 2.0).max(0.0)).sqrt())
            }
        }
    }

    /// The coefficients of 1, y and y² in the Stein kernel v, where y = θ − mean and E y f(θ) = E v f′(θ) for any f.
    /// They are NaN if v is no quadratic.
    pub(crate) fn stein_kernel(&self) -> [f64; 3] {
        let mean = self.moments().0;
        match *self {
            Self::Point(_) => [0.0; 3],
            Self::Normal { sd, .. } => [sd * sd, 0.0, 0.0],
            Self::Beta { alpha, beta } => {
                let rest = beta / (alpha + beta);
                [mean * rest, rest - mean, -1.0].map(|c| c / (alpha + beta))
            }
            Self::Gamma { rate, .. } => [mean / rate, 1.0 / rate, 0.0],
            Self::InvGamma { shape, .. } => [mean * mean, 2.0 * mean, 1.0].map(|c| c / (shape - 1.0)),
            Self::Student { scale, df, .. } => [df * scale * scale, 0.0, 1.0].map(|c| c / (df - 1.0)),
            Self::Pareto { shape, .. } => [mean * mean / shape, mean + mean / shape, 1.0].map(|c| c / (shape - 1.0)),
            Self::LogNormal { .. } => [f64::NAN; 3],
        }
    }

    /// The mode on the link scale (θ, logit θ or ln θ), and the width in θ of the bump there.
    pub fn bump(&self) -> (Point, f64) {
        vectorised!(match *self {
            Self::Beta { alpha, beta } => {
                let (value, rest) = (alpha / (alpha + beta), beta / (alpha + beta));
                (Point { value, rest, log: ln(value), log_rest: ln(rest) }, (value * rest / (alpha + beta)).sqrt())
            }
            Self::InvGamma { shape, scale } => (Point::new(scale / shape), scale / shape / shape.sqrt()),
            Self::Student { centre, scale, .. } => (Point::new(centre), scale),
            Self::LogNormal { mu, sigma } => (Point::new(mu.exp()), sigma * mu.exp()),
            // The mode is on the edge, so the point is a width inside it.
            Self::Pareto { shape, scale } => (Point::new(scale + scale / shape.max(1.0)), scale / shape.max(1.0)),
            _ => (Point::new(self.moments().0), self.moments().1),
        })
    }

    /// A chart that suits this law, and breakpoints around its bulk.
    pub fn chart(&self) -> (Chart, Vec<f64>) {
        let (centre, spread) = self.bump();
        let space = if let Self::Pareto { .. } = self { Interval::POSITIVE } else { self.support() };
        let chart = Chart { space, centre: centre.value, scale: 8.0 * spread };
        let hints = match *self {
            Self::Beta { alpha, beta } if alpha > beta => {
                Self::Beta { alpha: beta, beta: alpha }.chart().1.iter().rev().map(|u| -u).collect()
            }
            _ => chart.around(centre.value, spread),
        };
        (chart, hints)
    }

    /// The part of a proper law's log-density that does not depend on θ.
    pub fn log_constant(&self) -> f64 {
        match *self {
            _ if !self.is_proper() => 0.0,
            Self::Point(_) => 0.0,
            Self::Normal { sd, .. } | Self::LogNormal { sigma: sd, .. } => -sd.ln() - LN_ROOT_TWO_PI,
            Self::Pareto { shape, .. } => shape.ln(),
            Self::Beta { alpha, beta } => gamma_peak(alpha) + gamma_peak(beta) - gamma_peak(alpha + beta),
            Self::Gamma { shape, .. } | Self::InvGamma { shape, .. } => gamma_peak(shape),
            Self::Student { scale, df, .. } => {
                log_rising(0.5 * df, 0.5) - 0.5 * (0.5 * df).ln() - scale.ln() - LN_ROOT_TWO_PI
            }
        }
    }

    /// Adds the log-density at each point. An improper law's is known up to a constant.
    pub fn add_log_density(&self, points: &Points, out: &mut [f64]) {
        let (constant, proper) = (self.log_constant(), self.is_proper());
        macro_rules! add {
            ($($family:ident)|+) => {
                match *self {
                    $(law @ Self::$family { .. } if proper => points.add_to(out, #[inline(always)] move |at| constant + law.log_kernel(at)),)+
                    law => points.add_to(out, |at| law.improper_log_kernel(at)),
                }
            };
        }
        add!(Normal | Beta | Gamma | InvGamma | Student | LogNormal | Pareto)
    }

    /// The log-density of a proper law, less [`Self::log_constant`].
    #[inline(always)]
    pub(crate) fn log_kernel(&self, at: Point) -> f64 {
        match *self {
            Self::Point(_) => f64::NEG_INFINITY,
            Self::Normal { mean, sd } => -0.5 * ((at.value - mean) / sd).powi(2),
            Self::Beta { alpha, beta } => {
                let (total, log) = (alpha + beta, ln(alpha + beta));
                let misfit = deviance(alpha, total * at.value, log + at.log);
                -misfit - deviance(beta, total * at.rest, log + at.log_rest) - at.log - at.log_rest
            }
            Self::Gamma { shape, rate } => -deviance(shape, rate * at.value, ln(rate) + at.log) - at.log,
            Self::InvGamma { shape, scale } => -deviance(shape, scale / at.value, ln(scale) - at.log) - at.log,
            Self::Student { centre, scale, df } => {
                let z = (at.value - centre) / scale;
                // Past an f64's range, θ is still known by its log, and the centre is not.
                let beyond = if at.value.abs() > centre.abs() { at.log - ln(scale) } else { f64::INFINITY };
                let far = 2.0 * (if z.is_finite() { ln(z.abs()) } else { beyond }) - ln(df);
                -0.5 * (df + 1.0) * if z.abs() < 1e100 { ln_1p(z * z / df) } else { far }
            }
            Self::LogNormal { mu, sigma } => -0.5 * ((at.log - mu) / sigma).powi(2) - at.log,
            Self::Pareto { shape, scale } => {
                // A chart's point on the edge may round to just outside it.
                let excess = at.log - ln(scale);
                if excess > -1e-13 { -shape * excess.max(0.0) - at.log } else { f64::NEG_INFINITY }
            }
        }
    }

    fn improper_log_kernel(&self, at: Point) -> f64 {
        let times = |a: f64, b: f64| if a == 0.0 { 0.0 } else { a * b };
        match *self {
            Self::Point(_) | Self::Normal { .. } | Self::Student { .. } => 0.0,
            Self::Beta { alpha, beta } => times(alpha - 1.0, at.log) + times(beta - 1.0, at.log_rest),
            Self::Gamma { shape, rate } => times(shape - 1.0, at.log) - times(rate, at.value),
            Self::InvGamma { shape, scale } => -times(shape + 1.0, at.log) - times(scale, 1.0 / at.value),
            Self::LogNormal { .. } => -at.log,
            Self::Pareto { shape, .. } => -times(shape + 1.0, at.log),
        }
    }

    /// The density at a value.
    pub fn density(&self, value: f64) -> f64 {
        self.log_density(value).exp()
    }

    /// Its log.
    pub fn log_density(&self, value: f64) -> f64 {
        let support = self.support();
        if !support.contains(value) || value.is_infinite() {
            return f64::NEG_INFINITY;
        }
        let log = vectorised!(self.log_kernel(Point::new(value)));
        if !log.is_nan() {
            return self.log_constant() + log;
        }
        // At an end the density is 0, infinite, or for a shape of 1 the other parameter.
        let (shape, other) = match *self {
            Self::Beta { alpha, beta } if value == 1.0 => (beta, alpha),
            Self::Beta { alpha: a, beta: b } | Self::Gamma { shape: a, rate: b } => (a, b),
            _ => return f64::NEG_INFINITY,
        };
        (other * 0f64.powf(shape - 1.0)).ln()
    }

    /// The probabilities on each side of a value, each right in relative terms.
    pub fn tails(&self, value: f64) -> Tails {
        let v = self.support().clip(value);
        let gamma = |a: f64, x: f64| match x {
            f64::INFINITY => Tails::below(1.0),
            _ => Tails::from_sides(|| gamma_below(a, x), || gamma_above(a, x), x < a),
        };
        match *self {
            Self::Point(atom) => Tails::below(f64::from(atom <= value)),
            Self::Normal { mean, sd } => {
                let z = (v - mean) / sd;
                Tails::from_sides(|| normal_below(z), || normal_below(-z), z < 0.0)
            }
            Self::Beta { alpha: a, beta: b } => {
                Tails::from_sides(|| beta_below(a, b, v), || beta_above(a, b, v), v < a / (a + b))
            }
            Self::Gamma { shape, rate } => gamma(shape, rate * v),
            Self::InvGamma { shape, scale } => gamma(shape, scale / v).flipped(),
            Self::Student { centre, scale, df } => {
                // df/(df + t²) is a beta variable.
                let t = (v - centre) / scale;
                let tails = Tails::below(0.5 * Self::share_tails(0.5 * df, 0.5, df, t * t).below);
                if t < 0.0 { tails } else { tails.flipped() }
            }
            Self::LogNormal { mu, sigma } => Self::Normal { mean: mu, sd: sigma }.tails(v.ln()),
            Self::Pareto { shape, scale } => {
                let log_above = -shape * ((v - scale) / scale).ln_1p();
                Tails { below: -log_above.exp_m1(), above: log_above.exp() }
            }
        }
    }

    /// The tails of beta(alpha, beta) at a/(a + b), which keep their digits where that is close to 1.
    pub(crate) fn share_tails(alpha: f64, beta: f64, a: f64, b: f64) -> Tails {
        match a <= b {
            true => Self::Beta { alpha, beta }.tails(a / (a + b)),
            false => Self::Beta { alpha: beta, beta: alpha }.tails(b / (a + b)).flipped(),
        }
    }

    /// The probability of an interval.
    pub fn probability(&self, within: Interval) -> f64 {
        self.tails(within.low).up_to(self.tails(within.high))
    }

    /// The value with these tails.
    pub fn quantile(&self, at: Tails) -> f64 {
        let low = at.below <= at.above;
        let gamma = |a: f64, at: Tails| match at.below <= at.above {
            _ if (LARGE_SHAPE..1e15).contains(&a) && at.below.min(at.above) > 1e-30 => {
                super::quantile::gamma_quantile(a, at)
            }
            true => gamma_below_inverse(a, at.below),
            false => gamma_above_inverse(a, at.above),
        };
        let value = match *self {
            Self::Point(value) => value,
            Self::Normal { mean, sd } => mean + sd * at.score(),
            Self::Beta { alpha, beta } if alpha.min(beta) >= 1.0 && at.below.min(at.above) > 0.0 => {
                super::quantile::beta_quantile(alpha, beta, at)
            }
            Self::Beta { alpha, beta } if low => beta_below_inverse(alpha, beta, at.below),
            Self::Beta { alpha, beta } => beta_above_inverse(alpha, beta, at.above),
            Self::Gamma { shape, rate } => gamma(shape, at) / rate,
            Self::InvGamma { shape, scale } => scale / gamma(shape, at.flipped()),
            Self::Student { centre, scale, df } => {
                let outside = Tails::below(2.0 * at.below.min(at.above));
                let near = Self::Beta { alpha: 0.5 * df, beta: 0.5 }.quantile(outside);
                let far = if near < 0.5 {
                    1.0 - near
                } else {
                    Self::Beta { alpha: 0.5, beta: 0.5 * df }.quantile(outside.flipped())
                };
                centre + scale * (df * far / near).sqrt().copysign(at.below - at.above)
            }
            Self::LogNormal { mu, sigma } => (mu + sigma * at.score()).exp(),
            Self::Pareto { shape, scale } => {
                scale * (-if low { (-at.below).ln_1p() } else { at.above.ln() } / shape).exp()
            }
        };
        // A subnormal number has lost its digits.
        if value.is_subnormal() { 0.0 } else { value }
    }

    /// The law with its numbers written by `number`.
    pub fn written(&self, number: impl Fn(f64) -> String) -> String {
        let (name, parameters) = self.parts();
        format!("{name}({})", parameters.iter().map(|(_, value)| number(*value)).collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Display for Law {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written(exact))
    }
}
