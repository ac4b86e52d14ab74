//! Estimators: from an observation to an estimate.

mod atoms;
mod blend;
mod curvature;
mod polyline;
mod problem;
mod problems;
mod steps;

pub use atoms::Atoms;
pub use blend::Blend;
pub use curvature::Curvature;
pub use polyline::Polyline;
pub use problem::Problem;
pub use problems::{Memo, Problems, poses_problem};
pub use steps::*;

use crate::expression::{Function, scan};
use crate::loss::{BayesAction, Shape};
use crate::numeric::order::SortOn;
use crate::numeric::sorted;
use crate::numeric::threads::Share;
use crate::prior::{Belief, Prior};
use crate::{Interval, Monitor, Result};
use std::sync::Arc;

/// An integral over counts is corrected at up to this many of a rule's kinks.
pub(crate) const FEW_KINKS: usize = 20;

/// The variables of a typed rule. Index 1 is left free, since expressions in θ use it for 1 − θ.
pub const OBSERVED: usize = 0;
pub const COUNT: usize = 2;
pub const ARGUMENT: usize = 3;

#[derive(Clone)]
pub enum Form {
    /// g at the usual estimate of θ.
    Raw,
    /// The same, with θ clipped to the range.
    Mle,
    Typed(Function),
    Bayes(Prior, Belief),
    /// The Bayes rule for point masses.
    Atoms(Arc<Atoms>),
    /// A rule that carries its own values.
    Polyline(Arc<Polyline>),
    /// One rule in the middle, which fades into another.
    Blend(Arc<Blend>),
    /// A rule that is constant on stretches of the observation, and may randomise there.
    Steps(Arc<Steps>),
}

impl Form {
    pub fn bayes(prior: &Prior, problem: &Problem) -> Result<Self> {
        let belief = Belief::new(prior, problem.model.family(), problem.range())?;
        let is_smooth = problem.cost.shape == Shape::Smooth;
        let mut atoms: Vec<(f64, f64)> = match (prior, belief.point_masses()) {
            (Prior::Discrete { support, weights }, _) if is_smooth => {
                let given = support.iter().copied().zip(weights.iter().copied());
                given.filter(|&(atom, weight)| problem.range().contains(atom) && weight > 0.0).collect()
            }
            (_, Some(atoms)) if is_smooth && atoms.len() > 1 => {
                atoms.into_iter().map(|(atom, log)| (atom, log.exp())).collect()
            }
            _ => return Ok(Self::Bayes(prior.clone(), belief)),
        };
        atoms.sort_on(|item| item.0);
        let (support, weights) = atoms.into_iter().unzip();
        Ok(Self::Atoms(Arc::new(Atoms::new(support, weights, &problem.cost))))
    }

    /// The peaks, atoms and ends of the rule's prior. Near each, the rule may do something of its own for only a few
    /// standard errors.
    pub fn features(&self) -> Vec<f64> {
        match self {
            Self::Bayes(_, belief) => belief.bumps().iter().map(|bump| bump.0).collect(),
            Self::Atoms(atoms) => atoms.support.clone(),
            Self::Blend(blend) => [blend.inner.features(), blend.outer.features()].concat(),
            _ => Vec::new(),
        }
    }

