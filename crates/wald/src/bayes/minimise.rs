//! The general path: minimising the posterior expected loss ρ(d) numerically.

use super::Decision;
use crate::Result;
use crate::distribution::{Distribution, Tails};
use crate::expression::{ACTION, scan};
use crate::loss::{Cost, Shape};
use crate::numeric::chart::Chart;
use crate::numeric::search::{minimum_between, rising_root_within, root_between};
use crate::numeric::{sorted, spaced};

/// Local minima of the scan that are refined before the best is chosen.
const CONTENDERS: usize = 4;

impl Cost {
    /// The median of g, and half its central 68% range.
    fn bulk(&self, theta: &Distribution) -> (f64, f64) {
        let [low, median, high] = [0.16, 0.5, 0.84].map(|p| self.target.quantile(theta, Tails::below(p)));
        (median, if high > low { 0.5 * (high - low) } else { 1e-3 * median.abs().max(1e-100) })
    }

    pub(super) fn minimise(&self, theta: &Distribution) -> Result<Decision> {
        let (median, spread) = self.bulk(theta);
        let integrated = if self.shape == Shape::Smooth && self.kinks.is_empty() { &theta.integrated() } else { theta };
        let risk =
            |d: f64| self.expected_loss(integrated, d).ok().filter(|risk| !risk.is_nan()).unwrap_or(f64::INFINITY);
        let slope_expr = self.expr.derivative(ACTION);
        let slope = |d: f64| self.expect(integrated, &slope_expr, d).unwrap_or(f64::NAN);
        if self.shape != Shape::NotConvex && risk(self.actions.clip(median)).is_finite() {
            // ρ is convex, so its minimum is where E ∂L/∂d rises through 0.
            let chart = Chart { space: self.actions, centre: median, scale: 8.0 * spread };
            let (start, step) = chart.bump(median, spread);
            let action = chart.value(rising_root_within(200.0, |u| slope(chart.value(u)), start, step, 1e-12 * step));
            let mut atoms = theta.atoms().map(|(atom, _)| self.target.at(atom));
            let action = atoms.find(|atom| (atom - action).abs() < 1e-11 * spread).unwrap_or(action);
            let expected_loss = risk(action);
            if action.is_finite()
                && expected_loss.is_finite()
                && risk(action + 1e3 * (action - median)) >= expected_loss
                && expected_loss + (action - median).abs() / spread < 1e300
                && (action - median).abs() < 1e6 * spread
            {
                return Ok(Decision { action, expected_loss });
            }
        }
        let centre = theta.quantile(Tails::below(0.5));
        let bends = self.expr.landmarks(&scan(self.actions, 2), |expr, d| expr.over(&[centre], d));
        let far = (0..14).flat_map(|i| [-1.0, 1.0].map(|side| median + side * spread * 5.0 * 4f64.powi(i)));
        let candidates = self.candidates(theta, 0.0).into_iter().chain(bends).chain(far).chain([0.0]);
        let candidates = sorted(candidates.map(|d| self.actions.clip(d)).filter(|d| d.is_finite()).collect());
        let best = lowest(
            &candidates,
            &risk,
            &|d| if self.shape == Shape::NotConvex { stencil_slope(&risk, d, spread) } else { slope(d) },
            spread,
        );
        if best.expected_loss.is_infinite() {
            self.expected_loss(theta, self.actions.clip(median))?;
            return Ok(Decision { action: f64::NAN, ..best });
        }
        let outermost = [candidates[0], candidates[candidates.len() - 1]]
            .into_iter()
            .filter(|&d| d != self.actions.low && d != self.actions.high);
        let mut escapes = outermost.filter(|&d| risk(d) <= best.expected_loss);
        let loss = &self.loss;
        require!(
            escapes.next().is_none(),
            "the posterior expected loss under `{loss}` has no minimum: it is least as the estimate runs off to infinity"
        );
        Ok(best)
    }

    /// Values of g around every mode and atom and through the bulk, each also moved by ± `shift`.
    fn candidates(&self, theta: &Distribution, shift: f64) -> Vec<f64> {
        let bumps = theta.parts.iter().filter(|part| part.0 > 1e-30).flat_map(|part| part.1.bumps());
        let steps = [-3.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0];
        let near = bumps.flat_map(|(at, width)| steps.map(|step| theta.range.clip(at + step * width)));
        let bulk = spaced(0.02, 0.98, 9).into_iter().map(|p| theta.quantile(Tails::below(p)));
        let values = near.chain(bulk).chain([theta.range.low, theta.range.high]).map(|theta| self.target.at(theta));
        sorted(values.filter(|g| g.is_finite()).flat_map(|g| [g - shift, g, g + shift]).collect())
    }

    /// The least of a ρ that has features at ± ε from those of g's distribution.
    pub(super) fn search(&self, theta: &Distribution, risk: &dyn Fn(f64) -> f64, eps: f64) -> Decision {
        let spread = self.bulk(theta).1;
        lowest(&self.candidates(theta, eps), risk, &|d| stencil_slope(risk, d, spread.min(eps)), spread)
    }
}

/// ρ′(d) by a fourth-order central difference.
fn stencil_slope(risk: &dyn Fn(f64) -> f64, d: f64, spread: f64) -> f64 {
    let step = 1e-3 * spread;
    (8.0 * (risk(d + step) - risk(d - step)) - (risk(d + 2.0 * step) - risk(d - 2.0 * step))) / (12.0 * step)
}

/// The least ρ near the sorted candidates. A minimum found from values has half the digits, so it is finished as a
/// root of `slope`, which need only have the sign of ρ′.
fn lowest(candidates: &[f64], risk: &dyn Fn(f64) -> f64, slope: &dyn Fn(f64) -> f64, spread: f64) -> Decision {
    let values: Vec<f64> = candidates.iter().map(|&d| risk(d)).collect();
    let sides = |i: usize| (i.saturating_sub(1), (i + 1).min(values.len() - 1));
    let mut dips: Vec<usize> =
        (0..values.len()).filter(|&i| values[i] <= values[sides(i).0].min(values[sides(i).1])).collect();
    dips.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let refine = |&i: &usize| {
        let (ends, start) = ((candidates[sides(i).0], candidates[sides(i).1]), (candidates[i], values[i]));
        let reach = 1e-4 * spread.min(ends.1 - ends.0);
        let (d, least) = minimum_between(risk, ends, start, 1e-2 * reach);
        let [left, right] = [d - reach, d + reach].map(|d| (d, slope(d)));
        let root = if left.1 < 0.0 && right.1 > 0.0 { root_between(slope, left, right, 1e-13 * spread) } else { d };
        let polished = risk(root);
        let (action, expected_loss) = if polished <= least * (1.0 + 1e-12) {
            (root, polished)
        } else {
            minimum_between(risk, (left.0, right.0), (d, least), 0.0)
        };
        if expected_loss > start.1 * (1.0 + 1e-12) { start } else { (action, expected_loss) }
    };
    let best =
        dips.iter().take(CONTENDERS).filter(|&&i| values[i].is_finite()).map(refine).min_by(|a, b| a.1.total_cmp(&b.1));
    let (action, expected_loss) = best.unwrap_or((f64::NAN, f64::INFINITY));
    Decision { action, expected_loss }
}
