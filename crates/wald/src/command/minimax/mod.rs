//! `wald minimax`: the rule with the least worst case, or a verdict on the user's own.

mod shown;
pub(super) mod summary;

pub use crate::minimax::Verdict;
pub use shown::ShownRule;
pub(super) use shown::lottery_in_words;

use super::Options;
use crate::ToJson;
use crate::json::number;
use crate::minimax::{Answer, Attempt, Bracket, Method, Priors, Proof, Saddle, Settings, Stop, usual_worst_cases};
use crate::rule::{Estimator, Problem};
use crate::{Interval, Prior, Result, Worst};
use serde_json::{Value, json};

/// The result of [`minimax`].
#[derive(Clone)]
pub struct Minimax {
    /// The model, loss and range.
    pub problem: Problem,
    /// The minimax risk lies between the proof's Bayes risk and the rule's worst case.
    pub risk: Bracket,
    /// The relative gap that was asked for.
    pub tolerance: f64,
    /// The rule that was found, or the user's.
    pub rule: Estimator,
    /// Its worst case.
    pub worst: Worst,
    /// The prior or the sequence that gives the lower end.
    pub proof: Proof,
    /// What the bracket shows.
    pub verdict: Verdict,
    /// The methods that were tried, in order.
    pub attempts: Vec<Attempt>,
    unique: bool,
    /// The user's rule, as it was typed.
    claimed_rule: Option<String>,
    /// Whether the proof is the user's.
    claimed_proof: bool,
    /// Whether the rule is minimax by the solver's proof, though not by the user's.
    weak_priors: bool,
    /// The worst cases of `raw` and `mle`, where they could be found and the rule is not the user's.
    usual: [Option<f64>; 2],
}

/// The minimax rule for a model, with a bracket on its risk. `options.rules`, and `options.prior` or
/// `options.sequence`, supply one end of the bracket or both.
///
/// ```
/// let options = wald::Options { range: Some("-1..1".parse()?), ..Default::default() };
/// let best = wald::minimax("normal(1)", &options)?;
/// assert!(best.risk.gap() < 1e-9 && (best.risk.upper - 0.4496).abs() < 1e-4);
/// // On so short a range the rule is tanh x.
/// assert!((best.rule.apply(&[0.5])?[0] - 0.5f64.tanh()).abs() < 1e-8);
/// # Ok::<(), wald::Error>(())
/// ```
pub fn minimax(model: &str, options: &Options) -> Result<Minimax> {
    options.check_one_estimate(crate::Command::Minimax)?;
    options.only("`minimax`", &["prior", "rule", "loss", "target", "range", "n", "sequence", "tol"])?;
    options.check_claims()?;
    let (problem, specs) = options.problem(model)?;
    let rule = specs.first().map(|spec| options.estimator(spec, &problem)).transpose()?.map(|solved| solved.0);
    let sequence = options.sequence.as_deref().map(|text| move |m| options.scope.prior_at(text, m));
    let priors = match &sequence {
        Some(sequence) => Some(Priors::Sequence(sequence)),
        None => options.given_prior(&problem)?.map(Priors::One),
    };
    let settings = Settings { tolerance: options.tol, rule, priors };
    let Answer { certificate, verdict, tolerance, attempts, unique, weak_priors } =
        crate::minimax::minimax(&problem, &settings)?;
    Ok(Minimax {
        usual: if settings.rule.is_none() { usual_worst_cases(&problem) } else { [None; 2] },
        problem,
        risk: certificate.bracket(),
        tolerance,
        rule: certificate.rule,
        worst: certificate.worst,
        proof: certificate.proof,
        verdict,
        attempts,
        unique,
        claimed_rule: options.rules.first().cloned(),
        claimed_proof: settings.priors.is_some(),
        weak_priors,
    })
}

impl Options {
    /// Refuses more than one claim for either end of the bracket.
    pub(super) fn check_claims(&self) -> Result<()> {
        require!(self.rules.len() <= 1, "`minimax` checks one --rule at a time; use `risk` to compare several");
        require!(
            self.prior.is_none() || self.sequence.is_none(),
            "--prior and --sequence each give the lower end of the bracket; leave one out"
        );
        Ok(())
    }
}