    fn actions(&self, problem: &Problem, pooled: &[f64]) -> Result<Vec<f64>> {
        let Problem { model, cost, monitor } = problem;
        let raw = |range: Interval| {
            let theta: Vec<f64> = pooled.iter().map(|&y| range.clip(model.family.raw(model.data(y)))).collect();
            cost.target.expr().over(&theta, &[0.0])
        };
        monitor.check()?;
        match self {
            Self::Raw => Ok(raw(Interval::LINE)),
            Self::Mle => Ok(raw(cost.range)),
            Self::Typed(rule) => Ok(rule.expr.evaluate(&[
                &each!(pooled, |y| y / model.pooling_factor()),
                &[0.0],
                &[model.n],
                &[model.argument],
            ])),
            Self::Bayes(_, belief) => {
                let action = |&y: &f64| cost.action(&belief.posterior(model.data(y))?);
                let block = |pooled: &[f64]| monitor.metered(pooled.len(), || pooled.iter().map(action).collect());
                let cheap =
                    belief.is_closed_form() && cost.target.is_identity() && cost.bayes_action != BayesAction::Search;
                in_blocks(pooled, if cheap { 1024 } else { 8 }, block)
            }
            Self::Atoms(atoms) => {
                let block = |pooled: &[f64]| {
                    let data: Vec<_> = pooled.iter().map(|&y| model.data(y)).collect();
                    let choices = data.chunks(Atoms::BATCH).flat_map(|data| atoms.decide(cost, data, None));
                    monitor.metered(0, || Ok(choices.map(|choice| choice.action).collect()))
                };
                in_blocks(pooled, 1024, block)
            }
            Self::Polyline(line) => Ok(pooled.iter().map(|&y| line.at(y)).collect()),
            Self::Blend(blend) => blend.actions(problem, pooled),
            Self::Steps(steps) => steps.sure_actions(model, pooled),
        }
    }
}

/// The estimates of each block of observations, on as many threads as there are blocks.
fn in_blocks(
    pooled: &[f64],
    size: usize,
    block: impl Fn(&[f64]) -> Result<Vec<f64>> + Sync + Send,
) -> Result<Vec<f64>> {
    if pooled.len() <= 2 * size {
        return block(pooled);
    }
    Ok(pooled.chunks(size).shared_map(1, block).collect::<Result<Vec<_>>>()?.concat())
}

/// A rule for one problem.
///
/// ```
/// use wald::{Estimator, Problem};
/// let problem = Problem::squared(wald::parse("binomial(20)")?, wald::Interval::LINE)?;
/// let rule = Estimator::bayes(&problem, &wald::parse("beta(2, 3)")?)?;
/// assert_eq!(rule.apply(&[7.0])?, [0.36]);
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Clone)]
pub struct Estimator {
    pub problem: Problem,
    pub form: Form,
}

impl Estimator {
    pub fn new(problem: &Problem, form: Form) -> Self {
        Self { problem: problem.clone(), form }
    }

    /// The same rule for the same problem under another monitor.
    pub fn watched(&self, monitor: &Monitor) -> Self {
        Self { problem: self.problem.clone().watched(monitor), form: self.form.clone() }
    }

    /// The usual estimate, such as x/trials.
    pub fn raw(problem: &Problem) -> Self {
        Self::new(problem, Form::Raw)
    }

    /// The usual estimate, clipped to the range.
    pub fn mle(problem: &Problem) -> Self {
        Self::new(problem, Form::Mle)
    }

    /// The Bayes rule for a prior.
    pub fn bayes(problem: &Problem, prior: &Prior) -> Result<Self> {
        Ok(Self::new(problem, Form::bayes(prior, problem)?))
    }

    /// The problem that the rule is for.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The estimate for each observed value. A missing value, NaN, stays missing.
    pub fn apply(&self, x: &[f64]) -> Result<Vec<f64>> {
        let present = x.iter().enumerate().filter(|(_, x)| !x.is_nan());
        let pooled = present.map(|(row, &x)| self.problem.model.pooled(x).map_err(|error| error.at_row(row)));
        let mut actions = self.actions(&pooled.collect::<Result<Vec<_>>>()?)?.into_iter();
        Ok(x.iter().map(|x| if x.is_nan() { *x } else { actions.next().unwrap_or(f64::NAN) }).collect())
    }

    /// The estimate for each pooled observation.
    pub fn actions(&self, pooled: &[f64]) -> Result<Vec<f64>> {
        self.form.actions(&self.problem, pooled)
    }

