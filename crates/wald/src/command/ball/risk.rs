//! `wald risk --dim`: rules for many means, side by side.

use crate::ball::{Ball, BallPrior, BallRisk};
use crate::command::risk::{comparison_json, round_points};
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
    let names = options.compared_rules(if ball.dimension >= 3.0 { &["stein", "stein_plus"] } else { &[] })?;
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
        comparison_json(self.ball.to_json(), &self.rules, self.prior.as_ref(), self.converged, self.summary())
    }
}
