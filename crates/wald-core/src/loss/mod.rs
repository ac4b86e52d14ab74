//! What errors cost.

mod bends;
mod shape;
mod target;

pub use shape::{Anatomy, Shape};
pub use target::Target;

use crate::Result;
use crate::expression::{ACTION, Binary, Callback, Expr, Function, THETA, Unary, scan};
use crate::model::{Data, SharedFamily};
use crate::numeric::chart::{Point, Points};
use crate::numeric::interval::Interval;
use crate::words::{exact, short};
use std::fmt;
use std::ops::{Add, Mul};
use std::sync::Arc;

/// The variable `g` of a typed loss, which stands for the target.
pub const TARGET: usize = 3;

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

/// A loss and a target, for one family on one range: L(θ, d).
///
/// ```
/// use wald::{Cost, Interval, Model};
/// let model: Model = wald::parse("exponential")?;
/// let cost = Cost::new(wald::parse("relative")?, Some(wald::parse("1/theta")?), model.family(), Interval::LINE)?;
/// assert_eq!(cost.at(0.25, 6.0), 0.25);
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Clone)]
pub struct Cost {
    pub loss: Loss,
    pub target: Target,
    pub family: SharedFamily,
    pub range: Interval,
    /// L, in θ and d.
    pub expr: Expr,
    /// w, if L is w(θ)(d − g)².
    pub weight: Option<Expr>,
    /// Where L is not smooth in θ, whatever d is.
    pub kinks: Vec<f64>,
    /// Where L is defined in d.
    pub actions: Interval,
    pub shape: Shape,
    pub anatomy: Anatomy,
}

impl Cost {
    /// Checks the loss and the target on the range. With no target, θ itself is estimated.
    pub fn new(loss: Loss, target: Option<Function>, family: &SharedFamily, range: Interval) -> Result<Self> {
        let space = family.parameters();
        let (given, range) = (range, range.intersect(space));
        require!(
            range.width() >= 0.0,
            "the range {given} lies outside {space}, where theta lies for `{}`",
            family.name()
        );
        let target = Target::new(target.unwrap_or_else(Target::identity), range)?;
        let g = target.expr().clone();
        let error = Expr::variable(ACTION) - &g;
        let weight = match &loss {
            Loss::Squared => Some(1.0.into()),
            Loss::Relative => Some(Expr::from(1.0) / g.clone().power(2.0)),
            Loss::Weighted(weight) => Some(checked_weight(weight, range)?),
            _ => None,
        };
        let (mut actions, mut shape, mut anatomy) = (Interval::LINE, Shape::Smooth, Anatomy::default());
        let expr = match &loss {
            Loss::Squared => error.power(2.0),
            Loss::Relative => (error / &g).power(2.0),
            Loss::Weighted(weight) => error.power(2.0) * &weight.expr,
            Loss::Linex(a) => (error * *a).unary(Unary::ExpRemainder),
            Loss::Absolute => {
                shape = Shape::Pinball;
                error.unary(Unary::Abs)
            }
            Loss::Quantile(q) => {
                shape = Shape::Pinball;
                (error.clone() * (1.0 - q)).binary(Binary::Max, error * -q)
            }
            Loss::Within(eps) => {
                shape = Shape::NotConvex;
                let reach = window_reach(Expr::variable(ACTION).unary(Unary::Abs), *eps);
                (error.unary(Unary::Abs) - reach).unary(Unary::Sign).binary(Binary::Max, 0.0.into())
            }
            Loss::KullbackLeibler => {
                require!(target.is_identity(), "`kl` compares two values of theta, so it takes no --target");
                actions = space;
                Expr::call(divergence(family.clone()), vec![Expr::variable(THETA), Expr::variable(ACTION)])
            }
            Loss::Typed(typed) => {
                let expr = typed.expr.substitute(TARGET, &g);
                (actions, shape, anatomy) = shape::examine(typed, &expr, &target, range)?;
                expr
            }
        };
        let kinks = [target.kinks.clone(), weight.as_ref().map_or(Vec::new(), |w| w.kinks_in(range))].concat();
        Ok(Self { loss, target, family: family.clone(), range, expr, weight, kinks, actions, shape, anatomy })
    }

    /// The loss.
    pub fn loss(&self) -> &Loss {
        &self.loss
    }

    /// The target, as it was typed.
    pub fn target(&self) -> &Function {
        &self.target.function
    }

    /// Where θ lies.
    pub fn range(&self) -> Interval {
        self.range
    }

    /// L(θ, d).
    pub fn at(&self, theta: f64, action: f64) -> f64 {
        self.expr.at(theta, action)
    }

    /// What a pinball loss charges at θ for each unit by which d is under the target, and over it.
    pub fn slopes(&self, theta: f64) -> [f64; 2] {
        let g = self.target.at(theta);
        [-1.0, 1.0].map(|side| self.at(theta, g + side * (g.abs() + 1.0)) / (g.abs() + 1.0))
    }

    /// The estimates at which L is not smooth, for this value of the target.
    pub fn corners(&self, g: f64) -> Vec<f64> {
        match self.loss {
            Loss::Absolute | Loss::Quantile(_) => vec![g],
            Loss::Within(eps) => vec![g - eps, g + eps],
            _ => self.anatomy.corners.actions(g).collect(),
        }
    }

    /// Whether L has no corner but those.
    pub fn has_known_corners(&self) -> bool {
        !matches!(self.loss, Loss::Typed(_)) || self.anatomy.corners.complete && !self.calls_out()
    }

    /// The values of θ at which L(θ, d) is not smooth.
    pub fn bends_at(&self, action: f64) -> Vec<f64> {
        let bends: Vec<f64> = match self.loss {
            Loss::Absolute | Loss::Quantile(_) => self.target.breaks(action),
            Loss::Within(eps) => {
                let reach = window_reach(action.abs(), eps);
                [action - reach, action + reach].into_iter().flat_map(|g| self.target.breaks(g)).collect()
            }
            _ => self.anatomy.corners.targets(action).flat_map(|g| self.target.crossings(g)).collect(),
        };
        [bends, self.kinks.clone()].concat()
    }

    /// Whether the user typed any part of L, so that its far tails are known only by search.
    pub fn is_typed(&self) -> bool {
        let typed_weight = matches!(&self.loss, Loss::Weighted(weight) if weight.expr.monomial().is_none());
        typed_weight || matches!(self.loss, Loss::Typed(_)) || self.target.expr().monomial().is_none()
    }

    /// Whether L involves a caller's function.
    pub fn calls_out(&self) -> bool {
        !matches!(self.loss, Loss::KullbackLeibler) && self.expr.calls_out()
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
        refuse!("the loss's weight {weight} is {fault} at theta = {}; correct it, or give a --range", short(grid[i]));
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
