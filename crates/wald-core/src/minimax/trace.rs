//! What was tried, and why it ended.

use super::Saddle;
use crate::solver::Stop;

/// A way to find a minimax rule or its proof.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// A least favourable prior that is known in closed form.
    Formula,
    /// The solver, on point masses that move.
    PointMasses,
    /// The solver, on point masses at fixed places.
    Grid,
    /// A barrier method on the rule's own values, under a pinball loss.
    Barrier,
    /// The solver, on a convex loss with its corners rounded.
    RoundedCorners,
    /// Rules of steps, which may randomise, under a loss that is not convex.
    Steps,
    /// Conjugate priors whose Bayes risks climb, and the rules that they tend to.
    ConjugateSequence,
    /// Ever wider closed ranges.
    WiderRanges,
}

/// One use of a method.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Attempt {
    /// The method.
    pub method: Method,
    /// The relative gap that it left.
    pub gap: f64,
    /// Why it ended.
    pub stop: Stop,
}

/// The attempts on one problem, in order.
pub(super) struct Trace {
    pub tolerance: f64,
    pub attempts: Vec<Attempt>,
}

impl Trace {
    pub fn new(tolerance: f64) -> Self {
        Self { tolerance, attempts: Vec::new() }
    }

    /// Notes what a method found, and why it stopped if that is not enough.
    pub fn note(&mut self, method: Method, (saddle, stop): (Saddle, Stop)) -> Saddle {
        let gap = saddle.bracket().gap();
        let stop = match stop {
            _ if gap <= self.tolerance => Stop::Converged,
            // The allowance for numerical error is then what keeps the bracket open.
            Stop::Converged => Stop::Rounding,
            stop => stop,
        };
        self.attempts.push(Attempt { method, gap, stop });
        saddle
    }
}

/// Why a search that has only a limit on its work stopped short.
pub(super) fn shortfall(monitor: &crate::Monitor) -> Stop {
    if monitor.afford(0) { Stop::Stalled } else { Stop::WorkLimit }
}
