//! The problem, the prior and the rules that options state for many means.

use crate::ball::{Ball, BallPrior, BallRule};
use crate::json::{NEWEST_FORMAT, from_number, range_json, with_format};
use crate::spec::{Kind, PriorSpec, RuleSpec, Saved, Syntax};
use crate::{Interval, Loss, Options, Prior, Result, ToJson};
use serde_json::{Value, json};

/// The relative gap that a minimax rule must reach, unless another is asked for.
const TOLERANCE: f64 = 1e-9;

impl ToJson for Ball {
    fn to_json(&self) -> Value {
        json!({
            "model": self.model.to_string(),
            "n": self.model.n,
            "dim": self.dimension,
            "loss": "squared",
            "target": "theta",
            "range": range_json(self.range),
        })
    }
}

impl Options {
    /// The problem. What the options leave out comes from the first saved rule.
    pub(super) fn ball(&self, model: &str) -> Result<Ball> {
        let model = self.scope.model(model)?;
        require!(
            model.family().name() == "normal",
            "--dim is for normal means, and this model is {model}; use normal(sd), or leave --dim out"
        );
        let loss = self.loss.as_deref().map(|loss| self.scope.loss(loss)).transpose()?;
        require!(matches!(loss, None | Some(Loss::Squared)), "--dim sums squared errors; leave --loss out");
        let Some(dimension) = self.dim else { refuse!("give the number of means, as in --dim 10") };
        let file = self.rules.iter().find_map(|rule| rule.trim().strip_prefix('@'));
        let kept = file.map(|name| self.saved_ball(&self.scope.open_saved(name)?)).transpose()?;
        let n = self.n.or(kept.as_ref().map(|ball| ball.model.n)).unwrap_or(1.0);
        let range = self.range.or(kept.map(|ball| ball.range)).unwrap_or(Interval::POSITIVE);
        let ball = Ball::new(model.repeated(n)?, dimension, range).map_err(|error| error.within("under --dim"))?;
        Ok(ball.watched(&self.monitor))
    }

    pub(super) fn ball_tolerance(&self) -> f64 {
        self.tol.unwrap_or(TOLERANCE)
    }

    fn saved_ball(&self, saved: &Saved) -> Result<Ball> {
        let json = &*saved.json;
        require!(
            json["dim"].is_number(),
            "{} was not made under --dim; leave --dim out, or make a new one",
            saved.name
        );
        let read = || {
            let (model, range) = saved.model_and_range(&self.scope)?;
            Ball::new(model, from_number(&json["dim"], "dim")?, range)
        };
        read().map_err(|error| saved.damaged(error))
    }

    fn radial_prior(&self, spec: PriorSpec) -> Result<Prior> {
        match spec {
            PriorSpec::Given(prior) => Ok(prior),
            PriorSpec::Saved(prior, saved) => self.saved_ball(&saved).map(|_| prior),
            _ => refuse!("a prior cannot be learnt here; give one, such as normal(0, 2)"),
        }
    }

    /// `--prior`.
    pub(super) fn ball_prior(&self) -> Result<Option<Prior>> {
        self.prior.as_deref().map(|text| self.radial_prior(self.scope.prior_spec(&Syntax::parse(text)?)?)).transpose()
    }

    /// The rule that some text names, and whether it was solved to its tolerance.
    pub(super) fn ball_rule(&self, text: &str, ball: &Ball) -> Result<(BallRule, bool)> {
        let syntax = Syntax::parse(text)?;
        let rule = match (&syntax.kind, syntax.head()) {
            (Kind::Saved(name), _) => self.saved_ball_rule(&self.scope.open_saved(name)?, ball)?,
            (_, Some(name @ ("stein" | "stein_plus"))) => {
                syntax.arguments([])?;
                BallRule::stein(ball, name == "stein_plus")?
            }
            _ => match self.scope.rule(text, &**ball.model.family())? {
                RuleSpec::Raw => BallRule::RAW,
                RuleSpec::Mle if ball.range == Interval::POSITIVE => BallRule::RAW,
                RuleSpec::Mle => BallRule::Mle,
                RuleSpec::Typed(function) => BallRule::Typed(function),
                RuleSpec::Bayes(prior) => BallPrior::new(ball, &self.radial_prior(prior)?)?.rule(ball),
                RuleSpec::Minimax => {
                    let saddle = ball.minimax(self.ball_tolerance())?;
                    let converged = saddle.bracket().gap() <= self.ball_tolerance();
                    return Ok((saddle.rule, converged));
                }
                _ => refuse!(
                    "the rule `{text}` is for one mean; under --dim use raw, mle, stein, stein_plus, minimax, \
                     bayes(PRIOR) or an expression in x"
                ),
            },
        };
        Ok((rule, true))
    }

    fn saved_ball_rule(&self, saved: &Saved, ball: &Ball) -> Result<BallRule> {
        let (own, rule) = (self.saved_ball(saved)?, &saved.json["rule"]);
        require!(own.to_string() == ball.to_string(), "{} is a rule for {own}; that conflicts with {ball}", saved.name);
        let read = || match (rule["form"].as_str(), rule["expression"].as_str()) {
            (Some("bayes"), _) => Ok(BallPrior::new(ball, &self.scope.prior_from_json(&rule["prior"])?)?.rule(ball)),
            (Some("expression"), Some(text)) if !text.contains('@') => Ok(self.ball_rule(text, ball)?.0),
            (Some(name @ ("raw" | "mle" | "stein" | "stein_plus")), _) => Ok(self.ball_rule(name, ball)?.0),
            _ => refuse!("its `rule` has no form that is known under --dim"),
        };
        read().map_err(|error| saved.damaged(error))
    }
}

/// A rule with its problem, as `--save` writes it.
pub(super) fn saved_rule(ball: &Ball, rule: &BallRule) -> Result<Value> {
    let expression = |text: &str| json!({"form": "expression", "expression": text});
    let mut saved = with_format(NEWEST_FORMAT, ball.to_json());
    saved["rule"] = match rule {
        BallRule::Linear(1.0) => json!({"form": "raw"}),
        BallRule::Linear(share) => expression(&format!("{share:e}*x")),
        BallRule::Mle => json!({"form": "mle"}),
        BallRule::Stein => json!({"form": "stein"}),
        BallRule::SteinPlus => json!({"form": "stein_plus"}),
        BallRule::Typed(rule) if rule.expr.calls_out() => refuse!("a function of the caller's cannot be saved"),
        BallRule::Typed(rule) => expression(&rule.text),
        BallRule::Shells(shells) => json!({"form": "bayes", "prior": shells.prior(ball).to_json()}),
    };
    Ok(saved)
}
