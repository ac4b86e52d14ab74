//! E h(θ, δ(X)) for a polyline. It has too many kinks for adaptive quadrature, but is so plain between them that
//! Gauss's rule is exact.

use super::{DEPTH, Nodes, RiskCurve, mean};
use crate::Result;
use crate::expression::Expr;
use crate::loss::Shape;
use crate::numeric::interval::Interval;
use crate::numeric::sorted;
use crate::rule::{Polyline, Problem};

/// The cells in a standard deviation, and Gauss's nodes in a cell.
const CELLS_PER_SD: f64 = 5.0;
const PER_CELL: usize = 4;

/// Cells with the rule's estimates at their nodes, shared by neighbouring values of θ.
pub(super) struct Cells {
    thetas: Interval,
    edges: Vec<f64>,
    nodes: Nodes,
    actions: Vec<f64>,
}

impl Cells {
    fn new(problem: &Problem, line: &Polyline, thetas: Interval, edges: Vec<f64>) -> Result<Self> {
        let nodes = Nodes::between(&problem.model, &edges, DEPTH);
        problem.monitor.spend(60 * nodes.len())?;
        Ok(Self { actions: nodes.y.iter().map(|&y| line.at(y)).collect(), thetas, edges, nodes })
    }

    /// Those that serve from θ to half a standard error above it.
    fn from(problem: &Problem, line: &Polyline, theta: f64) -> Result<Self> {
        let thetas =
            Interval::new(theta, problem.range().clip(theta + 0.5 * problem.model.resolution(theta)).max(theta));
        let mut edges = problem.model.cells(thetas, CELLS_PER_SD, DEPTH);
        let span = Interval::new(edges[0], edges[edges.len() - 1]);
        edges.extend(line.x.iter().filter(|y| span.contains(**y)));
        Self::new(problem, line, thetas, sorted(edges))
    }

    fn probabilities(&self, theta: f64) -> Vec<f64> {
        self.nodes.probabilities(theta, 0..self.nodes.len())
    }
}

impl RiskCurve {
    /// A cell in which the density has a kink, or the estimate passes a corner of the loss, is cut there for this θ.
    pub(super) fn over_cells(&self, h: &Expr, theta: f64, line: &Polyline, held: &mut Option<Cells>) -> Result<f64> {
        let problem @ Problem { model, cost, monitor } = &self.rule.problem;
        let serving = held.take().filter(|cells| cells.thetas.contains(theta));
        let cells = held.insert(serving.map_or_else(|| Cells::from(problem, line, theta), Ok)?);
        let mut corners = cost.corners(cost.target.at(theta));
        if !cost.has_known_corners() && cost.shape != Shape::Pinball {
            corners.extend(cost.expr.landmarks(&sorted(line.action.clone()), |expr, d| expr.over(&[theta], d)));
        }
        let cuts = sorted(corners.into_iter().flat_map(|d| line.crossings(d)).chain(model.kinks(theta)).collect());
        let above = |cut: &f64| cells.edges.partition_point(|edge| edge < cut);
        let (mut p, mut sum) = (cells.probabilities(theta), 0.0);
        for cuts in cuts.chunk_by(|a, b| above(a) == above(b)) {
            let edge = above(&cuts[0]);
            if (1..cells.edges.len()).contains(&edge) {
                let edges = sorted([&cells.edges[edge - 1..=edge], cuts].concat());
                let pieces = Cells::new(problem, line, cells.thetas, edges)?;
                sum += mean(&pieces.probabilities(theta), &h.over(&[theta], &pieces.actions));
                p[PER_CELL * (edge - 1)..PER_CELL * edge].fill(0.0);
            }
        }
        monitor.spend(10 * p.len())?;
        Ok(sum + mean(&p, &h.over(&[theta], &cells.actions)))
    }
}
