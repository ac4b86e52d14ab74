//! What a count that is only known to lie in an interval says about a conjugate component of the prior.
//!
//! The marginal probability of 0 has a kernel of its own. Each later count's is the one before times a ratio, which
//! for every family is (size + turn × k)/(k + 1) × (A + k δ)/(B + j δ), with δ the component's dispersion.

use crate::Interval;
use crate::learn::{BLOCK, Columns, Component, ConjugateForm, RowKernel, Terms};
use crate::numeric::vector::{exp, ln};

/// One less the probability of the counts below an open interval has too few digits when it is under this.
const TOO_FEW_DIGITS: f64 = 1e-7;
/// The interval's own probabilities then fall so fast that this many give their sum.
const TAIL_COUNTS: f64 = 32.0;
/// The log of a ratio that stands for 0, as it is past a binomial's trials.
const IMPOSSIBLE: f64 = -1e4;
/// Centres and spreads are held within this, so that no product overflows.
const FARTHEST: f64 = 200.0;

/// A log-probability with its derivatives, in the order of [`Terms`].
type Jet = [f64; 6];

/// The marginal likelihood of counts of which each kind but 0 lies in an interval.
pub(super) struct IntervalKernel(pub Vec<Interval>);

impl RowKernel for IntervalKernel {
    fn fill(&self, form: ConjugateForm, component: Component, columns: Columns, out: &mut Terms) {
        let Columns { x, size, shift, stretch, kind } = columns;
        let rows = x.len().min(BLOCK);
        let mut start = [0.0; BLOCK];
        (0..rows).for_each(|row| start[row] = if kind[row] == 0 { x[row] } else { 0.0 });
        out.fill(form, component, Columns { x: &start[..rows], ..columns });
        let hidden: Vec<usize> = (0..rows).filter(|&row| kind[row] != 0).collect();
        for rows in hidden.chunks(WIDTH) {
            let row = |i: usize| rows[i.min(rows.len() - 1)];
            let centre = std::array::from_fn(|i| component.centre + shift.get(row(i)).unwrap_or(&0.0));
            let spread = std::array::from_fn(|i| component.spread + stretch.get(row(i)).unwrap_or(&0.0));
            let zero = out.columns_mut().map(|column| std::array::from_fn(|i| column[row(i)]));
            let walk = Walk::new(form, zero, &centre, &spread, &std::array::from_fn(|i| size[row(i)]));
            let jets = walk.probabilities(&std::array::from_fn(|i| self.0[kind[row(i)] as usize - 1]));
            rows.iter().zip(jets).for_each(|(&row, jet)| out.set(row, jet));
        }
    }
}

/// Rows that walk up the counts together.
const WIDTH: usize = 16;
type Lanes = [f64; WIDTH];

/// The parts of each row's ratio.
struct Walk {
    /// The log-probability of 0.
    zero: [Lanes; 6],
    /// A and B, each with its two derivatives in the centre.
    above: [Lanes; 3],
    below: [Lanes; 3],
    size: Lanes,
    turn: f64,
    dispersion: Lanes,
}

impl Walk {
    fn new(form: ConjugateForm, zero: [Lanes; 6], centre: &Lanes, spread: &Lanes, size: &Lanes) -> Self {
        let turn = match form {
            ConjugateForm::Poisson => 0.0,
            ConjugateForm::Binomial => -1.0,
            _ => 1.0,
        };
        let blank = [0.0; WIDTH];
        let dispersion = spread.map(|spread| spread.min(FARTHEST).exp());
        let mut walk = Self { zero, above: [blank; 3], below: [blank; 3], size: *size, turn, dispersion };
        for i in 0..WIDTH {
            let odds_against = (-centre[i].clamp(-FARTHEST, FARTHEST)).exp();
            let p = 1.0 / (1.0 + odds_against);
            let q = odds_against * p;
            let (success, failure) = ([p, p * q, p * q * (q - p)], [q, -p * q, p * q * (p - q)]);
            let (above, below) = match form {
                ConjugateForm::Poisson => ([1.0, 0.0, 0.0], [1.0, -1.0, 1.0].map(|sign| sign * odds_against / size[i])),
                ConjugateForm::Binomial => (success, failure),
                _ => (failure, [1.0, 0.0, 0.0]),
            };
            for k in 0..3 {
                walk.above[k][i] = above[k];
                walk.below[k][i] = below[k];
            }
        }
        // A Poisson row's size is in B.
        Self { size: if form == ConjugateForm::Poisson { [1.0; WIDTH] } else { *size }, ..walk }
    }

