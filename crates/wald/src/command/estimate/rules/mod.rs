//! Each unit's estimate and worst risk under a rule that has no prior.

mod method;
mod summary;

pub(super) use method::plan;

use super::Rows;
use super::actions::Drawn;
use super::call::Call;
use super::observations::Observations;
use crate::ToJson;
use crate::minimax::{Saddle, known, solve};
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::search::root_between;
use crate::numeric::threads::Share;
use crate::risk::MOST_WORK;
use crate::rule::{Estimator, Form, Problem};
use crate::rule::{Memo, Problems, poses_problem};
use crate::spec::RuleSpec;
use crate::{Cost, Data, Interval, Loss, Model, Result};
use std::sync::Arc;
use summary::far_from_worst_case;

/// From this many distinct sizes on, a worst risk is interpolated between sizes if the rule allows.
const MANY_SIZES: usize = 300;
/// The error aimed for in the log of that worst risk, to which it is then added.
const INTERPOLATION_ERROR: f64 = 2e-10;

/// Whether a row's size is that of a saved rule's model, to the rounding of the arithmetic that gave it.
pub(super) fn has_size(model: &Model, size: f64) -> bool {
    const ROUNDING: f64 = 1e-12;
    size == model.size() || (size / model.size() - 1.0).abs() <= ROUNDING
}

/// A rule for one problem, with its worst case.
pub(super) struct Assessed {
    rule: Estimator,
    max_risk: f64,
    /// The minimax solution, if the rule is one.
    saddle: Option<Saddle>,
    converged: bool,
}

/// The estimates of a group of rows, their worst risk, and whether their rule met its tolerance.
type Applied = (Drawn, f64, bool);

/// A call's rule, with the problems solved for earlier rows.
struct RuleFit {
    cost: Arc<Cost>,
    rule: RuleSpec,
    solved: Memo<Assessed>,
}

/// The same under its call.
struct Applying<'a> {
    fit: &'a RuleFit,
    call: &'a Call,
}

