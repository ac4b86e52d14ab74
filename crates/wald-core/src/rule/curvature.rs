//! A smooth loss's derivatives, and the search by them for the Bayes actions under point masses.

use crate::expression::{ACTION, Expr, Shared, THETA};
use crate::loss::{BayesAction, Cost};
use crate::numeric::search::Newton;
use crate::numeric::vector::dot;
use crate::numeric::{largest, smallest, work};

/// The most terms that are evaluated at once, so that every step's column stays in the cache.
const MOST_TERMS: usize = 1024;
/// An action is found to its last digit, or to that of this share of the targets' spread.
const LEAST_SIZE: f64 = 1e-3;
/// The atoms that are left out may move an action by this share of its size.
const LEFT_OUT: f64 = 1e-13;

/// The first two derivatives of a loss in the action.
#[derive(Clone)]
pub struct Curvature {
    pub slope: Expr,
    both: Shared<2>,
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
        Self { both: Shared::new([&slope, &curvature]), slope }
    }

    /// How far below the heaviest atom's log-weight another's must be to have no say in the action: the log of the
    /// steepest slope that any atom has among the targets `g`, over the gentlest just beside an atom's own.
    pub(super) fn depth(&self, theta: &[f64], g: &[f64]) -> f64 {
        let ends = [smallest(g.iter().copied()), largest(g.iter().copied())];
        let steepest = largest(ends.iter().flat_map(|&end| self.slope.over(theta, &[end])).map(f64::abs));
        let size = |k: usize| g[k].abs().max((g[k] - g[if k == 0 { g.len() - 1 } else { k - 1 }]).abs());
        let beside = |side: f64| {
            let actions: Vec<f64> = (0..g.len()).map(|k| g[k] + side * LEFT_OUT * size(k)).collect();
            each!(&self.slope.over(theta, &actions), |slope| (side * slope).max(0.0))
        };
        (steepest * theta.len() as f64 / smallest([-1.0, 1.0].into_iter().flat_map(beside))).ln()
    }

    /// Runs the searches to their ends. A step of many is one evaluation, which spares a caller's function its calls.
    pub(super) fn run(&self, searches: &mut [Search]) {
        let longest = searches.iter().map(|search| search.p.len()).max().unwrap_or(1);
        let (mut theta, mut action) = (Vec::new(), Vec::new());
        for _ in 0..200 {
            let mut open: Vec<&mut Search> = searches.iter_mut().filter(|search| !search.settled).collect();
            if open.is_empty() {
                break;
            }
            for together in open.chunks_mut(MOST_TERMS.div_ceil(longest)) {
                theta.clear();
                action.clear();
                for search in &*together {
                    theta.extend(search.theta);
                    action.resize(theta.len(), search.newton.place);
                }
                work::count(self.both.operations() * (160 + theta.len()) * 2);
                let ([slopes, curvatures], mut start) = (self.both.over(&theta, &action), 0);
                for search in together {
                    let own = start..start + search.p.len();
                    start = own.end;
                    search.step(search.mean(&slopes[own.clone()]), search.mean(&curvatures[own]));
                }
            }
        }
    }
}

/// A search for the root of Σ pₖ ∂L/∂d.
pub(super) struct Search<'a> {
    theta: &'a [f64],
    p: Vec<f64>,
    /// Its place is the action.
    pub newton: Newton,
    /// Σ pₖ ∂²L/∂d² at the action.
    pub curvature: f64,
    /// The scale of the targets.
    spread: f64,
    settled: bool,
}

impl<'a> Search<'a> {
    /// For a posterior with probabilities `p` at `theta`, where the target has these values.
    pub fn new(cost: &Cost, theta: &'a [f64], p: Vec<f64>, targets: &[f64], guess: f64) -> Self {
        let spread = largest(targets.iter().copied()) - smallest(targets.iter().copied());
        let (spread, bracket) = (spread.max(LEAST_SIZE * guess.abs()).max(1e-300), cost.actions);
        let action = if bracket.low < guess && guess < bracket.high { guess } else { bracket.clip(0.5) };
        Self { theta, p, newton: Newton::new(action, bracket, spread), curvature: 0.0, spread, settled: false }
    }

    /// The posterior mean of these terms, without any that is undefined or impossible.
    fn mean(&self, terms: &[f64]) -> f64 {
        let defined = || terms.iter().zip(&self.p).filter(|(term, p)| **p > 0.0 && !term.is_nan());
        Some(vectorised!(dot(terms, &self.p)))
            .filter(|sum| !sum.is_nan())
            .unwrap_or_else(|| defined().map(|(t, p)| t * p).sum())
    }

    fn step(&mut self, slope: f64, curvature: f64) {
        let (Newton { place, last_step, .. }, step) = (self.newton, -slope / curvature);
        // An infinite curvature gives a step of 0, which says nothing.
        let step = if curvature.is_finite() { step } else { f64::NAN };
        let (next, least) = (
            self.newton.after(if slope.is_nan() { -1.0 } else { slope }, step),
            f64::EPSILON * (place.abs() + LEAST_SIZE * self.spread),
        );
        self.curvature = curvature;
        self.settled = slope == 0.0 || next.bracket.width() <= least || step.abs() <= 4.0 * least;
        if !self.settled {
            // Newton's errors fall as their squares, so two steps that were taken foretell the next.
            let foretold = next.last_step * (next.last_step / last_step).powi(2);
            self.settled = 0.0 < foretold && foretold <= least && step.abs() * f64::EPSILON.sqrt() <= least;
            self.newton = next;
        }
    }
}
