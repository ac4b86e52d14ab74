//! Quantiles of a mixture of conjugate laws, on the link scale u (θ, logit θ or ln θ), where each is log-concave.
//!
//! A tail costs many times what a density does. So the search starts from the mixture of the laws' nearly normal
//! scores, takes Halley's steps, and skips each tail that its density shows to be negligible.

use super::{Distribution, Law, Part, Tails};
use crate::numeric::chart::Point;
use crate::numeric::search::{halley, tail_miss};
use crate::numeric::special::{LN_ROOT_TWO_PI, normal_below};
use smallvec::SmallVec;

/// Past these sizes a law is left to the general search: a small shape is far from normal on any scale, and a large
/// one is too narrow for u to resolve.
const SHAPES: std::ops::Range<f64> = 0.5..1e9;

struct Component {
    law: Law,
    weight: f64,
    /// The log of the weight times the law's constant.
    log_scale: f64,
    /// The mean and the sd of u, roughly.
    centre: f64,
    width: f64,
}

pub(super) struct Linked(SmallVec<[Component; 10]>);

impl Component {
    fn new(weight: f64, law: Law) -> Option<Self> {
        let suits = |shape: f64| SHAPES.contains(&shape).then_some(shape - 0.4);
        let (centre, variance) = match law {
            Law::Normal { mean, sd } if sd > 1e-5 * mean.abs() => (mean, sd * sd),
            Law::Beta { alpha, beta } => {
                let (a, b) = (suits(alpha)?, suits(beta)?);
                ((a / b).ln(), 1.0 / a + 1.0 / b)
            }
            Law::Gamma { shape, rate } => ((suits(shape)? / rate).ln(), 1.0 / suits(shape)?),
            Law::InvGamma { shape, scale } => ((scale / suits(shape)?).ln(), 1.0 / suits(shape)?),
            _ => return None,
        };
        Some(Self { law, weight, log_scale: weight.ln() + law.log_constant(), centre, width: variance.sqrt() })
    }

    /// The point at u, and ln dθ/du.
    fn point(&self, u: f64) -> (Point, f64) {
        match self.law {
            Law::Beta { .. } => {
                let (value, rest) = (1.0 / (1.0 + (-u).exp()), 1.0 / (1.0 + u.exp()));
                (Point { value, rest, log: value.ln(), log_rest: rest.ln() }, (value * rest).ln())
            }
            Law::Gamma { .. } | Law::InvGamma { .. } => (Point { log: u, ..Point::new(u.exp()) }, u),
            _ => (Point::new(u), 0.0),
        }
    }

    /// The slope in u of the log-density of u.
    fn log_slope(&self, at: Point) -> f64 {
        match self.law {
            Law::Beta { alpha, beta } => alpha * at.rest - beta * at.value,
            Law::Gamma { shape, rate } => shape - rate * at.value,
            Law::InvGamma { shape, scale } => scale / at.value - shape,
            _ => (self.centre - at.value) / (self.width * self.width),
        }
    }

    fn tails(&self, at: Point) -> Tails {
        match self.law {
            Law::Beta { alpha, beta } => Law::share_tails(alpha, beta, at.value, at.rest),
            law => law.tails(at.value),
        }
    }
}

impl Linked {
    /// The mixture, if its parts are all whole laws of one family.
    pub fn of(theta: &Distribution) -> Option<Self> {
        let component = |(weight, part): &(f64, Part)| match part {
            Part::Law(law) if theta.range.covers(law.support()) => Component::new(*weight, *law),
            _ => None,
        };
        let parts: SmallVec<[Component; 10]> =
            theta.parts.iter().filter(|part| part.0 > 0.0).map(component).collect::<Option<_>>()?;
        let family = |part: &Component| std::mem::discriminant(&part.law);
        parts.iter().all(|part| family(part) == family(&parts[0])).then_some(Self(parts))
    }

    /// The quantile, unless the steps fail to settle.
    pub fn quantile(&self, at: Tails) -> Option<f64> {
        let (goal, side) = if at.below <= at.above { (at.below, 1.0) } else { (at.above, -1.0) };
        let mean: f64 = self.0.iter().map(|part| part.weight * part.centre).sum();
        let square = |part: &Component| part.weight * (part.width.powi(2) + (part.centre - mean).powi(2));
        let sd = self.0.iter().map(square).sum::<f64>().sqrt();
        let rough = |u: f64| {
            let mut sums = [0.0; 3];
            for Component { weight, centre, width, .. } in &self.0 {
                let z = (u - centre) / width;
                let density = if z.abs() < 12.0 { weight / width * (-0.5 * z * z - LN_ROOT_TWO_PI).exp() } else { 0.0 };
                let tail = weight * if z.abs() < 12.0 { normal_below(side * z) } else { f64::from(side * z > 0.0) };
                sums = [sums[0] + tail, sums[1] + density, sums[2] - density * z / width];
            }
            tail_miss(sums, goal, side)
        };
        let exact = |u: f64| {
            let ((at, jacobian), mut sums) = (self.0[0].point(u), [0.0; 3]);
            for part in &self.0 {
                let density = (part.log_scale + jacobian + vectorised!(part.law.log_kernel(at))).exp();
                let slope = part.log_slope(at);
                // A log-concave tail is at most the density over the size of its log's slope.
                let tails = match density < 1e-16 * goal * slope.abs() {
                    true => Tails::below(f64::from(slope < 0.0)),
                    false => part.tails(at),
                };
                let tail = if side > 0.0 { tails.below } else { tails.above };
                sums = [sums[0] + part.weight * tail, sums[1] + density, sums[2] + density * slope];
            }
            tail_miss(sums, goal, side)
        };
        let start = halley(rough, mean + at.score() * sd, sd, |_, miss| miss.abs() < 0.1)?;
        // Halley's error is the cube of the step, in units of the narrowest part nearby.
        let is_fine = |(u, step): (f64, f64), _| {
            self.0.iter().all(|part| step.abs() < 5e-5 * part.width.min(1.0).max((u - part.centre).abs() / 10.0))
        };
        let value = self.0[0].point(halley(exact, start, sd, is_fine)?).0.value;
        value.is_normal().then_some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_have_the_tails_that_were_asked_for() {
        let mixtures = [
            [(0.0, 0.01), (1.0, 2.0), (-9.0, 0.5)].map(|(mean, sd)| Law::Normal { mean, sd }),
            [(20.0, 80.0), (3e4, 3e4), (0.7, 4.0)].map(|(alpha, beta)| Law::Beta { alpha, beta }),
            [(900.0, 300.0), (5.0, 2.0), (0.6, 2.0)].map(|(shape, rate)| Law::Gamma { shape, rate }),
            [(1.2, 3.0), (40.0, 2.0), (1e5, 1e5)].map(|(shape, scale)| Law::InvGamma { shape, scale }),
        ];
        for laws in mixtures {
            let parts = [0.55, 0.32, 0.13].into_iter().zip(laws.map(Part::Law)).collect();
            let theta = Distribution { parts, ..laws[0].into() };
            let below = [1e-6, 0.001, 0.025, 0.11, 0.25, 0.4].map(Tails::below);
            for at in below.into_iter().flat_map(|at| [at, at.flipped()]) {
                let miss = theta.tails(Linked::of(&theta).unwrap().quantile(at).unwrap()).past(at);
                assert!(miss.abs() < 1e-9, "{laws:?} at {at:?}: {miss}");
            }
        }
    }
}
