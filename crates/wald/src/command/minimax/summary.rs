//! A minimax result in an analyst's words.

use super::{Minimax, Verdict};
use crate::command::problem::Describe;
use crate::minimax::{Attempt, Method, Proof, Stop};
use crate::rule::Form;
use crate::words::{digits, exact, percent, short};
use crate::{Bracket, Loss, Prior, Worst};

/// A smaller share of a worst case is the solver's error, and is not reported as saved.
const LEAST_SAVING: f64 = 1e-7;

impl Minimax {
    /// The findings, as sentences.
    pub fn summary(&self) -> Vec<String> {
        let mut lines = vec![format!("Estimating {}.", self.problem)];
        if self.verdict == Verdict::Infinite {
            lines.push(
                "The minimax risk is infinite: the Bayes risks of the priors grow without bound, so every rule's worst \
                 case does too."
                    .into(),
            );
            lines.push("Give a bounded --range, or a loss that scales with the noise, such as `relative` or `weighted(1/theta)`.".into());
            return lines;
        }
        lines.push(bracket_in_words(self.risk, self.worst));
        lines.extend(self.verdict_in_words());
        lines.extend(self.shown_rule().filter(|_| self.claimed_rule.is_none()).map(|rule| rule.sentence()));
        let closed = self.verdict == Verdict::Minimax || !self.claimed_proof && self.converged();
        lines.push(proof_in_words(&self.proof, closed, self.risk.lower));
        if self.claimed_rule.is_none() && !matches!(self.verdict, Verdict::NotLeastFavourable(_)) {
            lines.extend(self.savings());
        }
        lines
    }

    fn rule_in_words(&self) -> String {
        let Self { problem, .. } = self;
        let mean = problem.model.family.parameters() == crate::Interval::LINE && problem.cost.target.is_identity();
        let usual = match (mean, problem.model.n > 1.0) {
            (true, true) => "the sample mean",
            (true, false) => "the observation itself",
            _ => "the raw estimate",
        };
        match (&self.claimed_rule, &self.rule.form) {
            (Some(text), _) => format!("the rule `{text}`"),
            (_, Form::Raw) => usual.into(),
            (_, Form::Mle) => format!("{usual}, clipped to the range,"),
            (_, Form::Typed(constant)) => format!("the constant estimate {constant}"),
            (_, Form::Bayes(Prior::Flat, _)) => "the Bayes rule for the flat prior".into(),
            (_, Form::Bayes(Prior::Jeffreys, _)) => "the Bayes rule for Jeffreys's prior".into(),
            (_, Form::Bayes(prior, belief)) => {
                let prior = belief.conjugate().map_or(prior.clone(), Prior::from);
                format!("the Bayes rule for {}{}", if belief.is_proper() { "" } else { "the improper " }, prior.brief())
            }
            (_, Form::Atoms(_)) if self.prior().is_some() => "the Bayes rule for the least favourable prior".into(),
            _ if self.rule.randomises() => "the rule found, which chooses some estimates by chance,".into(),
            _ => "the rule found".into(),
        }
    }

    fn verdict_in_words(&self) -> Vec<String> {
        let rule = self.rule_in_words();
        let (subject, worst) = (rule[..1].to_uppercase() + &rule[1..], self.worst.describe());
        match self.verdict {
            Verdict::Minimax | Verdict::Infinite => {
                let only = if self.is_unique() { " No other rule is." } else { "" };
                let error = match self.problem.cost.loss {
                    Loss::Squared => format!("its root mean squared error is at most {}", short(self.worst.risk.sqrt())),
                    _ => format!("its expected loss is at most {}", short(self.worst.risk)),
                };
                vec![format!("{subject} is minimax to within the tolerance: whatever theta is, {error}.{only}")]
            }
            Verdict::NotMinimax(best) => vec![not_minimax(&subject, self.worst, best)],
            Verdict::NotLeastFavourable(best) => vec![not_least_favourable(&self.proof, best)],
            Verdict::Undecided => vec![
                format!("Undecided: the gap is wider than the tolerance of {}. {subject} has a worst case of {worst}.", exact(self.tolerance)),
                match self.weak_priors {
                    true => "The priors given are too weak a proof. Leave them out, and the solver's show that the rule is minimax.",
                    false => obstacle(&self.attempts),
                }
                .into(),
            ],
        }
    }

