//! Distributions of θ. Every proper prior and every posterior is a mixture of named laws and integrated densities.

mod density;
mod expectation;
mod law;
mod linked;
mod mesh;
mod quantile;

pub use density::{Density, Kernel};
pub use expectation::mixed_moments;
pub use law::{Law, Tails};
pub use mesh::Mesh;
pub use quantile::ROUNDING;

use crate::numeric::chart::Points;
use crate::numeric::interval::Interval;
use crate::numeric::special::{log_add, normalise_logs};
use smallvec::SmallVec;
use std::sync::Arc;

/// The least width of a bump, against its place, that leaves quadrature five digits of θ.
const FINEST: f64 = 1e-11;
/// The shapes of a beta or gamma law that are neither too flat for a chart nor narrower than that.
const SHAPES: std::ops::Range<f64> = 1e-9..1e21;
/// The most relative rounding error in a density's values.
const MOST_NOISE: f64 = 1e-4;
/// A part with less probability changes no printed digit, so it need not be resolved.
const UNSEEN: f64 = 1e-12;

#[derive(Clone)]
pub enum Part {
    Law(Law),
    Density(Arc<Density>),
}

pub type Parts = SmallVec<[(f64, Part); 2]>;

/// A proper distribution of θ.
///
/// ```
/// use wald::{Belief, Interval, Model, Tails};
/// let model: Model = wald::parse("normal(1)")?;
/// let prior = wald::parse("0.5*point(0) + 0.5*normal(2, 1)")?;
/// let theta = Belief::new(&prior, model.family(), Interval::LINE)?.distribution()?;
/// assert_eq!(theta.moments().0, 1.0);
/// assert_eq!(theta.quantile(Tails::below(0.4)), 0.0);
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Clone)]
pub struct Distribution {
    /// Each part with its probability, which may have underflowed to 0.
    pub parts: Parts,
    /// Where θ lies. A law that reaches further has a negligible mass there.
    pub range: Interval,
    /// The model's parameter space, whose link scale suits root finding.
    pub space: Interval,
}

impl From<Law> for Distribution {
    fn from(law: Law) -> Self {
        Self { parts: smallvec::smallvec![(1.0, Part::Law(law))], range: law.support(), space: law.support() }
    }
}

impl Part {
    pub fn atom(&self) -> Option<f64> {
        if let Self::Law(Law::Point(value)) = self { Some(*value) } else { None }
    }

    /// Whether an f64 is too coarse to integrate this part: its bump spans too few digits of θ, or its log-density
    /// is so large that rounding hides the shape.
    fn is_unresolved(&self) -> bool {
        match *self {
            Self::Law(Law::Point(_)) => false,
            Self::Law(Law::Normal { mean: centre, sd: scale } | Law::Student { centre, scale, .. }) => {
                scale < FINEST * centre.abs()
            }
            Self::Law(Law::Beta { alpha, beta }) => !SHAPES.contains(&alpha.min(beta)),
            Self::Law(Law::Gamma { shape, .. } | Law::InvGamma { shape, .. }) => !SHAPES.contains(&shape),
            Self::Law(Law::LogNormal { sigma, .. }) => sigma < FINEST,
            Self::Law(Law::Pareto { shape, .. }) => !(SHAPES.start..1.0 / FINEST).contains(&shape),
            Self::Density(ref density) => !(..MOST_NOISE).contains(&density.noise()),
        }
    }

    /// Adds the log-density at each point, whatever the range.
    fn add_log_density(&self, points: &Points, out: &mut [f64]) {
        match self {
            Self::Law(law) => law.add_log_density(points, out),
            Self::Density(density) => density.add_log_density(points, out),
        }
    }

    /// Where the density may jump, as it may at the ends of its support.
    pub fn jumps(&self) -> Vec<f64> {
        let places = match self {
            Self::Law(law) => vec![law.support().low, law.support().high],
            Self::Density(density) => density.jumps(),
        };
        places.into_iter().filter(|place| place.is_finite()).collect()
    }

    /// The places of the modes, each with its width.
    pub fn bumps(&self) -> Vec<(f64, f64)> {
        match self {
            Self::Law(law) => vec![(law.bump().0.value, law.bump().1)],
            Self::Density(density) => density.modes.clone(),
        }
    }
}

impl Distribution {
    /// The mixture of parts with these log-weights, and the log of their total.
    pub fn mixture(mut parts: Parts, range: Interval, space: Interval) -> (Self, f64) {
        let mut weights: SmallVec<[f64; 16]> = parts.iter().map(|part| part.0).collect();
        let log_total = normalise_logs(&mut weights);
        parts.iter_mut().zip(weights).for_each(|(part, weight)| part.0 = weight);
        (Self { parts, range, space }, log_total)
    }