impl Applying<'_> {
    fn assess(&self, rule: &RuleSpec, problem: &Problem, near: Option<&Assessed>) -> Result<Assessed> {
        let options = &self.call.options;
        if let RuleSpec::Minimax = rule {
            if let Some((rule, max_risk)) = known(problem)? {
                return Ok(Assessed { rule, max_risk, saddle: None, converged: true });
            }
            let tolerance = options.tolerance(problem);
            let saddle = solve(problem, tolerance, near.and_then(|near| near.saddle.as_ref()))?;
            let (rule, converged) = (saddle.useful_rule()?, saddle.bracket().gap() <= tolerance);
            return Ok(Assessed { rule, max_risk: saddle.worst.risk, saddle: Some(saddle), converged });
        }
        let (rule, converged) = options.estimator(rule, problem)?;
        // On its whole space such a family's estimate is never clipped, and the raw estimate's risk has a formula.
        let family = problem.model.family();
        let unclipped = problem.range() == family.parameters() && family.quadratic_variance().is_some();
        let same = if unclipped && matches!(rule.form, Form::Mle) { &Estimator::raw(problem) } else { &rule };
        Ok(Assessed { max_risk: same.risk_within(MOST_WORK).worst()?.risk, rule, saddle: None, converged })
    }

    fn apply_rule(&self, units: &Observations) -> Result<Rows> {
        let RuleFit { cost, rule, .. } = self.fit;
        let (sample, monitor) = (&units.sample, &self.call.options.monitor);
        if let RuleSpec::Saved(saved) = rule {
            let model = &saved.estimator.problem.model;
            let differs = |&row: &usize| !sample.x[row].is_nan() && !has_size(model, sample.size[row]);
            if let Some(row) = (0..sample.len()).find(differs) {
                let name = &saved.name;
                let message = format!(
                    "{name} is a rule for {}, and this observation conflicts with that; use --rule minimax, which solves \
                     each row's own problem",
                    saved.estimator.problem
                );
                return Err(crate::Error::new(message).at_row(row));
            }
        }
        let by_count = matches!(rule, RuleSpec::Typed(_) | RuleSpec::Saved(_))
            || cost.family.pooling() == crate::Pooling::Statistic;
        let problems = Problems::new(cost, monitor, sample, if by_count { &units.n } else { &[1.0] });
        let groups = problems.groups();
        let estimates = |rule: &Estimator, group: &[u32]| {
            let pooled: Vec<f64> = group.iter().map(|&row| units.pooled_value(&*cost.family, row as usize)).collect();
            Drawn::new(rule, &pooled)
        };
        let applied: Vec<Applied> = match self.common_form(rule, &problems, &groups)? {
            Some((form, worst)) => {
                let one = |group: &[u32]| {
                    let rule = Estimator::new(&problems.of(group)?, form.clone());
                    Ok((estimates(&rule, group)?, worst(rule.problem.model.size()), true))
                };
                groups.iter().copied().shared_map(1, one).collect::<Result<_>>()?
            }
            None => self.fit.solved.each(
                monitor,
                &groups,
                |group| problems.of(group),
                |problem, near| self.assess(rule, problem, near),
                |group, found| Ok((estimates(&found.rule, group)?, found.max_risk, found.converged)),
            )?,
        };
        let (mut estimate, mut max_risk) = (vec![f64::NAN; sample.len()], vec![f64::NAN; sample.len()]);
        let mut rows = Rows::default();
        let lotteries = Drawn::column(sample.len(), groups.iter().copied().zip(applied.iter().map(|found| &found.0)));
        for (group, (Drawn { estimates, .. }, worst, converged)) in groups.iter().zip(applied) {
            group
                .iter()
                .zip(estimates)
                .for_each(|(&row, d)| (estimate[row as usize], max_risk[row as usize]) = (d, worst));
            rows.tally.unconverged += usize::from(!converged);
        }
        for row in (0..sample.len()).filter(|&row| !sample.x[row].is_nan() && !poses_problem(sample, row)) {
            (estimate[row], max_risk[row]) = without_noise_or_data(cost, rule, sample.data(row));
        }
        rows.tally.unanswered =
            (0..sample.len()).any(|row| estimate[row].is_nan() && lotteries.0[row].is_nan() && !sample.x[row].is_nan());
        rows.push("estimate", estimate);
        rows.push("max_risk", max_risk);
        if Drawn::may_randomise(cost, rule) {
            rows.push("lottery", lotteries.0);
            rows.set_values("lottery", lotteries.1);
        }
        rows.tally.advice = matches!(rule, RuleSpec::Minimax).then(|| far_from_worst_case(cost, units)).flatten();
        Ok(rows)
    }

    /// For a great many sizes: the one rule that serves them all, if there is one, and its worst risk at any size.
    fn common_form(
        &self,
        rule: &RuleSpec,
        problems: &Problems,
        groups: &[&[u32]],
    ) -> Result<Option<(Form, impl Fn(f64) -> f64 + Sync + use<>)>> {
        let any_size = self.fit.cost.family.size(0.5).is_ok();
        if groups.len() < MANY_SIZES || !any_size || self.call.pools() && matches!(rule, RuleSpec::Typed(_)) {
            return Ok(None);
        }
        let (first, last) = (problems.of(groups[0])?, problems.of(groups[groups.len() - 1])?);
        let model = self.assess(rule, &first, None)?;
        let (form, infinite) = (model.rule.form.to_json(), model.max_risk == f64::INFINITY);
        // `Err(None)` says that the rule changes with the size.
        let logs = |log_sizes: &[f64]| -> std::result::Result<Vec<f64>, Option<crate::Error>> {
            let one = |k: usize| {
                let found = self.assess(rule, &problems.sized(log_sizes[k].exp(), first.model.n)?, None)?;
                let alike = found.converged && found.rule.form.to_json() == form && found.max_risk > 0.0;
                let log = if infinite { 0.0 } else { found.max_risk.ln() };
                Some(log).filter(|_| alike && found.max_risk.is_infinite() == infinite).ok_or(None)
            };
            (0..log_sizes.len()).shared_map(1, one).collect()
        };
        let ends = [first.model.size().ln(), last.model.size().ln()];
        let curve = match logs(&ends[1..]).and_then(|_| Curve::fit(logs, &ends, Goal::Values(INTERPOLATION_ERROR), 0.0))
        {
            Ok(curve) => curve,
            Err(error) => return error.map_or(Ok(None), Err),
        };
        let error = crate::numeric::largest(curve.panels.iter().map(|panel| panel.error));
        let worst = move |size: f64| if infinite { f64::INFINITY } else { (curve.at(size.ln()) + error).exp() };
        Ok(Some((model.rule.form, worst)))
    }
}

/// The estimate and the worst risk for an exact value, or for a row with no information. Either may not exist.
fn without_noise_or_data(cost: &Cost, rule: &RuleSpec, data: Data) -> (f64, f64) {
    let Interval { low, high } = cost.range;
    // With no data, an error that only grows with the distance is worst at an end of the range.
    let at_ends =
        !matches!(cost.loss, Loss::Weighted(_) | Loss::Typed(_) | Loss::Within(_)) && cost.target.rising().is_some();
    match (rule, data.size > 0.0) {
        (RuleSpec::Raw, true) => (cost.target.at(data.x), 0.0),
        (RuleSpec::Mle | RuleSpec::Minimax, true) => (cost.target.at(cost.range.clip(data.x)), 0.0),
        (RuleSpec::Minimax, false) if at_ends && cost.range.is_bounded() => {
            let lead = |d: f64| cost.at(low, d) - cost.at(high, d);
            let [a, b] = [low, high].map(|end| cost.target.at(end)).map(|d| (d, lead(d)));
            let action = root_between(lead, a, b, 0.0);
            Some((action, cost.at(low, action).max(cost.at(high, action))))
                .filter(|found| found.1.is_finite())
                .unwrap_or((f64::NAN, f64::NAN))
        }
        _ => (f64::NAN, f64::NAN),
    }
}
