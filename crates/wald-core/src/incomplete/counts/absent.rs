//! Signs that a column is not the complete counts that its model takes it for.

use crate::numeric::special::ln_gamma;
use crate::numeric::vector::round;
use crate::numeric::{largest, smallest};
use crate::posterior::Sample;

/// The log likelihood ratio past which small counts are absent beyond doubt.
const BEYOND_DOUBT: f64 = 10.0;
/// A binomial row is like a Poisson one while no more than this share of its trials succeed.
const RARE: f64 = 0.25;
/// Counts grow in proportion to their size, and rates not at all. A power that is surely below this is a rate's.
const LEAST_GROWTH: f64 = 0.3;
/// The standard errors that make that sure, and the rows that give a standard error to trust.
const SURE: f64 = 3.0;
const FEWEST_FOR_GROWTH: f64 = 6.0;

/// The low end of a table's counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SmallCounts {
    /// The smallest count above 0.
    pub least: f64,
    /// Whether any count is 0.
    pub zeros: bool,
    /// The log likelihood ratio for counts just under `least` having been left out.
    pub evidence: f64,
}

impl SmallCounts {
    /// Looks at Poisson counts, or with `trials` at binomial ones. `blanks` says whether any count is missing.
    ///
    /// Whatever the prior and the exposures, Poisson counts have a histogram f for which k! f(k) is log-convex. Take
    /// three windows of width √m: one just under the least count m, and two from m up. Their expected contents obey
    /// under × second ≥ c × first², and yet the window under m is empty.
    pub fn of(sample: &Sample, frequency: Option<&[f64]>, trials: bool, blanks: bool) -> Self {
        let rows = || {
            let all = (0..sample.len())
                .map(|row| (sample.x[row].floor(), sample.size[row], frequency.map_or(1.0, |f| f[row])));
            all.filter(|&(x, size, times)| x >= 0.0 && size > 0.0 && times > 0.0)
        };
        let zeros = rows().any(|row| row.0 == 0.0);
        let positive = || rows().filter(|row| row.0 > 0.0);
        let least = if positive().any(|row| row.0 == 1.0) { 1.0 } else { smallest(positive().map(|row| row.0)) };
        let width = least.sqrt().ceil();
        let innocent = Self { least, zeros, evidence: 0.0 };
        if least.is_infinite() || zeros && least <= width {
            return innocent;
        }
        let (mut windows, mut moments) = ([0.0; 2], [0.0; 3]);
        let (mut successes, mut sizes) = (0.0, 0.0);
        for (x, size, times) in positive() {
            let excess = x - least;
            moments = [moments[0] + times, moments[1] + times * excess, moments[2] + times * excess * excess];
            if excess < 2.0 * width {
                windows[usize::from(excess >= width)] += times;
            }
            if excess < width {
                successes += times * x;
                sizes += times * size;
            }
        }
        let mean_excess = moments[1] / moments[0];
        let variance = moments[2] / moments[0] - mean_excess * mean_excess;
        // Counts that vary less than Poisson ones lack a lower tail by nature.
        let too_even = least > 1.0 && !blanks && variance < least + mean_excess;
        if windows[1] == 0.0 || too_even || trials && successes > RARE * sizes {
            return innocent;
        }
        let log_c = 2.0 * ln_gamma(least + 1.0) - ln_gamma(least - width + 1.0) - ln_gamma(least + width + 1.0);
        Self { evidence: empty_window(windows, log_c.exp()), ..innocent }
    }

    /// Whether some were left out, beyond doubt.
    pub fn are_absent(&self) -> bool {
        self.evidence > BEYOND_DOUBT
    }

    /// Whether there are none at all, or none but zeros.
    pub fn are_unseen(&self) -> bool {
        self.least.is_finite() && (!self.zeros || self.least > 2.0)
    }
}

/// The log likelihood ratio of free shares for the windows, against shares in the proportions c/r, 1 and r.
fn empty_window([first, second]: [f64; 2], c: f64) -> f64 {
    let total = first + second;
    let share = second / total;
    // The best r solves (1 − share) r² − share r − c (1 + share) = 0.
    let r = (share + (share * share + 4.0 * c * (1.0 - share * share)).sqrt()) / (2.0 * (1.0 - share));
    let free = first * (1.0 - share).ln() + second * share.ln();
    free + total * (c / r + 1.0 + r).ln() - second * r.ln()
}

/// A row that is not whole, if the values are rates and not fractional counts: either none is above 1, or most are
/// fractional and they do not grow with their size.
pub fn rate_among_counts(sample: &Sample) -> Option<usize> {
    let is_fractional = |x: f64| (x - round(x)).abs() > 0.0;
    if vectorised!(sample.x.iter().filter(|x| is_fractional(**x)).count()) == 0 {
        return None;
    }
    let first = sample.x.iter().position(|x| is_fractional(*x))?;
    if largest(sample.x.iter().copied()) <= 1.0 {
        return Some(first);
    }
    let rows = || sample.x.iter().zip(&sample.size).filter(|(x, size)| **x > 0.0 && **size > 0.0);
    let count = rows().count() as f64;
    let fractional = rows().filter(|(x, _)| is_fractional(**x)).count() as f64;
    if count < FEWEST_FOR_GROWTH || fractional < 0.5 * count {
        return None;
    }
    let mean_value = rows().map(|(x, _)| x.ln()).sum::<f64>() / count;
    let mean_size = rows().map(|(_, size)| size.ln()).sum::<f64>() / count;
    let (mut values, mut both, mut sizes) = (0.0, 0.0, 0.0);
    for (x, size) in rows() {
        let (value, size) = (x.ln() - mean_value, size.ln() - mean_size);
        values += value * value;
        both += value * size;
        sizes += size * size;
    }
    // Rare events are mostly 0 or 1 at any size, so that those above 0 hardly grow either.
    let rare = (sample.x.iter().filter(|x| **x == 0.0).count() as f64) > count;
    let growth = both / sizes;
    let error = ((values - growth * both).max(0.0) / (count - 2.0) / sizes).sqrt();
    (!rare && growth + SURE * error < LEAST_GROWTH).then_some(first)
}
