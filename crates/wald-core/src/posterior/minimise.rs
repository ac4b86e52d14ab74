//! The general path: minimising the posterior expected loss ρ(d) numerically.

use super::Decision;
use super::expected::ExpectedLoss;
use super::lowest::{SAME_LOSS, Slope, lowest, margin, stencil_slope};
use crate::Result;
use crate::distribution::{Distribution, Mesh, Tails};
use crate::expression::{ACTION, scan};
use crate::loss::{Cost, Shape};
use crate::numeric::chart::Chart;
use crate::numeric::search::rising_root_within;
use crate::numeric::{largest, sorted, spaced};
use std::cell::RefCell;

/// A part with less probability gives the search no places to try.
const NEGLIGIBLE: f64 = 1e-30;
/// How closely the action is found, in spreads of the target.
const ROOT_TOLERANCE: f64 = 1e-12;
/// A point mass at 0 has no scale, and is given one under this.
const LEAST_SPREAD: f64 = 1e-100;

impl Cost {
    /// The median of g, and half its central 68% range.
    fn bulk(&self, theta: &Distribution) -> (f64, f64) {
        let [low, median, high] = [0.16, 0.5, 0.84].map(|p| self.target.quantile(theta, Tails::below(p)));
        (median, if high > low { 0.5 * (high - low) } else { 1e-3 * median.abs().max(LEAST_SPREAD) })
    }

    pub(super) fn minimise(&self, theta: &Distribution) -> Result<Decision> {
        let mesh = Mesh::new(theta);
        let quick = mesh.is_some().then(|| self.minimise_on(theta, mesh).ok()).flatten();
        match quick {
            Some((decision, true)) => Ok(decision),
            _ => self.minimise_on(theta, None).map(|(decision, _)| decision),
        }
    }

