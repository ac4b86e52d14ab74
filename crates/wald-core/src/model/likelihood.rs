//! What every model of one θ declares: its density and its spaces, and any structure that makes the work shorter.

use super::{OneParameter, Outcomes, Pooling, SharedFamily, derived};
use crate::Result;
use crate::distribution::{Kernel, Law};
use crate::numeric::chart::{Point, Points};
use crate::numeric::interval::Interval;
use std::sync::Arc;

/// The values that θ can take.
#[derive(Debug, Clone, PartialEq)]
pub enum Space {
    /// Any number in an interval.
    Real(Interval),
    /// The whole numbers in a bounded interval.
    Whole(Interval),
    /// These values alone, in rising order.
    Finite(Arc<[f64]>),
}

impl Space {
    /// The least interval that holds them.
    pub fn hull(&self) -> Interval {
        match self {
            Self::Real(interval) | Self::Whole(interval) => *interval,
            Self::Finite(values) => Interval::new(values[0], values[values.len() - 1]),
        }
    }

    /// Those within a range, unless they form a continuum.
    pub fn values_in(&self, range: Interval) -> Option<Vec<f64>> {
        let Interval { low, high } = self.hull().intersect(range);
        match self {
            Self::Real(_) => None,
            Self::Whole(_) => Some((low.ceil() as i64..=high.floor() as i64).map(|value| value as f64).collect()),
            Self::Finite(values) => Some(values.iter().copied().filter(|value| range.contains(*value)).collect()),
        }
    }
}

/// What a known argument measures.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Measure {
    /// An amount of data, such as an exposure. As a first argument it is the observation's size.
    Amount,
    /// The same, counted in whole numbers.
    Count,
    /// The spread of the error. As a first argument it makes the observation's size 1/argument².
    Scale,
    /// The degrees of freedom on which the first argument was estimated.
    DegreesOfFreedom,
    /// Anything else. As a first argument it must be positive.
    Other,
}

/// A known argument of a model.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Argument {
    /// Its name in formulas.
    pub name: &'static str,
    /// What it measures.
    pub measure: Measure,
    /// Its value where a formula leaves it out.
    pub default: Option<f64>,
}

impl Argument {
    /// An argument with no default.
    pub const fn new(name: &'static str, measure: Measure) -> Self {
        Self { name, measure, default: None }
    }
}

/// A model's known arguments. They are asked for often, so a short list needs no allocation.
pub type Arguments = smallvec::SmallVec<[Argument; 2]>;

/// The law of an observation x given one parameter θ.
///
/// Four methods are required, and give posteriors, risks, minimax rules and a nonparametric learnt prior.
/// `examples/laplace.rs` defines one. Every [`OneParameter`] exponential family is one already.
///
/// `argument` is the value of the first known argument, which may differ from row to row. A model that has none is told
/// the number of observations instead. Any further arguments are part of the value, and are set by [`Self::given`].
pub trait Likelihood: Send + Sync {
    /// The name in formulas.
    fn name(&self) -> &str;
    /// Where θ lies.
    fn parameter_space(&self) -> Space;
    /// Where an observation may lie, whatever θ is.
    fn sample_space(&self, argument: f64) -> Outcomes;
    /// ln p(x | θ), which is −∞ where x is impossible.
    fn log_density(&self, x: f64, theta: Point, argument: f64) -> f64;

    /// Adds ln p(x | θ) for one observation at each θ.
    fn add_log_densities(&self, x: f64, theta: &Points, argument: f64, out: &mut [f64]) {
        theta.add_to(
            out,
            #[inline(always)]
            move |at| self.log_density(x, at, argument),
        );
    }

    /// ln p(x | θ) for each observation at one θ. One argument may stand for all.
    fn log_densities_at(&self, x: &[f64], theta: Point, arguments: &[f64]) -> Vec<f64> {
        each!(x, arguments, move |x, argument| self.log_density(x, theta, argument))
    }

    /// A function that adds Σ timesᵢ ln p(xᵢ | θ) at each θ, if there is one much faster than the sum itself.
    fn joint_log_density(&self, _x: &[f64], _arguments: &[f64], _times: &[f64]) -> Option<Kernel> {
        None
    }

    /// The known arguments, in the order in which a formula gives them.
    fn arguments(&self) -> Arguments {
        Arguments::new()
    }

    /// The same model with these values for its arguments after the first, or what is wrong with them.
    fn given(&self, _further: &[f64]) -> Result<SharedFamily> {
        refuse!("`{}` takes at most one argument", self.name())
    }

