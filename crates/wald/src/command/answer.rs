//! The one way from a request that reads no table to its result, for every front end.

use super::*;
use crate::{Estimator, Request, Result};
use serde_json::Value;

/// The result of any command that reads no table.
#[allow(missing_docs, reason = "each is the result of the function of that name")]
#[allow(clippy::large_enum_variant, reason = "a call makes only one")]
pub enum Answer {
    Risk(Comparison),
    ActionRisk(ActionRisks),
    BallRisk(BallComparison),
    Minimax(Minimax),
    ActionMinimax(ActionMinimax),
    BallMinimax(BallMinimax),
    Design(Design),
    Combine(Combination),
    Verify(Verification),
}

impl Request {
    /// The result of a command that reads no table.
    ///
    /// ```
    /// let options = wald::Options { dim: Some(5.0), ..Default::default() };
    /// let answer = wald::Request::Minimax { model: "normal(1)".into(), options }.answer()?;
    /// assert!(answer.converged() && answer.to_json()["risk"]["upper"] == 5.0);
    /// # Ok::<(), wald::Error>(())
    /// ```
    pub fn answer(&self) -> Result<Answer> {
        match self {
            Self::Risk { model, options } => match options.dim {
                _ if options.has_actions() => action_risk(model, options).map(Answer::ActionRisk),
                Some(_) => ball_risk(model, options).map(Answer::BallRisk),
                None => risk(model, options).map(Answer::Risk),
            },
            Self::Minimax { model, options } => match options.dim {
                _ if options.has_actions() => action_minimax(model, options).map(Answer::ActionMinimax),
                Some(_) => ball_minimax(model, options).map(Answer::BallMinimax),
                None => minimax(model, options).map(Answer::Minimax),
            },
            Self::Design { model, options } => design(model, options).map(Answer::Design),
            Self::Combine { estimates, options } => combine(estimates, options).map(Answer::Combine),
            Self::Verify { file, options } => verify(file, options).map(Answer::Verify),
            Self::Estimate { .. } | Self::Choose { .. } => refuse!("this command reads a table, so it needs a plan"),
        }
    }
}

/// Calls a method that every kind of result has.
macro_rules! of_any {
    ($answer:ident.$method:ident()) => {
        match $answer {
            Self::Risk(result) => result.$method(),
            Self::ActionRisk(result) => result.$method(),
            Self::BallRisk(result) => result.$method(),
            Self::Minimax(result) => result.$method(),
            Self::ActionMinimax(result) => result.$method(),
            Self::BallMinimax(result) => result.$method(),
            Self::Design(result) => result.$method(),
            Self::Combine(result) => result.$method(),
            Self::Verify(result) => result.$method(),
        }
    };
}

impl Answer {
    /// The findings, as sentences.
    pub fn summary(&self) -> Vec<String> {
        of_any!(self.summary())
    }

    /// What `--json` prints.
    pub fn to_json(&self) -> Value {
        of_any!(self.to_json())
    }

    /// Whether the tolerance was reached.
    pub fn converged(&self) -> bool {
        match self {
            Self::Risk(Comparison { converged, .. })
            | Self::ActionRisk(ActionRisks { converged, .. })
            | Self::BallRisk(BallComparison { converged, .. })
            | Self::Combine(Combination { converged, .. }) => *converged,
            Self::Minimax(result) => result.converged(),
            Self::ActionMinimax(result) => result.converged(),
            Self::BallMinimax(result) => result.converged(),
            Self::Design(result) => result.converged(),
            Self::Verify(result) => result.converged(),
        }
    }

    /// The rule for one estimate that was found, if there is one.
    pub fn estimator(&self) -> Option<&Estimator> {
        let Self::Minimax(best) = self else { return None };
        (best.verdict != Verdict::Infinite).then_some(&best.rule)
    }

    /// What `--save` writes.
    pub fn to_save(&self) -> Result<Value> {
        match self {
            Self::Minimax(best) => best.to_save(),
            Self::ActionMinimax(best) => best.to_save(),
            Self::BallMinimax(best) => best.to_save(),
            _ => refuse!("this result has no prior or rule to save"),
        }
    }
}
