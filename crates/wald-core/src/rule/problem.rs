//! A decision problem.

use crate::loss::{BayesAction, Shape};
use crate::words::exact;
use crate::{Cost, Function, Interval, Loss, Model, Monitor, Outcomes, Pooling, Result};
use std::fmt;

/// A model and a loss, with the range that θ lies in.
#[derive(Clone)]
pub struct Problem {
    pub model: Model,
    pub cost: std::sync::Arc<Cost>,
    pub monitor: Monitor,
}

impl Problem {
    /// The problem of estimating under this cost from this model.
    pub fn new(model: Model, cost: impl Into<std::sync::Arc<Cost>>) -> Result<Self> {
        let informative = model.size() > 0.0 && model.size().is_finite();
        require!(
            informative,
            "{model} leaves nothing to decide, since it gives theta exactly or says nothing about it"
        );
        let most = model.outcomes().interval().high;
        require!(
            most <= 9e15 || most.is_infinite(),
            Limit: "{model} has counts past the limit of 9e15, where whole numbers run together; use a normal model"
        );
        // Under a scale model the shape, mean² over variance, is the same at every θ.
        let scale = model.outcomes() == Outcomes::Continuous(Interval::POSITIVE);
        let shape = model.moments(1.0).filter(|_| scale).map(|(mean, sd)| (mean / sd).powi(2) * (1.0 + 1e-12));
        require!(
            shape.is_none_or(|shape| (0.1..2e18).contains(&shape)),
            Limit: "a risk needs a total shape from 0.1 to 1e18, or twice that in degrees of freedom, and {model} is outside \
             that limit: its observations would underflow or run together"
        );
        let problem = Self { model, cost: cost.into(), monitor: Monitor::default() };
        require!(
            problem.states().is_none_or(|states| !states.is_empty()),
            "no value that theta can take under {} lies in {}; widen the range",
            problem.model,
            problem.range()
        );
        Ok(problem)
    }

    /// Estimating θ in a range, under squared error.
    pub fn squared(model: Model, range: Interval) -> Result<Self> {
        let cost = Cost::new(Loss::Squared, None, model.family(), range)?;
        Self::new(model, cost)
    }

    /// The same problem, with work on it reported to this monitor.
    pub fn watched(self, monitor: &Monitor) -> Self {
        Self { monitor: monitor.clone(), ..self }
    }

