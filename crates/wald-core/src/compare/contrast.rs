//! An arm against its control. The difference and the lift both come from P(θ > ρ θ′ + d), summed over the nodes.

use super::Best;
use super::cells::{Accuracy, Cell, Line, Spots};
use super::choice::Arm;
use super::edgeworth::{Cumulants, Summary};
use super::shape::Shape;
use crate::numeric::chart::Chart;
use crate::numeric::chebyshev::{ORDER, Panel};
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::reweigh::Sums;
use crate::numeric::search::{halley, rising_root_within};
use crate::numeric::vector::{LANES, dot, exp, ln};
use crate::numeric::{sorted, special::normal_below};
use crate::{Distribution, Interval, Law, Result, Tails};
use std::convert::Infallible;

/// The error in a probability that Edgeworth's series may make, over all of a group's nodes.
const SERIES_ERROR: f64 = 5e-5;
/// A series that errs by no more than this in a probability guides a search, with a slope that is right to this share.
const GUIDE_ERROR: f64 = 2e-3;
const GUIDE_SLOPE: f64 = 0.05;
/// θ counts as positive if its chance of being 0 or less is below this.
const NEVER: f64 = 1e-4;

/// The number of results: the chance of being better, and the difference and the lift, each with its interval.
pub(super) const WIDTH: usize = 7;
/// How closely an interval's end is found, in sds, for independent arms.
const EXACT_QUANTILE: f64 = 1e-10;
/// The same for arms that share a level.
const CLOSE_QUANTILE: f64 = 1e-4;

/// P(θ > θ′), for independent θ and θ′ with these distributions.
pub fn chance_above(theta: &Distribution, other: &Distribution) -> Result<f64> {
    let line = Line::new([theta, other].into_iter(), Best::Highest, Accuracy::EXACT);
    let mut spots = Spots::new(&line);
    let chance = Curves::new(theta, &mut spots)?.exceeds(&Curves::new(other, &mut spots)?, (1.0, 0.0), &line);
    Ok(chance.clamp(0.0, 1.0))
}

/// A distribution as curves in u.
struct Curves {
    /// The density of the continuous parts, and their probability above each place.
    density: Curve,
    above: Curve,
    breaks: Vec<f64>,
    /// Each atom's θ and probability.
    atoms: Vec<(f64, f64)>,
    /// The sd of θ, if it is a plain bump that is needed only closely. Otherwise it is NaN.
    sd: f64,
}

impl Curves {
    fn new(theta: &Distribution, spots: &mut Spots) -> Result<Self> {
        let shape = Shape::new(theta, spots.line);
        let (cover, total) = shape.cover(spots)?;
        let (mut density, mut above, mut beyond) = (Curve::default(), Curve::default(), 0.0);
        for (cell, values) in cover.iter().rev() {
            let values = values.map(|value| value * shape.continuous / total);
            let tail = Cell::above(cell, &values, beyond);
            beyond = tail[0];
            density.panels.push(cell.panel(values));
            above.panels.push(cell.panel(tail));
        }
        density.panels.reverse();
        above.panels.reverse();
        Ok(Self { breaks: density.breaks(), density, above, atoms: theta.atoms().collect(), sd: f64::NAN })
    }

    fn continuous(&self) -> f64 {
        self.above.panels.first().map_or(0.0, |panel| panel.values[0])
    }

    fn continuous_above(&self, u: f64) -> f64 {
        if self.breaks.is_empty() { 0.0 } else { self.above.at(u) }
    }

    fn above_each(&self, u: &[f64]) -> Vec<f64> {
        let ends = Interval::new(self.breaks[0].next_up(), self.breaks[self.breaks.len() - 1]);
        let mut above = Vec::with_capacity(u.len());
        self.above.extend_at(&each!(u, |u| ends.clip(u)), &mut above);
        above
    }

    /// What [`Self::exceeds`] gives for two without atoms, if the other's own panels resolve it. They mostly do where
    /// the other is the narrower.
    fn exceeds_on_panels(&self, other: &Self, map: (f64, f64), line: &Line) -> Option<f64> {
        let panels = &other.density.panels;
        let nodes: Vec<[f64; ORDER]> = panels.iter().map(|panel| Panel::nodes(panel.low, panel.high)).collect();
        let above = self.above_each(&moved(&line.chart, nodes.as_flattened(), map));
        let mut sums = Sums::default();
        for (panel, above) in panels.iter().zip(above.as_chunks::<ORDER>().0) {
            sums.add(&block!(ORDER, |k| panel.width() * panel.values[k] * above[k]));
        }
        (sums.error <= line.accuracy.series).then_some(sums.sum)
    }