    /// Whether an estimate costs so much that a risk curve should tabulate the rule first.
    pub(crate) fn is_costly(&self) -> bool {
        let cost = &self.problem.cost;
        match &self.form {
            Form::Bayes(_, belief) => {
                belief.conjugate().is_none() || cost.bayes_action != BayesAction::Mean || !cost.target.is_identity()
            }
            Form::Atoms(_) | Form::Blend(_) => true,
            // A family of the user's own finds its usual estimate as a root.
            Form::Raw | Form::Mle => cost.family.quadratic_variance().is_none() && !cost.family.is_location(),
            _ => false,
        }
    }

    /// Whether a rule for counts has no smooth curve through its values, as (−1)ˣ has none. Its risk is then a sum
    /// that no integral can stand for.
    pub(crate) fn needs_whole_counts(&self) -> bool {
        /// Counts past the kinks that a rule has near 0, at several scales.
        const STARTS: [f64; 3] = [200.0, 3001.0, 50_002.0];
        let outcomes = self.problem.model.outcomes();
        let is_jagged = |&start: &f64| {
            let halves: Vec<f64> = (0..16).map(|i| start + 0.5 * f64::from(i)).collect();
            let d = self.actions(&halves).unwrap_or_default();
            let turns = |d: &&[f64]| {
                let third = d[3] - d[0] + 3.0 * (d[1] - d[2]);
                third.abs() > 0.1 * (d[3] - d[0]).abs() + 1e-9 * d[0].abs() || d[1].is_nan() != d[2].is_nan()
            };
            // One kink or jump shows in three windows at most.
            d.windows(4).filter(turns).count() > 3
        };
        matches!(self.form, Form::Typed(_))
            && outcomes.are_counts()
            && (STARTS.iter().filter(|&start| start + 8.0 < outcomes.interval().high).any(is_jagged)
                || self.kinks().len() > FEW_KINKS)
    }

    /// The pooled observations at which the rule is known not to be smooth.
    pub fn kinks(&self) -> Vec<f64> {
        let Problem { model, cost, .. } = &self.problem;
        let expected = |thetas: &[f64]| thetas.iter().map(|&theta| model.estimating(theta)).collect();
        let kinks: Vec<f64> = match &self.form {
            Form::Raw => expected(&cost.target.kinks),
            Form::Mle => expected(&[&cost.target.kinks[..], &[cost.range.low, cost.range.high]].concat()),
            Form::Typed(rule) => {
                let along = |expr: &crate::expression::Expr, y: &[f64]| {
                    expr.evaluate(&[&each!(y, |y| y / model.pooling_factor()), &[0.0], &[model.n], &[model.argument]])
                };
                rule.expr.landmarks(&scan(model.outcomes().interval(), 12), along)
            }
            Form::Polyline(line) => line.x.clone(),
            Form::Steps(steps) => steps.cuts.clone(),
            Form::Blend(blend) => vec![blend.reach.low, blend.within.low, blend.within.high, blend.reach.high],
            Form::Bayes(..) | Form::Atoms(_) if model.has_kinks() => {
                sorted(self.form.features().into_iter().flat_map(|theta| model.kinks(theta)).collect())
            }
            Form::Bayes(..) | Form::Atoms(_) => Vec::new(),
        };
        kinks.into_iter().filter(|y| y.is_finite()).collect()
    }

    /// Whether the user typed any part of the rule, and whether that calls a function of theirs.
    pub fn typed(&self) -> (bool, bool) {
        fn typed(prior: &Prior) -> (bool, bool) {
            match prior {
                Prior::Density(f) | Prior::LogDensity(f) => (true, f.expr.calls_out()),
                Prior::Truncated(prior, _) => typed(prior),
                Prior::Mixture(parts) => parts.iter().map(|part| typed(&part.1)).max().unwrap_or_default(),
                _ => (false, false),
            }
        }
        match &self.form {
            Form::Typed(rule) => (true, rule.expr.calls_out()),
            Form::Bayes(prior, _) => typed(prior),
            _ => (false, false),
        }
    }
}
