//! Decisions among finitely many actions: Bayes actions, the risks of rules, and minimax rules that may randomise.
//!
//! A rule is a [`Steps`] whose actions are places in the list, counted from 0.

mod bayes;
mod choice;
mod partition;
mod piecewise;
mod rows;
mod saddle;
mod shares;
mod survey;
mod tidy;

pub use crate::rule::Steps;
pub use choice::Choice;
pub use rows::{Decisions, decide_each};
pub use saddle::Minimax;
pub use shares::learn_shares;

use crate::expression::{Expr, scan};
use crate::numeric::sorted;
use crate::words::short;
use crate::{Function, Interval, Result};

/// The most actions in one problem.
pub(crate) const MOST_ACTIONS: usize = 100;

/// Expected losses that differ by less than this share are tied, and the first action is taken.
const TIED: f64 = 1e-14;

/// Something that can be done, and what it costs.
#[derive(Debug, Clone)]
pub struct Action {
    /// What it is called.
    pub name: String,
    /// Its loss, in θ. For a table, the variables from [`Self::FIRST_COLUMN`] on are each unit's own numbers.
    pub loss: Function,
}

impl Action {
    /// The variable that stands for the first of a table's columns.
    pub const FIRST_COLUMN: usize = 2;

    /// Refuses a list that leaves nothing to decide, or whose names do not tell its actions apart.
    pub fn check_list(actions: &[Self]) -> Result<()> {
        require!(actions.len() > 1, "one action leaves nothing to decide; give two or more");
        require!(
            actions.len() <= MOST_ACTIONS,
            Limit: "{} actions are more than the limit of {MOST_ACTIONS}; estimate a number under a loss instead",
            actions.len()
        );
        for (place, action) in actions.iter().enumerate() {
            let name = &action.name;
            let is_new = actions[..place].iter().all(|other| other.name != *name);
            require!(is_new, "two actions are named `{name}`; give each its own name");
        }
        Ok(())
    }

    /// Refuses a loss that is negative or undefined at any of these θ. `loss` is the action's, in θ alone.
    fn check_at(&self, loss: &Expr, thetas: &[f64]) -> Result<()> {
        /// Past this, an expression may be undefined only because its parts have overflowed.
        const MODERATE: f64 = 1e2;
        let nearest = thetas.iter().fold(f64::INFINITY, |least, theta| theta.abs().min(least));
        let is_fault = |&(theta, value): &(f64, f64)| {
            value < -rounding(theta) || value.is_nan() && theta.abs() < MODERATE * (1.0 + nearest)
        };
        let faults = thetas.iter().copied().zip(loss.over(thetas, &[0.0])).filter(is_fault);
        match faults.min_by(|a, b| a.0.abs().ln().abs().total_cmp(&b.0.abs().ln().abs())) {
            Some((theta, value)) => Err(self.fault(theta, value)),
            None => Ok(()),
        }
    }

    /// The same over a range, in which the loss has these landmarks.
    fn check_on(&self, loss: &Expr, range: Interval, landmarks: &[f64]) -> Result<()> {
        let between = landmarks.windows(2).map(|pair| 0.5 * (pair[0] + pair[1]));
        self.check_at(loss, &sorted(scan(range, 4).into_iter().chain(between).collect()))
    }

    /// The refusal of a loss that has this value at θ.
    fn fault(&self, theta: f64, value: f64) -> crate::Error {
        let (fault, remedy) = match value.is_nan() {
            true => ("is not a number", "correct it, or give a range that avoids this"),
            false => ("is negative", "a loss must be 0 or more, so give the shortfall from the best action"),
        };
        crate::Error::new(format!(
            "the loss of `{}`, {}, {fault} at theta = {}; {remedy}",
            self.name,
            self.loss,
            short(theta)
        ))
    }
}

/// How far below 0 rounding may leave a loss at θ.
fn rounding(theta: f64) -> f64 {
    1e-12 * (1.0 + theta * theta).min(1e4)
}
