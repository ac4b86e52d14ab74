//! The least size that meets a goal.

use crate::Result;

/// A value within this share of its goal meets it, since it is known no better.
pub(super) const ROUNDING: f64 = 1e-10;
/// A slighter fall between two sizes is a plateau, and no guide to the next.
const LEAST_POWER: f64 = 1e-3;

/// How a criterion falls with n.
#[derive(Clone, Copy)]
pub(super) struct Fall {
    /// It is about a multiple of n^−`power`.
    pub power: f64,
    /// The most by which a guess from that may multiply n.
    pub leap: f64,
}

impl Fall {
    /// A regret keeps close to its law.
    pub const REGRET: Self = Self { power: 0.5, leap: 1e6 };
    /// A risk may fall much faster, and be costly far past its goal.
    pub(crate) const RISK: Self = Self { power: 1.0, leap: 6.0 };
}

/// The least whole n up to `most` at which a falling function is at most `goal`, if there is one. The search starts
/// from `first`.
pub(super) fn least_size(
    mut value_at: impl FnMut(f64) -> Result<f64>,
    goal: f64,
    fall: Fall,
    first: f64,
    most: f64,
) -> Result<Option<f64>> {
    let (mut too_small, mut enough) = (0.0, f64::INFINITY);
    let (mut n, mut power, mut last) = (first.round().clamp(1.0, most), fall.power, None::<(f64, f64)>);
    for step in 1.. {
        let value = value_at(n)?;
        *(if value <= goal * (1.0 + ROUNDING) { &mut enough } else { &mut too_small }) = n;
        if enough - too_small <= 1f64.max(2.0 * f64::EPSILON * n) || too_small >= most {
            break;
        }
        let slope = last.map(|(before, earlier)| (earlier / value).ln() / (n / before).ln());
        power = slope.filter(|slope| slope.is_finite() && *slope > LEAST_POWER).unwrap_or(power);
        last = Some((n, value));
        // Guesses that have not closed the bracket in a few steps alternate with halving it.
        let guess = match step > 6 && step % 2 == 0 && enough.is_finite() || !value.is_normal() {
            true if enough.is_finite() => (too_small.max(0.25) * enough).sqrt(),
            true => 6.0 * n,
            false => (n * (value / goal).powf(1.0 / power)).min(fall.leap * n),
        };
        let gap = 1f64.max(f64::EPSILON * n);
        n = guess.ceil().min(enough - gap).max(too_small + gap).min(most);
    }
    Ok(enough.is_finite().then_some(enough))
}