    /// The values that it was [given](Self::given).
    fn further(&self) -> Vec<f64> {
        Vec::new()
    }

    /// The rule that a first argument breaks, beyond those of its [`Measure`], such as "must be even".
    fn fault_in(&self, _argument: f64) -> Option<&'static str> {
        None
    }

    /// The observations that are possible at θ.
    fn support(&self, _theta: f64, argument: f64) -> Interval {
        self.sample_space(argument).interval()
    }

    /// The observations at which the density has a corner or a jump.
    fn kinks_in_x(&self, _theta: f64, _argument: f64) -> Vec<f64> {
        Vec::new()
    }

    /// The values of θ at which the likelihood has a corner or a jump. A location model's follow from the last method.
    fn kinks_in_theta(&self, x: f64, argument: f64) -> Vec<f64> {
        let errors = if self.is_location() { self.kinks_in_x(0.0, argument) } else { Vec::new() };
        errors.into_iter().map(|error| x - error).collect()
    }

    /// P(X ≤ x | θ) and P(X > x | θ) at a possible x, if they have a closed form. They are otherwise summed from the density.
    fn tails(&self, _x: f64, _theta: f64, _argument: f64) -> Option<crate::Tails> {
        None
    }

    /// Whether x − θ has the same law at every θ, with its centre at 0.
    fn is_location(&self) -> bool {
        false
    }

    /// How independent observations become one.
    fn sufficiency(&self) -> Pooling {
        Pooling::Rows
    }

    /// The observation's mean and sd at θ, if they exist and are known.
    fn mean_and_sd(&self, _theta: f64, _argument: f64) -> Option<(f64, f64)> {
        None
    }

    /// The usual estimate of θ. By default it is where the likelihood peaks.
    fn usual_estimate(&self, x: f64, argument: f64) -> f64 {
        if self.is_location() { x } else { derived::likeliest(self, x, argument) }
    }

    /// About the least change in θ that an observation can notice. It sets the spacing of grids, so it may be
    /// rough. By default it is 1/√(Fisher information), found numerically.
    fn standard_error(&self, theta: f64, argument: f64) -> f64 {
        match self.arguments().first() {
            Some(first) if self.is_location() && first.measure == Measure::Scale => argument,
            _ => derived::fisher_information(self, if self.is_location() { 0.0 } else { theta }, argument).powf(-0.5),
        }
    }

    /// The posterior from a named law, if that is conjugate.
    fn conjugate_update(&self, _prior: Law, _x: f64, _argument: f64) -> Option<Law> {
        None
    }

    /// The flat prior and Jeffreys's, as limits of the conjugate laws, if they are.
    fn conjugate_limits(&self) -> [Option<Law>; 2] {
        [None; 2]
    }

    /// For a whole θ up to N: the model of an observation given p, when θ is binomial(N, p). A prior is learnt for p.
    fn given_share(&self) -> Option<SharedFamily> {
        None
    }

    /// The model as an exponential family, if it is one.
    fn exponential(&self) -> Option<&dyn OneParameter> {
        None
    }
}

impl<F: OneParameter> Likelihood for F {
    fn name(&self) -> &str {
        super::Family::name(self)
    }

    fn parameter_space(&self) -> Space {
        Space::Real(self.parameters())
    }

    fn sample_space(&self, argument: f64) -> Outcomes {
        self.outcomes(self.size(argument).unwrap_or(f64::NAN))
    }

    fn log_density(&self, x: f64, theta: Point, argument: f64) -> f64 {
        let size = self.size(argument).unwrap_or(f64::NAN);
        self.log_peak(x, size) - self.deviance(super::Data { x: self.statistic(x), size }, theta)
    }

    fn arguments(&self) -> Arguments {
        self.argument().map(|(name, default)| Argument { name, measure: self.measure(), default }).into_iter().collect()
    }

    fn sufficiency(&self) -> Pooling {
        self.pooling()
    }

    fn mean_and_sd(&self, theta: f64, argument: f64) -> Option<(f64, f64)> {
        (self as &dyn Likelihood).pooled_moments(theta, self.size(argument).ok()?)
    }

    fn usual_estimate(&self, x: f64, argument: f64) -> f64 {
        self.raw(super::Data { x: self.statistic(x), size: self.size(argument).unwrap_or(f64::NAN) })
    }

    fn standard_error(&self, theta: f64, argument: f64) -> f64 {
        1.0 / (self.size(argument).unwrap_or(f64::NAN) * self.information(theta)).sqrt()
    }

    fn exponential(&self) -> Option<&dyn OneParameter> {
        Some(self)
    }
}