    /// What the rule saves in the worst case against the usual estimates.
    fn savings(&self) -> Option<String> {
        let against = |name: &str, risk: f64| match 1.0 - self.worst.risk / risk {
            saved if saved < LEAST_SAVING || saved.is_nan() => None,
            _ if risk.is_infinite() => Some(format!("finite, where that of {name} is infinite")),
            saved => Some(format!("{} below that of {name} ({})", percent(saved), short(risk))),
        };
        let [raw, mle] = self.usual;
        let clipped = mle.filter(|_| self.problem.range() != self.problem.model.family.parameters());
        let parts = [
            raw.and_then(|risk| against("the raw estimate", risk)),
            clipped.and_then(|risk| against("the MLE clipped to the range", risk)),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        (!parts.is_empty()).then(|| format!("The rule's worst case is {}.", parts.join(", and ")))
    }
}

/// Where the minimax risk lies.
pub(in crate::command) fn bracket_in_words(risk: Bracket, worst: Worst) -> String {
    let by_search = if worst.by_search { " The upper end was found by search." } else { "" };
    format!("The minimax risk lies {} (a relative gap of {}).{by_search}", risk.describe(), digits(risk.gap(), 2))
}

/// The verdict on a rule whose worst case another betters.
pub(in crate::command) fn not_minimax(subject: &str, worst: Worst, best: f64) -> String {
    let excess = Some(worst.risk / best - 1.0).filter(|excess| excess.is_finite()).map_or("far".into(), percent);
    let (worst, best) = (worst.describe(), short(best));
    format!(
        "{subject} is not minimax: its worst case is {excess} too high, being {worst}. The minimax rule's is {best}."
    )
}

/// The verdict on priors whose Bayes risk others pass.
pub(in crate::command) fn not_least_favourable(proof: &Proof, best: f64) -> String {
    let which = if let Proof::Prior { .. } = proof { "prior" } else { "sequence" };
    let (shortfall, best) = (percent(1.0 - proof.bound() / best), short(best));
    format!("The {which} is not least favourable: its Bayes risk is {shortfall} too low. Others reach {best}.")
}

/// Where the lower end comes from. `closed` says that the proof is least favourable.
pub(in crate::command) fn proof_in_words(proof: &Proof, closed: bool, lower: f64) -> String {
    let lower = short(lower);
    match proof {
        Proof::Prior { prior, .. } if closed => {
            format!(
                "The least favourable prior is {}: under it, no rule's average risk is below {lower}.",
                prior.brief()
            )
        }
        Proof::Prior { prior, .. } => format!("The lower end is the Bayes risk of {}.", prior.brief()),
        Proof::Sequence { terms, .. } if terms.len() == 1 => {
            format!("The sequence does not climb: the lower end is the Bayes risk of {}.", terms[0].prior.brief())
        }
        Proof::Sequence { terms, .. } => {
            let kind = if closed { "a least favourable sequence of" } else { "a sequence of" };
            format!(
                "No rule's worst case is below the Bayes risks of {kind} {} priors, which climb to {lower}.",
                terms.len()
            )
        }
    }
}

/// Why the attempt that came closest left the bracket open.
fn obstacle(attempts: &[Attempt]) -> &'static str {
    let Some(closest) = attempts.iter().rev().min_by(|a, b| a.gap.total_cmp(&b.gap)) else { return "" };
    match (closest.method, closest.stop) {
        (_, Stop::Converged) => {
            "The rule's worst case is too near the tolerance to call. Give a larger or a smaller --tol."
        }
        (Method::Steps, _) => {
            "The loss is not convex, so the rule is found in small steps, which limits the precision. Give a larger --tol."
        }
        (Method::RoundedCorners, _) => {
            "The loss has a corner, and is not straight on both sides of a monotone target, which limits the precision."
        }
        (Method::ConjugateSequence | Method::WiderRanges, _) => {
            "The range is open, and no sequence of priors that was tried came closer to a rule. A closed --range helps."
        }
        (_, Stop::WorkLimit) => "The search reached its limit of work. Narrow the --range, or give a larger --tol.",
        (_, Stop::Rounding) => {
            "Rounding errors are as large as the gap. Give a larger --tol, or shift a range that is far from 0 for its width."
        }
        (Method::Grid, Stop::Quadrature) => {
            "For this model and loss the prior lies on a grid, which limits the precision. Give a larger --tol."
        }
        (_, Stop::Quadrature) => {
            "The rule or the loss turns too sharply for the finest quadrature, as it does with abs or max. Give a larger --tol."
        }
        (_, Stop::Stalled) => {
            "The solver's steps gained no more. That happens when the risk changes across the range by many powers of ten."
        }
    }
}
