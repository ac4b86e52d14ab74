//! Proves a bracket on a minimax risk: a prior's Bayes risk from below, and its Bayes rule's worst case from above.
//!
//! It shares no code with the solver, and trusts only that `+`, `−`, `×`, `÷` and `√` round as IEEE 754 says. Plain
//! floating point only chooses where to look, and any choice gives a true bracket. docs/theory.md derives the bounds that
//! the comments number (1) to (6).
//!
//! Read the modules in the order in which they are declared.

#![warn(missing_docs)]
#![forbid(unsafe_code)]

mod interval;

mod problem;

mod lattice;

mod rule;

mod trapezoid;

mod bernstein;

mod risk;

mod beta;

mod saved;

pub use interval::Interval;
pub use problem::{Loss, Model, Prior, Problem};
pub use saved::read;

/// Why there is no proof.
#[derive(Debug, Clone, PartialEq)]
pub enum Error {
    /// The problem is outside what can be proved, or its file is damaged.
    Refused(String),
    /// The proof would take more work than its limit.
    TooLarge,
    /// The caller stopped it.
    Stopped,
}

/// The result of anything that can fail.
pub type Result<T> = std::result::Result<T, Error>;

fn require(holds: bool, reason: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Refused(reason.into())) }
}

/// What is proved of a prior and its exact Bayes rule.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Proof {
    /// Holds the prior's Bayes risk, which no rule's worst case is below.
    pub bayes_risk: Interval,
    /// At no θ in the range is the rule's risk above this.
    pub worst_case: f64,
}

/// Proves the bracket. `stopped` is asked from time to time whether to give up.
pub fn prove(problem: &Problem, prior: &Prior, stopped: &dyn Fn() -> bool) -> Result<Proof> {
    problem.check(prior)?;
    let work = lattice::Work::new(stopped);
    match prior {
        // The rule is the one possible value, and makes no error.
        _ if problem.low == problem.high => Ok(Proof { bayes_risk: 0.0.into(), worst_case: 0.0 }),
        &Prior::Beta(alpha, beta) => Ok(beta::prove(problem, alpha, beta)),
        Prior::Atoms(atoms) => {
            let risk = risk::Risk::new(problem, atoms, &work)?;
            let bayes_risk = risk.average(atoms)?;
            Ok(Proof { bayes_risk, worst_case: risk.supremum(bayes_risk.high)? })
        }
    }
}
