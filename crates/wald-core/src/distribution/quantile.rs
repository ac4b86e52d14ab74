//! Quantiles that are found as roots: those of mixtures, and of the beta and gamma laws.

use super::density::SMALL_TAIL;
use super::linked::Linked;
use super::{Distribution, Law, Part, Tails};
use crate::numeric::chart::{Chart, FURTHEST, Point};
use crate::numeric::order::SortOn;
use crate::numeric::search::{halley, rising_root, rising_root_within, tail_miss};
use crate::numeric::special::gamma_peak;
use crate::numeric::vector::exp_remainder;

/// Parts whose probability is below this share of the tail that is sought are lost in its rounding.
const NEGLIGIBLE: f64 = 1e-17;
/// A normal score this near its goal has reached it, to the accuracy of a tail.
const SAME_SCORE: f64 = 1e-14;
/// How closely a quantile is found, in widths of the main part.
const ROOT_TOLERANCE: f64 = 1e-13;
/// A probability reaches a goal that it misses only by rounding.
pub const ROUNDING: f64 = 4.0 * f64::EPSILON;
/// The rounding of a coordinate near 1 in size, under which no width or step counts.
const ROUNDING_IN_U: f64 = 1e-15;
/// Halley's error is the cube of its step, so one of this many widths is the last.
const LAST_STEP: f64 = 1e-5;

impl Distribution {
    /// The least value with at least `at.below` at or below it.
    pub fn quantile(&self, at: Tails) -> f64 {
        match &self.parts[..] {
            [(_, Part::Law(law))] => return self.range.clip(law.quantile(at)),
            [(_, Part::Density(density))] if at.below.min(at.above) >= SMALL_TAIL => {
                return density.central_quantile(at);
            }
            _ => {}
        }
        let mut atoms: Vec<(f64, f64)> = self.atoms().filter(|atom| atom.1 > 0.0).collect();
        atoms.sort_on(|item| item.0);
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
            if below.min(above) > SMALL_TAIL * at.below.min(at.above) {
                return self.only(main).quantile(Tails { below: below / main_weight, above: above / main_weight });
            }
        }
        if let Some(value) = Linked::of(self).and_then(|laws| laws.quantile(at)) {
            return value;
        }
        // Start from the main part's normal approximation on the link scale, where the normal score is nearly linear.
        let (centre, spread) = main.bumps().first().copied().unwrap_or((self.range.clip(0.5), 1.0));
        let chart = Chart { space: self.space, centre, scale: 8.0 * spread };
        let ((start, width), z) = (chart.bump(centre, spread), at.score());
        let (width, negligible) = (width.max(ROUNDING_IN_U), NEGLIGIBLE * at.below.min(at.above));
        let excess = |u: f64| match self.tails_without(negligible, chart.value(u)).score() - z {
            excess if excess.abs() < SAME_SCORE => 0.0,
            excess => excess,
        };
        let u = rising_root_within(FURTHEST, excess, start + z * width, 0.3 * width, ROOT_TOLERANCE * width.min(1.0));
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

/// The quantile of a beta law with shapes of 1 or more. Library inverses fail once a shape passes about 1e15.
pub(super) fn beta_quantile(alpha: f64, beta: f64, at: Tails) -> f64 {
    // The logit has about this variance and skewness (Cornish and Fisher).
    let (a, b, z) = (alpha - 0.5, beta - 0.5, at.score());
    let width = (1.0 / a + 1.0 / b).sqrt();
    let start = (a / b).ln() + z * width + (1.0 / b - 1.0 / a) * (z * z - 1.0) / 6.0;
    let law = Law::Beta { alpha, beta };
    let (constant, value) = (law.log_constant(), |u: f64| 1.0 / (1.0 + (-u).exp()));
    let density = |u: f64| {
        let (p, rest) = (value(u), value(-u));
        let point = Point { value: p, rest, log: p.ln(), log_rest: rest.ln() };
        ((constant + vectorised!(law.log_kernel(point))).exp() * p * rest, alpha * rest - beta * p)
    };
    value(link_quantile(at, (start, width), |u| Law::share_tails(alpha, beta, 1.0, (-u).exp()), density))
}

/// The quantile of a gamma law with a large shape and a rate of 1, on the scale ln(x/shape).
pub(super) fn gamma_quantile(shape: f64, at: Tails) -> f64 {
    // The cube root is nearly normal (Wilson and Hilferty).
    let width = shape.sqrt().recip();
    let start = 3.0 * (width / 3.0 * (at.score() - width / 3.0)).max(-0.9).ln_1p();
    let (law, constant) = (Law::Gamma { shape, rate: 1.0 }, gamma_peak(shape));
    let density = |u: f64| ((constant - shape * vectorised!(exp_remainder(u))).exp(), -shape * u.exp_m1());
    shape * link_quantile(at, (start, width), |u| law.tails(shape * u.exp()), density).exp()
}

/// A quantile on a link scale, by Halley's steps on the log of a tail, which is concave there.
/// `density` also gives the slope of its own log.
fn link_quantile(
    at: Tails,
    (start, width): (f64, f64),
    tails: impl Fn(f64) -> Tails,
    density: impl Fn(f64) -> (f64, f64),
) -> f64 {
    let (goal, side) = if at.below <= at.above { (at.below, 1.0) } else { (at.above, -1.0) };
    let miss = |u: f64| {
        let (here, (density, log_slope)) = (tails(u), density(u));
        tail_miss([if side > 0.0 { here.below } else { here.above }, density, density * log_slope], goal, side)
    };
    // Halley's error is the cube of the step, in widths.
    let is_fine = |(_, step): (f64, f64), _| step.abs() < (LAST_STEP * width).max(1e-14);
    halley(miss, start, 10.0 * width, is_fine)
        .unwrap_or_else(|| rising_root(|u| tails(u).past(at), start, width.max(ROUNDING_IN_U), ROUNDING_IN_U))
}