    /// The same problem with a limit on the work that is done through it, unless it has one already.
    pub(crate) fn allowing(&self, work: usize) -> Self {
        self.clone().watched(&self.monitor.allowing(work))
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The loss and the target.
    pub fn cost(&self) -> &Cost {
        &self.cost
    }

    /// Where θ lies.
    pub fn range(&self) -> Interval {
        self.cost.range
    }

    /// Whether an end of the range is only approached: it is infinite, or the model or the loss is undefined there.
    pub fn is_open(&self, end: f64) -> bool {
        let (range, family) = (self.range(), self.model.family());
        let inside = if range.is_bounded() {
            0.5 * (range.low + range.high)
        } else {
            range.clip(end + if end == range.low { 0.7 } else { -0.7 })
        };
        let on_edge = end == family.parameters().low || end == family.parameters().high;
        let degenerate = on_edge
            && !(self.model.outcomes().are_counts()
                && self.model.moments(end).is_some_and(|moments| moments.0.is_finite()));
        let finite = |theta: f64| self.cost.at(theta, self.cost.target.at(inside)).is_finite();
        end.is_infinite()
            || degenerate
            || !self.cost.target.at(end).is_finite()
            || !finite(end) && (finite(inside) && !matches!(self.cost.bayes_action, BayesAction::ExponentialMean(_)))
    }

    /// The values of θ in the range, if they are finitely many.
    pub fn states(&self) -> Option<Vec<f64>> {
        let range = self.range();
        let mut states = self.model.family.parameter_space().values_in(range)?;
        states.retain(|&theta| theta != range.low && theta != range.high || !self.is_open(theta));
        Some(states)
    }

    /// The same problem under a smooth loss: a convex one with its corners rounded over this many standard errors.
    pub fn rounded(&self, radius: f64) -> Result<Self> {
        /// The size of the largest rounded expression.
        const MOST_NODES: usize = 3000;
        let (cost, range) = (&self.cost, self.range());
        let theta = range.low + 0.4 * range.width();
        let (g, reach) = (cost.target.at(theta), self.model.resolution(theta).min(0.5 * range.width()));
        let [below, above] = [-reach, reach].map(|step| (cost.target.at(range.clip(theta + step)) - g).abs());
        let Some(expr) = cost.expr.rounded(radius * below.max(above), theta, g, MOST_NODES) else {
            refuse!(Limit: "the loss `{}` has more corners than the limit for a minimax rule; simplify it", cost.loss)
        };
        let loss = Loss::Typed(Function { text: cost.loss.to_string(), expr: expr.clone() });
        let cost = Cost { loss, expr, shape: Shape::Smooth, bayes_action: BayesAction::Search, ..Cost::clone(cost) };
        Ok(Self { cost: cost.into(), ..self.clone() })
    }

    /// Whether both ends of the range belong to it.
    pub(crate) fn is_closed(&self) -> bool {
        !self.is_open(self.range().low) && !self.is_open(self.range().high)
    }

    /// The distance over which a risk can change shape. A target or a weight such as 1/θ bends on the scale of θ itself.
    pub fn resolution(&self, theta: f64) -> f64 {
        let (cost, edge) = (&self.cost, self.model.family.parameters().low);
        let plain =
            cost.target.is_identity() && !matches!(cost.bayes_action, BayesAction::WeightedMean | BayesAction::Search);
        self.model.resolution(theta).min(if plain || cost.range.low == edge { f64::INFINITY } else { theta - edge })
    }

    /// Whether the raw estimate is the mean of the data and so is unbiased, and the loss is a weighted squared error.
    pub(crate) fn raw_is_unbiased(&self) -> bool {
        let (family, cost) = (&self.model.family, &self.cost);
        let mean = matches!(family.pooling(), Pooling::Sum | Pooling::Mean)
            && family.exponential().is_some()
            && family.moments(0.25).0 == 0.25;
        mean && cost.target.is_identity() && cost.weight.is_some()
    }

    /// The raw estimate's risk, if so.
    pub(crate) fn unbiased_risk(&self, theta: f64) -> Option<f64> {
        let weight = self.cost.weight.as_ref().filter(|_| self.raw_is_unbiased())?;
        Some(weight.at(theta, 0.0) * self.model.family.moments(theta).1 / self.model.size())
            .filter(|risk| !risk.is_nan())
    }

    /// The closed span that stands for the range, if each open end is one where a count is certain and only the loss
    /// is undefined. Such an end is moved in by next to nothing, and the count there is pinned to its own target.
    pub fn closure(&self) -> Option<(Interval, Vec<(f64, f64)>)> {
        let (range, mut pins) = (self.range(), Vec::new());
        let mut close = |end: f64, other: f64| {
            if self.is_open(end) {
                pins.push(self.pin(end)?);
                return Some(self.just_inside(end, other));
            }
            Some(end)
        };
        Some((Interval::new(close(range.low, range.high)?, close(range.high, range.low)?), pins))
    }

    /// The count that is certain at an end of the range, if there is one, with the target there.
    pub fn pin(&self, end: f64) -> Option<(f64, f64)> {
        let (count, sd) = self.model.moments(end).filter(|_| self.model.outcomes().are_counts())?;
        Some((count, self.cost.target.at(end))).filter(|pin| sd == 0.0 && pin.1.is_finite())
    }

    /// A θ that no sample could tell from an end of the range.
    pub(crate) fn just_inside(&self, end: f64, other: f64) -> f64 {
        let step = 1e-30 * self.model.resolution(end).min((other - end).abs());
        end + step.max(f64::EPSILON * end.abs()).copysign(other - end)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} from ", self.cost.target())?;
        if self.model.n != 1.0 {
            write!(f, "{} observations of ", exact(self.model.n))?;
        }
        write!(f, "{}, under {} loss", self.model, self.cost.loss)?;
        if self.range() == self.model.family.parameters() {
            Ok(())
        } else {
            write!(f, ", with theta {}", self.range().in_words())
        }
    }
}
