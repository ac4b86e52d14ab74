//! The losses by name. Each states its formula and its Bayes action here, and nowhere else.

use super::{TARGET, Target};
use crate::Result;
use crate::expression::{ACTION, Binary, Callback, Expr, Function, THETA, Unary, scan};
use crate::model::{Data, SharedFamily};
use crate::numeric::chart::{Point, Points};
use crate::numeric::interval::Interval;
use crate::words::{exact, short};
use std::fmt;
use std::ops::{Add, Mul};
use std::sync::Arc;

/// The loss from estimating the target g by d.
#[derive(Debug, Clone, Default)]
pub enum Loss {
    /// (d − g)².
    #[default]
    Squared,
    /// |d − g|.
    Absolute,
    /// (g − d)(q − [g < d]).
    Quantile(f64),
    /// ((d − g)/g)².
    Relative,
    /// w(θ)(d − g)².
    Weighted(Function),
    /// e^{a(d − g)} − a(d − g) − 1.
    Linex(f64),
    /// [|d − g| > ε].
    Within(f64),
    /// KL(p_θ ‖ p_d) for one unit.
    KullbackLeibler,
    /// Any expression in θ, g and d.
    Typed(Function),
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Squared => write!(f, "squared"),
            Self::Absolute => write!(f, "absolute"),
            Self::Quantile(q) => write!(f, "quantile({})", exact(*q)),
            Self::Relative => write!(f, "relative"),
            Self::Weighted(weight) => write!(f, "weighted({weight})"),
            Self::Linex(a) => write!(f, "linex({})", exact(*a)),
            Self::Within(eps) => write!(f, "within({})", exact(*eps)),
            Self::KullbackLeibler => write!(f, "kl"),
            Self::Typed(loss) => write!(f, "{loss}"),
        }
    }
}

/// The summary of a posterior that minimises a loss's expectation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum BayesAction {
    /// E g.
    Mean,
    /// E[w g]/E[w], with the [weight](super::Cost::weight) w.
    WeightedMean,
    /// A quantile of g.
    Quantile {
        /// The probability below it.
        level: f64,
        /// The loss, as a multiple of the pinball loss at that level.
        scale: f64,
    },
    /// −ln E e^{−a g} / a.
    ExponentialMean(f64),
    /// The d at which the model has the predictive mean: μ(d) = E μ(θ).
    MatchedMean,
    /// The centre of the window of this half-width that holds the most probability.
    Window(f64),
    /// There is no formula, so the expected loss is minimised numerically.
    Search,
}

impl BayesAction {
    /// The level, if the action is a quantile.
    pub fn level(self) -> Option<f64> {
        if let Self::Quantile { level, .. } = self { Some(level) } else { None }
    }
}

impl Loss {
    /// L in θ and d, its Bayes action, and w if L is w(θ)(d − g)².
    pub(super) fn define(
        &self,
        target: &Target,
        family: &SharedFamily,
        range: Interval,
    ) -> Result<(Expr, BayesAction, Option<Expr>)> {
        use BayesAction::*;
        let (g, d) = (target.expr(), Expr::variable(ACTION));
        let error = d.clone() - g;
        Ok(match self {
            Self::Squared => (error.power(2.0), Mean, Some(1.0.into())),
            Self::Relative => ((error / g).power(2.0), WeightedMean, Some(Expr::from(1.0) / g.clone().power(2.0))),
            Self::Weighted(weight) => {
                (error.power(2.0) * &weight.expr, WeightedMean, Some(checked_weight(weight, range)?))
            }
            Self::Linex(a) => ((error * *a).unary(Unary::ExpRemainder), ExponentialMean(*a), None),
            Self::Absolute => (error.unary(Unary::Abs), Quantile { level: 0.5, scale: 2.0 }, None),
            Self::Quantile(q) => {
                ((error.clone() * (1.0 - q)).binary(Binary::Max, error * -q), Quantile { level: *q, scale: 1.0 }, None)
            }
            Self::Within(eps) => {
                let excess = error.unary(Unary::Abs) - window_reach(d.unary(Unary::Abs), *eps);
                (excess.unary(Unary::Sign).binary(Binary::Max, 0.0.into()), Window(*eps), None)
            }
            Self::KullbackLeibler => {
                require!(target.is_identity(), "`kl` compares two values of theta, so it takes no target");
                let name = family.name();
                require!(
                    family.exponential().is_some(),
                    "`kl` needs an exponential family, which `{name}` is not; choose another loss"
                );
                (Expr::call(divergence(family.clone()), vec![Expr::variable(THETA), d]), MatchedMean, None)
            }
            Self::Typed(typed) => (typed.expr.substitute(TARGET, g), Search, None),
        })
    }
}

/// The ε of `within` for an estimate of this size, widened by a rounding error so that a target on its edge is inside.
pub fn window_reach<T: Add<f64, Output = T> + Mul<f64, Output = T>>(size: T, eps: f64) -> T {
    (size + eps) * (2.0 * f64::EPSILON) + eps
}

fn checked_weight(weight: &Function, range: Interval) -> Result<Expr> {
    let grid = scan(range, 12);
    let values = weight.expr.over(&grid, &[0.0]);
    let faults = (0..grid.len()).filter(|&i| values[i] < 0.0 || values[i].is_nan() && grid[i].abs() < 1e2);
    if let Some(i) = faults.min_by(|&a, &b| grid[a].abs().ln().abs().total_cmp(&grid[b].abs().ln().abs())) {
        let fault = if values[i] < 0.0 { "negative" } else { "not a number" };
        refuse!("the loss's weight {weight} is {fault} at theta = {}; correct it, or give a range", short(grid[i]));
    }
    require!(
        grid.is_empty() || values.iter().any(|w| *w > 0.0),
        "the loss's weight {weight} is 0 everywhere, so it has no minimum"
    );
    Ok(weight.expr.clone())
}

/// KL(p_θ ‖ p_d) is the deviance at d of an observation that equals its own mean under θ.
fn divergence(family: SharedFamily) -> Callback {
    Arc::new(move |columns| {
        let (thetas, actions) = (columns[0], columns[1]);
        let typical = |theta: f64| Data { x: family.mean(theta), size: 1.0 };
        // A risk holds θ fixed and a posterior holds d, and a built-in family has a vector kernel for each.
        let fixed = |column: &[f64]| {
            family.quadratic_variance().is_some() && column.len() > 1 && column.iter().all(|value| *value == column[0])
        };
        let excesses: Vec<f64> = if fixed(thetas) {
            let mut logs = vec![0.0; actions.len()];
            family.add_log_likelihood(typical(thetas[0]), &Points::new(actions.to_vec()), &mut logs);
            logs
        } else if fixed(actions) {
            let means: Vec<f64> = thetas.iter().map(|&theta| family.mean(theta)).collect();
            family.log_likelihoods(&means, &[1.0], &[0.0], Point::new(actions[0]))
        } else {
            let deviance = |theta: f64, at: f64| family.deviance(typical(theta), Point::new(at));
            thetas.iter().zip(actions).map(|(&theta, &d)| deviance(theta, d) - deviance(theta, theta)).collect()
        };
        let space = family.parameters();
        let loss = |((excess, theta), &d): ((f64, &f64), &f64)| match space.contains(d) {
            true if *theta == d => 0.0,
            true => excess.abs(),
            false => f64::INFINITY,
        };
        excesses.into_iter().zip(thetas).zip(actions).map(loss).collect()
    })
}
