//! `wald risk`: rules side by side.

pub(super) mod summary;

use super::Options;
use crate::ToJson;
use crate::json::number;
use crate::risk::{MOST_WORK, Standing, standings};
use crate::spec::{RuleSpec, Syntax};
use crate::words::exact;
use crate::{Belief, Interval, Prior, Problem, Result, RiskCurve, RiskPoint, Worst};
use serde_json::{Value, json};

/// The relative gap to reach where a risk is only drawn.
pub const DRAWN_GAP: f64 = 1e-3;

/// How one rule behaves.
pub struct Assessment<C = RiskCurve> {
    /// The rule, as it was typed.
    pub name: String,
    /// Its risk function.
    pub curve: C,
    /// Its worst case.
    pub worst: Worst,
    /// Its risk averaged over the prior, if there is one.
    pub bayes_risk: Option<f64>,
    /// Its risk, bias and variance at the points asked for.
    pub at: Vec<RiskPoint>,
    /// The stretches of θ on which no other rule does better.
    pub best_on: Vec<Interval>,
    /// The rules, by position, that this one is never worse than and somewhere better than.
    pub dominates: Vec<usize>,
    /// An earlier rule, by position, whose risk is the same everywhere.
    pub same_as: Option<usize>,
}

/// The result of [`risk`].
pub struct Comparison {
    /// The model, loss and range.
    pub problem: Problem,
    /// The prior that Bayes risks are averaged over.
    pub prior: Option<Prior>,
    /// A bounded stretch of θ that shows the curves' features.
    pub view: Interval,
    /// Each rule.
    pub rules: Vec<Assessment>,
    /// Whether every rule that had to be solved for reached its tolerance.
    pub converged: bool,
}

/// The risk curves of `options.rules` for a model, or of `raw` if there are none.
///
/// ```
/// let options = wald::Options { rules: vec!["mle".into(), "(x+2)/24".into()], ..Default::default() };
/// let comparison = wald::risk("binomial(20)", &options)?;
/// assert!(comparison.rules[1].worst.risk < comparison.rules[0].worst.risk);
/// # Ok::<(), wald::Error>(())
/// ```
pub fn risk(model: &str, options: &Options) -> Result<Comparison> {
    options.check_one_estimate(crate::Command::Risk)?;
    options.only("`risk`", &["prior", "rule", "loss", "target", "range", "n", "at", "tol"])?;
    let options = Options { rules: options.compared_rules(&[])?, ..options.clone() };
    let (problem, specs) = options.problem(model)?;
    let range = problem.range();
    let prior = options.given_prior(&problem)?;
    let belief = prior.as_ref().map(|prior| Belief::new(prior, problem.model.family(), range)).transpose()?;
    require!(
        belief.as_ref().is_none_or(Belief::is_proper),
        "the prior is improper, so risks cannot be averaged over it; give a proper --prior"
    );
    for &theta in &options.at {
        let inside = range.contains(theta) && !([range.low, range.high].contains(&theta) && problem.is_open(theta));
        require!(
            inside && theta.abs() <= *crate::numeric::MAGNITUDES.end(),
            "--at {} lies outside {range}, or at an end where the risk is undefined",
            exact(theta)
        );
        problem.model.check_resolved(theta)?;
    }
    let (mut curves, mut converged) = (Vec::new(), true);
    for spec in &specs {
        let (estimator, solved) = options.estimator(spec, &problem)?;
        curves.push(estimator.risk_within(MOST_WORK));
        converged &= solved;
    }
    // A capped rule goes on changing far out, but is of interest where its prior is.
    let shown = |(spec, curve): (&RuleSpec, &RiskCurve)| match spec {
        RuleSpec::Capped(prior, _) => {
            Ok(options.estimator(&RuleSpec::Bayes(prior.clone()), &problem)?.0.risk().core(10))
        }
        _ => Ok(curve.core(5)),
    };
    let views: Vec<Interval> = specs.iter().zip(&curves).map(shown).collect::<Result<_>>()?;
    let view = views.into_iter().reduce(Interval::hull).unwrap_or(range);
    problem.model.check_partly_resolved(view)?;
    let mut at = if options.at.is_empty() { round_points(view) } else { options.at.clone() };
    for theta in &mut at {
        let state = curves[0].nearest_state(*theta);
        require!(
            state == *theta || options.at.is_empty(),
            "--at {} is not a value that theta can take; the nearest is {}",
            exact(*theta),
            exact(state)
        );
        *theta = state;
    }
    if options.at.is_empty() {
        at.dedup();
    }
    let standings = standings(&curves, range)?;
    let assess = |((name, curve), standing): ((String, RiskCurve), Standing)| {
        let named = |error: crate::Error| error.within(format!("rule `{name}`"));
        let at = curve.points(&at).map_err(named)?;
        let (worst, bayes_risk) = curve.worst_and_average(&at, belief.as_ref()).map_err(named)?;
        let (curve, Standing { best_on, dominates, same_as }) = (curve.watched(&options.monitor), standing);
        Ok(Assessment { name, curve, worst, bayes_risk, at, best_on, dominates, same_as })
    };
    let rules = options.rules.iter().cloned().zip(curves).zip(standings).map(assess).collect::<Result<_>>()?;
    Ok(Comparison { problem, prior, view, rules, converged })
}

