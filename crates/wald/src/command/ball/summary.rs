//! The results for many means, in an analyst's words.

use super::{BallComparison, BallMinimax};
use crate::command::minimax::summary::{bracket_in_words, not_least_favourable, not_minimax, proof_in_words};
use crate::command::problem::Describe;
use crate::command::risk::summary::rules_in_words;
use crate::words::{exact, percent, short};
use crate::{Prior, Verdict};

const LENGTHS: &str = "Here theta and x are the lengths of vectors, and an estimate points along the observation.";

impl BallComparison {
    /// The findings, as sentences.
    pub fn summary(&self) -> Vec<String> {
        let mut lines = vec![format!("Risk of estimating {}.", self.ball), LENGTHS.into()];
        lines.extend(rules_in_words(&self.rules, self.ball.range, self.prior.as_ref(), self.converged));
        lines
    }
}

impl BallMinimax {
    /// The findings, as sentences.
    pub fn summary(&self) -> Vec<String> {
        let closed = self.verdict == Verdict::Minimax || !self.claimed_proof && self.converged();
        let mut lines = vec![
            format!("Estimating {}.", self.ball),
            bracket_in_words(self.risk, self.worst),
            self.verdict_in_words(),
            proof_in_words(&self.proof, closed, self.risk.lower),
        ];
        lines.push(match self.prior() {
            Some(Prior::Law(crate::Law::Normal { .. })) | None => "Each normal prior is that of every mean.".into(),
            _ => "Each point is the radius of a sphere, on which theta is uniform.".into(),
        });
        if self.verdict == Verdict::Minimax {
            lines.extend(self.against_others());
        }
        lines
    }

    fn verdict_in_words(&self) -> String {
        let subject = match &self.claimed_rule {
            Some(text) => format!("The rule `{text}`"),
            None if self.ball.range.is_bounded() => "The Bayes rule for the least favourable prior".into(),
            None => "The raw estimate".into(),
        };
        match self.verdict {
            Verdict::NotMinimax(best) => not_minimax(&subject, self.worst, best),
            Verdict::NotLeastFavourable(best) => not_least_favourable(&self.proof, best),
            Verdict::Undecided => format!(
                "Undecided: the gap is wider than the tolerance of {}. {subject} has a worst case of {}. {}",
                exact(self.tolerance),
                self.worst.describe(),
                if self.claimed_proof {
                    "Leave the priors out, or give a larger --tol."
                } else {
                    "Give a larger --tol."
                }
            ),
            _ => format!(
                "{subject} is minimax to within the tolerance: whatever theta is, its summed squared error is at most {} \
                 on average.{}",
                short(self.worst.risk),
                if self.is_unique() { " No other rule is." } else { "" }
            ),
        }
    }

    /// What dominates the rule, or what it saves against the usual ones.
    fn against_others(&self) -> Option<String> {
        let raw = self.ball.raw_risk();
        let dominated = |origin: f64| {
            format!(
                "Yet it is dominated: `stein_plus` has a lower risk at every theta, down to {} against {} at the \
                 origin, and so is minimax too.",
                short(origin),
                short(raw)
            )
        };
        let saving = |risk: f64| format!("{} below", percent((1.0 - self.worst.risk / risk).max(0.0)));
        let savings = |clipped: f64| {
            format!(
                "The rule's worst case is {} that of the raw estimate ({}), and {} that of the MLE clipped to the range ({}).",
                saving(raw),
                short(raw),
                saving(clipped),
                short(clipped)
            )
        };
        self.stein_at_origin.map(dominated).or(self.clipped.map(savings))
    }
}
