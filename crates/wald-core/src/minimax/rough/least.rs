//! A lower bound on the Bayes risk of point masses under any loss, with the estimates that come near it.
//!
//! The posterior expected loss is smooth between the corners of the atoms' losses, so every such piece is searched.

use crate::Result;
use crate::expression::scan;
use crate::numeric::chart::Point;
use crate::numeric::order::SortOn;
use crate::numeric::threads::Share;
use crate::numeric::vector::{add_scaled, exp};
use crate::numeric::{smallest, sorted};
use crate::rule::Problem;
use crate::solver::Measure;

/// A piece's least value is that of the parabola through its ends and its middle, less this share of their second
/// difference for what a parabola misses.
const MARGIN: f64 = 1.0 / 16.0;
/// An atom's share of an observation below which it is left out, which can only lower the bound.
const SLIGHT: f64 = 1e-6;
/// A local minimum is worth trying if it is within this share of the least.
const NEAR: f64 = 0.03;

/// The bound, and for each observation its best estimates, the best first.
pub(super) struct Least {
    pub bayes_risk: f64,
    pub estimates: Vec<Vec<f64>>,
}

/// `observations` are sorted, and close enough for a density to be nearly straight between them. `grid` is values of
/// the target that are as close for the loss. If they are the `only` estimates allowed, the bound is for those alone.
pub(super) fn least(
    problem: &Problem,
    prior: &Measure,
    observations: &[f64],
    grid: &[f64],
    only: bool,
) -> Result<Least> {
    let probes = if only { grid.iter().flat_map(|&d| [d; 4]).collect() } else { probes(problem, &prior.atoms, grid) };
    let loss = |&theta: &f64| {
        each!(&problem.cost.expr.over(&[theta], &probes), |loss| if loss < 1e200 { loss } else { 1e200 })
    };
    let losses: Vec<Vec<f64>> = prior.atoms.iter().shared_map(1, loss).collect();
    let masses: Vec<Vec<f64>> = prior.atoms.iter().map(|&theta| masses(problem, theta, observations)).collect();
    let at = |j: usize| {
        let joint: Vec<f64> = masses.iter().zip(&prior.weights).map(|(mass, weight)| mass[j] * weight).collect();
        let (total, mut expected) = (joint.iter().sum::<f64>(), vec![0.0; probes.len()]);
        let mut terms = 0;
        for (&mass, loss) in joint.iter().zip(&losses).filter(|(mass, _)| **mass > SLIGHT * total) {
            vectorised!(add_scaled(&mut expected, mass, loss));
            terms += 1;
        }
        problem.monitor.check()?;
        let found = if terms == 0 { (0.0, Vec::new()) } else { minima(&probes, &expected) };
        Ok((found, (terms / 4 + 3) * probes.len()))
    };
    let (found, work): (Vec<_>, Vec<usize>) = (0..observations.len()).shared_map(1, at).collect::<Result<_>>()?;
    problem.monitor.afford(work.iter().sum::<usize>() + 8 * losses.len() * probes.len());
    let (bounds, estimates): (Vec<f64>, _) = found.into_iter().unzip();
    Ok(Least { bayes_risk: bounds.iter().sum::<f64>() * (1.0 - super::ROUNDING), estimates })
}

/// Four estimates for each piece: its start, and three across its inside.
fn probes(problem: &Problem, atoms: &[f64], grid: &[f64]) -> Vec<f64> {
    let cost = &problem.cost;
    let (hull, mut edges) = (cost.target.hull(), grid.to_vec());
    let beyond = (0..50).map(|i| hull.width() / grid.len() as f64 * 1.5f64.powi(i));
    edges.extend(beyond.flat_map(|step| [hull.low - step, hull.high + step]));
    let wide =
        if cost.has_known_corners() { Vec::new() } else { sorted([scan(cost.actions, 2), edges.clone()].concat()) };
    for &theta in atoms {
        let target = cost.target.at(theta);
        edges.extend(cost.corners(target).into_iter().chain([target]));
        if !wide.is_empty() {
            let around = sorted([&wide[..], &[target]].concat());
            edges.extend(cost.expr.landmarks(&around, |expr, d| expr.over(&[theta], d)));
        }
    }
    let edges = sorted(edges.into_iter().map(|d| cost.actions.clip(d)).filter(|d| d.is_finite()).collect());
    let across = |&[low, high]: &[f64; 2]| {
        let nudge = (1e-14 * (low.abs() + high.abs() + hull.width())).min(0.5 * (high - low));
        [low, low + nudge, 0.5 * (low + high), high - nudge]
    };
    edges.array_windows().flat_map(across).chain([edges[edges.len() - 1]; 4]).collect()
}

/// A lower bound on a function from its values at the probes, and the places of its lowest local minima.
fn minima(probes: &[f64], values: &[f64]) -> (f64, Vec<f64>) {
    let of_piece = |(places, &[start, a, b, c]): (&[f64; 4], &[f64; 4])| {
        let (slope, bend) = (0.5 * (c - a), a - 2.0 * b + c);
        let mut best = [(start, places[0]), (a, places[1]), (b, places[2]), (c, places[3])]
            .into_iter()
            .fold((f64::INFINITY, 0.0), |best, next| if next.0 <= best.0 { next } else { best });
        if slope.abs() < bend {
            let offset = -slope / bend;
            let vertex = (b + 0.5 * slope * offset, places[2] + offset * (places[3] - places[2]));
            best = if vertex.0 < best.0 { vertex } else { best };
        }
        let may_dip = slope.abs() < 2.0 * bend;
        (best.0 - if may_dip { MARGIN * bend } else { 0.0 }, best.0, best.1)
    };
    let pieces: Vec<(f64, f64, f64)> = probes.as_chunks().0.iter().zip(values.as_chunks().0).map(of_piece).collect();
    let least = smallest(pieces.iter().map(|piece| piece.1));
    let value = |i: usize| pieces.get(i).map_or(f64::INFINITY, |piece| piece.1);
    let is_dip = |&i: &usize| {
        value(i) <= least + NEAR * least.abs() && value(i) < value(i.wrapping_sub(1)) && value(i) <= value(i + 1)
    };
    let mut dips: Vec<usize> = (0..pieces.len()).filter(is_dip).collect();
    dips.sort_on(|&at| value(at));
    (smallest(pieces.iter().map(|piece| piece.0)).max(0.0), dips.into_iter().map(|i| pieces[i].2).collect())
}

/// Each observation's share of the probability at θ, such that straight lines between them lie under the density.
///
/// The least expected loss is concave and grows with every atom's mass, so the sum over these is below the integral.
fn masses(problem: &Problem, theta: f64, y: &[f64]) -> Vec<f64> {
    let model = &problem.model;
    let p = each!(&model.log_densities(y, Point::new(theta)), |log| exp(log));
    let counts = model.outcomes().are_counts();
    let mass = |j: usize| {
        let (before, after) = (j.saturating_sub(1), (j + 1).min(y.len() - 1));
        let (left, right) = (y[j] - y[before], y[after] - y[j]);
        if counts && left.max(right) <= 1.0 {
            return p[j];
        } else if left.min(right) == 0.0 || p[before].min(p[after]) == 0.0 {
            return 0.0;
        }
        // A chord of length h is above a convex density by at most h² p″/8.
        let bend = 2.0 * ((p[after] - p[j]) / right - (p[j] - p[before]) / left) / (left + right);
        (0.5 * (left + right) * (p[j] - bend.max(0.0) * left.max(right).powi(2) / 8.0)).max(0.0)
    };
    (0..y.len()).map(mass).collect()
}