    /// Refuses a distribution that quadrature cannot resolve. Its named laws count only if `integrating` says so.
    pub fn check_resolved(&self, integrating: bool) -> crate::Result<()> {
        let counts =
            |(weight, part): &&(f64, Part)| *weight > UNSEEN && (integrating || matches!(part, Part::Density(_)));
        require!(
            !self.parts.iter().filter(counts).any(|(_, part)| part.is_unresolved()),
            "the distribution of theta is past the limit of what 16 digits resolve: it is too narrow or too flat, or \
             the data, the prior and the range lie too far apart; check the units of each"
        );
        Ok(())
    }

    /// One of the parts, as a distribution by itself.
    pub fn only(&self, part: &Part) -> Self {
        Self { parts: smallvec::smallvec![(1.0, part.clone())], ..*self }
    }

    /// The named law that this is, if it is one.
    pub fn law(&self) -> Option<Law> {
        match self.parts[..] {
            [(_, Part::Law(law))] if self.range.covers(law.support()) => Some(law),
            _ => None,
        }
    }

    /// Each part's probability and law, if every part is a whole named law.
    pub fn laws(&self) -> Option<Vec<(f64, Law)>> {
        let whole = |(weight, part): &(f64, Part)| match part {
            Part::Law(law) if self.range.covers(law.support()) => Some((*weight, *law)),
            _ => None,
        };
        self.parts.iter().map(whole).collect()
    }

    /// The point masses, as (value, probability).
    pub fn atoms(&self) -> impl Iterator<Item = (f64, f64)> {
        self.parts.iter().filter_map(|(weight, part)| Some((part.atom()?, *weight)))
    }

    /// Whether it is nothing but point masses.
    pub fn is_discrete(&self) -> bool {
        self.parts.iter().all(|part| part.1.atom().is_some())
    }

    /// The density of the continuous parts.
    pub fn density(&self, value: f64) -> f64 {
        let density = |part: &Part| match part {
            Part::Law(law) if self.range.contains(value) => law.density(value),
            Part::Law(_) => 0.0,
            Part::Density(density) => density.density(value),
        };
        self.parts.iter().filter(|part| part.0 > 0.0).map(|(weight, part)| weight * density(part)).sum()
    }

    /// Adds a part's log-density at each point, which is −∞ outside a range of the part's own.
    fn add_log_density_of(&self, part: &Part, points: &Points, out: &mut [f64]) {
        part.add_log_density(points, out);
        if let Part::Density(density) = part
            && density.range != self.range
        {
            let outside = out.iter_mut().zip(&points.value).filter(|(_, value)| !density.range.contains(**value));
            outside.for_each(|(log, _)| *log = f64::NEG_INFINITY);
        }
    }

    /// The log-density of the continuous parts, at points in the range.
    pub(crate) fn log_densities(&self, points: &Points) -> Vec<f64> {
        let of_part = |(weight, part): &(f64, Part)| {
            let mut logs = vec![weight.ln(); points.len()];
            self.add_log_density_of(part, points, &mut logs);
            logs
        };
        let parts = self.parts.iter().filter(|part| part.1.atom().is_none() && part.0 > 0.0).map(of_part);
        let total = parts.reduce(|sum, logs| each!(&sum, &logs, |a, b| log_add(a, b)));
        total.unwrap_or_else(|| vec![f64::NEG_INFINITY; points.len()])
    }

    /// The probabilities on each side of a value, each right in relative terms.
    pub fn tails(&self, value: f64) -> Tails {
        self.tails_without(0.0, value)
    }

    /// The same, leaving out the parts whose probability is no more than `negligible`.
    fn tails_without(&self, negligible: f64, value: f64) -> Tails {
        let mut sum = Tails { below: 0.0, above: 0.0 };
        for (weight, part) in self.parts.iter().filter(|part| part.0 > negligible) {
            let tails = match part {
                Part::Law(law) if self.range.covers(law.support()) => law.tails(value),
                Part::Law(law) => {
                    let [low, tails, high] =
                        [self.range.low, self.range.clip(value), self.range.high].map(|v| law.tails(v));
                    Tails { below: tails.below - low.below, above: tails.above - high.above }
                }
                Part::Density(density) => density.tails(value),
            };
            sum = Tails { below: sum.below + weight * tails.below, above: sum.above + weight * tails.above };
        }
        Tails { below: sum.below.min(1.0), above: sum.above.min(1.0) }
    }
}