    /// Each row's log-probability of its interval.
    fn probabilities(&self, intervals: &[Interval; WIDTH]) -> [Jet; WIDTH] {
        let is_open = |i: usize| intervals[i].high.is_infinite();
        let summed = |i: usize| if is_open(i) { Interval::new(0.0, intervals[i].low - 1.0) } else { intervals[i] };
        let sums = self.sums(&std::array::from_fn(summed));
        let is_faint = |i: usize| is_open(i) && -sums[i][0] < TOO_FEW_DIGITS;
        let tail = |i: usize| match is_faint(i) {
            true => Interval::new(intervals[i].low, intervals[i].low + TAIL_COUNTS),
            false => Interval::new(0.0, 0.0),
        };
        let tails = (0..WIDTH).any(is_faint).then(|| self.sums(&std::array::from_fn(tail)));
        std::array::from_fn(|i| match &tails {
            _ if intervals[i] == Interval::POSITIVE => [0.0; 6],
            Some(tails) if is_faint(i) => tails[i],
            _ if is_open(i) => complement(sums[i]),
            _ => sums[i],
        })
    }

    /// The same for bounded intervals. The sums are kept in units of the largest term so far.
    fn sums(&self, intervals: &[Interval; WIDTH]) -> [Jet; WIDTH] {
        let (low, high) = (intervals.map(|interval| interval.low), intervals.map(|interval| interval.high));
        let last = high.into_iter().fold(0.0, f64::max);
        let (mut jet, mut top, mut sums) = (self.zero, [f64::MIN; WIDTH], [[0.0; WIDTH]; 6]);
        vectorised!(for k in 0..=last as u32 {
            let k = f64::from(k);
            for i in 0..WIDTH {
                let (log, centre, spread) = (jet[0][i], jet[1][i], jet[2][i]);
                let inside = (low[i] <= k) & (k <= high[i]);
                let lesser = exp(-(log - top[i]).abs().min(700.0));
                let leads = inside & (log > top[i]);
                let kept = if leads { lesser } else { 1.0 };
                let weight = if leads {
                    1.0
                } else if inside {
                    lesser
                } else {
                    0.0
                };
                top[i] = if leads { log } else { top[i] };
                let seconds = [jet[3][i] + centre * centre, jet[4][i] + centre * spread, jet[5][i] + spread * spread];
                let terms = [1.0, centre, spread, seconds[0], seconds[1], seconds[2]];
                let ratio = self.log_ratio(i, k);
                for j in 0..6 {
                    sums[j][i] = kept * sums[j][i] + weight * terms[j];
                    jet[j][i] += ratio[j];
                }
            }
        });
        std::array::from_fn(|i| logarithm(top[i] + sums[0][i].ln(), [1, 2, 3, 4, 5].map(|j| sums[j][i] / sums[0][i])))
    }

    /// ln P(k + 1)/P(k).
    #[inline(always)]
    fn log_ratio(&self, i: usize, k: f64) -> Jet {
        let left = self.size[i] + self.turn * k;
        let above = factor(&self.above, i, k * self.dispersion[i]);
        let below = factor(&self.below, i, (left + self.turn.min(0.0)).max(0.0) * self.dispersion[i]);
        let ratio = left / (k + 1.0) * above[0] / below[0];
        let log = if ratio > 0.0 { ln(ratio) } else { IMPOSSIBLE };
        [log, above[1] - below[1], above[2] - below[2], above[3] - below[3], above[4] - below[4], above[5] - below[5]]
    }
}

/// A function of the centre plus a multiple of the dispersion, with the derivatives of its log.
#[inline(always)]
fn factor(of_centre: &[Lanes; 3], i: usize, of_spread: f64) -> Jet {
    let value = of_centre[0][i] + of_spread;
    let over = 1.0 / value;
    logarithm(value, [of_centre[1][i] * over, of_spread * over, of_centre[2][i] * over, 0.0, of_spread * over])
}

/// `value`, and the derivatives of ln f from those of f over f.
#[inline(always)]
fn logarithm(value: f64, [centre, spread, centres, both, spreads]: [f64; 5]) -> Jet {
    [value, centre, spread, centres - centre * centre, both - centre * spread, spreads - spread * spread]
}

/// ln(1 − P), from ln P.
fn complement([log, centre, spread, centres, both, spreads]: Jet) -> Jet {
    let rest = -log.exp_m1();
    let own = [centre, spread, centres + centre * centre, both + centre * spread, spreads + spread * spread];
    logarithm(rest.ln(), own.map(|derivative| -derivative * log.exp() / rest))
}