    /// The decision, and whether it is confirmed.
    pub fn minimise_on<'a>(&'a self, theta: &'a Distribution, mesh: Option<Mesh<'a>>) -> Result<(Decision, bool)> {
        // A smooth loss's action is on the scale of the moments, which named laws give for nothing.
        let has_moments = self.shape == Shape::Smooth && self.target.is_identity() && theta.laws().is_some();
        let moments = has_moments.then(|| theta.moments()).filter(|(mean, sd)| (mean + sd).is_finite() && *sd > 0.0);
        let (centre, spread) = moments.filter(|_| mesh.is_some()).unwrap_or_else(|| self.bulk(theta));
        let (derivative, mesh) = (self.expr.derivative(ACTION), mesh.map(RefCell::new));
        let risk = ExpectedLoss { cost: self, theta, centre, spread, derivative, mesh };
        let root = if self.shape == Shape::NotConvex { None } else { self.convex_minimum(&risk) };
        let decision = root.map_or_else(|| self.scanned_minimum(&risk), Ok)?;
        Ok((decision, risk.confirms(decision)))
    }

    /// The actions at which a point mass meets a corner of the loss.
    pub(super) fn corners_of_atoms(&self, atoms: impl Iterator<Item = f64>) -> Vec<f64> {
        let corners = atoms.flat_map(|atom| self.corners.actions(self.target.at(atom)));
        sorted(corners.filter(|&d| self.actions.contains(d)).collect())
    }

    /// A convex ρ is least where E ∂L/∂d rises through 0.
    fn convex_minimum(&self, risk: &ExpectedLoss) -> Option<Decision> {
        let ExpectedLoss { theta, centre, spread, .. } = *risk;
        if !risk.at(self.actions.clip(centre)).is_finite() {
            return None;
        }
        // Where the loss is level from the bulk to an end of the range, that end acts as a point mass does.
        let is_reached = |end: &f64| {
            let g = self.target.at(*end);
            self.corners.actions(g).any(|d| d != g && (d - centre).abs() < (d - g).abs() + spread)
        };
        let ends = [theta.range.low, theta.range.high].into_iter().filter(is_reached);
        let masses = theta.atoms().map(|atom| atom.0).chain(ends);
        let corners = if self.shape == Shape::Smooth { Vec::new() } else { self.corners_of_atoms(masses) };
        let first = corners.partition_point(|&d| risk.slope(d + margin(d, centre)) < 0.0);
        let action = corners.get(first).copied().filter(|&d| risk.slope(d - margin(d, centre)) < 0.0);
        let action = action.unwrap_or_else(|| {
            let chart = Chart { space: self.actions, centre, scale: 8.0 * spread };
            let (start, step) = chart.bump(centre, spread);
            // Beside a heavy point mass the spread may be less than the action's last digit.
            let slope = |u: f64| match self.shape {
                Shape::Cornered => risk.imbalance(chart.value(u)),
                _ => risk.slope(chart.value(u)),
            };
            let rounding = chart.resolution(start);
            let (step, tolerance) = (step.max(1e3 * rounding), rounding.max(ROOT_TOLERANCE * step));
            let root = chart.value(rising_root_within(200.0, slope, start, step, tolerance));
            let atoms = self.target.possible_atoms(theta);
            atoms.into_iter().find(|atom| (atom - root).abs() < 10.0 * ROOT_TOLERANCE * spread).unwrap_or(root)
        });
        // A root far outside every part may be only where a falling slope has underflowed.
        let places = theta.parts.iter().flat_map(|part| part.1.bumps()).map(|bump| self.target.at(bump.0));
        let reach = largest(places.map(|g| (g - centre).abs()).filter(|reach| reach.is_finite())).max(spread);
        let (expected_loss, distance) = (risk.at(action), (action - centre).abs() / reach);
        let settled = distance < 1e6
            && expected_loss < 1e300
            && (distance < 1.0 || risk.at(action + 1e3 * (action - centre)) > expected_loss);
        settled.then_some(Decision { action, expected_loss })
    }

    /// The least ρ among values of d near the posterior and far from it.
    fn scanned_minimum(&self, risk: &ExpectedLoss) -> Result<Decision> {
        let ExpectedLoss { theta, centre, spread, .. } = *risk;
        let corners = match self.shape == Shape::NotConvex && self.corners.complete {
            true => self.corners.actions(centre).collect(),
            false => {
                let median = theta.quantile(Tails::below(0.5));
                self.expr.landmarks(&scan(self.actions, 2), |expr, d| expr.over(&[median], d))
            }
        };
        // A point mass at 0 has no scale, so the steps go on at least to a million.
        let growing = std::iter::successors(Some(5.0 * spread), |step| Some(4.0 * step)).take(14);
        let beyond = [1e-12, 1e-6, 1.0, 1e6].into_iter().filter(|step| *step > 5.0 * spread * 4f64.powi(13));
        let far = growing.chain(beyond).flat_map(|step| [centre - step, centre + step]);
        let ends = [theta.range.low, theta.range.high].into_iter().filter(|end| end.is_finite());
        let corners = [self.corners_of_atoms(theta.atoms().map(|atom| atom.0).chain(ends)), corners].concat();
        // Between two corners ρ is smooth, and may have a minimum of its own.
        let between = sorted(corners.clone()).array_windows().map(|[low, high]| 0.5 * (low + high)).collect();
        let near = [self.candidates(theta, 0.0), corners.clone(), between].concat();
        let candidates = near.into_iter().chain(far).chain([0.0]).map(|d| self.actions.clip(d));
        let candidates = sorted(candidates.filter(|d| d.is_finite()).collect());
        let (value, stencil) = (|d: f64| risk.at(d), |d: f64| stencil_slope(&|d| risk.at(d), d, spread));
        let best = match self.shape == Shape::NotConvex && self.expr.may_jump() {
            true => lowest(&candidates, &value, Slope::Rough(&stencil), spread),
            false => lowest(&candidates, &value, Slope::Exact(&|d| risk.slope(d)), spread),
        };
        // Around such a point mass the loss may be flat to the last digit.
        let on_atom = spread < LEAST_SPREAD && risk.at(centre) <= best.expected_loss;
        let best = if on_atom { Decision { action: centre, ..best } } else { best };
        if best.expected_loss.is_infinite() {
            self.expected_loss(theta, self.actions.clip(centre))?;
            return Ok(Decision { action: f64::NAN, ..best });
        }
        let outermost = [candidates[0], candidates[candidates.len() - 1]]
            .into_iter()
            .filter(|&d| d != self.actions.low && d != self.actions.high);
        let mut escapes = outermost.filter(|&d| risk.at(d) <= best.expected_loss);
        if escapes.next().is_none() {
            return Ok(best);
        }
        // A minimum that is reached, and stays level out to infinity, starts at a corner.
        let level = corners.into_iter().map(|d| Decision { action: d, expected_loss: risk.at(d) });
        let level = level.filter(|corner| corner.expected_loss <= best.expected_loss * (1.0 + SAME_LOSS));
        let Some(nearest) = level.min_by(|a, b| (a.action - centre).abs().total_cmp(&(b.action - centre).abs())) else {
            let loss = &self.loss;
            refuse!(
                "the posterior expected loss under `{loss}` has no minimum: it is least as the estimate runs off to infinity"
            )
        };
        Ok(nearest)
    }

    /// Values of g around every mode and atom and through the bulk, each also moved by ± `shift`.
    fn candidates(&self, theta: &Distribution, shift: f64) -> Vec<f64> {
        let bumps = theta.parts.iter().filter(|part| part.0 > NEGLIGIBLE).flat_map(|part| part.1.bumps());
        let steps = [-3.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0];
        let near = bumps.flat_map(|(at, width)| steps.map(|step| theta.range.clip(at + step * width)));
        let bulk = spaced(0.02, 0.98, 9).into_iter().map(|p| theta.quantile(Tails::below(p)));
        let jumps = theta.parts.iter().filter(|part| part.0 > NEGLIGIBLE).flat_map(|part| part.1.jumps());
        let jumps = jumps.map(|at| theta.range.clip(at));
        let values =
            near.chain(bulk).chain(jumps).chain([theta.range.low, theta.range.high]).map(|theta| self.target.at(theta));
        sorted(values.filter(|g| g.is_finite()).flat_map(|g| [g - shift, g, g + shift]).collect())
    }

    /// The least of a ρ that has features at ± ε from those of g's distribution.
    pub(super) fn search(&self, theta: &Distribution, risk: &dyn Fn(f64) -> f64, eps: f64) -> Decision {
        let spread = self.bulk(theta).1;
        lowest(&self.candidates(theta, eps), risk, Slope::Rough(&|d| stencil_slope(risk, d, spread.min(eps))), spread)
    }
}
