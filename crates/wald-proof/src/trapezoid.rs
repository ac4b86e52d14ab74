//! A grid on which sums stand for the normal's integrals, and a bound on their error.

use crate::lattice::{Lattice, Work};
use crate::rule::Rule;
use crate::{Interval, Problem, Result};

/// A bound on the posterior variance of T, at every real y.
///
/// (3) E(T − c)₊² rises with y, and E(T − c)₋² falls. So between two points the variance is at most the sum of their
/// E(T − c)² for any c, and past the last it is at most the last one's about the range's end.
fn most_variance(problem: &Problem, atoms: &[(f64, f64)], work: &Work) -> Result<f64> {
    let error = problem.standard_error(0.0).low;
    let rule = Rule::new(Lattice::of_step(problem, work, 0.25 * error)?, atoms)?;
    let first = rule.lattice.near(problem.low - 3.0 * error);
    let last = rule.lattice.near(problem.high + 3.0 * error);
    let between = |i: i64| {
        let c = problem.low + rule.error(i, problem.low).high;
        rule.spread(i, c) + rule.spread(i + 1, c)
    };
    let bounds = (first..last).map(between).chain([rule.spread(first, problem.low), rule.spread(last, problem.high)]);
    // Nothing within a range of width W has a variance above W²/4.
    Ok(bounds.fold(0.0, |most, bound| bound.high.max(most)).min((problem.width().square() * 0.25).high))
}

/// The grid, and a bound on how far E(δ − θ)² is from h times its sum over the grid, at every θ in the range.
///
/// (4) If the variance is at most v, then δ is analytic within s of the real line for any s ≤ σ²/√v, and is there within
/// 2√v of a value in the range. The trapezoid rule then errs by at most 2 e^{s²/2σ²} (W + 2√v)²/(e^{2πs/h} − 1).
pub(crate) fn grid<'a>(problem: &'a Problem, atoms: &[(f64, f64)], work: &'a Work) -> Result<(Lattice<'a>, Interval)> {
    let (sd, error) = (Interval::from(most_variance(problem, atoms, work)?).sqrt(), problem.standard_error(0.0));
    let strip = Interval::from((error.square() / sd).low.min(4.0 * error.low));
    let growth = (strip / error).square() * 0.5;
    let two_pi = Interval { low: std::f64::consts::TAU, high: std::f64::consts::TAU.next_up() };
    let step = (two_pi * strip / (growth + 43.0 + problem.contrast().ln())).low.min(0.5 * error.low);
    let bound = growth.exp() * (problem.width() + sd * 2.0).square() * 2.0 / ((two_pi * strip / step).exp() - 1.0);
    Ok((Lattice::of_step(problem, work, step)?, bound.plus_or_minus()))
}
