//! A learnt prior within a range.

use crate::{Interval, Law};

/// A mass beyond an end that is less than this is simply cut off.
const NEGLIGIBLE_MASS: f64 = 1e-6;

/// The laws, with point masses that put back on each end of a range what truncation will cut off there. Truncation
/// alone would all but remove units that crowd an end, and were fitted a little outside it.
pub(super) fn censored(mut laws: Vec<(f64, Law)>, range: Interval) -> Vec<(f64, Law)> {
    let beyond = |&(weight, law): &(f64, Law)| match law {
        Law::Point(_) => [0.0; 2],
        _ => [weight * law.tails(range.low).below, weight * law.tails(range.high).above],
    };
    let masses = laws.iter().map(beyond).fold([0.0; 2], |sum, mass| [sum[0] + mass[0], sum[1] + mass[1]]);
    let mut total = 1.0;
    for (mass, end) in masses.into_iter().zip([range.low, range.high]).filter(|(mass, _)| *mass > NEGLIGIBLE_MASS) {
        total += mass;
        match laws.iter_mut().find(|(_, law)| *law == Law::Point(end)) {
            Some((weight, _)) => *weight += mass,
            None => laws.push((mass, Law::Point(end))),
        }
    }
    laws.into_iter().map(|(weight, law)| (weight / total, law)).collect()
}