    /// P(θ > ρ θ′ + d), where θ′ has the other's distribution.
    fn exceeds(&self, other: &Self, (ratio, shift): (f64, f64), line: &Line) -> f64 {
        let on_panels = || match ratio * other.sd <= self.sd {
            true => self.exceeds_on_panels(other, (ratio, shift), line),
            false => other.exceeds_on_panels(self, (1.0 / ratio, -shift / ratio), line).map(|chance| 1.0 - chance),
        };
        if let Some(chance) = (self.sd + other.sd).is_finite().then(on_panels).flatten() {
            return chance;
        }
        let (chart, mut sum) = (&line.chart, 0.0);
        for &(atom, weight) in &self.atoms {
            let below = other.continuous() - other.continuous_above(chart.coordinate((atom - shift) / ratio));
            let atoms = other.atoms.iter().filter(|other| atom > ratio * other.0 + shift).map(|other| other.1);
            sum += weight * (below + atoms.sum::<f64>());
        }
        for &(atom, weight) in &other.atoms {
            sum += weight * self.continuous_above(chart.coordinate(ratio * atom + shift));
        }
        if self.breaks.is_empty() || other.breaks.is_empty() {
            return sum;
        }
        let span = Interval::new(other.breaks[0], other.breaks[other.breaks.len() - 1]);
        let own = moved(chart, &self.breaks, (1.0 / ratio, -shift / ratio)).into_iter().map(|u| span.clip(u));
        let breaks = sorted(own.chain(other.breaks.iter().copied()).collect());
        // The other's mass is added and taken away again, which makes the tolerance an absolute one.
        let integrand = |u: &[f64]| {
            let (mut density, above) = (Vec::with_capacity(u.len()), self.above_each(&moved(chart, u, (ratio, shift))));
            other.density.extend_at(u, &mut density);
            Ok::<_, Infallible>(each!(&density, &above, |density, above| density * (1.0 + above)))
        };
        let Ok(curve) = Curve::fit(integrand, &breaks, Goal::Area(line.accuracy.series), 1e-7 * line.accuracy.series);
        sum + curve.integral() - other.continuous()
    }
}

/// The coordinate of ρ θ + d, for the θ at each coordinate.
fn moved(chart: &Chart, u: &[f64], (ratio, shift): (f64, f64)) -> Vec<f64> {
    match chart.space {
        _ if (ratio, shift) == (1.0, 0.0) => u.to_vec(),
        Interval::POSITIVE if shift == 0.0 => each!(u, &[ratio.ln()], |u, log| u + log),
        Interval::POSITIVE => each!(u, &[shift], move |u, shift| ln(ratio.mul_add(exp(u), shift).max(0.0))),
        // The odds are (ρθ + d)/(1 − ρθ − d), with both multiplied by 1 + eᵘ.
        Interval::UNIT => each!(u, &[shift], move |u, shift| {
            let odds = exp(u.clamp(-700.0, 700.0));
            ln((ratio + shift).mul_add(odds, shift).max(0.0)
                / (1.0 - ratio - shift).mul_add(odds, 1.0 - shift).max(0.0))
        }),
        _ => u.iter().map(|u| chart.coordinate(ratio.mul_add(chart.value(*u), shift))).collect(),
    }
}

/// An arm and its control, at every node.
struct Pair {
    /// Nodes that the series serves.
    series: Series,
    /// The rest, which are integrated.
    line: Option<Line>,
    curves: Vec<(f64, [Curves; 2])>,
    /// The series of those, if each has one that is near enough to guide a search.
    guide: Option<Series>,
}

/// Some nodes' weights, and the arm's and the control's laws at them.
struct Series(Vec<([f64; LANES], [Cumulants; 2])>);

impl Series {
    fn new(nodes: &[(f64, [Summary; 2])]) -> Self {
        let side_by_side = |nodes: &[(f64, [Summary; 2])]| {
            let cumulants = |arm: usize| Cumulants::new(std::array::from_fn(|i| &nodes[i.min(nodes.len() - 1)].1[arm]));
            (block!(LANES, |i| nodes.get(i).map_or(0.0, |node| node.0)), [0, 1].map(cumulants))
        };
        Self(nodes.chunks(LANES).map(side_by_side).collect())
    }

    fn exceeds(&self, first: usize, (ratio, shift): (f64, f64)) -> f64 {
        let chances = |laws: &[Cumulants; 2]| laws[first].exceeds(&laws[1 - first], ratio, shift);
        self.0.iter().map(|(weights, laws)| vectorised!(dot(weights, &chances(laws)))).sum()
    }
}

