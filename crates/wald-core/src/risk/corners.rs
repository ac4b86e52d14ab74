//! Where the worst case may lie, for counts under a loss with corners. The risk then has a corner at every estimate.
//!
//! Where corners are dense each is slight, so a few values show whether a stretch is clearly below the rest.

use super::RiskCurve;
use super::grid::MOST_CORNERS;
use crate::Result;
use crate::loss::Shape;
use crate::numeric::chebyshev::{ORDER, Panel};
use crate::numeric::interval::Interval;
use crate::numeric::{largest, sorted, spaced};

/// Up to this many corners, every panel is searched.
const FEW: f64 = 300.0;
/// Corners of less relative height are within the error of a worst case.
const SLIGHT: f64 = 1e-10;
/// The most that corners without panels may add to a worst case.
const MOST_SLACK: f64 = 1e-6;

/// A stretch that could hold the largest risk.
pub(super) struct Contender {
    /// Its panels' edges.
    pub breaks: Vec<f64>,
    /// The relative height of any corners that were too many and too slight to be given panels.
    pub slack: f64,
}

impl RiskCurve {
    pub(super) fn contenders(&self, within: Interval) -> Result<Vec<Contender>> {
        if let Some(steps) = self.steps() {
            return self.contenders_of_steps(steps, within);
        }
        let problem = &self.rule.problem;
        let corners = |stretch: Interval| problem.model.likely_over(stretch, 30.0).width();
        if problem.cost.shape == Shape::Smooth || !problem.model.outcomes().are_counts() || corners(within) <= FEW {
            return Ok(vec![Contender { breaks: self.breaks(within)?, slack: 0.0 }]);
        }
        let mut top = 0.0;
        let cells = sorted(self.panels(within).windows(2).flat_map(|panel| spaced(panel[0], panel[1], 3)).collect());
        let mut stretches = vec![cells];
        // Each round looks more closely at what is left, until its cells are a standard error or so wide.
        for _ in 0..40 {
            stretches = self.highest(&stretches, &mut top, |theta, risk| self.tooth(theta, risk))?;
            let wide = |cell: &[f64]| cell[1] - cell[0] > problem.model.resolution(cell[0]);
            let cells = || stretches.iter().flat_map(|edges| edges.windows(2));
            if !cells().any(wide) || cells().count() > 2000 {
                break;
            }
            let halved = |cell: &[f64]| spaced(cell[0], cell[1], if wide(cell) { 3 } else { 2 });
            stretches = stretches.iter().map(|edges| sorted(edges.windows(2).flat_map(halved).collect())).collect();
        }
        // A typed loss may have corners that get no panel.
        let known = problem.cost.has_known_corners();
        let (hidden, mut contenders) = (|theta, risk| if known { 0.0 } else { self.tooth(theta, risk) }, Vec::new());
        for edges in stretches {
            let stretch = Interval::new(edges[0], edges[edges.len() - 1]);
            let slack = self.tooth(stretch.low, top).max(self.tooth(stretch.high, top));
            if slack < SLIGHT || corners(stretch) > MOST_CORNERS {
                require!(
                    slack < MOST_SLACK,
                    Limit: "under `{}` the risk has more than the limit of {MOST_CORNERS} corners near its worst case; \
                     narrow the range, or use a smooth loss",
                    problem.cost.loss
                );
                contenders.push(Contender { breaks: edges, slack });
                continue;
            }
            let smooth =
                self.highest(&[sorted([edges, self.corners_in_theta(stretch)?].concat())], &mut top, hidden)?;
            contenders.extend(smooth.into_iter().map(|breaks| Contender { breaks, slack: 0.0 }));
        }
        Ok(contenders)
    }

    /// A generous bound on the relative height of a corner. A jump is the probability of one count, which against a
    /// tail probability z standard deviations out is about z/sd. A kink leaves a bump of about 1/8sd².
    fn tooth(&self, theta: f64, risk: f64) -> f64 {
        let problem = &self.rule.problem;
        let sd = problem.model.moments(theta).map_or(0.0, |moments| moments.1);
        match problem.cost.shape {
            Shape::NotConvex => 1.2 * (1.0 + (2.0 * risk.max(1e-300).ln().abs()).sqrt()) / sd,
            Shape::Pinball => 1.0 / (sd * sd),
            _ => 10.0 / (sd * sd),
        }
    }

    /// The runs of cells on which the risk could pass `top`, the highest value seen. Each cell is judged by its ends and
    /// its middle, with room for their curvature and for `tooth`. Where that is large, nothing is concluded.
    fn highest(&self, runs: &[Vec<f64>], top: &mut f64, tooth: impl Fn(f64, f64) -> f64) -> Result<Vec<Vec<f64>>> {
        let cells: Vec<&[f64]> = runs.iter().flat_map(|edges| edges.windows(2)).collect();
        let probes = |cell: &&[f64]| {
            let nodes = Panel::nodes(cell[0], cell[1]);
            [nodes[0], 0.5 * (cell[0] + cell[1]), nodes[ORDER - 1]]
        };
        let risks = self.risks(&cells.iter().flat_map(probes).collect::<Vec<_>>())?;
        *top = largest(risks.iter().copied()).max(*top);
        let mut kept: Vec<Vec<f64>> = Vec::new();
        for (cell, &[a, b, c]) in cells.into_iter().zip(risks.as_chunks::<3>().0) {
            let height = a.max(b).max(c);
            let tooth = tooth(cell[0], height).max(tooth(cell[1], height));
            let bound = (height + 2.0 * (a - 2.0 * b + c).abs()) * (1.0 + tooth + SLIGHT);
            match kept.last_mut() {
                _ if bound < *top && tooth < 1.0 => {}
                Some(run) if run.last() == cell.first() => run.push(cell[1]),
                _ => kept.push(cell.to_vec()),
            }
        }
        Ok(kept)
    }
}
