//! A smooth loss's derivatives, and the search by them for the Bayes actions under point masses.

use crate::expression::{ACTION, Expr, THETA};
use crate::loss::{BayesAction, Cost};
use crate::numeric::interval::Interval;
use crate::numeric::vector::dot;
use crate::numeric::{largest, smallest, work};

/// The first two derivatives of a loss in the action.
#[derive(Clone)]
pub struct Curvature {
    pub slope: Expr,
    pub curvature: Expr,
    /// The size of the two.
    nodes: usize,
}

impl Curvature {
    pub fn of(cost: &Cost) -> Self {
        if cost.bayes_action == BayesAction::MatchedMean {
            // As a function of the mean m = μ(d), the slope is (m − μ(θ))/V(m), and E curvature = 1/V(m) at the minimum.
            let moment = |pick: fn((f64, f64)) -> f64, variable: usize| {
                let family = cost.family.clone();
                let column =
                    move |columns: &[&[f64]]| columns[0].iter().map(|&theta| pick(family.moments(theta))).collect();
                Expr::call(std::sync::Arc::new(column), vec![Expr::variable(variable)])
            };
            let variance = moment(|m| m.1.max(1e-300), ACTION);
            let slope = (moment(|m| m.0, ACTION) - moment(|m| m.0, THETA)) / &variance;
            return Self::new(slope, Expr::from(1.0) / variance);
        }
        let slope = cost.expr.derivative(ACTION);
        Self::new(slope.clone(), slope.derivative(ACTION))
    }

    fn new(slope: Expr, curvature: Expr) -> Self {
        Self { nodes: slope.nodes() + curvature.nodes(), slope, curvature }
    }

    /// Runs the searches to their ends. Each step of them all is one evaluation of the two derivatives.
    pub(super) fn run(&self, searches: &mut [Search]) {
        for _ in 0..200 {
            let mut open: Vec<&mut Search> = searches.iter_mut().filter(|search| !search.settled).collect();
            if open.is_empty() {
                break;
            }
            let (mut theta, mut action) = (Vec::new(), Vec::new());
            for search in &open {
                theta.extend(search.theta);
                action.resize(theta.len(), search.action);
            }
            work::count(self.nodes * (40 + theta.len()));
            let [slopes, curvatures] = [&self.slope, &self.curvature].map(|expr| expr.over(&theta, &action));
            let mut start = 0;
            for search in &mut open {
                let own = start..start + search.p.len();
                start = own.end;
                search.step(search.mean(&slopes[own.clone()]), search.mean(&curvatures[own]));
            }
        }
    }
}

/// A search for the root of Σ pₖ ∂L/∂d, by Newton steps that are kept inside a bracket.
pub(super) struct Search<'a> {
    theta: &'a [f64],
    p: Vec<f64>,
    pub action: f64,
    /// Σ pₖ ∂²L/∂d² at the action.
    pub curvature: f64,
    bracket: Interval,
    /// The scale of the targets, the longest step that may be taken, and the last Newton step.
    spread: f64,
    reach: f64,
    last_step: f64,
    settled: bool,
}

impl<'a> Search<'a> {
    /// For a posterior with probabilities `p` at `theta`, where the target has these values.
    pub fn new(cost: &Cost, theta: &'a [f64], p: Vec<f64>, targets: &[f64], guess: f64) -> Self {
        let spread = largest(targets.iter().copied()) - smallest(targets.iter().copied());
        let (spread, bracket) = (spread.max(1e-3 * guess.abs()).max(1e-300), cost.actions);
        let action = if bracket.low < guess && guess < bracket.high { guess } else { bracket.clip(0.5) };
        Self {
            theta,
            p,
            action,
            curvature: 0.0,
            bracket,
            spread,
            reach: spread,
            last_step: f64::INFINITY,
            settled: false,
        }
    }

    /// The posterior mean of these terms, without any that is undefined or impossible.
    fn mean(&self, terms: &[f64]) -> f64 {
        let defined = || terms.iter().zip(&self.p).filter(|(term, p)| **p > 0.0 && !term.is_nan());
        Some(vectorised!(dot(terms, &self.p)))
            .filter(|sum| !sum.is_nan())
            .unwrap_or_else(|| defined().map(|(t, p)| t * p).sum())
    }

    fn step(&mut self, slope: f64, curvature: f64) {
        let (d, step) = (self.action, -slope / curvature);
        *(if slope > 0.0 { &mut self.bracket.high } else { &mut self.bracket.low }) = d;
        let (Interval { low, high }, least) = (self.bracket, f64::EPSILON * (d.abs() + 1e-3 * self.spread));
        self.curvature = curvature;
        self.settled = slope == 0.0 || high - low <= least || curvature.is_finite() && step.abs() <= 4.0 * least;
        if self.settled {
            return;
        }
        if low < d + step && d + step < high && step.abs() < self.reach && step.abs() < 0.6 * self.last_step {
            (self.action, self.last_step) = (d + step, step.abs());
        } else {
            self.action = if self.bracket.is_bounded() { 0.5 * (low + high) } else { d - self.reach.copysign(slope) };
            (self.last_step, self.reach) = (f64::INFINITY, 2.0 * self.reach);
        }
    }
}
