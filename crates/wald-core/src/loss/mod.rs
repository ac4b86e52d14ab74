//! What errors cost.

mod corners;
mod named;
mod shape;
mod target;

pub use corners::Corners;
pub use named::{BayesAction, Loss, window_reach};
pub use shape::Shape;
pub use target::Target;

use crate::Result;
use crate::distribution::{Distribution, Tails};
use crate::expression::{Expr, Function, MOST_STEPS};
use crate::model::SharedFamily;
use crate::numeric::interval::Interval;
use crate::numeric::sorted;

/// The variable `g` of a typed loss, which stands for the target.
pub const TARGET: usize = 3;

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
    /// What minimises its posterior mean.
    pub bayes_action: BayesAction,
    /// w, if L is w(θ)(d − g)².
    pub weight: Option<Expr>,
    /// Where L is not smooth in θ, whatever d is.
    pub kinks: Vec<f64>,
    /// Where L is defined in d.
    pub actions: Interval,
    pub shape: Shape,
    /// Where L is not smooth in d, and for a loss that is not convex, where it may have a narrow well.
    pub corners: Corners,
    /// Whether L has steps in θ, of which `kinks` may hold only some. [`Self::near`] finds those that matter.
    pub stepped: bool,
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
        let (expr, bayes_action, weight) = loss.define(&target, family, range)?;
        let (actions, shape, corners) = match bayes_action {
            BayesAction::Search => shape::examine(&loss, &expr, &target, range)?,
            BayesAction::Quantile { .. } => (Interval::LINE, Shape::Pinball, Corners::at(&[0.0])),
            BayesAction::Window(eps) => (Interval::LINE, Shape::NotConvex, Corners::at(&[-eps, eps])),
            BayesAction::MatchedMean => (space, Shape::Smooth, Corners::at(&[])),
            _ => (Interval::LINE, Shape::Smooth, Corners::at(&[])),
        };
        let kinks = [target.kinks.clone(), weight.as_ref().map_or(Vec::new(), |w| w.kinks_in(range))].concat();
        Ok(Self {
            stepped: expr.is_stepped(),
            loss,
            target,
            family: family.clone(),
            range,
            expr,
            bayes_action,
            weight,
            kinks,
            actions,
            shape,
            corners,
        })
    }

    /// The same with every step that this distribution of θ can reach, if it has steps.
    pub fn near(&self, theta: &Distribution) -> Result<Option<Self>> {
        /// The probability on each side that is left out.
        const TAIL: f64 = 1e-15;
        if !self.stepped || theta.is_discrete() {
            return Ok(None);
        }
        let ends = [Tails::below(TAIL), Tails::below(TAIL).flipped()].map(|at| theta.quantile(at));
        let margin = 0.01 * (ends[1] - ends[0]);
        let bulk = Interval::new(ends[0] - margin, ends[1] + margin).intersect(self.range);
        let Some(steps) = self.expr.steps_in(bulk) else {
            require!(
                self.target.rising().is_some() || !self.target.expr().is_stepped(),
                Limit: "the target {} has more than {MOST_STEPS} steps where theta may lie; make them wider",
                self.target.function
            );
            return Ok(Some(Self { stepped: false, ..self.clone() }));
        };
        let mut target = Target::new(self.target.function.clone(), bulk)?;
        // A step's place is rounded, so it gets a sliver of a panel to itself, which leaves its neighbours smooth.
        let slivers = steps.iter().flat_map(|&step| [-1.0, 1.0].map(|side| target::nudged(step, side)));
        target.kinks = sorted(slivers.chain(target.kinks).collect());
        let kinks = sorted([&target.kinks[..], &self.kinks].concat());
        Ok(Some(Self { target, kinks, stepped: false, ..self.clone() }))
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
        self.corners.actions(g).collect()
    }

    /// Whether L has no corner but those.
    pub(crate) fn has_known_corners(&self) -> bool {
        self.bayes_action != BayesAction::Search || self.corners.complete && !self.calls_out()
    }

    /// The values of θ at which L(θ, d) is not smooth.
    pub(crate) fn kinks_at(&self, action: f64) -> Vec<f64> {
        let targets: Vec<f64> = match self.bayes_action {
            BayesAction::Window(eps) => [-1.0, 1.0].map(|side| action + side * window_reach(action.abs(), eps)).into(),
            _ => self.corners.targets(action).collect(),
        };
        targets.into_iter().flat_map(|g| self.target.crossings(g)).chain(self.kinks.iter().copied()).collect()
    }

    /// Whether the user typed any part of L, so that its far tails are known only by search.
    pub fn is_typed(&self) -> bool {
        let typed = |expr: &Expr| expr.monomial().is_none();
        self.bayes_action == BayesAction::Search || self.weight.as_ref().is_some_and(typed) || typed(self.target.expr())
    }

    /// Whether L involves a caller's function.
    pub fn calls_out(&self) -> bool {
        self.bayes_action != BayesAction::MatchedMean && self.expr.calls_out()
    }
}
