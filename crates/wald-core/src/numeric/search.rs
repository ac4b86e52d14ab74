//! Roots and minima in one variable.

use super::interval::Interval;

/// The work of a typical step, in which f is a special function.
const STEP: usize = 400;

/// A root of f between two (place, value) pairs of opposite sign, to `tolerance` or the last digit.
///
/// This is false position with the Anderson–Björck correction, and a halving whenever that stalls.
pub fn root_between(mut f: impl FnMut(f64) -> f64, mut a: (f64, f64), mut b: (f64, f64), tolerance: f64) -> f64 {
    if a.1 == 0.0 {
        return a.0;
    }
    let mut checkpoint = f64::INFINITY;
    for step in 0..400 {
        let width = (b.0 - a.0).abs();
        let least = tolerance.max(f64::EPSILON * b.0.abs());
        if b.1 == 0.0 || width <= least {
            break;
        }
        let stalled = step % 4 == 3 && width > 0.3 * std::mem::replace(&mut checkpoint, width);
        let share = b.1 / (b.1 - a.1);
        let share = if stalled || !(a.1 - b.1).is_finite() { 0.5 } else { share };
        let margin = 0.5 * least / width;
        let x = b.0 + share.max(margin).min(1.0 - margin) * (a.0 - b.0);
        super::work::count(STEP);
        let value = f(x);
        if (value > 0.0) == (b.1 > 0.0) {
            let damping = 1.0 - value / b.1;
            a.1 *= if damping > 0.0 { damping } else { 0.5 };
        } else {
            a = b;
        }
        b = (x, value);
    }
    b.0
}

/// The root of a rising function, bracketed by growing steps from `start`. It is infinite if f keeps one sign.
pub(crate) fn rising_root(f: impl FnMut(f64) -> f64, start: f64, step: f64, tolerance: f64) -> f64 {
    rising_root_within(1e300, f, start, step, tolerance)
}

/// The same, for a root that is as good as infinite if its size is past `limit`.
pub(crate) fn rising_root_within(
    limit: f64,
    mut f: impl FnMut(f64) -> f64,
    start: f64,
    step: f64,
    tolerance: f64,
) -> f64 {
    let mut near = (start, f(start));
    let mut step = if near.1 > 0.0 { -step } else { step };
    while near.1 != 0.0 && near.0 * step.signum() < limit && step != 0.0 {
        let place = (near.0 + step).clamp(-limit, limit);
        let far = (place, f(place));
        if (far.1 > 0.0) != (near.1 > 0.0) || far.1 == 0.0 {
            return root_between(f, near, far, tolerance);
        }
        (near, step) = (far, 3.0 * step);
    }
    if near.1 == 0.0 || step == 0.0 { near.0 } else { f64::INFINITY.copysign(step) }
}

/// A search for the root of a rising function, by steps such as Newton's that are kept inside a bracket.
#[derive(Clone, Copy)]
pub(crate) struct Newton {
    pub place: f64,
    pub bracket: Interval,
    /// The longest step that may be taken.
    pub reach: f64,
    /// The length of the last step. It is infinite if that was refused.
    pub last_step: f64,
}

impl Newton {
    /// Each step must be under this share of the last. At a flat root they would only creep.
    const SHRINKING: f64 = 0.6;

    #[inline(always)]
    pub fn new(place: f64, bracket: Interval, reach: f64) -> Self {
        Self { place, bracket, reach, last_step: f64::INFINITY }
    }

