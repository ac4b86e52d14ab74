//! `wald minimax`: the rule with the least worst case, or a verdict on the user's own.

mod summary;

use super::Options;
use crate::ToJson;
use crate::json::number;
use crate::loss::Shape;
use crate::minimax::{Bracket, Proof, Saddle, follow, solve, usual_worst_cases};
use crate::risk::MOST_WORK;
use crate::rule::{Estimator, Problem};
use crate::{Interval, Loss, Prior, Result, Worst};
use serde_json::{Value, json};

/// What the bracket shows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verdict {
    /// The rule is minimax, to within the tolerance.
    Minimax,
    /// Every rule's worst case is infinite.
    Infinite,
    /// The user's rule is not minimax: another has a worst case of only this.
    NotMinimax(f64),
    /// The user's prior or sequence is not least favourable: another reaches this Bayes risk.
    NotLeastFavourable(f64),
    /// The bracket is wider than the tolerance, and settles nothing.
    Undecided,
}

impl Verdict {
    fn name(self) -> &'static str {
        match self {
            Self::Minimax => "minimax",
            Self::Infinite => "infinite",
            Self::NotMinimax(_) => "not minimax",
            Self::NotLeastFavourable(_) => "not least favourable",
            Self::Undecided => "undecided",
        }
    }
}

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
    /// The user's rule, as it was typed.
    claimed_rule: Option<String>,
    /// Whether the proof is the user's.
    claimed_proof: bool,
    /// Whether the rule is minimax by the solver's proof, though not by the user's.
    vindicated: bool,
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
    options.check(crate::Command::Minimax)?;
    options.only("`minimax`", &["prior", "rule", "loss", "target", "range", "n", "sequence", "tol"])?;
    require!(options.rules.len() <= 1, "`minimax` checks one --rule at a time; use `risk` to compare several");
    require!(
        options.prior.is_none() || options.sequence.is_none(),
        "--prior and --sequence each give the lower end of the bracket; leave one out"
    );
    let (problem, specs) = options.problem(model)?;
    let tolerance = options.tolerance(&problem);
    let rule = specs.first().map(|spec| options.estimator(spec, &problem)).transpose()?.map(|solved| solved.0);
    let claim = rule.map(|rule| rule.risk_within(MOST_WORK).worst().map(|worst| (rule, worst))).transpose()?;
    let prior = options.given_prior(&problem)?.map(|prior| Proof::of(&problem, prior)).transpose()?;

    let mut found = None;
    let mut solved = || -> Result<Saddle> {
        let saddle = found.take().map_or_else(|| solve(&problem, tolerance, None), Ok)?;
        Ok(found.insert(saddle).clone())
    };
    let (rule, worst) = claim.clone().map_or_else(|| solved().map(|saddle| (saddle.rule, saddle.worst)), Ok)?;
    let sequence = |text: &str| {
        // Bayes risks can diverge only if every rule's worst case is infinite, and not just the user's.
        let goal = if worst.risk.is_finite() { worst.risk } else { solved()?.worst.risk };
        follow(&problem, goal * (1.0 - tolerance), |m| options.scope.prior_at(text, m))
    };
    let claimed_proof = prior.map(Ok).or_else(|| options.sequence.as_deref().map(sequence)).transpose()?;
    let proof = claimed_proof.clone().map_or_else(|| solved().map(|saddle| saddle.proof), Ok)?;
    let saddle = Saddle { rule, worst, proof }.checked()?;
    let (risk, mut vindicated) = (saddle.bracket(), false);
    let verdict = if risk.lower == f64::INFINITY {
        Verdict::Infinite
    } else if risk.gap() <= tolerance {
        Verdict::Minimax
    } else {
        let best = solved()?.bracket();
        let clearly = |lower: f64, upper: f64| Bracket { lower, upper }.gap() > tolerance;
        vindicated = !clearly(best.lower, risk.upper);
        match (&claim, &claimed_proof) {
            (Some(_), _) if clearly(best.upper, risk.upper) => Verdict::NotMinimax(best.upper),
            (None, Some(_)) if clearly(risk.lower, best.lower) => Verdict::NotLeastFavourable(best.lower),
            _ => Verdict::Undecided,
        }
    };
    let usual = if claim.is_none() { usual_worst_cases(&problem) } else { [None; 2] };
    let Saddle { rule, worst, proof } = saddle;
    let (claimed_rule, claimed_proof) = (options.rules.first().cloned(), claimed_proof.is_some());
    Ok(Minimax {
        problem,
        risk,
        tolerance,
        rule,
        worst,
        proof,
        verdict,
        claimed_rule,
        claimed_proof,
        vindicated,
        usual,
    })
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

    /// Whether no other rule is minimax. That is known only where a least favourable prior has one Bayes rule: the loss
    /// is strictly convex, and every observation is possible under the prior.
    pub fn is_unique(&self) -> bool {
        let (cost, space) = (&self.problem.cost, self.problem.model.family.parameters());
        let strict = cost.shape == Shape::Smooth && !matches!(cost.loss, Loss::Typed(_));
        let informative = |atom: f64| space.low < atom && atom < space.high && cost.at(atom, 0.37) > 0.0;
        let covers = |prior: &Prior| match prior {
            Prior::Discrete { support, weights } => {
                support.iter().zip(weights).any(|(t, w)| informative(*t) && *w > 1e-6)
            }
            _ => cost.range.width() > 0.0,
        };
        self.verdict == Verdict::Minimax && self.risk.gap() <= 1e-6 && strict && self.prior().is_some_and(covers)
    }

    /// What `--json` prints.
    pub fn to_json(&self) -> Value {
        let mut object = self.problem.to_json();
        object["risk"] = json!({"lower": number(self.risk.lower), "upper": number(self.risk.upper)});
        object["gap"] = self.risk.gap().into();
        object["tolerance"] = self.tolerance.into();
        object["verdict"] = self.verdict.name().into();
        object["converged"] = self.converged().into();
        object["unique"] = self.is_unique().into();
        object["worst_theta"] = number(self.worst.theta);
        object["found_by_search"] = self.worst.by_search.into();
        object["raw_max_risk"] = self.usual[0].map(number).into();
        object["mle_max_risk"] = self.usual[1].map(number).into();
        match &self.proof {
            Proof::Prior { prior, .. } => object["prior"] = prior.to_json(),
            Proof::Sequence { terms, .. } => {
                let term =
                    |term: &crate::Term| json!({"prior": term.prior.to_json(), "bayes_risk": number(term.bayes_risk)});
                object["sequence"] = terms.iter().map(term).collect();
            }
        }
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
