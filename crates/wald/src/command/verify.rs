//! `wald verify`: a saved rule's bracket, proved in interval arithmetic by the `wald-proof` crate.

use super::problem::Describe;
use crate::words::digits;
use crate::{Bracket, Command, Options, Problem, Result, ToJson};
use serde_json::Value;

/// The relative gap to prove, unless another is asked for.
const TOLERANCE: f64 = 1e-8;

/// The result of [`verify`].
#[derive(Clone)]
pub struct Verification {
    /// The model, loss and range.
    pub problem: Problem,
    /// From the saved prior's Bayes risk to its Bayes rule's worst case. The minimax risk is proved to lie here.
    pub risk: Bracket,
    /// The relative gap that was asked for.
    pub tolerance: f64,
    /// Whether the file's rule is that Bayes rule. If not, the upper end says nothing about it.
    pub rule_is_proved: bool,
}

/// Proves the bracket of the rule that `@name` stands for. Of the options it takes `tol`.
pub fn verify(name: &str, options: &Options) -> Result<Verification> {
    options.check(Command::Verify)?;
    let saved = options.scope.open_saved(name.strip_prefix('@').unwrap_or(name))?;
    let stopped = || options.monitor.is_stopped();
    let proof =
        wald_proof::read(&saved.json).and_then(|(problem, prior)| wald_proof::prove(&problem, &prior, &stopped));
    options.monitor.check()?;
    let proof = match proof {
        Ok(proof) => proof,
        Err(wald_proof::Error::Refused(reason)) => refuse!("{} cannot be proved: {reason}", saved.name),
        Err(_) => refuse!(Limit: "{} is past the limit of work on a proof; narrow its --range", saved.name),
    };
    let (rule, prior) = (&saved.json["rule"], &saved.json["prior"]);
    let same = |field: &&str| rule["prior"][field] == prior[field];
    Ok(Verification {
        problem: saved.problem(&options.scope)?,
        risk: Bracket { lower: proof.bayes_risk.low, upper: proof.worst_case },
        tolerance: options.tol.unwrap_or(TOLERANCE),
        rule_is_proved: rule["form"] == "bayes" && ["family", "support", "weights", "alpha", "beta"].iter().all(same),
    })
}

impl Verification {
    /// Whether the gap is within the tolerance. The bracket is proved either way.
    pub fn converged(&self) -> bool {
        self.risk.gap() <= self.tolerance
    }

    /// The findings, as sentences.
    pub fn summary(&self) -> Vec<String> {
        let (gap, tolerance) = (digits(self.risk.gap(), 2), digits(self.tolerance, 3));
        let mut lines = vec![
            format!("Estimating {}.", self.problem),
            format!("Proved: the minimax risk lies {} (a relative gap of {gap}).", self.risk.describe()),
            "No rule's worst case is below the lower end, which is the saved prior's Bayes risk. At no theta in the \
             range does the exact Bayes rule for that prior have a risk above the upper end."
                .into(),
            "The rounding in that rule's floating-point estimates is not part of the proof.".into(),
        ];
        if !self.rule_is_proved {
            lines.push(
                "The rule in the file is not that Bayes rule, so nothing is proved of its own worst case.".into(),
            );
        }
        if !self.converged() {
            lines.push(format!(
                "The gap is wider than the tolerance of {tolerance}. For a closer one, save the rule again from `wald minimax` with a smaller --tol."
            ));
        }
        lines
    }

    /// What `--json` prints.
    pub fn to_json(&self) -> Value {
        let mut object = self.problem.to_json();
        object["risk"] = self.risk.to_json();
        object["gap"] = self.risk.gap().into();
        object["tolerance"] = self.tolerance.into();
        object["proved"] = true.into();
        object["rule_is_proved"] = self.rule_is_proved.into();
        object["converged"] = self.converged().into();
        object["summary"] = self.summary().into();
        object
    }
}
