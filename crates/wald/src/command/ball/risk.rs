//! `wald risk --dim`: rules for many means, side by side.

use crate::ball::{Ball, BallPrior, BallRisk};
use crate::command::risk::{round_points, rules_json};
use crate::risk::{Standing, standings};
use crate::words::exact;
use crate::{Assessment, Command, Interval, Options, Prior, Result, ToJson};
use serde_json::Value;

/// The result of [`ball_risk`].
pub struct BallComparison {
    /// The model, the number of means and the range of their length.
    pub ball: Ball,
    /// The prior that Bayes risks are averaged over.
    pub prior: Option<Prior>,
    /// A bounded stretch of lengths that shows the curves' features.
    pub view: Interval,
    /// Each rule.
    pub rules: Vec<Assessment<BallRisk>>,
    /// Whether every rule that had to be solved for reached its tolerance.
    pub converged: bool,
}

/// The rules that are compared unless some are named.
fn usual_rules(options: &Options, ball: &Ball) -> Vec<String> {
    let stein = ["stein", "stein_plus"].into_iter().filter(|_| ball.dimension >= 3.0);
    let bayes = options.prior.iter().map(|prior| format!("bayes({prior})"));
    ["raw"].into_iter().chain(stein).map(String::from).chain(bayes).collect()
}

/// The risk curves of `options.rules` for `options.dim` normal means, as functions of the length of θ. With no rule
/// named, they are those of the raw estimate and the James–Stein rules.
///
/// ```
/// let options = wald::Options { dim: Some(5.0), ..Default::default() };
/// let comparison = wald::ball_risk("normal(1)", &options)?;
/// // The positive part dominates both the others.
/// assert_eq!(comparison.rules[2].dominates, [0, 1]);
/// # Ok::<(), wald::Error>(())
/// ```
pub fn ball_risk(model: &str, options: &Options) -> Result<BallComparison> {
    options.check(Command::Risk)?;
    options.only("`risk` under --dim", &["dim", "prior", "rule", "loss", "range", "n", "at", "tol"])?;
    let (ball, prior) = (options.ball(model)?, options.ball_prior()?);
    let belief = prior.as_ref().map(|prior| BallPrior::new(&ball, prior)).transpose()?;
    for &theta in &options.at {
        require!(
            ball.range.contains(theta),
            "--at {} is not a length in {}; give one that is",
            exact(theta),
            ball.range
        );
        ball.check_length(theta)?;
    }
    let names = if options.rules.is_empty() { usual_rules(options, &ball) } else { options.rules.clone() };
    let solves = names.iter().any(|name| name.trim() == "minimax");
    require!(options.tol.is_none() || solves, "--tol applies to `--rule minimax`; leave it out");
    let named = |name: &str, error: crate::Error| error.within(format_args!("rule `{name}`"));
    let (mut curves, mut worst_cases, mut converged) = (Vec::new(), Vec::new(), true);
    for name in &names {
        let (rule, solved) = options.ball_rule(name, &ball)?;
        let curve = ball.risk(rule)?;
        worst_cases.push(curve.worst().map_err(|error| named(name, error))?);
        curves.push(curve);
        converged &= solved;
    }
    let view = curves.iter().map(BallRisk::view).reduce(Interval::hull).unwrap_or(ball.range);
    let thetas = if options.at.is_empty() { round_points(view) } else { options.at.clone() };
    let (standings, mut rules) = (standings(&curves, ball.range)?, Vec::new());
    for (((name, curve), worst), standing) in names.into_iter().zip(curves).zip(worst_cases).zip(standings) {
        let at = curve.points(&thetas).map_err(|error| named(&name, error))?;
        let average = belief.as_ref().map(|belief| curve.bayes_risk(belief));
        let bayes_risk = average.transpose().map_err(|error| named(&name, error))?;
        let (curve, Standing { best_on, dominates, same_as }) = (curve.watched(&options.monitor), standing);
        rules.push(Assessment { name, curve, worst, bayes_risk, at, best_on, dominates, same_as });
    }
    Ok(BallComparison { ball, prior, view, rules, converged })
}

impl BallComparison {
    /// What `--json` prints.
    pub fn to_json(&self) -> Value {
        let mut object = self.ball.to_json();
        object["rules"] = rules_json(&self.rules);
        object["prior"] = self.prior.as_ref().map(Prior::to_json).into();
        object["summary"] = self.summary().into();
        object["converged"] = self.converged.into();
        object
    }
}
