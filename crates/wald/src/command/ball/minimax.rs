//! `wald minimax --dim`: the rule for many means with the least worst case, or a verdict on the user's own.

use super::problem::saved_rule;
use crate::ball::{Ball, BallRule, BallSaddle};
use crate::command::minimax::{add_proof, add_verdict};
use crate::minimax::{Bracket, Proof, Term, follow};
use crate::{Command, Interval, Options, Prior, Result, ToJson, Verdict, Worst};
use serde_json::{Value, json};

/// The result of [`ball_minimax`].
#[derive(Clone)]
pub struct BallMinimax {
    /// The model, the number of means and the range of their length.
    pub ball: Ball,
    /// The minimax risk lies between the proof's Bayes risk and the rule's worst case.
    pub risk: Bracket,
    /// The relative gap that was asked for.
    pub tolerance: f64,
    /// The rule that was found, or the user's.
    pub rule: BallRule,
    /// Its worst case.
    pub worst: Worst,
    /// The prior or the sequence that gives the lower end.
    pub proof: Proof,
    /// What the bracket shows.
    pub verdict: Verdict,
    /// If the rule is the raw estimate and `stein_plus` dominates it, the risk of that at the origin.
    pub stein_at_origin: Option<f64>,
    /// The user's rule, as it was typed.
    pub(super) claimed_rule: Option<String>,
    /// Whether the proof is the user's.
    pub(super) claimed_proof: bool,
    /// The worst case of the observation clipped to a ball.
    pub(super) clipped: Option<f64>,
}

/// The minimax rule for `options.dim` normal means, whose length lies in `options.range`. `options.rules`, and
/// `options.prior` or `options.sequence`, supply one end of the bracket or both.
///
/// ```
/// let options = wald::Options { dim: Some(10.0), range: Some("0..5".parse()?), ..Default::default() };
/// let best = wald::ball_minimax("normal(1)", &options)?;
/// assert!(best.risk.gap() < 1e-9 && (best.risk.upper - 6.8628).abs() < 1e-4);
/// # Ok::<(), wald::Error>(())
/// ```
pub fn ball_minimax(model: &str, options: &Options) -> Result<BallMinimax> {
    options.check(Command::Minimax)?;
    options.only("`minimax` under --dim", &["dim", "prior", "rule", "loss", "range", "n", "sequence", "tol"])?;
    options.check_claims()?;
    let (ball, tolerance, claimed_rule) =
        (options.ball(model)?, options.ball_tolerance(), options.rules.first().cloned());
    let claim = claimed_rule.as_deref().map(|text| options.ball_rule(text, &ball)).transpose()?;
    let term = options.ball_prior()?.map(|prior| ball.term(prior)).transpose()?;
    let best = ball.minimax(tolerance)?;
    let (rule, worst) = match claim {
        Some((rule, _)) => (rule.clone(), ball.risk(rule)?.worst()?),
        None => (best.rule.clone(), best.worst),
    };
    let goal = best.worst.risk * (1.0 - 0.5 * tolerance);
    let proof = match (term, &options.sequence) {
        (Some(Term { prior, bayes_risk }), _) => Proof::Prior { prior, bayes_risk },
        (_, Some(text)) => follow(goal, |m| ball.term(options.scope.prior_at(text, m)?))?,
        _ => best.proof.clone(),
    };
    let (saddle, claimed_proof) =
        (BallSaddle { rule, worst, proof }, options.prior.is_some() || options.sequence.is_some());
    let risk = saddle.bracket();
    let verdict = Verdict::of(risk, tolerance, [claimed_rule.is_some(), claimed_proof], || Ok(best.bracket()))?;
    let BallSaddle { rule, worst, proof } = saddle;
    let dominated = ball.range == Interval::POSITIVE && matches!(rule, BallRule::Linear(1.0));
    let stein = BallRule::stein(&ball, true).ok().filter(|_| dominated);
    let stein_at_origin = stein.map(|stein| ball.risk(stein)?.risks(&[0.0])).transpose()?.map(|risks| risks[0]);
    let clipped = (ball.range.is_bounded() && claimed_rule.is_none()).then(|| ball.clipped_worst_case());
    let clipped = clipped.transpose()?;
    Ok(BallMinimax {
        ball,
        risk,
        tolerance,
        rule,
        worst,
        proof,
        verdict,
        stein_at_origin,
        claimed_rule,
        claimed_proof,
        clipped,
    })
}

impl BallMinimax {
    /// Whether the question was answered. "Not minimax" is an answer.
    pub fn converged(&self) -> bool {
        self.verdict != Verdict::Undecided
    }

    /// The prior that gives the lower end, unless a sequence does. Its point masses are the radii of spheres.
    pub fn prior(&self) -> Option<&Prior> {
        if let Proof::Prior { prior, .. } = &self.proof { Some(prior) } else { None }
    }

    /// Whether it is proved that no other rule is minimax: a least favourable prior exists, and has one Bayes rule.
    pub fn is_unique(&self) -> bool {
        /// A wider gap leaves room for another rule.
        const TIGHT: f64 = 1e-6;
        self.verdict == Verdict::Minimax && self.ball.range.is_bounded() && self.risk.gap() <= TIGHT
    }

    /// What `--json` prints.
    pub fn to_json(&self) -> Value {
        let dominated = |risk: f64| json!({"rule": "stein_plus", "risk_at_origin": risk});
        let mut object = self.ball.to_json();
        add_verdict(self.risk, self.tolerance, self.verdict, self.worst, &mut object);
        object["unique"] = self.is_unique().into();
        object["raw_max_risk"] = self.ball.raw_risk().into();
        object["mle_max_risk"] = self.clipped.into();
        object["dominated_by"] = self.stein_at_origin.map(dominated).into();
        add_proof(&self.proof, &mut object);
        object["summary"] = self.summary().into();
        object
    }

    /// What `--save` writes: the rule with its problem, and the least favourable prior if there is one.
    pub fn to_save(&self) -> Result<Value> {
        let mut saved = saved_rule(&self.ball, &self.rule)?;
        self.prior().into_iter().for_each(|prior| saved["prior"] = prior.to_json());
        Ok(saved)
    }
}
