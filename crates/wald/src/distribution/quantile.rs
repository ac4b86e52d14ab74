//! Quantiles that are found as roots: those of mixtures, and of the beta law.

use super::{Distribution, Law, Part, Tails};
use crate::numeric::chart::{Chart, FURTHEST, Point};
use crate::numeric::search::{rising_root, rising_root_within};

/// A probability reaches a goal that it misses only by rounding.
pub(crate) const ROUNDING: f64 = 4.0 * f64::EPSILON;

impl Distribution {
    /// The least value with at least `at.below` at or below it.
    pub fn quantile(&self, at: Tails) -> f64 {
        match &self.parts[..] {
            [(_, Part::Law(law))] => return self.range.clip(law.quantile(at)),
            [(_, Part::Density(density))] if at.below.min(at.above) >= 1e-3 => return density.central_quantile(at),
            _ => {}
        }
        let mut atoms: Vec<(f64, f64)> = self.atoms().filter(|atom| atom.1 > 0.0).collect();
        atoms.sort_by(|a, b| a.0.total_cmp(&b.0));
        let continuous = self.parts.iter().filter(|part| part.1.atom().is_none() && part.0 > 0.0);
        let Some((main_weight, main)) = continuous.clone().max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return discrete_quantile(&atoms, at);
        };
        if at.below.min(at.above) <= 0.0 {
            return if at.below <= 0.0 { self.range.low } else { self.range.high };
        }
        let first = atoms.partition_point(|atom| self.tails(atom.0).past(at) < -ROUNDING);
        if let Some(&(atom, _)) = atoms.get(first).filter(|atom| self.tails(atom.0.next_down()).past(at) <= 0.0) {
            return atom;
        }
        if continuous.count() == 1 && !atoms.is_empty() {
            let mass = |atoms: &[(f64, f64)]| atoms.iter().map(|atom| atom.1).sum::<f64>();
            let [below, above] = [at.below - mass(&atoms[..first]), at.above - mass(&atoms[first..])];
            if below.min(above) > 1e-3 * at.below.min(at.above) {
                return self.only(main).quantile(Tails { below: below / main_weight, above: above / main_weight });
            }
        }
        // Start from the main part's normal approximation on the link scale, where the normal score is nearly linear.
        let (centre, spread) = main.bumps().first().copied().unwrap_or((self.range.clip(0.5), 1.0));
        let chart = Chart { space: self.space, centre, scale: 8.0 * spread };
        let ((start, width), z) = (chart.bump(centre, spread), at.score());
        let (width, negligible) = (width.max(1e-15), 1e-17 * at.below.min(at.above));
        let excess = |u: f64| match self.tails_without(negligible, chart.value(u)).score() - z {
            excess if excess.abs() < 1e-14 => 0.0,
            excess => excess,
        };
        let u = rising_root_within(FURTHEST, excess, start + z * width, 0.3 * width, 1e-13 * width.min(1.0));
        let value = self.range.clip(chart.value(u));
        if value.is_subnormal() { 0.0 } else { value }
    }
}

/// The quantile of sorted atoms, counted from the end with the smaller tail.
fn discrete_quantile(atoms: &[(f64, f64)], at: Tails) -> f64 {
    let mut sum = 0.0;
    let mut passes = |weight: f64, goal: f64| {
        sum += weight;
        sum >= goal
    };
    let found = match at.below <= at.above {
        true => atoms.iter().find(|atom| passes(atom.1, at.below * (1.0 - ROUNDING))),
        false => atoms.iter().rev().find(|atom| passes(atom.1, at.above * (1.0 + ROUNDING))),
    };
    found.map_or(f64::NAN, |atom| atom.0)
}

/// The quantile of a beta law with shapes of 1 or more, by Halley's steps on the log of a tail against the logit,
/// which is concave. Library inverses fail once a shape passes about 1e15.
pub(super) fn beta_quantile(alpha: f64, beta: f64, at: Tails) -> f64 {
    // The logit has about this variance and skewness (Cornish and Fisher).
    let (a, b, z) = (alpha - 0.5, beta - 0.5, at.score());
    let variance = 1.0 / a + 1.0 / b;
    let width = variance.sqrt();
    let start = (a / b).ln() + z * width + (1.0 / b - 1.0 / a) * (z * z - 1.0) / 6.0;
    let (law, side) = (Law::Beta { alpha, beta }, if at.below <= at.above { 1.0 } else { -1.0 });
    let (constant, value) = (law.log_constant(), |u: f64| 1.0 / (1.0 + (-u).exp()));
    let tails = |u: f64| Law::share_tails(alpha, beta, 1.0, (-u).exp());
    let mut u = start;
    for _ in 0..8 {
        let (here, (p, rest)) = (tails(u), (value(u), value(-u)));
        let point = Point { value: p, rest, log: p.ln(), log_rest: rest.ln() };
        let slope =
            (constant + law.log_kernel(point)).exp() * p * rest / if side > 0.0 { here.below } else { here.above };
        let newton = -here.past(at) / slope;
        let step = newton / (1.0 + 0.5 * newton * (alpha * rest - beta * p - side * slope)).max(0.5);
        u += step;
        if step.abs() < (1e-5 * width).max(1e-14) {
            return value(u);
        }
    }
    value(rising_root(|u| tails(u).past(at), start, width.max(1e-15), 1e-15))
}