/// Adds the bracket, what it shows, and the rule's worst case to the JSON.
pub(super) fn add_verdict(risk: Bracket, tolerance: f64, verdict: Verdict, worst: Worst, object: &mut Value) {
    let name = match verdict {
        Verdict::Minimax => "minimax",
        Verdict::Infinite => "infinite",
        Verdict::NotMinimax(_) => "not minimax",
        Verdict::NotLeastFavourable(_) => "not least favourable",
        Verdict::Undecided => "undecided",
    };
    object["risk"] = risk.to_json();
    object["gap"] = risk.gap().into();
    object["tolerance"] = tolerance.into();
    object["verdict"] = name.into();
    object["converged"] = (verdict != Verdict::Undecided).into();
    object["worst_theta"] = number(worst.theta);
    object["found_by_search"] = worst.by_search.into();
}

/// Adds the `prior` or the `sequence` to the JSON.
pub(super) fn add_proof(proof: &Proof, object: &mut Value) {
    match proof {
        Proof::Prior { prior, .. } => object["prior"] = prior.to_json(),
        Proof::Sequence { terms, .. } => {
            let term =
                |term: &crate::Term| json!({"prior": term.prior.to_json(), "bayes_risk": number(term.bayes_risk)});
            object["sequence"] = terms.iter().map(term).collect();
        }
    }
}

fn attempt_json(attempt: &Attempt) -> Value {
    let method = match attempt.method {
        Method::Formula => "formula",
        Method::PointMasses => "point masses",
        Method::Grid => "grid",
        Method::Barrier => "barrier",
        Method::RoundedCorners => "rounded corners",
        Method::Steps => "steps",
        Method::ConjugateSequence => "conjugate sequence",
        Method::WiderRanges => "wider ranges",
    };
    let stop = match attempt.stop {
        Stop::Converged => "converged",
        Stop::WorkLimit => "work limit",
        Stop::Rounding => "rounding",
        Stop::Quadrature => "quadrature",
        Stop::Stalled => "stalled",
    };
    json!({"method": method, "gap": attempt.gap, "stop": stop})
}

impl Minimax {
    /// Whether the question was answered. "Infinite" and "not minimax" are answers.
    pub fn converged(&self) -> bool {
        self.verdict != Verdict::Undecided
    }

    /// The prior that gives the lower end, unless a sequence does.
    pub fn prior(&self) -> Option<&Prior> {
        if let Proof::Prior { prior, .. } = &self.proof { Some(prior) } else { None }
    }

    /// A bounded stretch of θ that shows the rule's features.
    pub fn view(&self) -> Interval {
        self.rule.risk().core(5)
    }

    /// Observed values that show the rule: about `count` of those that are likely for θ in the view.
    pub fn observations(&self, count: usize) -> Vec<f64> {
        let (model, view) = (&self.problem.model, self.view());
        let whole = |y: f64| if model.outcomes().are_counts() { y.round() } else { y };
        let Interval { low, high } = model.likely_over(view, 3.0);
        let pooled = (0..=count).map(|i| whole(low + (high - low) * (i as f64 / count as f64)));
        let mut values: Vec<f64> = pooled.map(|y| y / model.pooling_factor()).collect();
        values.dedup();
        values.retain(|&x| model.pooled(x).is_ok());
        values
    }

    /// Whether it is proved that no other rule is minimax: a least favourable prior exists, and has one Bayes rule.
    pub fn is_unique(&self) -> bool {
        self.unique
    }

    /// What `--json` prints.
    pub fn to_json(&self) -> Value {
        let mut object = self.problem.to_json();
        add_verdict(self.risk, self.tolerance, self.verdict, self.worst, &mut object);
        object["attempts"] = self.attempts.iter().map(attempt_json).collect();
        object["unique"] = self.is_unique().into();
        object["raw_max_risk"] = self.usual[0].map(number).into();
        object["mle_max_risk"] = self.usual[1].map(number).into();
        add_proof(&self.proof, &mut object);
        object["rule"] = self.shown_rule().map(|rule| rule.to_json()).into();
        object["summary"] = self.summary().into();
        object
    }

    /// What `--save` writes: the rule with its problem, and the least favourable prior if there is one.
    pub fn to_save(&self) -> Result<Value> {
        let saddle = Saddle { rule: self.rule.clone(), worst: self.worst, proof: self.proof.clone() };
        let mut saved = crate::saved_rule(&saddle.useful_rule()?)?;
        if let Some(prior) = self.prior() {
            saved["prior"] = prior.to_json();
        }
        Ok(saved)
    }
}