impl Pair {
    fn new(arms: [&Arm; 2], weights: &[f64]) -> Result<Self> {
        let summary = |arm: &Arm, node: usize| match arm.laws() {
            // Independent arms are compared to every digit, which no series gives.
            _ if weights.len() == 1 => None,
            Some(laws) => Summary::of_law(laws[node]),
            None => Summary::of_normals(&arm.given(node)),
        };
        let (mut served, mut guiding, mut rest) = (Vec::with_capacity(weights.len()), Vec::new(), Vec::new());
        for (node, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
            // Half of the allowance is shared out by weight, and half equally.
            let allowed = 0.5 * SERIES_ERROR * (1.0 + 1.0 / (weight * weights.len() as f64));
            match arms.map(|arm| summary(arm, node)) {
                [Some(a), Some(b)] if a.error().max(b.error()) <= allowed => served.push((weight, [a, b])),
                [Some(a), Some(b)] if a.error().max(b.error()) <= GUIDE_ERROR => {
                    guiding.push((weight, [a, b]));
                    rest.push((node, [a.sd, b.sd]));
                }
                _ => rest.push((node, [f64::NAN; 2])),
            }
        }
        let guide = (!rest.is_empty() && guiding.len() == rest.len()).then(|| Series::new(&guiding));
        let mut pair = Self { series: Series::new(&served), line: None, curves: Vec::new(), guide };
        let thetas: Vec<[Distribution; 2]> = rest.iter().map(|(node, _)| arms.map(|arm| arm.given(*node))).collect();
        if !thetas.is_empty() {
            let accuracy = if weights.len() == 1 { Accuracy::EXACT } else { Accuracy::CLOSE };
            let line = Line::new(thetas.iter().flatten(), Best::Highest, accuracy);
            let mut spots = Spots::new(&line);
            for ((node, sds), thetas) in rest.iter().zip(&thetas) {
                let mut curves =
                    |arm: usize| Curves::new(&thetas[arm], &mut spots).map(|own| Curves { sd: sds[arm], ..own });
                pair.curves.push((weights[*node], [curves(0)?, curves(1)?]));
            }
            pair.line = Some(line);
        }
        Ok(pair)
    }

    /// P(θ > ρ θ′ + d), where θ is the arm's and θ′ the control's if `first` is 0, and the other way round if it is 1.
    fn exceeds(&self, first: usize, map: (f64, f64)) -> f64 {
        if !(1e-304..1e304).contains(&map.0) {
            return f64::from(map.0 < 1.0);
        }
        let curves = self.line.iter().flat_map(|line| {
            self.curves.iter().map(move |(weight, pair)| weight * pair[first].exceeds(&pair[1 - first], map, line))
        });
        (self.series.exceeds(first, map) + curves.sum::<f64>()).clamp(0.0, 1.0)
    }

    /// The x at which P(θ > ρ θ′ + d) has these tails, where `map` gives ρ and d. It is found from a normal guess, to
    /// this share of its sd.
    fn quantile(&self, map: impl Fn(f64) -> (f64, f64), at: Tails, (mean, sd): (f64, f64), tolerance: f64) -> f64 {
        let score = at.score();
        let miss = |above: f64| Tails::below(above).flipped().score().clamp(-40.0, 40.0) - score;
        let exact = |x: f64| miss(self.exceeds(0, map(x)));
        let search = |f: &dyn Fn(f64) -> f64| {
            let snapped = |x: f64| Some(f(x)).filter(|miss| miss.abs() >= tolerance || miss.is_nan()).unwrap_or(0.0);
            rising_root_within(1e300, snapped, mean + score * sd, 0.1 * sd, 1e-3 * tolerance * sd)
        };
        // The guide's root and slope leave the costly integrals only a Newton step or two.
        let guided = self.guide.as_ref().and_then(|guide| {
            let rough = |x: f64| miss((self.series.exceeds(0, map(x)) + guide.exceeds(0, map(x))).clamp(0.0, 1.0));
            let (start, step) = (search(&rough), 0.01 * sd);
            let slope = 0.5 * (rough(start + step) - rough(start - step)) / step;
            let is_fine = |_, miss: f64| miss.abs() * GUIDE_SLOPE < tolerance;
            (slope > 0.0).then(|| halley(|x| [exact(x), slope, 0.0], start, sd, is_fine))?
        });
        let root = guided.unwrap_or_else(|| search(&exact));
        // Atoms that the two arms share make the probability jump at 0.
        if root.abs() < tolerance * sd { 0.0 } else { root }
    }
}