    /// The search after a step from a place where the function has this value. A step that is too long, or leaves the
    /// bracket, gives way to a halving, or to a growing stride while the bracket is open. It has no branch, so searches
    /// can run side by side in a vector.
    #[inline(always)]
    pub fn after(self, value: f64, step: f64) -> Self {
        let Self { place, bracket, reach, last_step } = self;
        let (low, high) = if value < 0.0 { (place, bracket.high) } else { (bracket.low, place) };
        let short = (step.abs() <= reach) & (step.abs() < Self::SHRINKING * last_step);
        let (trusted, closed) = (short & (low <= place + step) & (place + step <= high), high - low < f64::INFINITY);
        let fallback = if closed { 0.5 * (low + high) } else { place - reach.copysign(value) };
        Self {
            place: if trusted { place + step } else { fallback },
            bracket: Interval { low, high },
            reach: if trusted { reach } else { 2.0 * reach },
            last_step: if trusted { step.abs() } else { f64::INFINITY },
        }
    }
}

/// The root of a rising function, by Halley's steps of at most `reach`. `f` gives the value and its first two
/// derivatives; with 0 for the second, the steps are Newton's.
///
/// The search ends when `is_fine` accepts a place and its step with the value there. It is `None` if none is.
pub fn halley(
    mut f: impl FnMut(f64) -> [f64; 3],
    start: f64,
    reach: f64,
    is_fine: impl Fn((f64, f64), f64) -> bool,
) -> Option<f64> {
    let mut search = Newton::new(start, Interval::LINE, reach);
    for _ in 0..40 {
        let [value, slope, curvature] = f(search.place);
        let newton = -value / slope;
        let step = newton / (1.0 + 0.5 * newton * curvature / slope).clamp(0.5, 2.0);
        let next = search.after(value, step);
        if value.is_nan() {
            return None;
        } else if step.abs() <= search.reach
            && next.bracket.contains(search.place + step)
            && is_fine((search.place, step), value)
        {
            return Some(search.place + step);
        }
        search = next;
    }
    None
}

/// What [`halley`] needs to find a quantile: the log of a tail over its goal, with two derivatives, from the tail, the
/// density and the density's slope. `side` is 1 for the lower tail and −1 for the upper, so that the log rises.
pub(crate) fn tail_miss([tail, density, slope]: [f64; 3], goal: f64, side: f64) -> [f64; 3] {
    [side * (tail / goal).ln(), density / tail, slope / tail - side * (density / tail).powi(2)]
}

/// A local minimum of f inside `low..high` as (place, value), from a point `best` that is no higher than the ends.
///
/// It steps to the vertex of a parabola through the three best points, or else by golden section.
pub(crate) fn minimum_between(
    mut f: impl FnMut(f64) -> f64,
    (mut low, mut high): (f64, f64),
    mut best: (f64, f64),
    tolerance: f64,
) -> (f64, f64) {
    let (mut second, mut third) = (best, best);
    let (mut last, mut before_last) = (0.0f64, 0.0f64);
    for _ in 0..200 {
        let least = tolerance.max(2.0 * f64::EPSILON * best.0.abs());
        let longer = if best.0 - low > high - best.0 { low - best.0 } else { high - best.0 };
        if longer.abs() <= 2.0 * least {
            break;
        }
        let (p, q) = (second.0 - best.0, third.0 - best.0);
        let (rise_p, rise_q) = (second.1 - best.1, third.1 - best.1);
        let vertex = 0.5 * (rise_p * q * q - rise_q * p * p) / (rise_p * q - rise_q * p);
        let inside = low + least < best.0 + vertex && best.0 + vertex < high - least;
        (before_last, last) =
            if inside && vertex.abs() < 0.5 * before_last.abs() { (last, vertex) } else { (longer, 0.382 * longer) };
        let x = best.0 + if last.abs() < least { least.copysign(longer) } else { last };
        super::work::count(STEP);
        let trial = (x, f(x));
        let improves = trial.1 <= best.1;
        let outer = if improves { best.0 } else { x };
        *(if (x > best.0) == improves { &mut low } else { &mut high }) = outer;
        if improves {
            (third, second, best) = (second, best, trial);
        } else if trial.1 <= second.1 || second == best {
            (third, second) = (second, trial);
        } else if trial.1 <= third.1 || third == best || third == second {
            third = trial;
        }
    }
    best
}
