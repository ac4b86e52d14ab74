//! The risk of a rule of steps, which may randomise: a finite sum over its cells.

use super::corners::Contender;
use super::{RiskCurve, mean};
use crate::Result;
use crate::expression::{Expr, scan};
use crate::loss::Shape;
use crate::numeric::interval::Interval;
use crate::numeric::work::measured;
use crate::numeric::{largest, sorted};
use crate::rule::{Form, Sampled, Steps};

/// A tail with less probability than this counts as one cell.
const FLOOR: f64 = 1e-22;
/// The widest piece that is judged by three values, in standard errors, and the most of that width.
const PIECE: f64 = 0.2;
const MOST_PIECES: usize = 5000;

/// A stretch on which the risk is smooth: θ just inside each end and at the middle, with the risks there.
struct Piece {
    thetas: [f64; 3],
    risks: [f64; 3],
}

impl Piece {
    fn height(&self) -> f64 {
        largest(self.risks)
    }

    /// A generous bound on the risk: a parabola passes its three values by at most 1/8 of their second difference.
    fn bound(&self) -> f64 {
        let [a, b, c] = self.risks;
        self.height() + 0.5 * (2.0 * b - a - c).max(0.0)
    }
}

impl RiskCurve {
    pub(super) fn steps(&self) -> Option<&Steps> {
        if let Form::Steps(steps) = &self.rule.form { Some(steps) } else { None }
    }

    /// E h(θ, δ(X)).
    pub(super) fn over_steps(&self, h: &Expr, theta: f64, steps: &Steps) -> Result<f64> {
        let problem = &self.rule.problem;
        let observation = Sampled::new(&problem.model, theta);
        let window = std::ptr::eq(h, &problem.cost.expr).then(|| problem.window()).flatten();
        let ((value, terms), work) = measured(|| match window.zip(steps.rises) {
            Some((window, rises)) => (window.risk(steps, rises, &observation, problem.cost.target.at(theta)), 0),
            None => {
                let (estimates, p) = steps.chances(&observation, FLOOR);
                (mean(&p, &h.over(&[theta], &estimates)), p.len())
            }
        });
        problem.monitor.spend(300 + work / 2 + 10 * terms).map(|()| value)
    }

    /// The θ at which an estimate meets a corner of the loss.
    pub(super) fn corners_of_steps(&self, steps: &Steps, within: Interval) -> Vec<f64> {
        let cost = &self.rule.problem.cost;
        let mut corners = cost.kinks.clone();
        corners.extend(steps.cuts.iter().flat_map(|&cut| self.rule.problem.model.likelihood_kinks(cut)));
        let grid = if cost.has_known_corners() { Vec::new() } else { scan(within, 4) };
        for estimate in steps.actions().into_iter().filter(|_| cost.shape != Shape::Smooth) {
            corners.extend(cost.kinks_at(estimate));
            if !grid.is_empty() {
                let grid = sorted(grid.iter().copied().chain(cost.target.crossings(estimate)).collect());
                corners.extend(cost.expr.landmarks(&grid, |expr, theta| expr.over(theta, &[estimate])));
            }
        }
        sorted(corners.into_iter().filter(|&theta| within.low < theta && theta < within.high).collect())
    }

    fn pieces(&self, steps: &Steps, within: Interval) -> Result<Vec<Piece>> {
        let states = self.rule.problem.model.family.parameter_space().values_in(within);
        let thetas: Vec<[f64; 3]> = states
            .map_or_else(|| self.probes(steps, within), |states| states.iter().map(|&theta| [theta; 3]).collect());
        let risks = self.risks(thetas.as_flattened())?;
        Ok(thetas.into_iter().zip(risks.as_chunks().0).map(|(thetas, &risks)| Piece { thetas, risks }).collect())
    }

    /// Three θ in each piece. A corner is a piece of its own if the loss there may be that of neither side.
    fn probes(&self, steps: &Steps, within: Interval) -> Vec<[f64; 3]> {
        let problem = &self.rule.problem;
        let even = problem.model.march(within.low, within.high, PIECE, MOST_PIECES);
        let edges =
            sorted([even.unwrap_or_else(|| self.panels(within)), self.corners_of_steps(steps, within)].concat());
        let with_corners = problem.cost.expr.may_jump() && !problem.window().is_some_and(|window| window.is_closed);
        let across = |&[low, high]: &[f64; 2]| {
            // A jump's place is rounded among numbers as large as the range's ends.
            let nudge = (1e-14 * (within.low.abs() + within.high.abs())).min(0.5 * (high - low));
            with_corners.then_some([low; 3]).into_iter().chain([[low + nudge, 0.5 * (low + high), high - nudge]])
        };
        edges.array_windows().flat_map(across).collect()
    }

    /// The stretches that could hold the largest risk.
    pub(super) fn contenders_of_steps(&self, steps: &Steps, within: Interval) -> Result<Vec<Contender>> {
        let (problem, pieces) = (&self.rule.problem, self.pieces(steps, within)?);
        let top = largest(pieces.iter().map(Piece::height));
        // With a monotone likelihood ratio, the chance of a run of cells has one peak, so a miss is likeliest at an end.
        let is_at_ends =
            problem.window().is_some() && steps.rises.is_some() && problem.model.family.exponential().is_some();
        let contends =
            |piece: &&Piece| if is_at_ends { piece.height() == top } else { piece.bound() >= top || top.is_nan() };
        let contender = |piece: &Piece| Contender { breaks: vec![piece.thetas[0], piece.thetas[2]], slack: 0.0 };
        Ok(pieces.iter().filter(contends).take(if is_at_ends { 1 } else { usize::MAX }).map(contender).collect())
    }

    /// For a rule of steps on a closed range: about its largest risk, and each local maximum as θ and the risk.
    pub(crate) fn peaks_of_steps(&self) -> Result<(f64, Vec<(f64, f64)>)> {
        let Some(steps) = self.steps() else { refuse!(Inconsistent: "the rule has no steps") };
        let pieces = self.pieces(steps, self.rule.problem.range())?;
        let points: Vec<(f64, f64)> =
            pieces.iter().flat_map(|piece| piece.thetas.into_iter().zip(piece.risks)).collect();
        let risk = |i: usize| points.get(i).map_or(0.0, |point| point.1);
        let is_peak = |&i: &usize| risk(i) > risk(i.wrapping_sub(1)) && risk(i) >= risk(i + 1);
        Ok((largest(pieces.iter().map(Piece::height)), (0..points.len()).filter(is_peak).map(|i| points[i]).collect()))
    }
}