/// Fills in an arm's results against its control, with intervals that leave out `tail` on each side.
pub(super) fn contrast(arms: [&Arm; 2], weights: &[f64], (best, tail): (Best, f64), out: &mut [f64]) -> Result<()> {
    let [arm, control] = arms;
    let pair = Pair::new(arms, weights)?;
    let tolerance = if weights.len() == 1 { EXACT_QUANTILE } else { CLOSE_QUANTILE };
    let ends = [Tails::below(tail), Tails::below(tail).flipped()];
    // Each node's means and sds give the search its start.
    let moments = |of_node: &dyn Fn([(f64, f64); 2]) -> (f64, f64)| {
        let node = |(node, weight): (usize, &f64)| (*weight, of_node(arms.map(|arm| arm.bulk(node))));
        crate::distribution::mixed_moments(&weights.iter().enumerate().map(node).collect::<Vec<_>>())
    };
    out[0] = pair.exceeds(usize::from(best == Best::Lowest), (1.0, 0.0));
    out[1] = arm.mean - control.mean;
    let guess = moments(&|[(first, a), (second, b)]| (first - second, (a * a + b * b).sqrt()));
    for (out, at) in out[2..4].iter_mut().zip(ends) {
        *out = if guess.1 > 0.0 { pair.quantile(|d| (1.0, d), at, guess, tolerance) } else { guess.0 };
    }
    // Both ends may have been found, to rounding, at one atom.
    out[3] = if out[3] < out[2] { out[2] } else { out[3] };
    if !arms.iter().all(|arm| chance_of_no_more_than_zero(arm, weights) < NEVER) {
        return Ok(());
    }
    let of_node = |(node, weight): (usize, &f64)| Ok(weight * arm.moments[node].0 * mean_reciprocal(control, node)?);
    let ratio: f64 = weights.iter().enumerate().map(of_node).sum::<Result<_>>()?;
    out[4] = if ratio.is_finite() { ratio - 1.0 } else { f64::NAN };
    let guess = moments(&|[(first, a), (second, b)]| {
        let [first, second] = [first, second].map(|mean| mean.max(f64::MIN_POSITIVE));
        ((first / second).ln(), ((a / first).powi(2) + (b / second).powi(2)).sqrt().min(3.0))
    });
    for (out, at) in out[5..7].iter_mut().zip(ends) {
        *out =
            if guess.1 > 0.0 { pair.quantile(|log| (log.exp(), 0.0), at, guess, tolerance) } else { guess.0 }.exp_m1();
    }
    out[6] = if out[6] < out[5] { out[5] } else { out[6] };
    Ok(())
}

fn chance_of_no_more_than_zero(arm: &Arm, weights: &[f64]) -> f64 {
    let of_node = |node: usize| match arm.laws().map(|laws| laws[node]) {
        Some(Law::Beta { .. } | Law::Gamma { .. }) => 0.0,
        Some(Law::Normal { mean, sd }) => normal_below(-mean / sd),
        _ => arm.given(node).tails(0.0).below,
    };
    weights.iter().enumerate().map(|(node, weight)| weight * of_node(node)).sum()
}

/// E 1/θ. A θ on the whole line has no such mean, for all that it is never near 0, so values below a twentieth of its
/// own mean are left out.
fn mean_reciprocal(arm: &Arm, node: usize) -> Result<f64> {
    let law = arm.laws().map_or_else(|| arm.given(node).law(), |laws| Some(laws[node]));
    Ok(match law {
        Some(Law::Beta { alpha, beta }) => 1.0 + beta / (alpha - 1.0).max(0.0),
        Some(Law::Gamma { shape, rate }) => rate / (shape - 1.0).max(0.0),
        Some(Law::Normal { mean, sd }) if sd < 0.03 * mean => {
            crate::numeric::vector::horner((sd / mean).powi(2), &[1.0, 1.0, 3.0, 15.0, 105.0]) / mean
        }
        _ => {
            let theta = arm.given(node);
            let least = if theta.range.low < 0.0 { arm.bulk(node).0.max(arm.mean) / 20.0 } else { -1.0 };
            let reciprocal = |points: &crate::numeric::chart::Points, logs: &mut [f64]| {
                logs.iter_mut().zip(&points.log).for_each(|(sum, log)| *sum -= log.max(-1e300));
                each!(&points.value, |theta| f64::from(theta > least))
            };
            theta.integrate(&reciprocal, &[least][..usize::from(least > 0.0)])?
        }
    })
}