impl Options {
    /// The rules that are named, or else `raw`, these `usual` ones, and the Bayes rule for any prior.
    pub(super) fn compared_rules(&self, usual: &[&str]) -> Result<Vec<String>> {
        let solves = self.rules.iter().any(|rule| Syntax::parse(rule).is_ok_and(|rule| rule.head() == Some("minimax")));
        require!(self.tol.is_none() || solves, "--tol applies to `--rule minimax`; leave it out");
        let usual = ["raw"].iter().chain(usual).map(|rule| rule.to_string());
        let bayes = self.prior.iter().map(|prior| format!("bayes({prior})"));
        Ok(if self.rules.is_empty() { usual.chain(bayes).collect() } else { self.rules.clone() })
    }
}

/// About ten round values of θ across the view.
pub(super) fn round_points(view: Interval) -> Vec<f64> {
    /// The share of a step by which rounding may put an end past its round value.
    const ROUNDING: f64 = 1e-9;
    let unit = 10f64.powf((view.width() / 10.0).log10().floor());
    let step = [1.0, 2.0, 5.0, 10.0].into_iter().map(|m| m * unit).find(|step| view.width() / step <= 11.0);
    let Some(step) = step else { return vec![view.low] };
    let first = (view.low / step - ROUNDING).ceil();
    let round = |i: u32| crate::words::digits((first + f64::from(i)) * step + 0.0, 14).parse().unwrap_or(f64::NAN);
    (0..12).map(round).filter(|theta| view.contains(*theta)).collect()
}

impl Comparison {
    /// The minimax risk as closely as a picture shows it, if it is finite and can be found.
    pub fn minimax_risk(&self) -> Option<f64> {
        /// The widest gap that a picture cannot show.
        const UNSEEN: f64 = 5e-3;
        let bracket = crate::minimax::solve(&self.problem, DRAWN_GAP, None).ok()?.bracket();
        (bracket.upper.is_finite() && bracket.gap() < UNSEEN).then_some(bracket.upper)
    }

    /// What `--json` prints.
    pub fn to_json(&self) -> Value {
        comparison_json(self.problem.to_json(), &self.rules, self.prior.as_ref(), self.converged, self.summary())
    }
}

/// The JSON of a problem, with the rules that were compared on it.
pub(super) fn comparison_json<C>(
    mut object: Value,
    rules: &[Assessment<C>],
    prior: Option<&Prior>,
    converged: bool,
    summary: Vec<String>,
) -> Value {
    let point = |point: &RiskPoint| {
        let RiskPoint { theta, risk, bias, variance } = *point;
        json!({"theta": theta, "risk": number(risk), "bias": number(bias), "variance": number(variance)})
    };
    let rule = |rule: &Assessment<C>| {
        json!({
            "name": rule.name,
            "max_risk": number(rule.worst.risk),
            "worst_theta": number(rule.worst.theta),
            "attained": rule.worst.attained,
            "found_by_search": rule.worst.by_search,
            "bayes_risk": rule.bayes_risk.map(number),
            "best_on": rule.best_on.iter().map(|range| crate::json::range_json(*range)).collect::<Value>(),
            "dominates": rule.dominates.iter().map(|&other| &rules[other].name).collect::<Vec<_>>(),
            "at": rule.at.iter().map(point).collect::<Value>(),
        })
    };
    object["prior"] = prior.map(Prior::to_json).into();
    object["rules"] = rules.iter().map(rule).collect();
    object["converged"] = converged.into();
    object["summary"] = summary.into();
    object
}
